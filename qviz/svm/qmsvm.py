"""The quantum multiclass SVM (Delilbasic et al. 2023), as published and with classical stacking.

One QUBO holds all classes (Crammer and Singer) for a small subset of the rows. With δ_nc = 1 where c is
point n's class, and each τ_nc in [−1, 1]:

    E = ½ Σ G_nm τ_nc τ_mc − β Σ δ_nc τ_nc + μ Σ_n [(Σ_c τ_nc)² + Σ_c (1 − δ_nc) τ_nc]

A row's class is argmax_c Σ_n τ_nc k(x_n, x). The whole training set only decides how the reads combine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz import annealing, limits
from qviz.data.sampling import balanced_draw
from qviz.kernels.expansion import KernelExpansion, against
from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.rbf import RBF
from qviz.runtime import last, serial_blas, track
from qviz.svm.classifier import AnnealedClassifier
from qviz.svm.stacking import Stack

PUBLISHED: dict[str, Any] = {"rounds": 1, "combine": "softmax"}
"""The settings that turn any `QMSVM` into the published method."""
SUBSET_SIZE = 60
READS_USED = 100
MOST_BITS = 8
MOST_ROUNDS = 32
MOST_KERNEL_VALUES = 500_000_000


class Round(NamedTuple):
    """One anneal."""

    rows: np.ndarray
    """The training rows that reached the sampler."""
    tau: np.ndarray
    """The lowest-energy distinct reads, as reads × rows × classes."""
    energies: np.ndarray
    info: dict[str, Any]
    """The sampler's `Reads.info`."""


def softmax_weights(accuracy: np.ndarray) -> np.ndarray:
    """Return the published weights: softmax(10 × accuracy) over the top fifth of the accuracies' range."""
    # Without the clamp, rounding can lift the threshold above reads that are all tied.
    threshold = min(0.2 * accuracy.min() + 0.8 * accuracy.max(), accuracy.max())
    weights = np.exp(10 * accuracy) * (accuracy >= threshold)
    return weights / weights.sum()


