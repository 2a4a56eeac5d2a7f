"""A grid of Q-SVR settings, scored on validation rows so that the test score stays honest."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import prod
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qviz import limits
from qviz.annealing import NoReads, TooLarge, describe
from qviz.parallel import spread
from qviz.regression.experiment import Experiment, NotConverged, Run
from qviz.regression.journal import Cell, resumed
from qviz.regression.scores import Origin
from qviz.runtime import last, track
from qviz.svm.qsvr import AnnealedRegressor


@dataclass(frozen=True, eq=False)
class Sweep:
    """The cells that have finished so far."""

    experiment: Experiment
    grid: dict[str, list[Any]]
    cells: dict[Cell, list[Run]]

    @classmethod
    def of(cls, results: Any) -> Self:
        """Return the sweep of the rows of a DataFrame from `sweep`, or a sweep as it is."""
        if isinstance(results, cls):
            return results
        whole, runs = Origin.behind(results, cls, "qviz.sweep")
        settings = results[list(whole.grid)].astype(object)
        settings = settings.where(settings.notna(), None)
        cells: dict[Cell, list[Run]] = {}
        for cell, run in zip(settings.itertuples(index=False, name=None), runs, strict=True):
            cells.setdefault(cell, []).append(run)
        grid = {name: list(dict.fromkeys(values)) for name, values in settings.items()}
        return cls(whole.experiment.only({run.sampler for run in runs}), grid, cells)

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each cell, split and method, in the grid's order."""
        rows = [(*cell, *run) for cell in product(*self.grid.values()) for run in self.cells.get(cell, ())]
        frame = pd.DataFrame(rows, columns=[*self.grid, *Run._fields])
        return Origin.mark(frame.assign(scored_on="validation"), self)

    def means(self, method: str) -> np.ndarray:
        """Return a method's mean validation R², with an axis for each setting.

        A cell is NaN unless every split has a score, since it could otherwise win on its lucky splits.
        """

        def mean(cell: Cell) -> Any:
            return np.mean([run.r2 for run in self.cells.get(cell, ()) if run.sampler == method] or np.nan)

        shape = [len(values) for values in self.grid.values()]
        return np.reshape([mean(cell) for cell in product(*self.grid.values())], shape)

    def best(self, method: str) -> dict[str, Any] | None:
        """Return the settings of the method's best cell, if any has a score."""
        means = self.means(method)
        if np.isnan(means).all():
            return None
        place = np.unravel_index(np.nanargmax(means), means.shape)
        return {name: values[index] for (name, values), index in zip(self.grid.items(), place, strict=True)}


def sweeps(
    experiment: Experiment,
    grid: Mapping[str, Sequence[Any]],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    journal: str | PathLike[str] | None = None,
) -> Iterator[Sweep]:
    """Yield the sweep before the first cell and after each. The arguments are those of `sweep`."""
    axes = _checked(experiment, grid)
    if (jobs != 1 or scheduler) and any(describe(each).paid for each in experiment.samplers.values()):
        raise ValueError("Paid samplers run in one process, under one budget. Leave out jobs and scheduler.")
    if "train_size" in axes:
        experiment = replace(experiment, splits=replace(experiment.splits, room_for=max(axes["train_size"])))
    if journal and any(callable(value) for values in axes.values() for value in values):
        raise ValueError('A journal cannot record a kernel object. Sweep names, such as ["rbf", "angle"].')
    saved, experiment = resumed(journal, experiment, list(axes)) if journal else (None, experiment)
    done = dict(saved.cells) if saved else {}
    todo = [cell for cell in product(*axes.values()) if cell not in done]
    yield Sweep(experiment, axes, dict(done))
    finished = spread(partial(_score, experiment, list(axes)), todo, jobs=jobs, scheduler=scheduler)
    for _ in track(todo, "Sweeping"):
        cell, done[cell] = next(finished)
        if saved:
            saved.add(cell, done[cell])
        yield Sweep(experiment, axes, dict(done))
    # Lets joblib and Dask wind down in order.
    next(finished, None)


