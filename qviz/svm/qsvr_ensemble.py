"""Q-SVR for more rows than one anneal holds."""

from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz.kernels.expansion import KernelExpansion, against
from qviz.kernels.quantum import QuantumKernel
from qviz.svm.combining import read_weights
from qviz.svm.qsvr import QSVR, AnnealedRegressor
from qviz.svm.rules import NUMBERED_RULES

JUDGING_ROWS = 2_000
"""A member is judged on at most this many of the other rows, which keeps training linear in the rows."""


def r_squared(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Return R², or NaN for a constant truth. scikit-learn's checks its input for longer than a fit takes."""
    if np.ptp(truth) == 0:
        return np.nan
    return float(1 - np.mean((truth - predicted) ** 2) / truth.var())


@dataclass(kw_only=True, eq=False, repr=False)
class QSVREnsemble(AnnealedRegressor):
    """A weighted mean of Q-SVRs, each annealed on its own block of the training rows.

    Each member takes the combination rule with the best R² on the other blocks' rows, and that R² (or
    zero, if negative) as its weight. `combine` applies only when all rows fit in one block.

    Parameters
    ----------
    block_size : int
        The most rows in one anneal. Rows are shared evenly among the fewest blocks that hold them.
    shuffle : bool
        Whether to deal rows out at random. Without it, a sorted table gives each member a narrow view.
    {inherited}

    Attributes
    ----------
    estimators_ : list of QSVR
        The members, fitted on scaled rows.
    blocks_ : list of ndarray
        Each member's training rows.
    weights_ : ndarray
        Each member's weight. They sum to 1.

    Examples
    --------
    >>> import numpy as np, qviz
    >>> x = np.linspace(0, 6, 100)[:, None]
    >>> model = qviz.QSVREnsemble(block_size=20, random_state=0).fit(x, np.sin(x[:, 0]))
    >>> len(model.estimators_), model.score(x, np.sin(x[:, 0])) > 0.9
    (5, True)
    """

    P: float = 2.0
    """Makes C = 7. Averaging tames overfitting, so members may fit more closely than a lone Q-SVR."""
    block_size: int = 20
    shuffle: bool = True

    def check_parameters(self) -> None:
        super().check_parameters()
        self._check_range("block_size", 2, whole=True)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Anneal each block, and weight the members by their scores on the others."""
        features, target = self._training_rows(X, y)
        rng = self._generator()
        count = len(target)
        order = rng.permutation(count) if self.shuffle else np.arange(count)
        self.blocks_ = np.array_split(order, ceil(count / self.block_size))
        seeds = rng.integers(2**31, size=len(self.blocks_))
        pool = rng.permutation(count)[: JUDGING_ROWS + self.block_size]
        shared: dict[str, Any] = {name: getattr(self, name) for name in QSVR().get_params()}
        shared |= {"scale": False, "gamma": self.gamma_, "xi": self._xi}
        if isinstance(self.kernel_, QuantumKernel):
            shared["kernel"] = self.kernel_

        def train(index: int) -> tuple[QSVR, float]:
            block = self.blocks_[index]
            member = QSVR(**shared | {"random_state": seeds[index]})
            member.fit(features[block], target[block])
            others = pool[~np.isin(pool, block)]
            return _best_rule(member, features[others], target[others]) if len(others) else (member, 0.0)

        members, scores = zip(*self._train_members(train, len(seeds), "Annealing blocks"), strict=True)
        self.estimators_ = list(members)
        weights = np.array(scores) if any(scores) else np.ones(len(scores))
        self.weights_ = weights / weights.sum()
        coefficients = [w * member.dual_coef_ for w, member in zip(self.weights_, members, strict=True)]
        bias = self.weights_ @ [member.intercept_ for member in members]
        self.expansion_ = KernelExpansion(features[order], np.concatenate(coefficients), self.kernel_, bias)
        return self

    def predict_members(self, X: ArrayLike) -> np.ndarray:
        """Return each member's own prediction (members × rows)."""
        features = self._features(X)
        scaled = [member.expansion_.decision(features) for member in self.estimators_]
        return self.target_scaling_.undo(np.array(scaled))


def members_of(model: AnnealedRegressor) -> list[QSVR]:
    """Return a fitted ensemble's Q-SVRs, or a lone Q-SVR by itself."""
    return getattr(model, "estimators_", [model])


def _best_rule(member: QSVR, X: np.ndarray, y: np.ndarray) -> tuple[QSVR, float]:
    """Return the member under the rule that predicts these rows best, and the weight that it earns."""
    # Every numbered rule weights the same reads, so they are decoded once.
    d, rows = member._coefficients_used(NUMBERED_RULES[0]), member.problem_.rows
    cross = against(member.kernel_, member.expansion_.points)(X)
    combined = [read_weights(rule, d, rows) @ d for rule in NUMBERED_RULES]
    predictions = np.array([cross @ each + rows.bias(each) for each in combined])
    best = int(np.mean((predictions - y) ** 2, axis=1).argmin())
    return member.recombined(NUMBERED_RULES[best]), float(np.fmax(r_squared(y, predictions[best]), 0))
