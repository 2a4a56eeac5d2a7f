"""What the map page's views share: the scene, the fit, and the controls for both."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from qviz.annealing import describe
from qviz.data.labels import to_ids
from qviz.mapping.folds import most_fits
from qviz.mapping.page import fitting
from qviz.mapping.page.fitting import Kept, Mapped, Task
from qviz.mapping.page.settings import DISPLAY_BANDS, MapSettings
from qviz.mapping.page.source import Source
from qviz.svm.qmsvm import SUBSET_SIZE
from qviz.ui.hardware import HardwarePanel
from qviz.ui.results import Result
from qviz.ui.text import Text, column, reveal
from qviz.ui.view import View

if TYPE_CHECKING:
    from qviz.mapping.page.page import MapPage

DATA = (
    *("scene", "keep_model", "image"),
    *("reference", "reference_field", "reference_unlabelled", "labels", "field", "unlabelled"),
)
MODEL = ("method", "sampler", "kernel", "qubits")
DETAILS = (
    *("rounds", "subset_size", "prune", "bits", "beta", "mu", "gamma"),
    *("num_reads", "chain_strength", "anneal_time"),
    *("first_band", "last_band", "left_out", "training_pixels", "buffer", "seed"),
)
_QMSVM_ONLY = ("rounds", "prune", "beta", "mu")
_BY_SAMPLER = ("prune", "num_reads", "chain_strength", "anneal_time")


class MapView(View):
    """A subclass makes its widgets in `parts`, and shows each new state in `present`."""

    page: MapPage
    controls: ClassVar[Sequence[str]] = (*DATA, *MODEL, *DETAILS)
    leading: ClassVar[Sequence[str]] = ("scene", "keep_model", "image", *MODEL)
    main = "map"
    uses_canvas = editable = False
    follows_strokes = True
    """If not, the view trains many models of its own: it takes no paid sampler and no kept model."""

    def build(self) -> Any:
        self.hardware, self.advice = HardwarePanel(self), Text(kind="warning")
        self.map = self.results.add("map", None, self.advice)
        self.content = column(self.hardware, self.advice, *self.parts())
        return column(self.content)

    def parts(self) -> list[Any]:
        raise NotImplementedError

    def prepare(self, s: MapSettings, source: Source) -> None:
        """Show what needs no model."""

    def present(self, s: MapSettings, task: Task) -> None:
        raise NotImplementedError

    def update(self, s: MapSettings) -> None:
        page = self.page
        if (source := page.chosen_source()) is None:
            return
        self._describe_bands(source)
        self.prepare(s, source)
        carried = page.carried if self.follows_strokes else None
        can_keep = carried and carried.band_count == len(source.scene.band_names)
        page.describe("keep_model", hidden=not (can_keep or s.keep_model))
        if s.keep_model and self.follows_strokes and not carried:
            raise ValueError(
                "There is no model to keep. Untick “Keep the last scene's model”, or first map the scene "
                "that it is to be trained on."
            )
        task = Task.of(source, page.canvas.painting, s, carried if s.keep_model else None)
        self._describe_model(s, task)
        self._offer_submit(s, task)
        if describe(s.sampler).paid and not self.follows_strokes:
            reveal(self.content, False)
            raise ValueError("This view anneals too many problems to pay for. Choose a local sampler.")
        self.map.ask(fitting.fit, task)
        if mapped := self.map.value:
            advice = mapped.warning if mapped.fit else self._next_step(mapped)
            if task.kept and task.strokes:
                advice += " The strokes have no effect while the last scene's model is kept."
            elif can_keep and not s.keep_model:
                advice += " To map this scene with no training, tick “Keep the last scene's model”."
            self.advice.show(advice.strip() if self.follows_strokes else "")
            page.describe("qubits", note=getattr(mapped.model, "kernel_note_", ""))
        if self.map.complete and mapped.fit:
            count, classes = len(source.scene.band_names), page.canvas.painting.classes
            page.latest = task.kept or Kept(mapped.fit, classes, source.key, count, task.bands)
        self.present(s, task)

    def score(self, result: Result, s: MapSettings, most: int | None = None) -> Any:
        """Ask for the finished map's scores. Returns those so far, a text on why there are none, or None."""
        if self.map.complete and not self.page.reference_pending:
            result.ask(fitting.compare, self.map.value, self.page.reference, s.buffer, s.smooth, most)
        return result.value

    @property
    def caveats(self) -> str:
        """Sentences, each after a space, on any couplers that were dropped and bands that were reduced."""
        model = self.map.value and self.map.value.model
        notes = [each.info.get("pruned") for each in getattr(model, "rounds_", ())[:1]]
        return "".join(f" {note}" for note in (*notes, getattr(model, "kernel_note_", "")) if note)

    def _next_step(self, mapped: Mapped) -> str:
        assert mapped.study
        painted, names = mapped.coverage.counts(), self.page.canvas.painting.names
        lacking = [label for label in names if label not in map(to_ids, mapped.study.training.classes)]
        if not lacking:
            step = f"Add {'another' if names else 'a'} class, and paint some of it"
        else:
            where = " where the scene has data: its strokes lie on none" if lacking[0] in painted else ""
            step = f"Next, paint some “{names[lacking[0]]}”{where}"
        return f"A map needs two classes. {step}.{'' if self.editable else ' The Paint tab has the brush.'}"

    def _describe_bands(self, source: Source) -> None:
        names = dict(enumerate(source.scene.band_names, 1))
        for colour, band in zip(DISPLAY_BANDS, source.rgb, strict=True):
            self.page.describe(colour, choices={None: f"auto ({names[band + 1]})", **names})
        self.page.describe("left_out", choices=names)
        for name in ("first_band", "last_band"):
            self.page.describe(name, high=len(names))

    def _offer_submit(self, s: MapSettings, task: Task) -> None:
        """Price the map and its scores on a paid sampler."""
        model, reference = task.recipe.build(), self.page.reference
        # A QMSVM's other rule is scored too, which takes one more job.
        jobs = most_fits(bool(reference)) * (model.members if s.method == "qsvc" else model.rounds + 1)
        price = {"jobs": jobs, "num_reads": s.num_reads, "anneal_time": s.anneal_time}
        variables = _bits_a_pixel(s, task) * (model.subset_size or SUBSET_SIZE)
        study = partial(fitting.fit_and_compare, task, reference, s.buffer)
        self.hardware.offer([] if task.kept else [s.sampler], study, variables=variables, **price)

    def _describe_model(self, s: MapSettings, task: Task) -> None:
        page, sampler = self.page, describe(s.sampler)
        page.samplers[s.sampler] = sampler.label
        page.describe("sampler", choices=dict(page.samplers))
        idle = {name for name in _BY_SAMPLER if name not in sampler.settings}
        idle |= {"qubits" if s.kernel == "rbf" else "gamma", *(_QMSVM_ONLY if s.method == "qsvc" else ())}
        for name in {*MODEL, *DETAILS} - {"seed"} if task.kept else idle:
            page.describe(name, hidden=True)
        if "prune" in sampler.settings:  # Only a chip, real or emulated, can be pruned to fit.
            fits = sampler.largest // _bits_a_pixel(s, task)
            page.describe("subset_size", marks={f"{fits} fit the chip": fits} if fits > 1 else {})
            page.describe("sampler", note=f"The chip holds {fits} pixels an anneal, or more if pruned.")


def _bits_a_pixel(s: MapSettings, task: Task) -> int:
    classes = max(2, len({stroke.label for stroke in task.strokes} - {0}))
    return s.bits if s.method == "qsvc" else s.bits * classes
