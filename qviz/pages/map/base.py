"""What the map page's views share: the scene, the fit, and the controls for both."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from qviz.annealing import describe
from qviz.pages.hardware import HardwarePanel
from qviz.pages.map import fitting
from qviz.pages.map.fitting import Mapped, Task
from qviz.pages.map.settings import DISPLAY_BANDS, SCENE_TITLES, MapSettings
from qviz.pages.map.source import Source
from qviz.pages.view import View
from qviz.widgets.text import Text, column, reveal

if TYPE_CHECKING:
    from qviz.pages.map import MapPage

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
    controls: ClassVar[Sequence[str]] = ("scene", *MODEL, *DETAILS)
    uses_canvas = False
    submits = True

    def build(self) -> Any:
        self.mapped: Mapped | None = None
        self.hardware, self.advice = HardwarePanel(self), Text(kind="warning")
        self.dimmed: list[Any] = []
        self.content = column(self.hardware, self.advice, *self.parts())
        return column(self.content)

    def parts(self) -> list[Any]:
        raise NotImplementedError

    def present(self, s: MapSettings, task: Task) -> None:
        raise NotImplementedError

    def update(self, s: MapSettings) -> None:
        page = self.page
        page.describe(
            "scene",
            choices=SCENE_TITLES
            | ({"own": "Your scene"} if "image" in page.data or s.scene == "own" else {}),
        )
        page.describe("reference", disabled=s.scene != "own")
        wanted = None if s.scene in ("own", *page.built_in) else s.scene
        # Asking for nothing stops the download of a scene that is no longer chosen, and clears its error.
        self.run(self._loaded, _load, wanted, inline=not wanted)
        source = None
        try:
            source = page.follow_scene()
        finally:
            reveal(page.frame, source and self.uses_canvas)
            if not source or (self.mapped and self.mapped.task.source is not source):
                self.mapped = None
            reveal(self.content, source)
        if source is None:
            return
        self._describe_bands(source)
        self.prepare(s, source)
        self.task = task = Task.of(source, page.painting, s)
        self._describe_model(s, task)
        if describe(s.sampler).paid and not self.submits:
            reveal(self.content, False)
            raise ValueError("This view anneals too many problems to pay for. Choose a local sampler.")
        self.run(self._fitted, fitting.fit, task, dim=self.dimmed)
        self.advice.show(self._next_step() if self.mapped and not self.mapped.fit else "")
        self.present(s, task)

    def prepare(self, s: MapSettings, source: Source) -> None:
        """Show what needs no model."""

    @property
    def final(self) -> Mapped | None:
        """The finished fit to the present strokes and settings, once there is one."""
        mapped = self.mapped
        return mapped if mapped and mapped.fit and mapped.fit.final and mapped.task == self.task else None

    @property
    def pruning(self) -> str:
        """A sentence, after a space, on the couplers that were dropped, if any were."""
        rounds = getattr(self.mapped and self.mapped.model, "rounds_", ())
        return f" {note}" if rounds and (note := rounds[0].info.get("pruned")) else ""

    def _loaded(self, loaded: dict[str, Source]) -> None:
        if loaded:
            self.page.built_in |= loaded
            self.page.refresh()

    def _fitted(self, mapped: Mapped) -> None:
        self.mapped = mapped
        self.page.canvas.notes = {
            str(label): f"{count:,} px" for label, count in mapped.coverage.counts().items()
        }
        self.page.refresh()

    def _next_step(self) -> str:
        assert self.mapped
        painted, names = self.mapped.coverage.counts(), self.page.painting.names
        lacking = [label for label in names if label not in self.mapped.trained]
        if not lacking:
            return f"A map needs two classes. Add {'another' if names else 'a'} class, and paint some of it."
        where = " where the scene has data: its strokes lie on none" if lacking[0] in painted else ""
        return f"A map needs two classes. Next, paint some “{names[lacking[0]]}”{where}."

    def _describe_bands(self, source: Source) -> None:
        names = dict(enumerate(source.scene.band_names, 1))
        self.page.describe("scene", note=source.note)
        for colour, band in zip(DISPLAY_BANDS, source.rgb, strict=True):
            self.page.describe(colour, choices={None: f"auto ({names[band + 1]})", **names})
        self.page.describe("left_out", choices=names)
        for name in ("first_band", "last_band"):
            self.page.describe(name, high=len(names))

    def _describe_model(self, s: MapSettings, task: Task) -> None:
        model, sampler = task.recipe.build(), describe(s.sampler)
        jobs = 2 * model.members if s.method == "qsvc" else 3 * model.rounds
        study = partial(fitting.fit_and_compare, task, s.buffer)
        self.hardware.offer([s.sampler], study, jobs=jobs, num_reads=s.num_reads, anneal_time=s.anneal_time)
        self.page.samplers[s.sampler] = sampler.label
        self.page.describe("sampler", choices=dict(self.page.samplers))
        for name in {*_QMSVM_ONLY, *_BY_SAMPLER}:
            if s.method == "qsvc" and name in _QMSVM_ONLY:
                self.page.describe(name, note="No effect on a Q-SVM.")
            else:
                idle = name in _BY_SAMPLER and name not in sampler.settings
                self.page.describe(name, note="No effect on this sampler." * idle)
        classes = max(2, len({stroke.label for stroke in task.strokes} & self.page.painting.names.keys()))
        fits = sampler.largest // (s.bits * (1 if s.method == "qsvc" else classes))
        chip = "prune" in sampler.settings
        self.page.describe("subset_size", marks={f"{fits} fit the chip": fits} if chip and fits > 1 else {})
        self.page.describe(
            "sampler", note=f"The chip holds {fits} pixels an anneal, or more if pruned." * chip
        )


def _load(name: str | None) -> dict[str, Source]:
    return {name: Source.built_in(name)} if name else {}