def _accuracies(tau: np.ndarray, kernel: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([np.mean((kernel @ read).argmax(axis=1) == labels) for read in tau])


@dataclass(kw_only=True, eq=False, repr=False)
class QMSVM(AnnealedClassifier):
    """A multiclass SVM whose coefficients are a weighted sum of a sampler's reads.

    The default is QMSVM with classical stacking. `QMSVM(rounds=1, combine="softmax")` is the published one.

    Parameters
    ----------
    subset_size : int or None
        The rows in one anneal, equally many of each class. None is 60, or as many as the sampler holds.
        The QUBO has subset_size × classes × bits variables.
    bits : int
        The bits in each coefficient τ.
    beta : float
        The reward for a point's own class.
    mu : float
        The penalty that stands in for the constraints.
    combine : "stack" or "softmax"
        "stack" fits the reads' weights by log-loss. "softmax" weights them by accuracy, as published.
    rounds : int
        The most anneals. When stacking, each draws rows that the model so far gets wrong.
    tol : float
        Stacking stops once two rounds take less than this fraction off its loss. 0 runs every round.
    C : float or None
        The inverse strength of the stack's regularisation. None is 20 √features: with few bands,
        classes overlap, and a freer model learns the overlap's noise.
    prune : bool
        Whether to drop weak couplers, so that a larger subset fits the emulator or a QPU. Each
        round's `info["pruned"]` says what was dropped.
    {inherited}

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    rounds_ : tuple
        For each anneal: its training `rows`, its best reads `tau` (reads × rows × classes), their
        `energies`, and the sampler's `info`.
    finished_ : bool
        False in a copy from `staged_fit` that more rounds will follow.
    support_ : ndarray
        The training rows that reached the sampler, round after round.
    read_weights_ : ndarray
        The weight of each read in `rounds_`, in order.
    problem_, reads_ : qviz.annealing.Problem, qviz.annealing.Reads
        Those of the last round. `bqm_` and `sampleset_` give them to dimod.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> qviz.QMSVM(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    num_reads: int = 96
    subset_size: int | None = None
    bits: int = 2
    beta: float = 1.0
    mu: float = 1.0
    combine: str = "stack"
    rounds: int = 12
    tol: float = 0.03
    C: float | None = None
    prune: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Anneal round after round, and combine the reads."""
        last(self.staged_fit(X, y))
        return self

    def staged_fit(self, X: ArrayLike, y: ArrayLike) -> Iterator[Self]:
        """Fit, and after each round yield a usable copy of the model so far."""
        self._check_parameters()
        features, labels = self._training_rows(X, y)
        classes = len(self.classes_)
        rng = self._generator()
        size = self.subset_for(len(labels), classes)
        values = len(labels) * size * self.rounds
        limits.check(values, MOST_KERNEL_VALUES, "kernel values (rows × subset × rounds)", "Use fewer rows.")
        C = self.C or 20 * self.n_features_in_**0.5
        is_exact = isinstance(self.kernel_, QuantumKernel) and not self.kernel_.shots
        stack = Stack(labels, classes, size * self.rounds, C, is_exact or isinstance(self.kernel_, RBF))
        accuracy, novelty = np.empty(0), np.ones(len(labels))
        self.rounds_: tuple[Round, ...] = ()
        for _ in track(range(self.rounds), "Annealing"):
            with serial_blas:
                # Prefer the rows that the model gets wrong, and reuse one only when its class has run out.
                rows = balanced_draw(labels, size, rng, (stack.errors + 1e-3) * novelty)
                novelty[rows] = 1e-9
                kernel, tau = self._anneal_round(features, labels, rows, rng)
                if self.combine == "stack":
                    stack.add(rows, kernel, tau)
                    stack.refit()
                    self.read_weights_ = stack.weights
                    self.expansion_ = self._combined(features, stack.bias)
                else:
                    accuracy = np.concatenate([accuracy, _accuracies(tau, kernel, labels)])
                    self.read_weights_ = softmax_weights(accuracy)
                    self.expansion_ = self._combined(features, np.zeros(classes)).calibrated(features, labels)
                self.finished_ = len(self.rounds_) == self.rounds or stack.has_settled(self.tol)
            yield copy(self)
            if self.finished_:
                return

    def formulate(self, G: np.ndarray, labels: np.ndarray, classes: int) -> "annealing.Problem":
        """Return the problem for points with Gram matrix `G` and class indices `labels`."""
        H = np.kron(G / 2, np.eye(classes)) + self.mu * np.kron(np.eye(len(G)), np.ones((classes, classes)))
        g = np.where(labels[:, None] == np.arange(classes), -self.beta, self.mu)
        weights = 2.0 ** np.arange(1, self.bits + 1) / (2**self.bits - 1)
        return annealing.Problem(H, g.ravel(), annealing.Encoding(weights, origin=-1.0))

    def score_reads(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return the accuracy of each read alone, in the order of `read_weights_`."""
        rows = self._validated(X)
        features = self.scaling_.apply(rows)
        labels = np.where(np.isin(y, self.classes_), np.searchsorted(self.classes_, y), -1)
        subsets = np.split(self.expansion_.points, len(self.rounds_))
        kernels = (against(self.kernel_, points)(features) for points in track(subsets, "Scoring reads"))
        pairs = zip(self.rounds_, kernels, strict=True)
        return np.concatenate([_accuracies(anneal.tau, kernel, labels) for anneal, kernel in pairs])

    def subset_for(self, rows: int, classes: int) -> int:
        """Return the rows in each anneal for a training set of this size, or say why none would fit."""
        largest = annealing.describe(self.sampler).capacity(self._prunes)
        automatic = max(min(SUBSET_SIZE, largest // (classes * self.bits)), classes)
        size = min(rows, self.subset_size or automatic)
        if size < classes:
            raise ValueError(f"subset_size={size} leaves out some of the {classes} classes. Raise it.")
        with self._advising(classes):
            annealing.check_size(self.sampler, size * classes * self.bits, self._prunes)
        return size

    @property
    def _prunes(self) -> bool:
        return self.prune or self._options().get("prune", False)

    def _anneal_round(
        self, features: np.ndarray, labels: np.ndarray, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Anneal `rows` as a new round. Return the kernel from every row to them, and the best reads' τ."""
        points, classes = features[rows], len(self.classes_)
        kernel = against(self.kernel_, points)(features)
        # Shots give a symmetric, positive semi-definite matrix only for points against themselves.
        G = kernel[rows] if isinstance(self.kernel_, RBF) else self.kernel_(points, points)
        self.problem_: annealing.Problem = self.formulate(G, labels[rows], classes)
        with self._advising(classes):
            self.reads_ = self._anneal(self.problem_, rng, prune=self._prunes)
        best = self.reads_.lowest(READS_USED)
        tau = best.values.reshape(-1, len(rows), classes)
        self.rounds_ += (Round(rows, tau, best.energies, best.info),)
        self.support_ = np.concatenate([anneal.rows for anneal in self.rounds_])
        return kernel, tau

    @contextmanager
    def _advising(self, classes: int) -> Iterator[None]:
        """Add the subset that would fit to a refusal. A real chip's limit shows only once it is connected."""
        try:
            yield
        except annealing.TooLarge as error:
            size = error.largest // (classes * self.bits)
            subset = f"subset_size={size}" if size >= classes else f"No subset of {classes} classes"
            raise annealing.TooLarge(f"{error} {subset} fits.", error.largest) from None

    def _combined(self, features: np.ndarray, bias: np.ndarray) -> KernelExpansion:
        """Return the function that the reads of every round give under `read_weights_`."""
        ends = np.cumsum([len(anneal.tau) for anneal in self.rounds_])
        pairs = zip(np.split(self.read_weights_, ends[:-1]), self.rounds_, strict=True)
        tau = np.vstack([np.tensordot(weights, anneal.tau, 1) for weights, anneal in pairs])
        return KernelExpansion(features[self.support_], tau, self.kernel_, bias)

    def _check_parameters(self) -> None:
        self._check_shared()
        if self.combine not in ("stack", "softmax"):
            raise ValueError(f'combine must be "stack" or "softmax", not {self.combine!r}.')
        self._check_range("bits", 1, MOST_BITS, whole=True)
        self._check_range("rounds", 1, MOST_ROUNDS, whole=True)
        for name in ("beta", "mu", "tol"):
            self._check_range(name, 0)
        self._check_range("C", 0, above=True)
        self._check_range("subset_size", 2, whole=True)
