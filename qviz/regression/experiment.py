"""A regression experiment: which methods run on which splits, and how one run is scored."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from qviz.annealing import describe
from qviz.data.columns import cases_of
from qviz.regression.methods import (
    as_baseline,
    bounded_svr,
    configured,
    kernel_note,
    named_baselines,
    with_control,
)
from qviz.regression.protocols import BASELINES, CONTROL, PRINTED_C, USUAL_BASELINES
from qviz.regression.splits import Splits
from qviz.regression.trials import Search, cross_validation, stand_in
from qviz.regression.tuning import held_settings, tunings
from qviz.runtime import clock, last, track
from qviz.svm import baselines as classical
from qviz.svm.combining import check_rule
from qviz.svm.kernel import rbf_width
from qviz.svm.qsvr import QSVR, AnnealedRegressor
from qviz.svm.qsvr_ensemble import QSVREnsemble, members_of, r_squared

EPSILON_GRID = (0.02, 0.2)
"""What validation rows choose from under tune="report"."""
TUNING_CANDIDATES = len(EPSILON_GRID) * len(classical.WIDTH_FACTORS)


class NotConverged(ValueError):
    """A classical baseline ran out of steps."""


class Run(NamedTuple):
    """One method's score on one split, under one rule."""

    split: int
    sampler: str
    rule: str = ""
    r2: float = np.nan
    mse: float = np.nan
    r2_swapped: float = np.nan
    """R² with prediction and truth exchanged, as the RAISE report computed it."""
    members_r2: float = np.nan
    """The mean R² of an ensemble's members, each on its own."""
    energy: float = np.nan
    """Of the lowest read. For an ensemble, this and the next two are means over its members."""
    mean_energy: float = np.nan
    chain_breaks: float = np.nan
    seconds: float = np.nan
    """The sampler's time, or a baseline's time to fit."""
    note: str = ""
    """Why there is no score."""


class Fit(NamedTuple):
    """A method's scores on a split, under each rule, with the model and predictions behind them."""

    runs: tuple[Run, ...]
    model: Any = None
    predicted: Any = None


