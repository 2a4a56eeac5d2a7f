"""The Tune button: a search on the validation rows, whose winner the sliders then take."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from qviz.annealing import describe
from qviz.regression.figures.searches import trials
from qviz.regression.page import source
from qviz.regression.page.lab import LabView
from qviz.regression.page.settings import RegressionSettings, as_settings
from qviz.regression.protocols import SEARCHED
from qviz.regression.trials import FOLDS, Search
from qviz.regression.tuning import Tuning, tunings
from qviz.ui.plot import Plot
from qviz.ui.text import Text, reveal

_DECIDED = (
    *SEARCHED,
    "angle",
    "rebalance",
    "chain",
    "chain_unit",
    "scale",
    "tune",
    "tune_as",
    "splits",
    "printed_c",
)
"""The settings that a search does not depend on."""


def tuned(table: Any, settings: RegressionSettings) -> Iterator[Tuning]:
    """Tune for the first sampler. Any split's training rows test another, so validation rows judge."""
    experiment = source.experiment(table, settings)
    splits, samplers = experiment.splits, list(experiment.samplers.values())
    folds = FOLDS if splits.train_size <= 400 else 2
    pairs = [(splits[index].train, splits[index].validation) for index in range(folds)]
    # The winner must not outgrow another chosen sampler that can take these rows at K = 3.
    sizes = [describe(each).capacity(settings.prune) for each in samplers]
    capacity = min([sizes[0], *(size for size in sizes if size >= 6 * splits.train_size)])
    model = replace(experiment.model, sampler=samplers[0], random_state=settings.seed)
    return tunings(Search(model, splits, pairs, splits.train_size, capacity=capacity))


class Tuner:
    def __init__(self, view: LabView) -> None:
        self.view = view
        self.button = view.button(
            "Tune", self.begin, "Search for good settings, and take them.", primary=True
        )
        self.note, self.plot = Text(kind="lead"), Plot(height=215)
        self.result = view.results.add("tuning", None, self.note, self.plot)
        self._awaited = False
        self._drawn: Tuning | None = None

    def begin(self) -> None:
        self.result.start()
        self._awaited = True
        self.view.page.refresh()

    def update(self, settings: RegressionSettings) -> None:
        defaults = {name: value for name, value in RegressionSettings() if name in _DECIDED}
        fixed = settings.replace(**defaults).without_unused()
        self.result.want(tuned, self.view.chosen_table(), fixed)
        found = self.result.value
        reveal(self.plot, found)
        self.note.show(self._progress(found) if found else "")
        if found and found is not self._drawn:
            self._drawn = found
            self.plot.show(trials(found))
        if self._awaited and self.result.status == "finished":
            self._awaited = False
            if found:
                plain = {"block_size": None, "xi": None, "scale": True, "tune": False}
                chains = {"chain_factor": 1.0} if "chain_factor" in found.trials else {}
                self.view.page.update(**as_settings(plain | chains | found.settings))

    def _progress(self, found: Tuning) -> str:
        scores = (
            f"R² on validation rows went from the defaults' {found.trials.r2[0]:.3f} to {found.score:.3f}"
        )
        if np.isfinite(found.svr_score):
            scores += f"; a tuned SVR reaches {found.svr_score:.3f}"
        return (
            f"{found.note} {scores}." if self.result.complete else f"Tuning is unfinished. So far, {scores}."
        )
