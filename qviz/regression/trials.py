"""The search behind `qviz.tune`: which settings are tried, in which order, and how each is scored.

An anneal costs many times what a classical SVR does, and Q-SVR approximates the SVR of the same C, ε and
kernel. So the SVR is scored on a whole grid of those three, and only its promising cells are annealed. The
best of them is then varied in what only Q-SVR has: its bits, penalties, blocks and chains.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.model_selection import GroupKFold

from qviz import limits
from qviz.annealing import NoReads, TooLarge, describe
from qviz.annealing.catalogue import suits_threads
from qviz.kernels.quantum import QuantumKernel
from qviz.regression.methods import bounded_svr, configured
from qviz.regression.protocols import SEARCHED
from qviz.regression.splits import Splits
from qviz.runtime import run_blocks, track
from qviz.svm.kernel import Scaling, rbf_width
from qviz.svm.qsvr import QSVR, XI, AnnealedRegressor
from qviz.svm.qsvr_ensemble import members_of

C_VALUES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
WIDTHS = (3.0, 1.0, 0.3, 0.1, 0.03)
"""Multiples of the default RBF width. A quantum kernel's angle takes their square roots."""
TUBES = (0.02, 0.3)
"""The values of ε besides 0.1."""
FOLDS = 5
FOLD_ROWS = 800
"""The most rows that a trial trains on, and the most that it is scored on."""
TRIAL_SWEEPS = 200
"""Reads of these QUBOs freeze early, so a fifth of the usual anneal ranks settings as well."""

Settings = dict[str, Any]
Pairs = Sequence[tuple[np.ndarray, np.ndarray]]
"""For each fold, the rows to train on and the rows to score."""


class Trial(NamedTuple):
    settings: Settings
    r2: float
    energy: float = np.nan
    """Of the lowest read, as a mean over the folds."""


class Fold(NamedTuple):
    """Rows that are encoded and scaled once for all trials, by what the training rows alone show."""

    X: np.ndarray
    y: np.ndarray
    held_X: np.ndarray
    held_y: np.ndarray
    unit: float
    """The target's scale."""
    changes: Settings


def cross_validation(groups: np.ndarray, seed: int) -> Pairs:
    """Return five folds that keep groups whole: twice over for few rows, and only two of them for many."""
    rng, count = np.random.default_rng(seed), min(FOLDS, len(set(groups)))
    if count < 2:
        raise ValueError("The rows form one group, so none can be held out. Give more groups.")
    rounds = 2 if len(groups) < 60 else 1
    folds = [GroupKFold(count, shuffle=True, random_state=rng.integers(2**31)) for _ in range(rounds)]
    pairs = [pair for each in folds for pair in each.split(groups, groups=groups) if len(pair[0]) > 1]
    kept = pairs[:2] if len(groups) > 500 else pairs
    return [(rng.permutation(train), rng.permutation(held)) for train, held in kept]


def stand_in(sampler: Any) -> Any:
    """Return what anneals the trials: never a paid sampler, and for dwave-neal our faster equal of it."""
    info = describe(sampler)
    if info.paid and "chain_strength" in info.settings:
        return "emulator"
    return "anneal" if info.paid or sampler == "neal" else sampler


def best_of(trials: Sequence[Trial]) -> Trial:
    """Return the highest score, if possible among the trials whose reads beat all bits off."""
    return max(trials, key=lambda trial: (trial.energy < 0, np.nan_to_num(trial.r2, nan=-np.inf)))


