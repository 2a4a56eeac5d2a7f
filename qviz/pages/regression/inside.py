"""Views of a single model: its QUBO and encoding, and a toy problem in one dimension."""

from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import ipywidgets as widgets

from qviz.figures import regression_model as figures
from qviz.figures.style import Figure
from qviz.pages.regression import RegressionPage
from qviz.pages.regression.lab import MODEL, QUBO, Facts, LabView, facts
from qviz.pages.regression.settings import CHIP, RegressionSettings
from qviz.studies.regression_toy import fit_toy
from qviz.svm.qsvr_ensemble import members_of
from qviz.widgets.plot import Plot
from qviz.widgets.text import Text, column, row


class Drawn(NamedTuple):
    model: Any
    facts: Facts
    figures: list[Figure]


def first_split(page: RegressionPage, table: Any, settings: RegressionSettings, sampler: str) -> Drawn:
    model = replace(page.experiment(settings), samplers={sampler: sampler}).run(sampler, 0).model
    member = members_of(model)[0]
    return Drawn(model, facts(model, settings), [figures.qubo(member.problem_), figures.levels(member)])


def toy(settings: RegressionSettings, sampler: str) -> Drawn:
    rows = min(settings.train_size, settings.block_size or settings.train_size)
    fit = fit_toy(rows, settings.seed, sampler=sampler, **settings.parameters())
    return Drawn(fit.model, facts(fit.model, settings), [figures.toy(fit)])


class _OneModel(LabView):
    front = ("shown_sampler",)
    plot_count: ClassVar[int]

    def build(self) -> widgets.Widget:
        self.annotate((self.page.settings.shown_sampler,))
        self.line, self.plots = Text(kind="lead"), [Plot(height=440) for _ in range(self.plot_count)]
        return column(self.line, row(*self.plots))

    def draw(self, result: Drawn) -> None:
        self.line.show(result.facts.line)
        self.annotate((self.page.settings.shown_sampler,), result.facts)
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
        request = self.page, self.page.data.get("table"), settings.essence(), settings.shown_sampler
        self.run(self.draw, first_split, *request, dim=self.plots)


class WaveView(_OneModel):
    plot_count = 1
    controls = ("shown_sampler", *QUBO, *MODEL, "scale", *CHIP[1:], "seed")
    hints: ClassVar = {
        "See what random bits manage": {"shown_sampler": "random"},
        "Scatter the reads on the emulator": {"shown_sampler": "emulator"},
        "Widen the tube": {"epsilon": 0.5},
    }

    def update(self, settings: RegressionSettings) -> None:
        self.run(self.draw, toy, settings.essence(), settings.shown_sampler, dim=self.plots)
