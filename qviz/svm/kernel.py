"""What `kernel=` and `scale=` mean, for the annealed models and their classical baselines alike."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from qviz.kernels.expansion import Kernel
from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.rbf import RBF


class Scaling(NamedTuple):
    """A shift and a divisor for each column."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, standardise: bool = True) -> Self:
        """Return the scaling to zero mean and unit variance, or else the one that changes nothing."""
        if not standardise:
            return cls(np.zeros(values.shape[1:]), np.ones(values.shape[1:]))
        mean, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        # A constant column's spread is rounding error, which must not be magnified.
        constant = spread <= len(values) * np.finfo(float).eps * np.abs(mean)
        return cls(mean, np.where(constant, 1.0, spread))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / self.spread

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * self.spread + self.mean


def rbf_width(gamma: float | str, X: np.ndarray) -> float:
    """Return `gamma` as a number. "scale" is scikit-learn's 1 / (features × variance of X)."""
    if gamma == "scale":
        variance = float(X.var())
        return 1 / (X.shape[1] * variance) if variance > 0 else 1.0
    if not isinstance(gamma, Real) or not 0 < float(gamma) < np.inf:
        raise ValueError(f'gamma must be a positive number or "scale", not {gamma!r}.')
    return float(gamma)


def check_kernel(kernel: Any) -> None:
    if not callable(kernel) and not (isinstance(kernel, str) and kernel == "rbf"):
        raise ValueError(
            f'kernel must be "rbf", a kernel such as qviz.QuantumKernel("angle"), or a function of two sets '
            f"of points, not {kernel!r:.60}."
        )


@dataclass(frozen=True)
class _Checked:
    """A user's kernel, whose mistakes would otherwise surface far from their cause."""

    function: Kernel

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        values = np.asarray(self.function(X, Y), float)
        if values.shape != (len(X), len(Y)) or not np.isfinite(values).all():
            raise ValueError(
                f"kernel(X, Y) must give a finite number for each pair of rows, here {len(X)} × {len(Y)}. "
                f"It gave shape {values.shape}, with {np.sum(~np.isfinite(values))} values not finite."
            )
        return values


class TakesKernel:
    """A model that scales its features and fixes its kernel on the training rows."""

    kernel: Any
    gamma: float | str
    scale: bool

    @property
    def kernel_note_(self) -> str:
        """A sentence on how the features were reduced to the qubits, or nothing if they were not."""
        return self.kernel_.note if isinstance(self.kernel_, QuantumKernel) else ""

    @property
    def _scales_features(self) -> bool:
        # A kernel that is fitted already has its angles for the features in their own units.
        return self.scale and not (isinstance(self.kernel, QuantumKernel) and self.kernel.is_fitted)

    def _fit_kernel(self, X: np.ndarray, y: np.ndarray, numeric: bool) -> None:
        """Set `gamma_` and `kernel_` from the scaled training rows."""
        check_kernel(self.kernel)
        self.gamma_ = rbf_width(self.gamma, X)
        if isinstance(self.kernel, QuantumKernel):
            self.kernel_: Kernel = self.kernel.fitted(X, y, numeric=numeric)
        else:
            self.kernel_ = _Checked(self.kernel) if callable(self.kernel) else RBF(self.gamma_)