def sweep(
    X: ArrayLike,
    y: ArrayLike,
    grid: Mapping[str, Sequence[Any]],
    *,
    model: AnnealedRegressor | None = None,
    kernel: Any = None,
    samplers: Any = "anneal",
    baselines: Any = ("svr",),
    groups: ArrayLike | None = None,
    splits: int = 10,
    train_size: int = 20,
    test_size: int = 1_000,
    protocol: str = "fair",
    random_state: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    journal: str | PathLike[str] | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Score every combination of the values in `grid` on validation rows, which `compare` never tests on.

    Parameters
    ----------
    X, y : array-like or DataFrame
        The features and the target, as for `qviz.compare`.
    grid : dict of lists
        The values to try, by parameter of the model, setting of a sampler, or "train_size".
    model : QSVR or QSVREnsemble, optional
        The estimator whose parameters are varied, by default ``QSVR()``.
    kernel : str, QuantumKernel or callable, optional
        The model's kernel, as for `qviz.compare`.
    samplers, baselines : sequence
        The methods to score in each cell, as for `qviz.compare`.
    groups, splits, train_size, test_size, protocol, random_state : optional
        How the rows are divided, as for `qviz.compare`.
    jobs : int
        The number of worker processes; -1 is one a core.
    scheduler : str, optional
        The address of a Dask scheduler, to run there instead.
    journal : path, optional
        A file that records each finished cell. Calling again with it does only the rest.
    **parameters
        Changes to `model` for every cell: ``K=4`` is short for ``model=QSVR(K=4)``.

    Returns
    -------
    pandas.DataFrame
        A row for each cell, split and method, with a column for each setting in `grid` and then those of
        `qviz.compare`. Only `seconds` depends on where the work ran.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> results = qviz.sweep(X, y, {"gamma": [0.05, 50]}, splits=2)
    >>> float(results[results.sampler == "anneal"].groupby("gamma").r2.mean().idxmax())
    0.05
    """
    experiment = Experiment.of(
        X,
        y,
        groups,
        model=model,
        kernel=kernel,
        samplers=samplers,
        baselines=baselines,
        splits=splits,
        train_size=train_size,
        test_size=test_size,
        protocol=protocol,
        random_state=random_state,
        **parameters,
    )
    return last(sweeps(experiment, grid, jobs=jobs, scheduler=scheduler, journal=journal)).frame


def _checked(experiment: Experiment, grid: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Return the grid as lists of plain, distinct values, each of which the experiment accepts."""
    if not grid:
        raise ValueError('The grid is empty. Give one such as {"K": [2, 3, 4]}.')
    if experiment.tune or experiment.rules:
        raise ValueError("A sweep takes neither tune nor rules. Sweep epsilon, gamma or combine instead.")
    for name, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise ValueError(f"Give {name} a list of values to try, not {values!r}.")
    limits.check(prod(map(len, grid.values())), limits.SWEEP_CELLS, "cells", "Use fewer values.")
    if not all(isinstance(value, Hashable) for values in grid.values() for value in values):
        raise ValueError(
            "A grid's values are numbers, text or tuples. Sweep a sampler's setting by its name."
        )
    axes = {
        name: list(dict.fromkeys(v.item() if isinstance(v, np.generic) else v for v in values))
        for name, values in grid.items()
    }
    for name, values in axes.items():
        for value in values:
            experiment.changed(**{name: value})
    return axes


def _score(experiment: Experiment, names: list[str], cell: Cell) -> list[Run]:
    experiment = experiment.changed(**dict(zip(names, cell, strict=True)))
    runs: list[Run] = []
    for index, method in track(list(product(range(len(experiment.splits)), experiment.methods)), "Scoring"):
        try:
            runs += experiment.run(method, index, "validation").runs
        except ValueError as error:
            is_the_methods_fault = isinstance(error, TooLarge | NoReads | NotConverged)
            if not (is_the_methods_fault or method in experiment.regressors):
                raise
            runs.append(Run(index, method, note=str(error)))
    return runs
