"""Views of a single model, each led by a mechanism: from a fit to bits, and watching an anneal."""

from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import ipywidgets as widgets
import numpy as np

from qviz.annealing import solve
from qviz.plotting.style import Figure
from qviz.regression import figures
from qviz.regression.figures.model import toy
from qviz.regression.figures.scenes import bits_scene, film_scene
from qviz.regression.page import source
from qviz.regression.page.lab import MODEL, QUBO, LabView
from qviz.regression.page.settings import CHIP, MOST_TOY_K, RegressionSettings
from qviz.regression.quantum import QuantumAnneal, quantum_anneal
from qviz.regression.small import SmallFit, film_anneal, three_points, two_points
from qviz.regression.toy import fit_toy
from qviz.svm.qsvr_ensemble import members_of
from qviz.ui.plot import Plot
from qviz.ui.sketch import Scene, Sketch
from qviz.ui.text import Text, column, row

HURRIED_SWEEPS = 5
"""So few that a student can beat the annealer."""


class Drawn(NamedTuple):
    model: Any
    figures: list[Figure]


def first_split(table: Any, settings: RegressionSettings, sampler: str) -> Drawn:
    model = replace(source.experiment(table, settings), samplers={sampler: sampler}).run(sampler, 0).model
    member = members_of(model)[0]
    return Drawn(model, [figures.qubo(member.problem_), figures.levels(member)])


def fitted_wave(settings: RegressionSettings, sampler: str) -> Drawn:
    rows = min(settings.train_size, settings.block_size or settings.train_size)
    fit = fit_toy(rows, settings.seed, sampler=sampler, **settings.parameters())
    return Drawn(fit.model, [toy(fit)])


def solved_points(K: int, B: float, xi: float, seed: int) -> tuple[SmallFit, dict[str, np.ndarray]]:
    """Return the three points, and the bits that each button under them sets."""
    fit = three_points(K, B, xi)
    annealed = solve(fit.problem, num_reads=1, num_sweeps=HURRIED_SWEEPS, seed=seed).bits[0]
    best = solve(fit.problem, "exact").lowest(1).bits[0]
    return fit, {"Clear": np.zeros_like(best), "Annealer": annealed, "Best": best}


def filmed(seed: int, **parameters: Any) -> Scene:
    return film_scene(film_anneal(False, seed, **parameters), film_anneal(True, seed, **parameters))


def solved_quantum(xi: float) -> QuantumAnneal:
    return quantum_anneal(two_points(xi).problem)


def places(K: int) -> np.ndarray:
    """Return each bit's place in the setting `toy_bits`, an integer that holds the three points' state.

    Each of the six α and α̂ has `MOST_TOY_K` places, so that a change of K moves no bit.
    """
    return np.arange(6 * MOST_TOY_K).reshape(6, MOST_TOY_K)[:, :K].ravel()


class _OneModel(LabView):
    main = "model"
    tunes = False
    sketch: Sketch

    def build_model(self, plot_count: int) -> widgets.Widget:
        self.line = Text(kind="lead")
        self.plots = [Plot(height=300) for _ in range(plot_count)]
        self.drawn = self.results.add("model", self.draw, self.line, *self.plots)
        return column(self.line, row(*self.plots))

    def draw(self, result: Drawn) -> None:
        self.show_facts(self.line, result.model)
        for plot, figure in zip(self.plots, result.figures, strict=True):
            plot.show(figure)


class QuboView(_OneModel):
    front = ("toy_K", "shown_sampler")
    leading = ("xi", "B", "toy_K", "K", "data")
    hints: ClassVar = {
        "Let the penalty swamp the fit": {"xi": 10},
        "Leave gaps between the values": {"B": 0.2},
        "Give each α a third bit": {"toy_K": 3},
    }

    def build(self) -> widgets.Widget:
        self.sketch = Sketch(on_pick=self.guard(self.pick))
        self.points = self.results.add("points", None, self.sketch)
        return column(self.sketch, self.build_model(2))

    def update(self, settings: RegressionSettings) -> None:
        self.annotate((settings.shown_sampler,))
        self.page.describe("K", label="K for the table below")
        self.points.ask(solved_points, settings.toy_K, settings.B, settings.xi, settings.seed)
        if self.points.value:
            fit, rivals = self.points.value
            bits = (settings.toy_bits >> places(settings.toy_K)) & 1
            self.sketch.show(bits_scene(fit, bits, rivals))
        untuned = settings.replace(tune=False).without_unused()
        self.drawn.ask(first_split, self.chosen_table(), untuned, settings.shown_sampler)

    def pick(self, what: int | str) -> None:
        """Flip the bit of that number, or take the bits of that name."""
        _, rivals = self.points.finished()
        settings = self.page.settings
        values = 1 << places(settings.toy_K)
        if isinstance(what, str):
            self.page.update(toy_bits=int(values @ rivals[what]))
        else:
            self.page.update(toy_bits=settings.toy_bits ^ int(values[what]))

    def headline(self) -> str:
        return self.sketch.scene["headline"] if self.points.complete else ""


class WaveView(_OneModel):
    controls = ("shown_sampler", *QUBO, *MODEL, "scale", *CHIP[1:], "seed")
    leading = ("xi", "K", "epsilon", "shown_sampler")
    hints: ClassVar = {
        "Roughen the landscape with ξ = 10": {"xi": 10},
        "Widen the tube": {"epsilon": 0.5},
        "See what random bits manage": {"shown_sampler": "random"},
    }

    def build(self) -> widgets.Widget:
        self.sketch = Sketch()
        self.levels, self.chance = Plot(height=190), Plot(height=190)
        self.film = self.results.add("film", self.sketch.show, self.sketch)
        self.quantum = self.results.add("quantum", self.draw_quantum, self.levels, self.chance)
        return column(self.sketch, row(self.levels, self.chance), self.build_model(1))

    def update(self, settings: RegressionSettings) -> None:
        self.annotate((settings.shown_sampler,))
        self.page.describe("shown_sampler", label="Sampler of the last figure")
        self.film.ask(filmed, settings.seed, K=settings.K, xi=settings.xi, epsilon=settings.epsilon)
        self.drawn.ask(fitted_wave, settings.without_unused(), settings.shown_sampler)
        # The worker takes requests in order, and this one is by far the slowest.
        self.quantum.ask(solved_quantum, settings.xi)

    def draw_quantum(self, anneal: QuantumAnneal) -> None:
        self.levels.show(figures.quantum_levels(anneal))
        self.chance.show(figures.quantum_chance(anneal))

    def headline(self) -> str:
        fitted = super().headline()
        return f"{self.sketch.scene['headline']} {fitted}" if fitted and self.film.complete else ""
