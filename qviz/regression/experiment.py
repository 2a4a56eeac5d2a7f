"""A regression experiment: which methods run on which splits, and how one run is scored."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qviz.annealing import SAMPLERS, describe
from qviz.data.columns import cases_of
from qviz.regression.protocols import BASELINES, PRINTED_C, USUAL_BASELINES
from qviz.regression.splits import Splits
from qviz.runtime import track
from qviz.svm import baselines as classical
from qviz.svm.kernel import rbf_width
from qviz.svm.combining import check_rule
from qviz.svm.qsvr import QSVR, AnnealedRegressor
from qviz.svm.qsvr_ensemble import QSVREnsemble, members_of, r_squared

CONTROL = "random"
EPSILON_GRID = (0.02, 0.2)
TUNING_CANDIDATES = len(EPSILON_GRID) * len(classical.WIDTH_FACTORS)
MOST_SVR_STEPS = 1_000_000
"""libsvm cannot be cancelled, and at the largest C that the controls allow it would run for hours."""
_PARAMETERS = QSVR().get_params().keys() - {"sampler", "random_state"}
_SAMPLER_OPTIONS = {name for info in SAMPLERS.values() for name in info.settings} - _PARAMETERS - {"seed"}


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
    model: Any
    predicted: np.ndarray
    runs: tuple[Run, ...]


@dataclass(frozen=True, eq=False)
class Experiment:
    """An estimator, the splits to score it on, and the samplers and baselines to set side by side."""

    model: AnnealedRegressor
    splits: Splits
    samplers: dict[str, Any]
    baselines: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    """Rules to score besides the model's own."""
    tune: bool = False

    def __post_init__(self) -> None:
        if unknown := set(self.baselines) - BASELINES.keys():
            raise ValueError(f"There is no baseline {min(unknown)!r}. Choose from {', '.join(BASELINES)}.")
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
        tune: bool = False,
        **settings: Any,
    ) -> Self:
        """Return the experiment that `qviz.compare` runs for these arguments."""
        if isinstance(X, pd.DataFrame):
            X, y, groups = cases_of(X, y, groups)
        split_options = {name: settings.pop(name) for name in Splits.OPTIONS if name in settings}
        splits = Splits.of(X, y, groups, **split_options)
        return cls(
            configured(**settings), splits, with_control(samplers), _once(baselines), _once(rules), tune
        )

    @property
    def methods(self) -> list[str]:
        return [*self.samplers, *self.baselines]

    @property
    def rows_annealed(self) -> int:
        """The most training rows in one anneal."""
        rows = self.splits.train_size
        blocks = math.ceil(rows / getattr(self.model, "block_size", rows))
        return math.ceil(rows / blocks)

    @property
    def references(self) -> list[str]:
        """What differences are taken from: the first baseline, and the control."""
        return [name for name in (*self.baselines[:1], CONTROL) if name in self.methods]

    def only(self, methods: Collection[str]) -> Self:
        samplers = {name: each for name, each in self.samplers.items() if name in methods}
        return replace(self, samplers=samplers, baselines=tuple(n for n in self.baselines if n in methods))

    def label(self, method: str) -> str:
        if method in self.baselines:
            return BASELINES[method]
        return describe(method).label if self.samplers[method] == method else method

    def changed(self, **settings: Any) -> Self:
        """Return this experiment with other settings of the model or its sampler, or `train_size`."""
        splits = self.splits
        if "train_size" in settings:
            splits = replace(splits, train_size=settings.pop("train_size"))
        return replace(self, splits=splits, model=configured(self.model, **settings))

    def estimator(self, method: str, index: int = 0) -> Any:
        """Return the unfitted model of a method on a split."""
        model = self.model
        if method in self.samplers:
            return replace(model, sampler=self.samplers[method], random_state=self.splits.seed(index))
        if method == "least-squares":
            return classical.least_squares(model.scale)
        if method == "tuned-svr":
            return classical.tuned_svr(model.scale, model.epsilon)
        svr = classical.matching_svr(model).set_params(regressor__max_iter=MOST_SVR_STEPS)
        return svr.set_params(regressor__C=PRINTED_C) if method == "printed-svr" else svr

    def run(self, method: str, index: int, part: str = "test") -> Fit:
        """Fit a method to a split's training rows and score it on the "test" or "validation" rows."""
        if method in ("tuned-svr", "least-squares"):
            # Slower than an anneal, and unmoved by the knobs that people turn most.
            settings = self.model.scale, self.model.epsilon, self.tune
            return self.splits.cached(_run_baseline, method, index, part, *settings)
        return self._run(method, index, part)

    def _run(self, method: str, index: int, part: str) -> Fit:
        splits, split = self.splits, self.splits[index]
        X, y = splits.features(split.train), splits.y[split.train]
        start = time.perf_counter()
        candidates = track(self._candidates(method, index, X, y), "Fitting")
        fitted = [model.fit(X, y) for model in candidates]
        model = fitted[0]
        if len(fitted) > 1:
            validation = splits.features(split.validation), splits.y[split.validation]
            model = max(fitted, key=lambda each: each.score(*validation))
        if method == "svr" and model.regressor_.fit_status_:
            raise NotConverged(f"The SVR does not converge at C = {model.regressor_.C:.3g}. Lower K or B.")
        run = Run(index, method, seconds=time.perf_counter() - start)
        X, y = splits.features(getattr(split, part)), splits.y[getattr(split, part)]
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
        if index == 0 and splits.columns:
            # The model that people get to keep. If the table is plain numbers, it has seen only arrays.
            model.expect_columns(splits.first_encoder)
        return Fit(model, next(iter(predicted.values())), tuple(runs))

    def _candidates(self, method: str, index: int, X: Any, y: np.ndarray) -> list[Any]:
        """Return the models among which the validation rows choose: one, unless `tune` is set."""
        if not self.tune or method in ("least-squares", "printed-svr"):
            return [self.estimator(method, index)]
        width = rbf_width("scale", replace(self.model).learn_rows(X, y)[0])
        grid = product(EPSILON_GRID, classical.WIDTH_FACTORS)
        variants = [self.changed(epsilon=epsilon, gamma=factor * width) for epsilon, factor in grid]
        if method == "tuned-svr":
            pairs = product(variants, classical.C_GRID)
            return [variant.estimator("svr").set_params(regressor__C=C) for variant, C in pairs]
        return [variant.estimator(method, index) for variant in variants]


