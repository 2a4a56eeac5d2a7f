"""Views of a single model: its QUBO and encoding, and a toy problem in one dimension."""

from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import ipywidgets as widgets

from qviz.plotting.style import Figure
from qviz.regression.figures import model as figures
from qviz.regression.page.lab import MODEL, QUBO, LabView
from qviz.regression.page.settings import CHIP, RegressionSettings
from qviz.regression.page.source import Source
from qviz.regression.toy import fit_toy
from qviz.svm.qsvr_ensemble import members_of
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, row


class Drawn(NamedTuple):
    model: Any
    figures: list[Figure]


def first_split(source: Source, table: Any, settings: RegressionSettings, sampler: str) -> Drawn:
    model = replace(source.experiment(table, settings), samplers={sampler: sampler}).run(sampler, 0).model
    member = members_of(model)[0]
    return Drawn(model, [figures.qubo(member.problem_), figures.levels(member)])


def toy(settings: RegressionSettings, sampler: str) -> Drawn:
    rows = min(settings.train_size, settings.block_size or settings.train_size)
    fit = fit_toy(rows, settings.seed, sampler=sampler, **settings.parameters())
    return Drawn(fit.model, [figures.toy(fit)])


class _OneModel(LabView):
    main = "model"
    front = ("shown_sampler",)
    plot_count: ClassVar[int]

    def build(self) -> widgets.Widget:
        self.line, self.plots = Text(kind="lead"), [Plot(height=440) for _ in range(self.plot_count)]
        self.drawn = self.results.add("model", self.draw, self.line, *self.plots)
        return column(self.line, row(*self.plots))

    def draw(self, result: Drawn) -> None:
        self.show_facts(self.line, result.model)
        for plot, figure in zip(self.plots, result.figures, strict=True):
            plot.show(figure)


class QuboView(_OneModel):
    plot_count = 2
    hints: ClassVar = {
        "Leave gaps between the values": {"B": 0.2},
        "Refine the values with K = 6": {"K": 6, "B": 0.5},
        "Let the penalty swamp the kernel": {"xi": 10},
    }

    def update(self, settings: RegressionSettings) -> None:
        self.annotate((settings.shown_sampler,))
        request = self.page.source, self.chosen_table(), settings.without_unused(), settings.shown_sampler
        self.drawn.ask(first_split, *request)


class WaveView(_OneModel):
    plot_count = 1
    tunes = False
    controls = ("shown_sampler", *QUBO, *MODEL, "scale", *CHIP[1:], "seed")
    hints: ClassVar = {
        "See what random bits manage": {"shown_sampler": "random"},
        "Scatter the reads on the emulator": {"shown_sampler": "emulator"},
        "Widen the tube": {"epsilon": 0.5},
    }

    def update(self, settings: RegressionSettings) -> None:
        self.annotate((settings.shown_sampler,))
        self.drawn.ask(toy, settings.without_unused(), settings.shown_sampler)
