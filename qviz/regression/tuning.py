"""Q-SVR and the classical SVR, tuned on the same folds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qviz.annealing import describe
from qviz.data.columns import cases_of
from qviz.regression.methods import bounded_svr, configured, kernel_note
from qviz.regression.protocols import SEARCHED
from qviz.regression.splits import Splits
from qviz.regression.trials import Search, Trial, best_of, cross_validation
from qviz.runtime import last, track
from qviz.svm.qsvr import AnnealedRegressor


@dataclass(frozen=True, eq=False)
class Tuning:
    """What `qviz.tune` found.

    Attributes
    ----------
    settings : dict
        The winner, as keywords for `qviz.compare`, `qviz.regression_page` and `qviz.QSVR`. With a
        `block_size` among them, they are for `qviz.QSVREnsemble`.
    score : float
        Its R² on the held-out folds. The best of many trials is flattered, so test on other rows.
    trials : DataFrame
        A row for each trial: its `method` ("qsvr" or "svr"), its settings, its `r2` and its lowest
        `energy`. The winner has the best `r2` of those whose reads beat all bits off, which have energy 0.
    svr : scikit-learn regressor
        The classical SVR that won on the same folds, not yet fitted.
    svr_score : float
        Its R² on those folds.
    note : str
        Which sampler annealed the trials, and whether features were reduced to the qubits.
    model : QSVR or QSVREnsemble
        The winner, fitted to all rows. It predicts from tables with the same columns.

    Examples
    --------
    >>> import numpy as np, qviz
    >>> x = np.linspace(0, 6, 20)[:, None]
    >>> tuned = qviz.tune(x, np.sin(x[:, 0]))
    >>> bool(tuned.score == tuned.trials.query("energy < 0").r2.max())
    True
    """

    settings: dict[str, Any]
    score: float
    trials: pd.DataFrame = field(repr=False)
    svr: Any = field(repr=False)
    svr_score: float
    note: str
    model: Any = field(default=None, repr=False)


def tunings(search: Search) -> Iterator[Tuning]:
    """Yield the best so far after each trial, without a fitted model."""
    chosen, used = describe(search.model.sampler).label, describe(search.sampler).label
    note = f"Tuned for {used}." if chosen == used else f"Tuned on {used}, standing in for {chosen}."
    note = f"{note} {kernel_note(search.model, *search.folds[0][:2])}".strip()
    for _ in search.run():
        best = best_of(search.trials)
        svr = best_of(search.svr_trials or [Trial(best.settings, np.nan)])
        rows = [
            {"method": method, **trial.settings, "r2": trial.r2, "energy": trial.energy}
            for method, trials in (("qsvr", search.trials), ("svr", search.svr_trials))
            for trial in trials
        ]
        settings = {name: value for name, value in best.settings.items() if value is not None}
        classical = bounded_svr(search.estimator(svr.settings))
        yield Tuning(settings, best.r2, pd.DataFrame(rows), classical, svr.r2, note)
    if np.isnan(best.r2):
        raise ValueError(f"{used} returned no read in any trial. Mend broken chains by majority.")


def held_settings(model: AnnealedRegressor, keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the searched settings that a caller has set: as keywords, or away from the model's defaults."""
    defaults = type(model)().get_params() | {"block_size": None}
    return {
        name: value
        for name, value in model.get_params(deep=False).items()
        if name in SEARCHED and value is not None and (name in keywords or value != defaults[name])
    }


def search_of(X: Any, y: Any, groups: Any, sampler: Any, random_state: int, **parameters: Any) -> Search:
    """Return the search that `tune` runs for these arguments."""
    table = Splits.of(X, y, groups, train_size=2, random_state=random_state)
    model = replace(configured(**parameters), sampler=sampler, random_state=random_state)
    if not model.scale:
        raise ValueError("Tuning needs standardised rows, for which its grid is made. Leave out scale.")
    pairs = cross_validation(table.groups, random_state)
    return Search(model, table, pairs, len(table.y), held_settings(model, parameters))


def tune(
    X: ArrayLike,
    y: ArrayLike,
    *,
    sampler: Any = "anneal",
    kernel: Any = "rbf",
    groups: ArrayLike | None = None,
    random_state: int = 0,
    **parameters: Any,
) -> Tuning:
    """Choose a Q-SVR's settings by cross-validation within these rows, and fit the winner to all of them.

    It searches C, ε, the kernel's width, K, B, ξ, β, the fraction of reads used, one QUBO or an ensemble,
    and the chain strength if the sampler has chains. A classical SVR is tuned on the same folds, and gets
    every C, ε and width that Q-SVR does. Features and target are always standardised.

    Parameters
    ----------
    X : array-like or DataFrame
        The training rows' features. A DataFrame may hold categories, booleans and gaps.
    y : array-like
        Their target.
    sampler : str or dimod sampler
        What the settings are for. Every QUBO fits its size. A paid sampler is never called: the emulator
        or the annealer stands in, also for the fitted model, and `note` says so.
    kernel : str, QuantumKernel or callable
        "rbf", the name of a quantum feature map, or a kernel. A `QuantumKernel`'s angle is searched unless
        it is given or trained.
    groups : array-like, optional
        A label for each row. Equal labels stay in one fold; by default, equal features do.
    random_state : int
        Decides the folds and the reads.
    **parameters
        Parameters of `qviz.QSVR` to hold instead of searching, such as ``K=3``.

    Returns
    -------
    Tuning
        The `settings`, the `trials` and the fitted `model`.

    Examples
    --------
    >>> import numpy as np, qviz
    >>> x = np.linspace(0, 6, 20)[:, None]
    >>> tuned = qviz.tune(x, np.sin(x[:, 0]))
    >>> tuned.model.score(x, np.sin(x[:, 0])) > 0.95
    True
    """
    if isinstance(X, pd.DataFrame):
        X, y, groups = cases_of(X, y, groups)
    search = search_of(X, y, groups, sampler, random_state, kernel=kernel, **parameters)
    for step in track(("search", "fit"), "Tuning"):
        if step == "search":
            result = last(tunings(search))
        else:
            winner = search.estimator(result.settings)
            winner.sampler = search.sampler if describe(sampler).paid else sampler
            winner.fit(search.table.named(np.arange(search.rows)), search.table.y)
    return replace(result, settings=parameters | result.settings, model=winner)
