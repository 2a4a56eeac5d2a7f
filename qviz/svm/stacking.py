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
CURVATURE_ROWS = 600
"""About this many rows of each class's boundary go into the preconditioner."""
TOL = 1e-4


class Stack:
    """The reads of every round so far, and the model that their weights give.

    The search runs in an orthonormal basis of each round's reads: a good sampler's reads are nearly
    parallel. Tables have classes or points as their first axis, so that sums run along the rows.
    """

    def __init__(self, labels: np.ndarray, classes: int, C: float) -> None:
        self.C = C
        self.truth = labels == np.arange(classes)[:, None]
        self.rows = np.empty(0, int)
        self.kernel = np.empty((0, len(labels)), np.float32)
        self.basis = np.empty((classes, 0, 0), np.float32)
        self.to_weights = np.empty((0, 0))
        self.parameters = np.log(self.truth.mean(axis=1))
        """The biases, then the coordinates in `basis`."""
        self.probabilities = np.outer(self.truth.mean(axis=1), np.ones(len(labels)))

    @property
    def bias(self) -> np.ndarray:
        return self.parameters[: len(self.truth)]

    @property
    def weights(self) -> np.ndarray:
        return self.to_weights @ self.parameters[len(self.truth) :]

    @property
    def errors(self) -> np.ndarray:
        """The probability that the model gives to classes other than each row's own."""
        return (self.probabilities * ~self.truth).sum(axis=0)

    def add(self, rows: np.ndarray, kernel: np.ndarray, tau: np.ndarray) -> None:
        """Take in reads (reads × rows × classes) and the kernel from every training row to their `rows`."""
        left, sizes, right = svd(tau.reshape(len(tau), -1), full_matrices=False, lapack_driver="gesvd")
        kept = sizes > 1e-6 * sizes[0]
        basis = right[kept].reshape(-1, *tau.shape[1:]).T.astype(np.float32)
        self.basis = np.array([block_diag(*pair) for pair in zip(self.basis, basis, strict=True)])
        self.to_weights = block_diag(self.to_weights, left[:, kept] / sizes[kept])
        self.parameters = np.concatenate([self.parameters, np.zeros(kept.sum())])
        self.rows = np.concatenate([self.rows, rows])
        # Denormal numbers would slow every product many times over.
        self.kernel = np.concatenate([self.kernel, np.where(kernel > 1e-9, kernel, 0).T], dtype=np.float32)

    def refit(self, steps: int = 20) -> None:
        """Improve all weights by L-BFGS, in coordinates where the loss is nearly round."""
        start, root = self.parameters, cholesky(self._curvature(), check_finite=False)

        def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
            checkpoint()
            value, gradient = self._move_to(start + solve_triangular(root, step, check_finite=False))
            return value, solve_triangular(root, gradient, trans="T", check_finite=False)

        options = {"maxiter": steps, "ftol": TOL}
        r = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
        loss(r.x)

    def _move_to(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Adopt `parameters`, and return the loss and its gradient there."""
        self.parameters = parameters
        classes, points, _ = self.basis.shape
        basis = self.basis.reshape(classes * points, -1)
        tau = (basis @ parameters[classes:].astype(np.float32)).reshape(classes, points)
        scores = tau @ self.kernel
        pull = (scores[:, self.rows] + RIDGE * tau) / np.float32(self.C)
        scores = scores + self.bias[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -30))
        total = odds.sum(axis=0)
        self.probabilities = odds / total
        value = np.log(total).sum() - np.vdot(scores, self.truth) + np.vdot(pull, tau) / 2
        residual = (self.probabilities - self.truth).astype(np.float32)
        slope = (self.kernel @ residual.T).T + pull
        return value, np.concatenate([residual.sum(axis=1), slope.ravel() @ basis], dtype=float)

    def _curvature(self) -> np.ndarray:
        """Return an estimate of the loss's Hessian, without the terms between classes."""
        classes, points, size = self.basis.shape
        penalty = (self.kernel[:, self.rows] + RIDGE * np.eye(points, dtype=np.float32)) / np.float32(self.C)
        H = np.zeros((classes + size,) * 2)
        for c, (basis, p) in enumerate(zip(self.basis, self.probabilities, strict=True)):
            # Systematic sampling in proportion to each row's share of the curvature.
            running = np.cumsum(p * (1 - p) + 1e-9)
            share = running[-1] / CURVATURE_ROWS
            rows, counts = np.unique(
                running.searchsorted(share * (np.arange(CURVATURE_ROWS) + 0.5)), return_counts=True
            )
            root = np.sqrt(share * counts, dtype=np.float32)
            kernel = self.kernel[:, rows] * root
            H[classes:, classes:] += basis.T @ ((kernel @ kernel.T + penalty) @ basis)
            H[c, classes:] = H[classes:, c] = kernel @ root @ basis
            H[c, c] = running[-1]
        # Float32's rounding must not leave an eigenvalue below zero.
        return H + 3e-7 * H.trace() * np.eye(len(H))
