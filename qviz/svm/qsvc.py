"""The binary quantum SVM (Willsch et al. 2020) and its ensemble (Cavallaro et al. 2020).

With labels y = ±1 and α_n = Σ_k B^(k − P) a_nk, the sampler minimises

    E = ½ Σ α_n α_m y_n y_m G_nm − Σ α_n + (ξ/2) (Σ α_n y_n)²          f(x) = Σ α_n y_n k(x_n, x) + b
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz import annealing, limits
from qviz.kernels.expansion import KernelExpansion
from qviz.svm.classifier import AnnealedClassifier

READS_AVERAGED = 20


@dataclass(kw_only=True, eq=False, repr=False)
class BinaryClassifier(AnnealedClassifier):
    """The parameters and the anneal that `QSVC` and `QSVCEnsemble` share.

    Parameters
    ----------
    K : int
        The bits in each coefficient α.
    B, P : float
        Bit k is worth B^(k − P). The sum of the K bits is the SVM's C.
    xi : float
        The penalty on (Σ α y)², which stands in for the SVM's constraint Σ α y = 0.
    {inherited}
    """

    K: int = 2
    B: float = 2.0
    P: float = 0.0
    xi: float = 1.0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _signed_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Validate everything, and return the scaled rows with labels ±1."""
        self._check_shared()
        self._check_bits()
        self._check_range("xi", 0)
        features, labels = self._training_rows(X, y)
        if len(self.classes_) > 2:
            count = len(self.classes_)
            raise ValueError(f"Only binary classification is supported. For {count} classes, use QMSVM.")
        return features, 2.0 * labels - 1

    def _train(
        self, points: np.ndarray, signs: np.ndarray, rng: np.random.Generator
    ) -> tuple[KernelExpansion, "annealing.Reads"]:
        advice = "Use fewer rows, a smaller K, or QSVCEnsemble, which anneals subsets of the rows."
        limits.check(len(signs) * self.K, limits.QUBO_VARIABLES, "binary variables (rows × K)", advice)
        G = self.kernel_(points, points)
        H = np.outer(signs, signs) * (G + self.xi) / 2
        encoding = self._powers_of_B(self.K)
        reads = self._anneal(annealing.Problem(H, -np.ones(len(signs)), encoding), rng)
        best = reads.lowest(READS_AVERAGED)
        alpha = np.average(best.values, axis=0, weights=best.counts)
        # Rows with 0 < α < C lie on the margin, so they say most about the bias.
        freedom = alpha * (encoding.high - alpha)
        bias = np.average(signs - G @ (alpha * signs), weights=freedom if freedom.max() > 1e-9 else None)
        return KernelExpansion(points, alpha * signs, self.kernel_, float(bias)), reads


@dataclass(kw_only=True, eq=False, repr=False)
class QSVC(BinaryClassifier):
    """A two-class SVM trained as one QUBO of rows × K bits.

    Parameters
    ----------
    {inherited}

    Attributes
    ----------
    classes_ : ndarray
        The two classes, sorted.
    problem_, reads_ : qviz.annealing.Problem, qviz.annealing.Reads
        What was annealed and what came back. `bqm_` and `sampleset_` give them to dimod.

    Examples
    --------
    >>> import qviz
    >>> model = qviz.QSVC(random_state=0).fit([[0], [1], [4], [5]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5], [4.5]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Anneal the problem of these rows, and average its 20 best reads."""
        features, signs = self._signed_rows(X, y)
        expansion, self.reads_ = self._train(features, signs, self._generator())
        self.expansion_ = expansion.calibrated(features, signs > 0)
        self.problem_ = self.reads_.problem
        self.support_ = np.arange(len(signs))
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class QSVCEnsemble(BinaryClassifier):
    """The mean decision of Q-SVMs, each annealed on its own subset of the rows.

    Subsets are disjoint and hold the classes in their natural proportion, except that a rare class is
    reused to fill a quarter of each: a member that never saw it could only vote against it.

    Parameters
    ----------
    subset_size : int
        The most rows in one anneal.
    members : int
        The most anneals. Rows beyond members × subset_size are left out, at random.
    {inherited}

    Attributes
    ----------
    classes_ : ndarray
        The two classes, sorted.
    subsets_ : list of ndarray
        Each member's training rows. `support_` is all of them in order.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> model = qviz.QSVCEnsemble(random_state=0).fit(X, y)
    >>> len(model.subsets_), model.score(X, y) > 0.9
    (5, True)
    """

    subset_size: int = 40
    members: int = 50

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Anneal each subset, and average the members' decisions."""
        self._check_range("subset_size", 2, whole=True)
        self._check_range("members", 1, whole=True)
        features, signs = self._signed_rows(X, y)
        rng = self._generator()
        self.subsets_ = self._deal(signs, rng)
        streams = rng.spawn(len(self.subsets_))

        def train(index: int) -> KernelExpansion:
            rows = self.subsets_[index]
            return self._train(features[rows], signs[rows], streams[index])[0]

        members = self._train_members(train, len(streams), "Annealing")
        self.support_ = np.concatenate(self.subsets_)
        coefficients = np.concatenate([member.coefficients for member in members]) / len(members)
        bias = sum(member.bias for member in members) / len(members)
        expansion = KernelExpansion(features[self.support_], coefficients, self.kernel_, bias)
        self.expansion_ = expansion.calibrated(features, signs > 0)
        return self

    def _deal(self, signs: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        size = min(self.subset_size, len(signs))
        count = min(len(signs) // size, self.members)
        rare, common = sorted((rng.permutation(np.flatnonzero(signs == sign)) for sign in (-1, 1)), key=len)
        share = min(max(size * len(rare) // len(signs), size // 4, 1), len(rare))
        return list(np.hstack([np.resize(rare, (count, share)), np.resize(common, (count, size - share))]))
