"""The RAISE report's hybrid search: train every run briefly, predict how each ends, finish the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from qviz import runtime
from qviz.annealing import TooLarge
from qviz.data.curves import Curves, as_curves
from qviz.studies.curve_predictor import FEWEST_EXAMPLES, PREDICTORS, CurvePredictor, describe, regressor
from qviz.studies.replay import Ledger, Search, last_value, successive_halving

RIVALS = ("last-value", "halving", "random-search")


@dataclass(frozen=True)
class Workflow:
    """The search's settings. By default a fifth of the runs are finished, which saves about 64%."""

    fraction: float = 0.2
    """The share of each curve that is seen before predicting."""
    train: int | None = None
    """Runs finished at random to train the predictor. Default: a tenth of the runs, at most 20."""
    finish: int | None = None
    """Runs finished on the predictor's advice. Default: the rest of that fifth."""
    use_hyperparameters: bool = False
    predictor: Any = "qsvr"
    """A name in `PREDICTORS`, or any scikit-learn regressor."""
    sampler: Any = "anneal"
    num_reads: int = 64

    def sizes(self, runs: int, epochs: int) -> tuple[int, int, int]:
        """Return the epochs seen, the runs that train the predictor and the runs finished at the end."""
        if not 0 < self.fraction < 1:
            raise ValueError(f"fraction must lie between 0 and 1, not {self.fraction!r}.")
        train = min(max(runs // 10, FEWEST_EXAMPLES), 20) if self.train is None else self.train
        if not isinstance(train, Integral) or not FEWEST_EXAMPLES <= train < runs:
            raise ValueError(
                f"train must be a whole number from {FEWEST_EXAMPLES} to {runs - 1}, not {train!r}."
            )
        finish = max(runs // 5 - train, runs // 10, 1) if self.finish is None else self.finish
        if not isinstance(finish, Integral) or finish < 1:
            raise ValueError(f"finish must be a whole number from 1, not {finish!r}.")
        return max(int(self.fraction * epochs + 1e-9), 1), train, finish

    def run(self, curves: Curves, seed: int | None = 0) -> Search:
        ledger, order = Ledger(curves), run_order(curves, seed)
        seen, train, finish = self.sizes(ledger.runs, ledger.epochs)
        settings = {"sampler": self.sampler, "num_reads": self.num_reads, "random_state": seed}
        model = regressor(self.predictor, train, **settings)
        hyperparameters = self._hyperparameters(curves)

        examples: list[int] = []
        for row in order:
            ledger.train([row], seen)
            if len(examples) < train and np.isfinite(ledger.losses(row, seen)[-1]) and not ledger.over(row):
                ledger.train([row])
                examples.append(row)
        features = describe(ledger.losses(np.arange(ledger.runs), seen), hyperparameters)
        waiting = order[~ledger.over(order) & np.isfinite(features[order, 0])]
        rows, predicted = np.array(examples, int), np.full(ledger.runs, np.nan)
        if len(waiting):
            predictor = CurvePredictor(model, features, rows, ledger.losses(rows, ledger.epochs)[:, -1])
            places = predictor.place(features[waiting])
            predicted[waiting] = curves.sign * predictor.loss(places)
            ledger.train(waiting[np.argsort(places, kind="stable")[:finish]])
        search = replace(ledger.result(), seen=seen, examples=rows, predicted=predicted)
        if search.best is None:
            raise ValueError(
                f"No run that had a score after {seen} epochs was finished with one. "
                "See more of each curve, or finish more runs."
            )
        return search

    def _hyperparameters(self, curves: Curves) -> np.ndarray | None:
        if not self.use_hyperparameters:
            return None
        numbers = curves.hyperparameters.select_dtypes(["number", "bool"])
        if numbers.empty:
            raise ValueError("These curves have no numeric hyperparameters to use as features.")
        return numbers.to_numpy(float)


def run_order(curves: Curves, seed: int | None) -> np.ndarray:
    """Return the order in which runs are tried. Every method gets the same one from the same seed."""
    return np.random.default_rng(seed).permutation(len(curves.scores))


def replay_search(
    curves: Any,
    minimize: bool | None = None,
    random_state: int | None = 0,
    *,
    hyperparameters: Any = None,
    **workflow: Any,
) -> Search:
    """Replay the hybrid search on recorded curves: `.best` is the chosen row and `.epochs` what it cost.

    `curves`, `minimize` and `hyperparameters` go to `qviz.data.curves.as_curves`, and the other keywords
    to `Workflow`. Hyperparameters given here are used as features.
    """
    plan = Workflow(**{"use_hyperparameters": hyperparameters is not None} | workflow)
    return plan.run(as_curves(curves, minimize, hyperparameters), random_state)


def rivals(search: Search, seed: int | None) -> dict[str, Search]:
    """Return what each of `RIVALS` finds with no more epochs than `search` spent."""
    order = run_order(search.curves, seed)
    ledgers = {name: Ledger(search.curves, search.epochs) for name in RIVALS}
    last_value(ledgers["last-value"], order, search.seen)
    successive_halving(ledgers["halving"], order)
    ledgers["random-search"].train(order)
    return {name: ledger.result() for name, ledger in ledgers.items()}


@dataclass(frozen=True, eq=False)
class SearchComparison:
    """Each method's search for each seed so far, and why any method could not run."""

    searches: dict[str, tuple[Search, ...]]
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def first(self) -> Search:
        """The first predictor's search with the first seed."""
        return next(iter(self.searches.values()))[0]

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each method and seed."""
        columns = ("best", "score", "rank", "regret", "found_at", "epochs", "saved")
        return pd.DataFrame(
            {"method": method, "repeat": repeat} | {name: getattr(search, name) for name in columns}
            for method, searches in self.searches.items()
            for repeat, search in enumerate(searches)
        )

    @property
    def standings(self) -> pd.DataFrame:
        """A row a method, from the best: by median regret, then mean regret, then the sooner find."""
        table = self.frame.groupby("method", sort=False).agg(
            median_regret=("regret", lambda regrets: np.median(regrets)),
            mean_regret=("regret", lambda regrets: np.mean(regrets.to_numpy())),
            found_at=("found_at", lambda epochs: np.median(epochs)),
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
    curves: Curves, workflow: Workflow, seeds: Sequence[int], predictors: Sequence[str] = PREDICTORS
) -> Iterator[SearchComparison]:
    """Yield the comparison after each seed. The rivals may spend what the dearest predictor spent."""
    searches: dict[str, tuple[Search, ...]] = {}
    skipped: dict[str, str] = {}
    for seed in runtime.track(seeds, "Replaying searches"):
        found = {}
        for name in predictors:
            try:
                found[name] = replace(workflow, predictor=name).run(curves, seed)
            except TooLarge as error:
                skipped = skipped | {name: str(error)}
        if not found:
            raise ValueError(" ".join(skipped.values()) or "Name at least one predictor.")
        found |= rivals(max(found.values(), key=lambda search: search.epochs), seed)
        searches = {name: (*searches.get(name, ()), search) for name, search in found.items()}
        yield SearchComparison(searches, skipped)


def compare_searches(
    curves: Any, minimize: bool | None = None, random_state: int = 0, *, seeds: int = 20, **workflow: Any
) -> SearchComparison:
    """Replay every predictor and every rival at equal epochs, for `seeds` seeds from `random_state`."""
    if seeds < 1:
        raise ValueError(f"seeds must be at least 1, not {seeds!r}.")
    predictors = [workflow["predictor"]] if "predictor" in workflow else PREDICTORS
    each = range(random_state, random_state + seeds)
    return runtime.last(comparison_study(as_curves(curves, minimize), Workflow(**workflow), each, predictors))
