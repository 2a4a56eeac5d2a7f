"""The RAISE report's hybrid search: train every run briefly, predict how each ends, finish the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from qviz import limits, runtime
from qviz.annealing import TooLarge
from qviz.data.curves import Curves, as_curves, short_runs
from qviz.search.methods import PREDICTORS
from qviz.search.predictor import FEWEST_EXAMPLES, CurvePredictor, curve_features, regressor
from qviz.search.replay import Ledger, Search, last_value, successive_halving


@dataclass(frozen=True)
class Workflow:
    """The search's settings, which `replay_search` explains. The defaults save about 64% of the epochs."""

    fraction: float = 0.2
    train: int | None = None
    finish: int | None = None
    use_hyperparameters: bool = False
    predictor: Any = "qsvr"
    sampler: Any = "anneal"
    num_reads: int = 64

    def sizes(self, curves: Curves) -> tuple[int, int, int]:
        """Return the epochs seen, the runs that train the predictor and the runs finished at the end."""
        runs = len(curves.scores)
        if not 0 < self.fraction < 1:
            raise ValueError(f"fraction must lie between 0 and 1, not {self.fraction!r}.")
        train = min(max(runs // 10, FEWEST_EXAMPLES), 20) if self.train is None else self.train
        if not isinstance(train, Integral) or not FEWEST_EXAMPLES <= train < runs:
            span = f"from {FEWEST_EXAMPLES} to {runs - 1}"
            raise ValueError(f"The runs finished as examples (train) must number {span}, not {train!r}.")
        finish = max(runs // 5 - train, runs // 10, 1) if self.finish is None else self.finish
        if not isinstance(finish, Integral) or finish < 1:
            raise ValueError(f"The promising runs finished (finish) must number 1 or more, not {finish!r}.")
        # The margin keeps 0.29 × 100 from rounding down to epoch 28.
        seen = curves.epochs[curves.column(self.fraction * curves.epochs[-1] * (1 + 1e-12))]
        return int(seen), train, finish

    def run(self, curves: Curves, seed: int | None = 0) -> Search:
        ledger, order = Ledger(curves), run_order(curves, seed)
        seen, train, finish = self.sizes(curves)
        model = regressor(
            self.predictor, train, sampler=self.sampler, num_reads=self.num_reads, random_state=seed
        )
        hyperparameters = numeric_hyperparameters(curves)
        if self.use_hyperparameters and hyperparameters.empty:
            raise ValueError("These curves have no numeric hyperparameters to use as features.")

        examples = _finish_examples(ledger, order, seen, train)
        ledger.train(order, seen)
        extra = hyperparameters.to_numpy(float) if self.use_hyperparameters else None
        features = curve_features(ledger.losses(np.arange(ledger.runs), seen), extra)
        waiting = order[~ledger.over(order) & np.isfinite(features[order, 0])]
        predicted = np.full(ledger.runs, np.nan)
        if len(waiting):
            final = ledger.losses(examples, ledger.epochs)[:, -1]
            predictor = CurvePredictor(model, features, examples, final)
            places = predictor.place(features[waiting])
            predicted[waiting] = curves.sign * predictor.loss(places)
            ledger.train(waiting[np.argsort(places, kind="stable")[:finish]])
        search = replace(ledger.result(), seen=seen, examples=examples, predicted=predicted)
        if search.best is None:
            remedy = short_runs(curves) or "See more of each curve, or finish more runs."
            raise ValueError(
                f"No run with a score after {seen:,} {curves.unit}s was finished with one. {remedy}"
            )
        return search


def _finish_examples(ledger: Ledger, order: np.ndarray, seen: int, count: int) -> np.ndarray:
    """Finish the first `count` runs that have a score at epoch `seen` and go on past it, and return them."""
    examples: list[int] = []
    for row in order:
        ledger.train([row], seen)
        if np.isfinite(ledger.losses(row, seen)[-1]) and not ledger.over(row):
            ledger.train([row])
            examples.append(row)
        if len(examples) == count:
            break
    return np.array(examples, int)


def numeric_hyperparameters(curves: Curves) -> pd.DataFrame:
    """Return the hyperparameters that can be features."""
    return curves.hyperparameters.select_dtypes(["number", "bool"])


def run_order(curves: Curves, seed: int | None) -> np.ndarray:
    """Return the order in which runs are tried. Every method gets the same one from the same seed."""
    return np.random.default_rng(seed).permutation(len(curves.scores))


def replay_search(
    curves: Any, minimize: bool | None = None, random_state: int | None = 0, **options: Any
) -> Search:
    """Replay the hybrid search on recorded curves.

    Parameters
    ----------
    curves : Curves, array, list of lists, DataFrame or path
        An array is runs × epochs. A table has a row a run, a column a run, or a row for each run and step.
    minimize : bool, optional
        Whether a lower score is better. By default, the way that the scores move is better.
    random_state : int or None
        The seed of the order in which runs are tried, and of the annealer.
    **options
        The other parameters.

    Other Parameters
    ----------------
    fraction : float, default 0.2
        The share of a whole run's epochs that is seen before predicting, rounded down to a logged one.
    train : int, optional
        Runs finished at random, as examples for the predictor. By default a tenth of the runs, at most 20.
    finish : int, optional
        Runs finished on the predictor's advice. By default a fifth of the runs, less `train`.
    predictor : str or regressor, default "qsvr"
        Or "ensemble", "svr", "least-squares", "random-bits", or any scikit-learn regressor.
    sampler, num_reads : default "anneal" and 64
        As for `qviz.QSVR`.
    hyperparameters : DataFrame or array, optional
        A row a run, used as features.
    use_hyperparameters : bool, default False
        Whether those in the table of curves are features.
    score : str, optional
        Which score to search on, if the table holds several.
    ended_early : bool, optional
        Whether a run whose scores stop is complete. By default it failed, unless it is a short list.

    Returns
    -------
    Search
        The chosen run's `name`, row (`best`), `score` and `hyperparameters`, and the `epochs` that it cost.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz.search import replay_search
    >>> losses = np.arange(30)[:, None] + 1 / np.arange(1, 11)
    >>> search = replay_search(losses, predictor="svr")
    >>> search.name, search.score, search.epochs
    ('run 0', 0.1, 108)
    """
    curves, workflow = _prepare(curves, minimize, options)
    return workflow.run(curves, random_state)


def _prepare(source: Any, minimize: bool | None, options: dict[str, Any]) -> tuple[Curves, Workflow]:
    reading = {name: options.pop(name, None) for name in ("hyperparameters", "score", "ended_early")}
    options.setdefault("use_hyperparameters", reading["hyperparameters"] is not None)
    return as_curves(source, minimize, **reading), Workflow(**options)


def rivals(search: Search, seed: int | None) -> dict[str, Search]:
    """Return what the searches without a predictor find with the epochs that `search` spent."""
    order = run_order(search.curves, seed)
    last, halving, random = (Ledger(search.curves, search.epochs) for _ in range(3))
    last_value(last, order, search.seen)
    successive_halving(halving, order)
    random.train(order)
    return {"last-value": last.result(), "halving": halving.result(), "random-search": random.result()}


@dataclass(frozen=True, eq=False)
class SearchComparison:
    """Each method's search for each seed so far, and why any method could not run.

    Attributes
    ----------
    searches : dict
        For each method's name, a `Search` for each seed. `standings` and `frame` sum them up as tables.
    skipped : dict
        For each method that could not run, the reason.

    Examples
    --------
    >>> import qviz
    >>> comparison = qviz.compare_searches(qviz.data.load_curves("curves"), seeds=2, predictor="svr")
    >>> comparison.standings.shape
    (4, 5)
    """

    searches: dict[str, tuple[Search, ...]]
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def first(self) -> Search:
        """The first predictor's search with the first seed."""
        return next(iter(self.searches.values()))[0]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each method and seed."""
        columns = ("best", "name", "score", "rank", "regret", "found_at", "epochs", "saved")
        return pd.DataFrame(
            {"method": method, "repeat": repeat} | {name: getattr(search, name) for name in columns}
            for method, searches in self.searches.items()
            for repeat, search in enumerate(searches)
        )

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row a method, from the best: by median regret, then mean regret, then the sooner find."""
        table = self.frame.groupby("method", sort=False).agg(
            median_regret=("regret", "median"),
            mean_regret=("regret", "mean"),
            found_at=("found_at", "median"),
            top_three=("rank", lambda ranks: (ranks <= 3).mean()),
            epochs=("epochs", "median"),
        )
        return table.sort_values(["median_regret", "mean_regret", "found_at"], kind="stable")

    def median_regret(self, epochs: np.ndarray) -> dict[str, np.ndarray]:
        """Return each method's median regret after each number of epochs."""
        return {
            method: np.median([search.regret_at(epochs) for search in searches], axis=0)
            for method, searches in self.searches.items()
        }


def comparison_study(
    curves: Curves, workflow: Workflow, seeds: Sequence[int], predictors: Sequence[Any]
) -> Iterator[SearchComparison]:
    """Yield the comparison after each seed. The rivals may spend what the dearest predictor spent."""
    searches: dict[str, tuple[Search, ...]] = {}
    skipped: dict[str, str] = {}
    for seed in runtime.track(seeds, "Replaying searches"):
        found = {}
        for predictor in predictors:
            name = predictor if isinstance(predictor, str) else "own"
            try:
                found[name] = replace(workflow, predictor=predictor).run(curves, seed)
            except TooLarge as error:
                skipped = skipped | {name: f"{error} Here, finish fewer runs as examples."}
        if not found:
            raise ValueError(skipped[name])
        found |= rivals(max(found.values(), key=lambda search: search.epochs), seed)
        searches = {name: (*searches.get(name, ()), search) for name, search in found.items()}
        yield SearchComparison(searches, skipped)


def compare_searches(
    curves: Any, minimize: bool | None = None, random_state: int = 0, *, seeds: int = 20, **options: Any
) -> SearchComparison:
    """Replay every predictor, or the one named, and every rival at equal epochs.

    Parameters
    ----------
    curves, minimize, **options
        As for `replay_search`.
    random_state : int
        The first seed.
    seeds : int
        How many seeds to replay, up to 1,000. Each tries the runs in another order.

    Returns
    -------
    SearchComparison
        `standings` has a row a method, and `frame` a row for each method and seed.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz.search import compare_searches
    >>> losses = np.arange(30)[:, None] + 1 / np.arange(1, 11)
    >>> compare_searches(losses, seeds=2, predictor="svr").frame.method.unique().tolist()
    ['svr', 'last-value', 'halving', 'random-search']
    """
    if not isinstance(seeds, Integral) or seeds < 1:
        raise ValueError(f"seeds must be a whole number from 1, not {seeds!r}.")
    limits.check(seeds, limits.SEEDS, "seeds", "Ask for fewer.")
    predictors = [options["predictor"]] if "predictor" in options else PREDICTORS
    each = range(random_state, random_state + seeds)
    return runtime.last(comparison_study(*_prepare(curves, minimize, options), each, predictors))
