"""Support vector regression trained by annealing. `dual` has its problem, and `combining` its read-out."""

from copy import copy
from dataclasses import dataclass, replace
from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from qviz import annealing, limits
from qviz.annealing.chains import chain_mult_unit
from qviz.kernels.expansion import KernelExpansion
from qviz.runtime import serial_blas
from qviz.svm.base import MOST_BITS, AnnealedEstimator
from qviz.svm.combining import check_rule, read_weights, reads_used
from qviz.svm.dual import Dual
from qviz.svm.features import TakesTables
from qviz.svm.kernel import Scaling

BITS = 3
FINEST_BIT = 0.3
"""With `C`, bits are added until one is worth at most this. A finer one gains nothing."""
XI = 0.1
"""A stronger penalty would take up more of a chip's range."""
FEW_ROWS = 40
"""On fewer, the Σd that `XI` leaves can cost 0.03 in R²."""


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedRegressor(TakesTables, RegressorMixin, AnnealedEstimator):
    """The parameters, scaling and prediction that `QSVR` and `QSVREnsemble` share.

    Parameters
    ----------
    C : float or None
        The SVR's C, the largest value of a coefficient α. It takes the place of `P`. Raise it for data with
        little noise. Above about 50 no encoding anneals well, because the largest bits freeze early.
    K : int or None
        The bits in each α. None is 3. With `C`, it is as many more as make the smallest worth at most 0.3,
        within the limit of 5,000 variables.
    B, P : float
        Bit k is worth B^(k − P), and their sum is C.
    xi : float or None
        The penalty on (Σd)², where d = α − α̂. It stands in for the SVR's constraint Σd = 0. None is 0.1.
        A lone QSVR on fewer than 40 rows then also moves what is left of Σd into the bias, classically.
    beta : float or None
        The penalty on Σ α α̂, which keeps a row from having both on. None is 0, or with `C`, C/30 up to 1.
    epsilon : float
        Half the width of the tube within which errors are free, in units of the scaled target.
    percentage_used : float
        The fraction of the reads, lowest energy first, to combine; never fewer than two.
    combine : str
        How to weight those reads. "mse" and "logcosh" go by the inverse of that training loss, and
        "mse-softmax" and "logcosh-softmax" by its softmax. "mean" weights them equally, "best" takes the
        best fit, "lowest" the lowest energy, and "pqsvr" the best run of up to five reads ranked by fit.
    chain_mult : float or None
        The chain strength as a multiple of ⌈max |Q|⌉, as the RAISE report gives it.
    chain_factor : float or None
        The chain strength as a multiple of the automatic one. Give the strength in one way at most.
    {inherited}
    """

    C: float | None = None
    K: int | None = None
    B: float = 0.5
    P: float = -0.75
    """Makes C about 1, as in scikit-learn's SVR. A larger C overfits noisy tables."""
    xi: float | None = None
    beta: float | None = None
    epsilon: float = 0.1
    percentage_used: float = 0.25
    combine: str = "mse"
    chain_mult: float | None = None
    chain_factor: float | None = None

    def resolved(self, rows: int = 1) -> Self:
        """Return an unfitted copy with the `K`, `P` and `beta` that an anneal of `rows` comes to.

        It keeps `C` only where no `P` could stand for it, as at B = 1.
        """
        weights = self.encoding(rows).weights
        plain = replace(self, K=len(weights), beta=self._beta)
        if self.C is None or self.B == 1:
            return plain
        P = -log(weights[0], self.B)
        return replace(plain, C=None, P=P) if abs(P) <= MOST_BITS else plain

    @property
    def _xi(self) -> float:
        return XI if self.xi is None else self.xi

    @property
    def _beta(self) -> float:
        return min((self.C or 0) / 30, 1.0) if self.beta is None else self.beta

    def encoding(self, rows: int = 1) -> "annealing.Encoding":
        """Return the encoding of each α in an anneal of `rows`."""
        self._check_bits()
        self._check_range("C", 0, 1e12, above=True)
        if self.C is None:
            return self._powers_of_B(self.K or BITS)
        most = int(np.clip(limits.QUBO_VARIABLES // (2 * rows), BITS, MOST_BITS))
        for bits in [self.K] if self.K else range(BITS, most + 1):
            powers = float(self.B) ** np.arange(bits)
            weights = self.C * powers / powers.sum()
            if weights.min() <= FINEST_BIT:
                break
        return annealing.Encoding(weights)

    def check_parameters(self) -> None:
        """Raise ValueError for a parameter that no data could be fitted with."""
        self._check_shared()
        self.encoding()
        for name in ("xi", "beta", "epsilon"):
            self._check_range(name, 0)
        self._check_range("percentage_used", 0, 1)
        check_rule(self.combine)
        chains = [n for n in ("chain_strength", "chain_mult", "chain_factor") if getattr(self, n) is not None]
        for name in chains:
            self._check_range(name, 0, above=True)
        if len(chains) > 1:
            raise ValueError(f"{' and '.join(chains)} each set the chain strength. Give only one.")

    def check_size(self, rows: int, sampler: Any = "anneal") -> None:
        """Raise `TooLarge` if `sampler` cannot anneal that many rows at once."""
        bits = len(self.encoding(rows).weights)
        prune = self._options().get("prune")
        most = annealing.describe(sampler).capacity(prune) // (2 * bits)
        advice = f"Each of the {rows:,} rows takes 2 × K = {2 * bits}. Use a smaller K"
        if most > 1:
            advice += f", at most {most} rows, or the ensemble (QSVREnsemble) with a block size up to {most}"
        annealing.check_size(sampler, 2 * rows * bits, prune, f"{advice}.")

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Validate everything, learn the scaling and the kernel, and return the scaled rows."""
        self.check_parameters()
        # A refit that fails must not mix the old model with the new.
        self.__dict__.pop("expansion_", None)
        features, target = self.learn_rows(X, y)
        self._fit_kernel(features, target, numeric=True)
        self.C_ = float(self.C or self.encoding().high)
        self.target_scaling_ = scaling = Scaling.fit(target, self.scale)
        if self.scale and not np.ptp(target):
            # A constant target has no unit, so the reads' noise would come back at an arbitrary size.
            self.target_scaling_ = Scaling(target[0], np.zeros(()))
        return features, scaling.apply(target)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the prediction for each row, in the target's units."""
        features = self._features(X)
        return self.target_scaling_.undo(self.expansion_.decision(features))


@dataclass(kw_only=True, eq=False, repr=False)
class QSVR(AnnealedRegressor):
    """Support vector regression trained as a QUBO of 2 × rows × K bits.

    `X` is an array of finite numbers, or a DataFrame, which may also hold categories, booleans and gaps.

    Parameters
    ----------
    {inherited}

    Attributes
    ----------
    C_ : float
        The largest α that the encoding holds.
    feature_names_in_ : ndarray of str
        A DataFrame's columns, which `predict` finds by name.
    dual_coef_, intercept_ : ndarray, float
        Each training row's coefficient d, and the bias, for the scaled rows.
    problem_, reads_ : qviz.annealing.Problem, qviz.annealing.Reads
        What was annealed and what came back. `bqm_` and `sampleset_` give them to dimod.
    chain_strength_ : float or None
        The absolute strength that was asked for, or None for the automatic one.

    Examples
    --------
    >>> import numpy as np, qviz
    >>> x = np.linspace(0, 6, 30)[:, None]
    >>> model = qviz.QSVR(random_state=0).fit(x, np.sin(x[:, 0]))
    >>> model.problem_.num_variables, model.score(x, np.sin(x[:, 0])) > 0.9
    (180, True)
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Anneal the problem of these rows, and combine its reads."""
        with serial_blas:
            problem = self.formulate(X, y)
            # Working out the strength needs the whole QUBO, which other samplers never build.
            embeds = "chain_strength" in annealing.describe(self.sampler).settings
            strength = self.chain_strength_ if embeds else None
            chains = {"chain_strength": strength} if strength else {}
            return self.adopt(self._anneal(problem, self._generator(), **chains))

    def formulate(self, X: ArrayLike, y: ArrayLike) -> "annealing.Problem":
        """Do the half of `fit` before the anneal, and return the problem. `adopt` does the half after it."""
        points, target = self._training_rows(X, y)
        self.check_size(len(target), self.sampler)
        encoding = self.encoding(len(target))
        self.problem_ = Dual(points, target, self.kernel_, encoding, self.epsilon, self._xi, self._beta)
        return self.problem_

    def adopt(self, reads: "annealing.Reads") -> Self:
        """Build the model from reads of `problem_`, wherever they were drawn."""
        self.reads_ = reads
        if isinstance(reads.problem, Dual):
            self.problem_ = reads.problem
        d = self._coefficients_used(self.combine)
        self.read_weights_ = read_weights(self.combine, d, self.problem_.rows)
        self.expansion_ = self._expansion(self.read_weights_ @ d)
        self.dual_coef_ = self.expansion_.coefficients
        self.intercept_ = float(self.expansion_.bias)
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
        features = self._features(X)
        each_read = self._expansion(self._coefficients_used(self.combine))
        return self.target_scaling_.undo(each_read.decision(features).T)

    def relaxed(self) -> tuple[np.ndarray, float]:
        """Return the best continuous α and α̂, and their energy, which no read can go under."""
        return self.problem_.without_overlap_penalty().relaxed()

    @property
    def chain_strength_(self) -> float | None:
        if self.chain_mult is not None:
            return self.chain_mult * chain_mult_unit(self.problem_)
        if self.chain_factor is not None:
            return self.chain_factor * annealing.auto_chain_strength(self.problem_)
        return self.chain_strength

    def _expansion(self, d: np.ndarray) -> KernelExpansion:
        """Return the function that one d gives, or a stack of them."""
        rows = self.problem_.rows
        d, bias = rows.balanced(d) if self.xi is None and len(rows.y) < FEW_ROWS else (d, rows.bias(d))
        return KernelExpansion(self.problem_.points, d.T, self.kernel_, bias)

    def _coefficients_used(self, rule: str) -> np.ndarray:
        """Return a row of d for each read that `rule` looks at, lowest energy first."""
        num_reads = self._options().get("num_reads", self.num_reads)
        count = reads_used(rule, self.percentage_used, num_reads)
        return Dual.coefficients(self.reads_.lowest(count).values)
