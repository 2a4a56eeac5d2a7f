"""Support vector regression trained by annealing (Pasetto et al. 2022).

The sampler minimises the dual of ε-insensitive regression, its constraints turned into penalties. With
d = α − α̂ and the Gram matrix G:

    E = ½ dᵀGd + ε Σ(α + α̂) − yᵀd + ξ (Σd)² + β Σ α α̂          f(x) = Σ d_n k(x_n, x) + b
"""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qviz import annealing, limits
from qviz.svm.base import AnnealedEstimator, Scaling
from qviz.svm.combining import TrainingSet, check_rule, read_weights, reads_used
from qviz.svm.expansion import KernelExpansion, gram


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedRegressor(RegressorMixin, AnnealedEstimator):
    """The parameters, scaling and prediction that `QSVR` and `QSVREnsemble` share."""

    K: int = 3
    B: float = 0.5
    P: float = -0.75
    """Makes C about 1, as in scikit-learn's SVR. A larger C overfits noisy tables."""
    xi: float = 0.1
    beta: float = 0.0
    epsilon: float = 0.1
    percentage_used: float = 0.25
    combine: str = "mse"
    chain_mult: float | None = None
    chain_factor: float | None = None

    def encoding(self) -> "annealing.Encoding":
        """Return the encoding of each α: K bits, of which bit k is worth B^(k − P)."""
        return self._power_encoding()

    def check_parameters(self) -> None:
        """Raise ValueError for a parameter that no data could be fitted with."""
        self.encoding()
        for name in ("xi", "beta", "epsilon"):
            self._check_range(name, 0)
        self._check_range("num_reads", 1, limits.READS, whole=True)
        self._check_range("percentage_used", 0, 1)
        check_rule(self.combine)
        chains = [n for n in ("chain_strength", "chain_mult", "chain_factor") if getattr(self, n) is not None]
        for name in chains:
            self._check_range(name, 0, above=True)
        if len(chains) > 1:
            raise ValueError(f"{' and '.join(chains)} each set the chain strength. Give only one.")

    def check_size(self, rows: int, sampler: Any = "anneal") -> None:
        """Raise `TooLarge` if `sampler` cannot anneal that many rows at once."""
        variables = 2 * rows * self.K
        try:
            annealing.check_size(sampler, variables, (self.sampler_options or {}).get("prune"))
        except annealing.TooLarge as error:
            raise annealing.TooLarge(
                f"{rows:,} rows at K = {self.K} need {variables:,} variables, but "
                f"{annealing.describe(sampler).label} takes {error.largest:,}. Use a smaller K, at most "
                f"{error.largest // (2 * self.K)} rows, or the ensemble (QSVREnsemble), with blocks of rows.",
                error.largest,
            ) from None

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Validate everything, learn the scaling, and return the scaled rows."""
        self.check_parameters()
        # A refit that fails must not predict with the old expansion and the new scaling.
        self.__dict__.pop("expansion_", None)
        features, target = validate_data(self, X, y, y_numeric=True, dtype=float)
        target = target.astype(float)
        self.C_ = float(self.encoding().high)
        self.target_scaling_ = Scaling.fit(target, self.scale)
        return self._fit_features(features), self.target_scaling_.apply(target)

    def predict(self, X: ArrayLike) -> np.ndarray:
        features = self._features(X)
        return self.target_scaling_.undo(self.expansion_.decision(features))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "expansion_")


@dataclass(kw_only=True, eq=False, repr=False)
class QSVR(AnnealedRegressor):
    """Support vector regression with an RBF kernel, trained as a QUBO of 2 × rows × K bits.

    Parameters
    ----------
    K, B, P : each α is K bits, of which bit k is worth B^(k − P). Their sum is the SVR's C.
    xi, beta : the penalties on (Σd)² and on Σ α α̂.
    epsilon : half the width of the tube within which errors are free, in units of the scaled target.
    percentage_used : the fraction of the reads, lowest energy first, to combine; never fewer than two.
    combine : "mse", "mse-softmax", "logcosh", "logcosh-softmax", "best", "mean", "lowest" or "pqsvr".
    chain_mult : the chain strength as a multiple of ⌈max |Q|⌉, as the RAISE report gives it.
    chain_factor : the chain strength as a multiple of the automatic one.
    sampler, num_reads, chain_strength, anneal_time, sampler_options, gamma, scale, random_state :
        see `qviz.svm.base.AnnealedEstimator`.

    Attributes
    ----------
    C_ : the largest α that the encoding holds.
    dual_coef_, intercept_ : d and b, for the scaled rows.
    problem_, reads_ : what was annealed and what came back; `bqm_` and `sampleset_` give them to dimod.
    chain_strength_ : the absolute strength that was asked for, or None for the automatic one.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        problem = self.formulate(X, y)
        self.check_size(len(self._points), self.sampler)
        embeds = "chain_strength" in annealing.describe(self.sampler).settings
        chains = {"chain_strength": strength} if embeds and (strength := self.chain_strength_) else {}
        return self.adopt(self._anneal(problem, self._generator(), **chains))

    def formulate(self, X: ArrayLike, y: ArrayLike) -> "annealing.Problem":
        """Do the half of `fit` before the anneal, and return the problem. `adopt` does the half after it."""
        self._points, target = self._training_rows(X, y)
        self.check_size(len(target))
        self._rows = TrainingSet(gram(self._points, self._points, self.gamma_), target, self.epsilon, self.C_)
        square = self._rows.gram / 2 + self.xi
        cross = self.beta / 2 * np.eye(len(target)) - square
        linear = np.concatenate([self.epsilon - target, self.epsilon + target])
        self.problem_ = annealing.Problem(
            np.block([[square, cross], [cross, square]]), linear, self.encoding()
        )
        return self.problem_

    def adopt(self, reads: "annealing.Reads") -> Self:
        """Build the model from reads of `problem_`, wherever they were drawn."""
        self.reads_, self.problem_ = reads, reads.problem
        d = self._coefficients_used()
        self.read_weights_ = read_weights(self.combine, d, self._rows)
        self.dual_coef_ = self.read_weights_ @ d
        self.intercept_ = float(self._rows.bias(self.dual_coef_))
        self.expansion_ = KernelExpansion(self._points, self.dual_coef_, self.gamma_, self.intercept_)
        return self

    def recombined(self, combine: str | None = None, percentage_used: float | None = None) -> Self:
        """Return a copy that combines the same reads another way, without annealing again."""
        check_is_fitted(self)
        other = copy(self)
        other.combine = combine or self.combine
        other.percentage_used = self.percentage_used if percentage_used is None else percentage_used
        other.check_parameters()
        return other.adopt(self.reads_)

    def predict_reads(self, X: ArrayLike) -> np.ndarray:
        """Return the prediction of each read that was combined (reads × rows), lowest energy first."""
        features, d = self._features(X), self._coefficients_used()
        scaled = d @ gram(self._points, features, self.gamma_) + self._rows.bias(d)[:, None]
        return self.target_scaling_.undo(scaled)

    @property
    def chain_strength_(self) -> float | None:
        problem = self.problem_
        if self.chain_mult is not None:
            return self.chain_mult * float(np.ceil(np.abs(problem.qubo).max()))
        if self.chain_factor is not None:
            return self.chain_factor * annealing.auto_chain_strength(problem)
        return self.chain_strength

    @property
    def bqm_(self) -> Any:
        return self.problem_.bqm

    @property
    def sampleset_(self) -> Any:
        return self.reads_.sampleset

    def _coefficients_used(self) -> np.ndarray:
        count = reads_used(self.combine, self.percentage_used, self.num_reads)
        alpha, alpha_hat = np.hsplit(self.reads_.lowest(count).values, 2)
        return alpha - alpha_hat