def configured(
    model: AnnealedRegressor | None = None, block_size: int | None = None, **settings: Any
) -> AnnealedRegressor:
    """Return a copy of `model`, by default a `QSVR`, with other parameters or settings of its sampler.

    A `block_size` makes it an ensemble.
    """
    if model is None:
        model = QSVR() if block_size is None else QSVREnsemble()
    if not isinstance(model, AnnealedRegressor):
        raise ValueError(f"model must be a QSVR or a QSVREnsemble, not {model!r:.60}. Others are baselines.")
    if unknown := settings.keys() - _PARAMETERS - _SAMPLER_OPTIONS:
        known = ", ".join(sorted(_PARAMETERS | _SAMPLER_OPTIONS))
        raise ValueError(f"There is no setting {min(unknown)!r}. Choose from {known}.")
    options = {name: settings.pop(name) for name in sorted(_SAMPLER_OPTIONS & settings.keys())}
    model = replace(model, **settings)
    if block_size is not None:
        model = QSVREnsemble(**model.get_params(deep=False) | {"block_size": block_size})
    model.sampler_options = (model.sampler_options or {}) | options or None
    model.check_parameters()
    return model


def _run_baseline(
    splits: Splits, method: str, index: int, part: str, scale: bool, epsilon: float, tune: bool
) -> Fit:
    alone = Experiment(QSVR(scale=scale, epsilon=epsilon), splits, {}, (method,), tune=tune)
    return alone._run(method, index, part)


def _once(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def with_control(samplers: Any) -> dict[str, Any]:
    """Return names, dimod samplers or a dictionary of them by name, followed by the control."""
    if isinstance(samplers, str) or hasattr(samplers, "sample"):
        samplers = [samplers]
    if not isinstance(samplers, dict):
        pairs = [(each if isinstance(each, str) else describe(each).label, each) for each in samplers]
        samplers = dict(pairs)
        if any(samplers[name] != each for name, each in pairs):
            raise ValueError("Two samplers have one name. Give a dictionary of them, with a name for each.")
    for name, each in samplers.items():
        describe(each)
        if name in BASELINES or (name == CONTROL and each != CONTROL):
            raise ValueError(f"The name {name!r} is taken. Choose another for this sampler.")
    others = {name: each for name, each in samplers.items() if name != CONTROL}
    return others | {CONTROL: CONTROL} if samplers else {}


def _sampling(models: list[QSVR]) -> dict[str, Any]:
    reads = [model.reads_ for model in models]
    return {
        "energy": np.mean([each.energies.min() for each in reads]),
        "mean_energy": np.mean([each.mean_energy for each in reads]),
        "chain_breaks": np.array([each.chain_break_fraction for each in reads], float).mean(),
        "seconds": sum(each.seconds for each in reads),
    }
