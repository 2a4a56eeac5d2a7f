"""The map page's work: a painting for each scene, kept in the browser and joined with a file's.

A painting is kept under its scene's `Source.key`. Two kinds of painting wait under other keys until that
scene is open: those of format 1, under its key for the scene, and a file's that met another painting of a
scene which was not open, under "key+hash". They show as part of the scene's painting, and its next edit
makes them so for good.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Self

from pydantic import ValidationError

from qviz.mapping import format_1
from qviz.mapping.page.source import Source, checked_painting, free_colour
from qviz.mapping.strokes import LabelClass, Painting, Stroke
from qviz.plotting.palette import class_colour
from qviz.ui.settings import Frozen

_PAINTING, _ADOPTED = "qviz-painting-1:", "qviz-adopted-1:"


class MapWork(Frozen):
    paintings: dict[str, Painting] = {}  # noqa: RUF012 (pydantic copies defaults)
    adopted: frozenset[str] = frozenset()
    """Keys of format 1 whose painting a scene has taken over. It stays for any other scene with that key."""

    def painting(self, source: Source) -> Painting | None:
        """Return what was painted on a scene, if anything."""
        painting = self.paintings.get(source.key)
        for key in self._waiting(source):
            other = self.paintings[key]
            if not key.startswith(source.key):
                other = format_1.upgrade(other, source.scene)
            painting = other if painting is None else join(other, painting, source.opening)
        return painting

    def _waiting(self, source: Source) -> list[str]:
        """Return the other keys that hold some of a scene's strokes."""
        taken = {source.key, *self.adopted} if source.key in self.paintings else ()
        return [key for key in self.paintings if key not in taken and source.has_key(key.partition("+")[0])]

    def with_painting(self, key: str, painting: Painting) -> Self:
        """Return the work with `painting` as its latest."""
        others = {other: kept for other, kept in self.paintings.items() if other != key}
        return self.model_copy(update={"paintings": others | {key: painting}})

    def without_waiting(self, source: Source) -> Self:
        """Return the work in which a scene's own painting stands alone."""
        waiting = self._waiting(source)
        copies = {key for key in waiting if "+" in key}
        paintings = {key: painting for key, painting in self.paintings.items() if key not in copies}
        adopted = self.adopted | (set(waiting) - copies)
        return self.model_copy(update={"paintings": paintings, "adopted": adopted})

    def keys_on(self, source: Source) -> list[str]:
        """Return the keys of a scene's paintings, whichever labels they began with."""
        digests = source.scene.digest, source.format_1_digest
        return [key for key in self.paintings if key.startswith(digests)]

    def joined(self, opened: "MapWork", sources: Iterable[Source], replace: bool) -> Self:
        """Return this work with a file's. `sources` are the scenes that are open."""
        work, settled, former = self, set(), set()
        for source in sources:
            if not (keys := opened.keys_on(source)):
                continue
            theirs, ours = opened.painting(source), self.painting(source) or source.opening
            if theirs is None:  # They began with other labels than this page did.
                theirs = opened.paintings[keys[-1]]
                if not keys[-1].startswith(source.scene.digest):
                    theirs = format_1.upgrade(theirs, source.scene)
            settled |= {key for key in keys if source.has_key(key.partition("+")[0])} or {keys[-1]}
            former |= settled & {source.format_1_digest}
            if (both := theirs if replace else join(theirs, ours, source.opening)) != ours:
                work = work.with_painting(source.key, both).without_waiting(source)
        # A painting of format 1 is kept after joining, since it may be another scene's too.
        spare = {key: opened.paintings[key] for key in former if key not in work.paintings}
        paintings, adopted = spare | work.paintings, {*spare, *work.adopted}
        for key, painting in opened.paintings.items():
            if key in settled:
                continue
            if replace or key not in paintings:
                paintings[key] = painting
                adopted = adopted - {key} | opened.adopted & {key}
            elif key not in opened.adopted and (painting != paintings[key] or key in adopted):
                paintings[f"{key.partition('+')[0]}+{painting.digest}"] = painting
        return self.model_copy(update={"paintings": paintings, "adopted": frozenset(adopted)})

    def slots(self) -> dict[str, str]:
        paintings = {_PAINTING + key: painting.model_dump_json() for key, painting in self.paintings.items()}
        return paintings | {_ADOPTED + key: "true" for key in self.adopted}

    def with_slots(self, slots: Mapping[str, str | None]) -> Self:
        """Return the work with what the browser holds. A damaged slot is passed over."""
        paintings = dict(self.paintings)
        for slot, text in slots.items():
            if slot.startswith(_PAINTING) and text:
                with suppress(ValidationError):
                    paintings[slot.removeprefix(_PAINTING)] = Painting.model_validate_json(text)
            elif slot.startswith(_PAINTING):
                paintings.pop(slot.removeprefix(_PAINTING), None)
        marks = {slot.removeprefix(_ADOPTED) for slot in slots if slot.startswith(_ADOPTED) and slots[slot]}
        return self.model_copy(update={"paintings": paintings, "adopted": self.adopted | marks})


def join(older: Painting, newer: Painting, opening: Painting) -> Painting:
    """Return `older` with the strokes that only `newer` has on top, or below if they are starters.

    A painting that is still the `opening` one gives way to the other.
    """
    # In format 1, every scene opened in the palette's first colours.
    former = [entry.model_copy(update={"colour": class_colour(n)}) for n, entry in enumerate(opening.classes)]
    if older in (opening, Painting(classes=tuple(former), strokes=opening.strokes)):
        return newer
    if newer == opening:
        return older
    classes, ids = _join_classes(older, newer, opening)
    common, starters = Counter(older.strokes), set(opening.strokes)
    below: list[Stroke] = []
    above: list[Stroke] = []
    for stroke in newer.strokes:
        renumbered = stroke.model_copy(update={"label": ids.get(stroke.label, 0)})
        if common[renumbered]:
            common[renumbered] -= 1
        else:
            (below if stroke in starters else above).append(renumbered)
    return checked_painting(classes, [*below, *older.strokes, *above])


def _join_classes(
    older: Painting, newer: Painting, opening: Painting
) -> tuple[list[LabelClass], dict[int, int]]:
    """Return the classes of both, and the id there of each class of `newer`.

    Two classes are one if they have the same name, or the same id and a stroke in common.
    """
    classes = {entry.id: entry for entry in older.classes}
    shared = {stroke.label for stroke in set(older.strokes) & set(newer.strokes)}
    ids = {n: n for n, name in newer.names.items() if n in shared or older.names.get(n) == name}
    for entry in newer.classes:
        namesakes = [n for n, name in older.names.items() if name == entry.name and n not in ids.values()]
        if entry.id in ids:
            classes[entry.id] = classes[entry.id] if entry in opening.classes else entry
        elif namesakes:
            ids[entry.id] = namesakes[0]
        else:
            unused = max(0, *classes, *newer.names, *opening.names) + 1
            ids[entry.id] = unused if entry.id in classes else entry.id
            colour = free_colour(classes.values(), entry.colour)
            classes[ids[entry.id]] = LabelClass(id=ids[entry.id], name=entry.name, colour=colour)
    return list(classes.values()), ids
