"""Stacking: classical weights for a sampler's reads, fitted on the whole training set.

Read s is a table τˢ of coefficients, points × classes. The stacked model has the coefficients
τ = Σ w_s τˢ and a bias for each class, which minimise

    Σ_i log-loss(softmax f(x_i), y_i) + ‖f‖² / 2C,        ‖f‖² = Σ_c τ_cᵀ (G + RIDGE·I) τ_c.

The L2 penalty is an SVM's, on the function, so it does not depend on how alike the reads are.
"""

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular, svd
from scipy.optimize import minimize

from qviz.runtime import checkpoint

RIDGE = 1e-3
"""Keeps large coefficients from cancelling each other, which float32 prediction could not follow."""
CURVATURE_ROWS = 400
"""At most this many rows near each class's boundary go into the preconditioner."""
STEPS = 12
"""L-BFGS steps in each round. The next round carries on from where they end."""


class Stack:
    """The reads of every round so far, and the model that their weights give.

    The search runs in an orthonormal basis of each round's reads, because a good sampler's reads are
    nearly parallel. Tables have the training rows as their last axis.
    """

    def __init__(self, labels: np.ndarray, classes: int, points: int, C: float, definite: bool) -> None:
        """Start with no reads, and with room for `points` annealed rows in all.

        `definite` says that the kernel is known to be positive semi-definite, as one from shots is not.
        """
        self.C = C
        self.classes = classes
        self.definite = definite
        self.truth = labels == np.arange(classes)[:, None]
        self.rows = np.empty(0, int)
        self.kernel = np.empty((points, len(labels)), np.float32)
        self.bases: list[np.ndarray] = []
        """For each round, classes × directions × points."""
        self.to_weights = np.empty((0, 0))
        self.penalty = np.empty((0, 0))
        """‖f‖² / C as a quadratic form in the directions."""
        self.losses: list[float] = []
        shares = self.truth.mean(axis=1)
        self.bias, self.coordinates = np.log(shares), np.empty(0)
        self.probabilities = np.outer(shares, np.ones(len(labels)))

    @property
    def weights(self) -> np.ndarray:
        return self.to_weights @ self.coordinates

    @property
    def errors(self) -> np.ndarray:
        """The probability that the model gives to classes other than each row's own."""
        return (self.probabilities * ~self.truth).sum(axis=0)

    def has_settled(self, tol: float) -> bool:
        """Return whether the last two rounds together took less than the fraction `tol` off the loss."""
        # Well separated classes have a loss near zero, of which any fraction is nothing.
        floor = 0.05 * self.truth.shape[1]
        losses = self.losses
        return len(losses) > 2 and abs(losses[-3] - losses[-1]) < tol * max(losses[-1], floor)

    def add(self, rows: np.ndarray, kernel: np.ndarray, tau: np.ndarray) -> None:
        """Take in reads (reads × rows × classes) and the kernel from every training row to their `rows`."""
        left, sizes, right = svd(tau.reshape(len(tau), -1), full_matrices=False, lapack_driver="gesvd")
        kept = sizes > 1e-6 * sizes[0]
        basis = np.moveaxis(right[kept].reshape(-1, *tau.shape[1:]), 2, 0).copy()
        old, new = len(self.coordinates), basis.shape[1]
        self.bases.append(basis)
        self.to_weights = block_diag(self.to_weights, left[:, kept] / sizes[kept])
        self.coordinates = np.pad(self.coordinates, (0, new))
        self.rows = np.concatenate([self.rows, rows])
        # Denormal numbers would slow every product many times over.
        normal = np.copysign(np.abs(kernel).clip(1e-12), kernel)
        self.kernel[len(self.rows) - len(rows) : len(self.rows)] = normal.T
        G = kernel[self.rows]
        G[-len(rows) :] += RIDGE * np.eye(len(rows))
        self.penalty = np.pad(self.penalty, (0, new))
        self.penalty[:, old:] = sum(self._project(c, G) @ basis[c].T for c in range(self.classes)) / self.C
        self.penalty[old:] = self.penalty[:, old:].T.copy()
        if not self.definite:
            # The loss would fall without end along a direction of negative penalty.
            sizes, axes = np.linalg.eigh(self.penalty)
            self.penalty = axes * np.maximum(np.abs(sizes), RIDGE / self.C) @ axes.T

    def refit(self) -> None:
        """Improve all weights by L-BFGS, in coordinates where the loss is nearly round."""
        start = np.concatenate([self.bias, self.coordinates])
        root = cholesky(self._curvature(), check_finite=False)

        def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
            checkpoint()
            value, gradient = self._move_to(start + solve_triangular(root, step, check_finite=False))
            return value, solve_triangular(root, gradient, trans="T", check_finite=False)

        options = {"maxiter": STEPS, "ftol": 1e-4}
        best = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options).x
        self.losses.append(loss(best)[0])

    def _project(self, c: int, table: np.ndarray) -> np.ndarray:
        """Turn a table with a row for each point into one with a row for each direction, for class `c`."""
        parts = table.reshape(len(self.bases), -1, table.shape[1])
        return np.vstack([basis[c] @ part for basis, part in zip(self.bases, parts, strict=True)])

    def _move_to(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Adopt the biases and coordinates in `parameters`, and return the loss and its gradient."""
        self.bias, self.coordinates = parameters[: self.classes], parameters[self.classes :]
        kernel = self.kernel[: len(self.rows)]
        parts = np.split(self.coordinates, np.cumsum([basis.shape[1] for basis in self.bases])[:-1])
        tau = [part @ basis for part, basis in zip(parts, self.bases, strict=True)]
        scores = np.hstack(tau, dtype=np.float32) @ kernel + self.bias[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -30))
        total = odds.sum(axis=0)
        self.probabilities = odds / total
        pull = self.penalty @ self.coordinates
        value = np.log(total).sum() - np.vdot(scores, self.truth) + pull @ self.coordinates / 2
        residual = (self.probabilities - self.truth).astype(np.float32)
        slopes = (kernel @ residual.T).reshape(len(self.bases), -1, self.classes)
        along = [np.einsum("cdp,pc->d", *pair) for pair in zip(self.bases, slopes, strict=True)]
        return value, np.concatenate([residual.sum(axis=1), np.concatenate(along) + pull])

    def _curvature(self) -> np.ndarray:
        """Return an estimate of the loss's Hessian, without the terms between classes."""
        H = block_diag(np.eye(self.classes) / self.C, self.penalty)
        for c, p in enumerate(self.probabilities):
            # Systematic sampling, in proportion to each row's share of the curvature.
            running = np.cumsum(p * (1 - p))
            share = running[-1] / CURVATURE_ROWS
            picks = running.searchsorted(share * (np.arange(CURVATURE_ROWS) + 0.5))
            rows, counts = np.unique(picks, return_counts=True)
            own_bias = np.outer(np.arange(self.classes) == c, np.ones(len(rows)))
            slopes = np.vstack([own_bias, self._project(c, self.kernel[: len(self.rows), rows])])
            slopes *= np.sqrt(share * counts)
            H += slopes @ slopes.T
        return H + 1e-12 * H.trace() * np.eye(len(H))
