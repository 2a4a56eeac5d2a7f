"""Which values of a label source are classes, and the ids under which they are held.

Strokes and grids of labels name a class by its id, and keep 0 for "nothing here". An id is the class's value,
except that the value 0 has the id `ZERO`. Models, scores and files hold values: see `to_values` and `to_ids`.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np

Unlabelled = int | str | Iterable[int | str] | None

ZERO = -(2**31)
"""The id of the class whose value is 0."""

_WHITE = 0xFFFFFF
GREY = 0x010101
_USUAL_BACKGROUNDS = (-1, -99, -128, -999, 99, 255, 999, 9999, 32767, 65535)


def to_ids(values: Any) -> Any:
    """Return the id of a class's value, or of each in an array."""
    ids = np.where(np.equal(values, 0), np.int32(ZERO), values)
    return ids if ids.ndim else int(ids)


def to_values(ids: Any) -> Any:
    """Return the value of a class's id, or of each in an array. Note where ids are 0 before this."""
    values = np.where(np.equal(ids, np.int32(ZERO)), 0, ids)
    return values if values.ndim else int(values)


def numbered(keys: Iterable[str], known: Mapping[str, int], taken: Container[int]) -> dict[str, int]:
    """Give each name or colour its `known` value, or else the next from 1 that is not `taken`."""
    free = (value for value in count(1) if value not in taken)
    return {key: known[key] if key in known else next(free) for key in dict.fromkeys(keys)}


def named_as_background(unlabelled: Unlabelled) -> tuple[list[float], list[int]]:
    """Return the numbers and the colours in an answer such as 255, "0, #ffffff" or "none"."""
    words = " ".join(map(str, np.ravel(np.array(unlabelled, object)))).lower().replace(",", " ").split()
    try:
        numbers = [float(word) for word in words if not word.startswith("#") and word != "none"]
        return numbers, [int(word[1:], 16) for word in words if word.startswith("#")]
    except ValueError:
        raise ValueError(
            f'unlabelled takes numbers, colours such as "#ffffff", or "none", not {unlabelled!r}.'
        ) from None


class AmbiguousLabels(ValueError):
    """Labels that an answer would settle. `choices` are the likely ones for the argument `keyword`."""

    def __init__(self, message: str, keyword: str = "unlabelled", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.keyword, self.choices = keyword, tuple(choices)


@dataclass(frozen=True)
class Census:
    """What a label source holds, from which its background is decided."""

    name: str
    counts: dict[int, int]
    """The pixels with each code, which is a number or a colour."""
    marked: int
    """The pixels that the source itself marks as empty."""
    rgb: dict[int, int]
    """The colour of each code that has one, as 0xRRGGBB."""
    painted: bool
    """Whether the codes are colours."""

    def background(self, known: Mapping[int, str | None], is_file: bool) -> list[int]:
        """Return the codes that are no class, or raise `AmbiguousLabels`. docs/own-data.md has the rules."""
        counts, zeros, zero_is_known = self.counts, self.counts.get(0, 0), 0 in known
        others = [pixels for code, pixels in counts.items() if code]
        if not others:
            return list(counts)
        commonest, filled = max(counts, key=counts.__getitem__), sum(counts.values())
        total = filled + self.marked
        # 0 and one other value are a mask of two classes, or one class on a background.
        if zeros and len(others) == 1:
            is_mask = max(counts) in (1, 255) and others[0] >= filled / 20
            if is_mask or zero_is_known or (self.marked > zeros and not self.painted):
                return []
            raise self._ask(0)
        # In a palette, black is the background under any code.
        if commonest and self.rgb.get(commonest) == 0 and list(self.rgb.values()).count(0) == 1:
            return [commonest]
        # With so little left unlabelled, another value may be the background.
        if self.marked + zeros < total / 2:
            for code in sorted(counts, key=counts.__getitem__, reverse=True):
                if not code or (self.show(code) in known.values() if self.painted else code in known):
                    continue
                white = self.rgb.get(code) == _WHITE and (self.painted or code == commonest)
                usual = code in _USUAL_BACKGROUNDS and not self.painted
                if white or usual or (len(counts) > 2 and counts[code] > 0.8 * total):
                    raise self._ask(code)
        if not zeros:
            return []
        # Where the background is marked otherwise, 0 is a class, unless it covers too much for one.
        if self.marked or zero_is_known:
            if self.painted or zeros > total / 2 or zeros > 0.9 * filled:
                raise self._ask(0)
            return []
        # A 0 that is about as common as the classes may be the first of 0, 1, 2, …
        if is_file and 1 in counts and min(others) / 2 < zeros < 1.5 * max(others):
            raise self._ask(0)
        return [0]

    def named(self, unlabelled: Unlabelled) -> list[int]:
        """Return the codes that the user's answer names."""
        numbers, colours = named_as_background(unlabelled)
        if self.painted:
            colours += [int(grey) * GREY for grey in numbers]
        return [code for code in self.counts if code in numbers or self.rgb.get(code) in colours]

    def has_soft_edges(self) -> bool:
        """Return whether three or more rare colours are blends of two far commoner ones."""
        colours = {code: np.array(list(code.to_bytes(3)), float) for code in self.counts}
        blends = set()
        for one, other in combinations(colours, 2):
            span, rare = colours[other] - colours[one], min(self.counts[one], self.counts[other]) / 5
            for code in (code for code in colours if self.counts[code] < rare):
                share = np.clip((colours[code] - colours[one]) @ span / (span @ span), 0, 1)
                if np.abs(colours[one] + share * span - colours[code]).max() < 2:
                    blends.add(code)
        return len(blends) >= 3

    def show(self, code: int) -> str:
        return f"#{code:06x}" if self.painted else str(code)

    def _ask(self, code: int) -> AmbiguousLabels:
        shown, share = self.show(code), self.counts[code] / (sum(self.counts.values()) + self.marked)
        message = (
            f"In {self.name}, {shown} covers {share:.0%} of the pixels, and could be a class or the "
            f'background. Set unlabelled to "{shown}" if it is the background, or to "none" if it is a class.'
        )
        return AmbiguousLabels(message, choices=(shown, "none"))
