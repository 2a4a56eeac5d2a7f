"""The Kernels page's two views."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz import limits
from qviz.alignment import figures
from qviz.alignment.page.kernel import CIRCUITS, DATASETS, STEPS, Clicks
from qviz.alignment.playground import Boundary, Concentration, Plane, boundaries, concentrations, plane
from qviz.kernels.quantum import QuantumKernel
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, reveal, row, toolbar
from qviz.ui.view import View

ADDED = 300
"""The most points that clicks may add to one data set."""
_SECONDS_A_STEP = 0.06
"""Training is slowed to this, or a small circuit would finish before it is seen to climb."""


@lru_cache(4)  # Studies rerun unless they get the same object.
def _plane(data: Any, size: int, noise: float, seed: int, added: tuple[Any, ...]) -> Plane:
    return plane(data, size, noise, seed).with_points(added)


def _paced(points: Plane, kernel: QuantumKernel, steps: int, C: float) -> Iterator[Boundary]:
    started = time.monotonic()
    for result in boundaries(points, kernel, steps, C):
        time.sleep(max(0, started + _SECONDS_A_STEP * (len(result.climb) - 1) - time.monotonic()))
        yield result


class KernelView(View):
    """What both views share: the data and the map that two of their controls name."""

    page: Any

    def points(self, control: str) -> Plane:
        settings, own = self.page.settings, self.page.data.get("samples")
        dataset = getattr(settings, control)
        self._offer(control, DATASETS, own)
        self.page.describe("size", hidden=dataset == "blank")
        self.page.describe("noise", hidden=dataset in ("blank", "digits", "own"))
        added = self.page.added(dataset)
        # Opened files and other tabs bring more points than one visitor's clicks may.
        limits.check(len(added), 5 * ADDED, "points of yours", "Remove them, or open another file.")
        data = own if dataset == "own" else dataset
        return _plane(data, settings.size, settings.noise, settings.seed, added)

    def kernel(self, control: str, prefix: str = "", **options: Any) -> QuantumKernel:
        """Return the map that `control` names, with the angle, layers and shots whose names have `prefix`."""
        settings, own = self.page.settings, self.page.data.get("kernel")
        self._offer(control, CIRCUITS, own)
        options |= {name: getattr(settings, prefix + name) for name in ("gamma", "layers", "shots")}
        self.page.describe(f"{prefix}shots", note="" if options["shots"] else "None set: values are exact.")
        name = getattr(settings, control)
        return replace(own if name == "own" else QuantumKernel(name), random_state=settings.seed, **options)

    def _offer(self, control: str, choices: dict[str, str], own: Any) -> None:
        """Take "own" out of a menu if Python gave nothing for it."""
        if own is not None:
            return
        if getattr(self.page.settings, control) == "own":
            raise ValueError(f"{choices['own']} comes from qviz.kernel_page in a notebook. Choose another.")
        self.page.describe(control, choices={key: text for key, text in choices.items() if key != "own"})


class PlaygroundView(KernelView):
    leading = ("gamma", "qubits", "layers", "shots", "feature_map", "dataset", "brush")
    controls = (*leading, "projected", "steps", "size", "noise", "seed", "C")
    main = "quantum"
    hints: ClassVar = {
        "Turn five times as far. What happens to the test points?": {"gamma": 5.0},
        "Estimate each kernel value from 10 shots": {"shots": 10},
        "Train on the moons. Does accuracy follow alignment?": {"dataset": "moons", "steps": STEPS},
    }

    def build(self) -> widgets.Widget:
        self.quantum, self.rbf = (Plot(height=235, on_click=self.guard(self.click)) for _ in range(2))
        self.gram, self.circuit, self.training = Plot(height=235), Plot(height=175), Plot(height=175)
        self.note = Text()
        self.train = self.button("Train", lambda: self.page.update(steps=STEPS), primary=True)
        self.untrain = self.button("Undo training", lambda: self.page.update(steps=0))
        self.clear = self.button("Remove my points", self.remove_all)
        self.results.add("quantum", None, self.quantum, self.gram, self.training, self.note)
        self.results.add("rbf", lambda result: self.rbf.show(figures.boundary_figure(result)), self.rbf)
        self.results.add("circuit", self.circuit.show, self.circuit)
        self.details = row(self.circuit, self.training)
        buttons = toolbar(self.train, self.untrain, self.clear, self.note)
        return column(row(self.quantum, self.rbf, self.gram), buttons, self.details)

    def update(self, settings: Any) -> None:
        reveal(self.clear, self.page.added(settings.dataset))
        self.shown = points = self.points("dataset")
        kernel = self.kernel("feature_map", qubits=settings.qubits, projected=settings.projected)
        is_ready = points.has_both_classes
        reveal(self.details, is_ready)
        reveal(self.train, is_ready and not settings.steps)
        reveal(self.untrain, is_ready and settings.steps)
        self.results["quantum"].ask(_paced, points, kernel, settings.steps, settings.C)
        self.results["rbf"].ask(boundaries, points, "rbf", 0, settings.C)
        if result := self.results["quantum"].value:
            self.quantum.show(figures.boundary_figure(result))
            self.note.show(f"{points.note} {result.kernel.note}".strip())
            self.gram.show(figures.gram_figure(result))
            if is_ready:
                self.training.show(figures.training_figure(result, max(settings.steps, STEPS)))
                self.results["circuit"].ask(figures.circuit_figure, result.kernel, points.X)

    def headline(self) -> str:
        result = self.page.result
        return f"{super().headline()} Alignment is {result.alignment:.3f}." if result else ""

    def click(self, point: dict[str, Any]) -> None:
        settings, points = self.page.settings, set(self.page.work.points)
        key, added = self.page.key(settings.dataset), self.page.added(settings.dataset)
        place = round(float(point["x"]), 3), round(float(point["y"]), 3)
        if settings.brush != "erase":
            limits.check(len(added) + 1, ADDED, "points of yours", "Remove some first.")
            points.add((key, *place, int(settings.brush == "second")))
        elif added:
            nearest = min(added, key=lambda other: math.dist(other[:2], place))
            if math.dist(nearest[:2], place) < self.shown.reach / 8:
                points.remove((key, *nearest))
        self.page.work = Clicks.of({"points": sorted(points)})

    def remove_all(self) -> None:
        key = self.page.key(self.page.settings.dataset)
        self.page.work = Clicks(points=tuple(point for point in self.page.work.points if point[0] != key))


class QubitsView(KernelView):
    leading = ("sweep_gamma", "sweep_shots", "sweep_layers", "sweep_map", "sweep_dataset")
    controls = (*leading, "size", "noise", "seed", "C")
    main = "concentration"
    hints: ClassVar = {
        "Do a hundred times the shots rescue it?": {"sweep_shots": 100_000},
        "Turn the qubits less": {"sweep_gamma": 0.03},
        "Take a map that entangles nothing": {"sweep_map": "angle"},
    }

    def build(self) -> widgets.Widget:
        self.values, self.accuracy, self.note = Plot(height=340), Plot(height=340), Text()
        self.results.add("concentration", self.draw, self.accuracy, self.values, self.note)
        lead = Text(
            "Each qubit doubles the room that states have, so two points overlap less and less. In the end "
            "each point resembles only itself, and the SVM can only memorise. All circuits are simulated.",
            "lead",
        )
        return column(lead, row(self.values, self.accuracy), self.note)

    def update(self, settings: Any) -> None:
        self.shown = self.points("sweep_dataset")
        kernel = self.kernel("sweep_map", prefix="sweep_")
        self.results["concentration"].ask(concentrations, self.shown, kernel, C=settings.C)

    def draw(self, result: Concentration) -> None:
        self.values.show(figures.concentration_figure(result))
        self.accuracy.show(figures.qubit_accuracy_figure(result))
        inputs = "With fewer qubits than features, each takes a principal component."
        self.note.show(f"{self.shown.note} {inputs} With more, features repeat.".strip())
