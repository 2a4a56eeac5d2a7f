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
from sklearn.utils.validation import check_is_fitted

from qviz import annealing, limits
from qviz.annealing.chains import chain_mult_unit
from qviz.annealing.ising import strips
from qviz.kernels.expansion import KernelExpansion, gram
from qviz.svm.base import AnnealedEstimator, Scaling, rbf_width
from qviz.svm.combining import TrainingSet, check_rule, read_weights, reads_used
from qviz.svm.features import TakesTables


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedRegressor(TakesTables, RegressorMixin, AnnealedEstimator):
    """The parameters, scaling and prediction that `QSVR` and `QSVREnsemble` share.

    Parameters
    ----------
    K : int
        The bits in each coefficient α.
    B, P : float
        Bit k is worth B^(k − P). The sum of the K bits is the SVR's C.
    xi : float
        The penalty on (Σd)², where d = α − α̂. It stands in for the SVR's constraint Σd = 0.
    beta : float
        The penalty on Σ α α̂, which keeps a row from having both on.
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
        variables, prune = 2 * rows * self.K, self._options().get("prune")
        fit = annealing.describe(sampler).capacity(prune) // (2 * self.K)
        fewer = f", at most {fit} rows, or the ensemble (QSVREnsemble) with a block size up to {fit}"
        advice = f"Each of the {rows:,} rows takes 2 × K. Use a smaller K{fewer if fit > 1 else ''}."
        annealing.check_size(sampler, variables, prune, advice)

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Validate everything, learn the scaling, and return the scaled rows."""
        self.check_parameters()
        # A refit that fails must not mix the old model with the new.
        vars(self).pop("expansion_", None)
        features, target = self.learn_rows(X, y)
        self.gamma_ = rbf_width(self.gamma, features)
        self.C_ = float(self.encoding().high)
        scaling = Scaling.fit(target, self.scale)
        # A constant target has no unit, so the reads' noise would come back at an arbitrary size.
        self.target_scaling_ = (
            Scaling(target[0], np.zeros(())) if self.scale and not np.ptp(target) else scaling
        )
        return features, scaling.apply(target)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the prediction for each row, in the target's units."""
        features = self._features(X)
        return self.target_scaling_.undo(self.expansion_.decision(features))


@dataclass(kw_only=True, eq=False, repr=False)
class QSVR(AnnealedRegressor):
    """Support vector regression with an RBF kernel, trained as a QUBO of 2 × rows × K bits.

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
        problem = self.formulate(X, y)
        embeds = "chain_strength" in annealing.describe(self.sampler).settings
        strength = self.chain_strength_ if embeds else None
        chains = {"chain_strength": strength} if strength else {}
        return self.adopt(self._anneal(problem, self._generator(), **chains))

    def formulate(self, X: ArrayLike, y: ArrayLike) -> "annealing.Problem":
        """Do the half of `fit` before the anneal, and return the problem. `adopt` does the half after it."""
        self._points, target = self._training_rows(X, y)
        self.check_size(len(target), self.sampler)
        self._rows = TrainingSet(gram(self._points, self._points, self.gamma_), target, self.epsilon, self.C_)
        n = len(target)
        H = np.empty((2, n, 2, n))
        for rows in strips(n, 4 * n):
            H[0, rows, 0] = H[1, rows, 1] = square = self._rows.gram[rows] / 2 + self.xi
            H[0, rows, 1] = H[1, rows, 0] = self.beta / 2 * np.eye(len(square), n, rows.start) - square
        g = np.concatenate([self.epsilon - target, self.epsilon + target])
        self.problem_ = annealing.Problem(H.reshape(2 * n, 2 * n), g, self.encoding())
        return self.problem_

    def adopt(self, reads: "annealing.Reads") -> Self:
        """Build the model from reads of `problem_`, wherever they were drawn."""
        self.reads_ = reads
        self.problem_ = reads.problem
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

    def relaxed(self) -> tuple[np.ndarray, float]:
        """Return the best continuous α and α̂, and their energy, which no read can go under."""
        # The optimum has no overlap for β to penalise, and without β the problem is convex.
        problem = self.problem_
        overlap = self.beta / 2 * np.kron([[0, 1], [1, 0]], np.eye(len(self._points)))
        return annealing.Problem(problem.H - overlap, problem.g, problem.encoding).relaxed()

    @property
    def chain_strength_(self) -> float | None:
        if self.chain_mult is not None:
            return self.chain_mult * chain_mult_unit(self.problem_)
        if self.chain_factor is not None:
            return self.chain_factor * annealing.auto_chain_strength(self.problem_)
        return self.chain_strength

    def _coefficients_used(self) -> np.ndarray:
        num_reads = self._options().get("num_reads", self.num_reads)
        count = reads_used(self.combine, self.percentage_used, num_reads)
        alpha, alpha_hat = np.hsplit(self.reads_.lowest(count).values, 2)
        return alpha - alpha_hat
