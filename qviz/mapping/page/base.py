"""What the map page's views share: the scene, the fit, and the controls for both."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from qviz.annealing import describe
from qviz.data.labels import to_ids
from qviz.mapping.folds import most_fits
from qviz.mapping.page import fitting
from qviz.mapping.page.fitting import Mapped, Task
from qviz.mapping.page.settings import DISPLAY_BANDS, MapSettings
from qviz.mapping.page.source import Source
from qviz.ui.hardware import HardwarePanel
from qviz.ui.results import Result
from qviz.ui.text import Text, column, reveal
from qviz.ui.view import View

if TYPE_CHECKING:
    from qviz.mapping.page.page import MapPage

DATA = ("scene", "reference_unlabelled", "unlabelled")
MODEL = ("method", "sampler")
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
    main = "map"
    uses_canvas = False
    submits = True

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
        task = Task.of(source, page.canvas.painting, s)
        self._describe_model(s, task)
        if describe(s.sampler).paid and not self.submits:
            reveal(self.content, False)
            raise ValueError("This view anneals too many problems to pay for. Choose a local sampler.")
        self.map.ask(fitting.fit, task)
        mapped = self.map.value
        if mapped:
            self.advice.show("" if mapped.fit else self._next_step(mapped))
        self.present(s, task)

    def score(self, result: Result, s: MapSettings, most: int | None = None) -> Any:
        """Ask for the finished map's scores. Returns those so far, a text on why there are none, or None."""
        if self.map.complete and not self.page.reference_pending:
            result.ask(fitting.compare, self.map.value, self.page.reference, s.buffer, most)
        return result.value

    @property
    def pruning(self) -> str:
        """A sentence, after a space, on the couplers that were dropped, if any were."""
        rounds = getattr(self.map.value and self.map.value.model, "rounds_", ())
        return f" {note}" if rounds and (note := rounds[0].info.get("pruned")) else ""

    def _next_step(self, mapped: Mapped) -> str:
        painted, names = mapped.coverage.counts(), self.page.canvas.painting.names
        lacking = [label for label in names if label not in map(to_ids, mapped.trained)]
        if not lacking:
            return f"A map needs two classes. Add {'another' if names else 'a'} class, and paint some of it."
        where = " where the scene has data: its strokes lie on none" if lacking[0] in painted else ""
        return f"A map needs two classes. Next, paint some “{names[lacking[0]]}”{where}."

    def _describe_bands(self, source: Source) -> None:
        names = dict(enumerate(source.scene.band_names, 1))
        for colour, band in zip(DISPLAY_BANDS, source.rgb, strict=True):
            self.page.describe(colour, choices={None: f"auto ({names[band + 1]})", **names})
        self.page.describe("left_out", choices=names)
        for name in ("first_band", "last_band"):
            self.page.describe(name, high=len(names))

    def _describe_model(self, s: MapSettings, task: Task) -> None:
        model, sampler = task.recipe.build(), describe(s.sampler)
        reference = self.page.reference
        jobs = most_fits(bool(reference)) * (model.members if s.method == "qsvc" else model.rounds + 1)
        study = partial(fitting.fit_and_compare, task, reference, s.buffer)
        self.hardware.offer([s.sampler], study, jobs=jobs, num_reads=s.num_reads, anneal_time=s.anneal_time)
        self.page.samplers[s.sampler] = sampler.label
        self.page.describe("sampler", choices=dict(self.page.samplers))
        for name in {*_QMSVM_ONLY, *_BY_SAMPLER}:
            if s.method == "qsvc" and name in _QMSVM_ONLY:
                self.page.describe(name, note="No effect on a Q-SVM.")
            else:
                idle = name in _BY_SAMPLER and name not in sampler.settings
                self.page.describe(name, note="No effect on this sampler." if idle else "")
        classes = max(2, len({stroke.label for stroke in task.strokes} - {0}))
        fits = sampler.largest // (s.bits * (1 if s.method == "qsvc" else classes))
        chip = "prune" in sampler.settings
        self.page.describe("subset_size", marks={f"{fits} fit the chip": fits} if chip and fits > 1 else {})
        if chip:
            self.page.describe("sampler", note=f"The chip holds {fits} pixels an anneal, or more if pruned.")