class Search:
    """Trials for a model that will be fitted to `rows` rows of `table`.

    `model` gives the sampler, the seed and whatever is not `SEARCHED`. `held` settings stay as they are, and
    no QUBO has more than `capacity` variables.
    """

    def __init__(
        self,
        model: AnnealedRegressor,
        table: Splits,
        pairs: Pairs,
        rows: int,
        held: Settings | None = None,
        capacity: int = limits.QUBO_VARIABLES,
    ) -> None:
        kept = {name: getattr(model, name) for name in QSVR().get_params() if name not in SEARCHED}
        self.model = replace(QSVR(**kept), scale=True)
        self.table = table
        self.rows = rows
        self.held = dict(held or {})
        for name, others in {"C": {"P"}, "chain_factor": {"chain_strength", "chain_mult"}}.items():
            if others & self.held.keys():
                self.held.setdefault(name, None)
        self.sampler = stand_in(model.sampler)
        prune = (model.sampler_options or {}).get("prune")
        self.capacity = min(capacity, describe(self.sampler).capacity(prune))
        self.folds = [self._fold(table, train[:FOLD_ROWS], held[:FOLD_ROWS]) for train, held in pairs]
        self.variance = np.concatenate([table.y[held[:FOLD_ROWS]] for _, held in pairs]).var()
        if not self.variance:
            raise ValueError("The target has one value in all held-out rows. Tuning needs more rows.")
        self.widths = self._widths()
        self.svr_trials: list[Trial] = []
        self.trials: list[Trial] = []

    def run(self) -> Iterator[None]:
        """Add to `trials`, and yield after each."""
        stages = (self._guesses, self._like_the_svr, self._encodings, self._blocks, self._penalties)
        for stage in track(stages, "Tuning"):
            for settings in track(self._untried(stage()), "Tuning"):
                self.trials.append(self._annealed(settings))
                yield

    def search_svr(self) -> Trial:
        """Score the SVR on every C and width, and on its three best cells with other ε. Return the best."""
        grid = [{"C": C, **width, "epsilon": 0.1} for C, width in product(C_VALUES, self.widths.values())]
        self._try_svr(grid)
        self._try_svr([cell | {"epsilon": tube} for cell, tube in product(self._ranked_cells()[:3], TUBES)])
        return best_of(self.svr_trials)

    def estimator(self, settings: Settings) -> AnnealedRegressor:
        return configured(self.model, **settings)

    def _guesses(self) -> list[Settings]:
        """The defaults, and a model that fits more closely and smoothly, which suits most tables."""
        usual = self.model
        first = {"C": _rounded(usual.encoding().high), **self.widths[1.0], "epsilon": usual.epsilon}
        first |= {
            "K": min(3, self.capacity // 4),
            "B": usual.B,
            "xi": None,
            "beta": 0.0,
            "percentage_used": 0.25,
        }
        closer = {"C": 10.0, **self.widths.get(0.3, {}), "epsilon": 0.1}
        return [first, self._encoded(closer)]

    def _like_the_svr(self) -> list[Settings]:
        """The SVR's best cells, and its best at each smaller C, since annealing gets harder with C."""
        self.search_svr()
        cells = self._ranked_cells()
        smaller = {cell["C"]: cell for cell in reversed(cells) if (cell["C"] or 0) < (cells[0]["C"] or 0)}
        return [self._encoded(cell) for cell in (*cells[:3], *smaller.values())]

    def _encodings(self) -> list[Settings]:
        best = best_of(self.trials).settings
        finer = {"K": best["K"] + 1, "block_size": None}
        return [best | change for change in (finer, {"K": 3, "B": 3.0, "block_size": None})]

    def _blocks(self) -> list[Settings]:
        best = best_of(self.trials).settings
        sizes = [min(best["block_size"] or self.rows, FOLD_ROWS) // parts for parts in (2, 4)]
        return [best | {"block_size": size} for size in sizes if size >= 10]

    def _penalties(self) -> list[Settings]:
        best = best_of(self.trials).settings
        changes: list[Settings] = [
            {"xi": 0.01},
            {"xi": 0.5},
            {"beta": 0.0 if best["beta"] else 0.3},
            {"percentage_used": 0.25},
        ]
        if "chain_strength" in describe(self.sampler).settings:
            changes += [{"chain_factor": factor} for factor in (0.5, 2.0, 4.0)]
        return [best | change for change in changes]

    def _encoded(self, cell: Settings) -> Settings:
        """Return a cell of the SVR's grid with bits that anneal well.

        The smallest is worth about ¼, and all reads are averaged, as each freezes with its own error.
        At a large C, β keeps α and α̂ from both freezing on.
        """
        C = cell["C"] or 1
        bits = min(max(math.ceil(math.log2(4 * C + 1)), 3), 7)
        fitting = self.capacity // (2 * self.rows)
        # One QUBO is worth more than the finest bits, and on a chip so are larger blocks.
        if fitting >= 5 or self.capacity < limits.QUBO_VARIABLES:
            bits = min(bits, max(fitting, 3), self.capacity // 4)
        return cell | {"K": bits, "B": 2.0, "xi": XI, "beta": 1.0 if C >= 30 else 0.0, "percentage_used": 1.0}

    def _untried(self, candidates: list[Settings]) -> list[Settings]:
        """Return the new candidates, each an ensemble if the sampler cannot hold it as one QUBO."""
        found: list[Settings] = []
        for candidate in candidates:
            settings = candidate | self.held
            size = min(settings.get("block_size") or self.rows, self.capacity // (2 * settings["K"]))
            settings["block_size"] = size if size < self.rows else None
            if settings["block_size"] and settings["xi"] is None:
                settings["xi"] = XI  # an ensemble's default
            if size > 1 and settings not in (*found, *(trial.settings for trial in self.trials)):
                found.append(settings)
        if not found and not self.trials:
            raise TooLarge(f"The sampler's {self.capacity} variables hold no two rows. Use a smaller K.")
        return found

    def _ranked_cells(self) -> list[Settings]:
        return [trial.settings for trial in sorted(self.svr_trials, key=lambda trial: -trial.r2)]

    def _try_svr(self, cells: list[Settings]) -> None:
        held = {name: self.held[name] for name in self.held.keys() & {"C", "K", "B", "P", "epsilon"}}
        for cell in track([cell | held for cell in cells], "Tuning"):
            if cell not in (trial.settings for trial in self.svr_trials):
                errors = run_blocks(partial(_svr_errors, self.estimator(cell)), self.folds)
                self.svr_trials.append(Trial(cell, self._r2(errors)))

    def _annealed(self, settings: Settings) -> Trial:
        model = self.estimator(settings)
        model.sampler = self.sampler
        model.sampler_options = {"num_sweeps": TRIAL_SWEEPS} | (model.sampler_options or {})

        def score(fold: Fold) -> tuple[np.ndarray, Any]:
            fitted = replace(model, **fold.changes)
            errors = _errors(fitted, fold)
            return errors, np.mean([member.reads_.energies.min() for member in members_of(fitted)])

        threaded = suits_threads(self.sampler)
        try:
            scored = run_blocks(score, self.folds) if threaded else list(map(score, self.folds))
        except (NoReads, TooLarge):
            return Trial(settings, np.nan)
        errors, energies = zip(*scored, strict=True)
        return Trial(settings, self._r2(errors), float(np.mean(energies)))

    def _r2(self, errors: Sequence[np.ndarray]) -> float:
        return float(1 - np.mean(np.concatenate(errors) ** 2) / self.variance)

    def _fold(self, table: Splits, train: np.ndarray, held: np.ndarray) -> Fold:
        reader = replace(self.model)
        X, y = reader.learn_rows(table.features(train), table.y[train])
        held_X = reader.encoder_.transform(table.features(held)) if reader.encoder_ else table.features(held)
        target = Scaling.fit(y)
        changes: Settings = {"scale": False}
        if isinstance(self.model.kernel, QuantumKernel) and self.model.kernel.align:
            changes["kernel"] = self.model.kernel.fitted(X, target.apply(y), numeric=True)
        held_y = target.apply(table.y[held])
        return Fold(X, target.apply(y), reader.scaling_.apply(held_X), held_y, float(target.spread), changes)

    def _widths(self) -> dict[float, Settings]:
        """Return the kernels to try, by multiple of the default width. One that is given or trained stays."""
        kernel, X = self.model.kernel, self.folds[0].X
        if kernel == "rbf" and "gamma" in self.held:
            return {1.0: {"gamma": self.held["gamma"]}}
        if kernel == "rbf":
            return {factor: {"gamma": _rounded(factor * rbf_width("scale", X))} for factor in WIDTHS}
        if not isinstance(kernel, QuantumKernel) or kernel.align or kernel.gamma is not None:
            return {1.0: {"kernel": kernel}}
        angle = np.mean(kernel.fitted(X).gamma)
        return {factor: {"kernel": replace(kernel, gamma=_rounded(angle * factor**0.5))} for factor in WIDTHS}


def _errors(model: Any, fold: Fold) -> np.ndarray:
    return (model.fit(fold.X, fold.y).predict(fold.held_X) - fold.held_y) * fold.unit


def _svr_errors(model: AnnealedRegressor, fold: Fold) -> np.ndarray:
    svr = bounded_svr(replace(model, **fold.changes))
    # A fold's rows are checked and scaled already, and on few rows checking again costs more than the fit.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return _errors(svr.regressor if model.kernel == "rbf" else svr, fold)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