@dataclass(frozen=True, eq=False)
class Experiment:
    """An estimator, the splits to score it on, and the samplers and baselines to set side by side."""

    model: AnnealedRegressor
    splits: Splits
    samplers: dict[str, Any]
    baselines: dict[str, Any] = field(default_factory=dict)
    """By name: one of ours, which is that name again, or a scikit-learn regressor."""
    rules: tuple[str, ...] = ()
    """Rules to score besides the model's own."""
    tune: bool | str = False
    held: dict[str, Any] = field(default_factory=dict)
    """The settings that tuning leaves as they are."""

    def __post_init__(self) -> None:
        if self.tune not in (False, True, "report"):
            raise ValueError(f'tune must be True, False or "report", not {self.tune!r}.')
        for rule in self.rules:
            check_rule(rule)
        if not self.methods:
            raise ValueError("There is nothing to run. Choose a sampler or a baseline.")

    @classmethod
    def of(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        samplers: Any = "anneal",
        baselines: Any = USUAL_BASELINES,
        rules: Sequence[str] = (),
        tune: bool | str = False,
        **settings: Any,
    ) -> Self:
        """Return the experiment that `qviz.compare` runs for these arguments."""
        if isinstance(X, pd.DataFrame):
            X, y, groups = cases_of(X, y, groups)
        split_options = {name: settings.pop(name) for name in Splits.OPTIONS if name in settings}
        splits = Splits.of(X, y, groups, **split_options)
        model, named = configured(**settings), named_baselines(baselines)
        if model.kernel != "rbf" and named:
            named = named | {"svr": "svr", "rbf-svr": "rbf-svr"}
        samplers = with_control(samplers)
        if both := samplers.keys() & named.keys():
            raise ValueError(f"A sampler and a baseline are both called {min(both)!r}. Rename one.")
        rules = (rules,) if isinstance(rules, str) else tuple(dict.fromkeys(rules))
        return cls(model, splits, samplers, named, rules, tune, held_settings(model, settings))

    @property
    def searches(self) -> bool:
        """Whether each split's training rows are tuned on, as by `qviz.tune`."""
        return bool(self.tune) and self.tune != "report"

    @property
    def regressors(self) -> dict[str, Any]:
        """The baselines that are the user's own."""
        return {name: each for name, each in self.baselines.items() if name not in BASELINES}

    @property
    def methods(self) -> list[str]:
        return [*self.samplers, *self.baselines]

    @property
    def chosen_samplers(self) -> list[str]:
        """The samplers' names, without the control."""
        return [name for name in self.samplers if name != CONTROL]

    @property
    def rows_annealed(self) -> int:
        """The most training rows in one anneal."""
        rows = self.splits.train_size
        blocks = math.ceil(rows / getattr(self.model, "block_size", rows))
        return math.ceil(rows / blocks)

    @property
    def references(self) -> list[str]:
        """What differences are taken from: the first baseline, and the control."""
        return [name for name in (*list(self.baselines)[:1], CONTROL) if name in self.methods]

    @property
    def kernel_note(self) -> str:
        """What the model's kernel does to the features of the first split."""
        return kernel_note(self.model, *self.splits.encoded(0, "train"))

    def only(self, methods: Collection[str]) -> Self:
        samplers = {name: each for name, each in self.samplers.items() if name in methods}
        baselines = {name: each for name, each in self.baselines.items() if name in methods}
        return replace(self, samplers=samplers, baselines=baselines)

    def label(self, method: str) -> str:
        if method == "tuned-svr" and self.model.kernel != "rbf":
            return f"{BASELINES[method]}, RBF kernel"
        if method in self.baselines:
            return BASELINES.get(method, method)
        return describe(method).label if self.samplers[method] == method else method

    def changed(self, **settings: Any) -> Self:
        """Return this experiment with other settings of the model or its sampler, or `train_size`."""
        splits = self.splits
        if "train_size" in settings:
            splits = replace(splits, train_size=settings.pop("train_size"))
        return replace(self, splits=splits, model=configured(self.model, **settings))

    def estimator(self, method: str, index: int = 0) -> Any:
        """Return the unfitted model of a method on a split."""
        model, seed = self.model, self.splits.seed(index)
        if method in self.regressors:
            return as_baseline(self.regressors[method], model.scale, seed)
        if method == "least-squares":
            return classical.least_squares(model.scale)
        if method == "tuned-svr" and self.searches:
            search = self._search(replace(model, kernel="rbf", sampler="anneal"), index)
            return bounded_svr(search.estimator(search.search_svr().settings))
        if method == "tuned-svr":
            return classical.tuned_svr(model.scale, model.epsilon)
        if self.searches and method != "printed-svr":
            # The control and the matching SVR get the first sampler's settings, and so the same problem.
            leader = next(iter(self.samplers.values()), "anneal")
            sampler = leader if method == CONTROL else self.samplers.get(method, leader)
            model = self._tuned(stand_in(sampler), index)
        if method in self.samplers:
            return replace(model, sampler=self.samplers[method], random_state=seed)
        if method == "svr":
            return bounded_svr(model)
        return bounded_svr(replace(model, kernel="rbf", C=PRINTED_C if method == "printed-svr" else model.C))

    @cached_property
    def _tuned(self) -> Callable[[Any, int], AnnealedRegressor]:
        """The model that is tuned for a sampler on a split, which several methods share."""

        @cache
        def tuned(sampler: Any, index: int) -> AnnealedRegressor:
            search = self._search(replace(self.model, sampler=sampler), index)
            return search.estimator(last(tunings(search)).settings)

        return tuned

    def _search(self, model: AnnealedRegressor, index: int) -> Search:
        splits, train = self.splits, self.splits[index].train
        folds = cross_validation(splits.groups[train], splits.seed(index))
        pairs = [(train[fitted], train[held]) for fitted, held in folds]
        return Search(replace(model, random_state=splits.seed(index)), splits, pairs, len(train), self.held)

    def run(self, method: str, index: int, part: str = "test") -> Fit:
        """Fit a method to a split's training rows and score it on the "test" or "validation" rows."""
        if method in ("tuned-svr", "least-squares") and not self.searches:
            # Slower than an anneal, and unmoved by the knobs that people turn most.
            settings = self.model.scale, self.model.epsilon, self.tune
            return self.splits.cached(_run_baseline, method, index, part, *settings)
        return self._run(method, index, part)

    def _run(self, method: str, index: int, part: str) -> Fit:
        splits = self.splits
        # A pipeline may pick its columns by name.
        rows = splits.as_given if isinstance(self.regressors.get(method), Pipeline) else splits.encoded
        X, y = rows(index, "train")
        start = clock()
        fitted = [model.fit(X, y) for model in track(self._candidates(method, index, X, y), "Fitting")]
        model = fitted[0]
        if len(fitted) > 1:
            model = max(fitted, key=lambda each: each.score(*rows(index, "validation")))
        if method in ("svr", "rbf-svr") and model.regressor_.fit_status_:
            raise NotConverged(f"The SVR does not converge at C = {model.regressor_.C:.3g}. Lower K or B.")
        run = Run(index, method, seconds=clock() - start)
        X, y = rows(index, part)
        if isinstance(model, AnnealedRegressor):
            run = run._replace(**_sampling(members_of(model)))
        if isinstance(model, QSVREnsemble):
            run = run._replace(members_r2=fmean(r_squared(y, own) for own in model.predict_members(X)))
        predicted = {"": model.predict(X)}
        if isinstance(model, QSVR):
            others = (rule for rule in self.rules if rule != model.combine)
            predicted = {model.combine: predicted[""]} | {r: model.recombined(r).predict(X) for r in others}
        runs = (
            run._replace(rule=rule, r2=r_squared(y, p), mse=np.mean((y - p) ** 2), r2_swapped=r_squared(p, y))
            for rule, p in predicted.items()
        )
        if index == 0 and splits.columns and not isinstance(model, Pipeline):
            # The model that people get to keep. If the table is plain numbers, it has seen only arrays.
            model.expect_columns(splits.first_encoder)
        return Fit(tuple(runs), model, next(iter(predicted.values())))

    def _candidates(self, method: str, index: int, X: Any, y: np.ndarray) -> list[Any]:
        """Return the models among which the validation rows choose: one, unless `tune` is "report"."""
        if self.tune != "report" or method in ("least-squares", "printed-svr", *self.regressors):
            return [self.estimator(method, index)]
        width = rbf_width("scale", replace(self.model).learn_rows(X, y)[0])
        grid = product(EPSILON_GRID, classical.WIDTH_FACTORS)
        variants = [self.changed(epsilon=epsilon, gamma=factor * width) for epsilon, factor in grid]
        if method == "tuned-svr":
            pairs = product(variants, classical.C_GRID)
            return [variant.changed(C=C).estimator("rbf-svr") for variant, C in pairs]
        return [variant.estimator(method, index) for variant in variants]


def _run_baseline(
    splits: Splits, method: str, index: int, part: str, scale: bool, epsilon: float, tune: bool | str
) -> Fit:
    alone = Experiment(QSVR(scale=scale, epsilon=epsilon), splits, {}, {method: method}, tune=tune)
    return alone._run(method, index, part)


def _sampling(models: list[QSVR]) -> dict[str, Any]:
    reads = [model.reads_ for model in models]
    return {
        "energy": np.mean([each.energies.min() for each in reads]),
        "mean_energy": np.mean([each.mean_energy for each in reads]),
        "chain_breaks": np.array([each.chain_break_fraction for each in reads], float).mean(),
        "seconds": sum(each.seconds for each in reads),
    }
