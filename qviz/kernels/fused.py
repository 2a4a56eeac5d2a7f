"""The compiled inner loop of classification: kernel values and their sums in one pass.

A tile of rows is transposed into float32, so that every inner loop runs along rows and vectorises, and
no kernel matrix is ever stored.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from qviz.compiling import compiler

TILE = 256
STRIDE = 4
"""Features, and points, taken in each pass over a tile."""
FLOOR = 80
"""No kernel value is taken below 2^−FLOOR: denormal numbers are many times slower."""
_UNSEEN = 2.0 ** (30 - FLOOR)
"""The error allowed for, since kernel values were raised to that floor."""
ROUNDING = 2e-6
"""The error allowed for in a lead, as a fraction of Σ |coefficient| × kernel value."""

_compiled = compiler(fastmath={"contract", "reassoc", "nnan", "nsz"})
f32 = np.float32


Outputs = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a block of rows to its outputs × rows, and each row's allowance for rounding."""


def rbf_outputs(
    points: np.ndarray, coefficients: np.ndarray, bias: np.ndarray, gamma: float, mean: Any, spread: Any
) -> Outputs:
    """Return an RBF expansion as a function of rows that are still to be scaled by `mean` and `spread`."""
    middle = points.mean(axis=0)
    unit = np.sqrt(gamma / np.log(2))
    centre = mean + middle * spread
    factor = np.full(len(middle), unit) / spread
    packed = _pack((points - middle) * unit, coefficients)
    return lambda block: _evaluate(block, centre, factor, *packed, bias, False)


def angle_outputs(
    points: np.ndarray, coefficients: np.ndarray, bias: np.ndarray, turns: Callable, mean: Any, spread: Any
) -> Outputs:
    """Return the same for the kernel Π cos²((z − z′) / 2), where `turns` gives the z of scaled rows."""

    def amplitudes(rows: np.ndarray) -> np.ndarray:
        # Each qubit's cosine and sine, side by side. The padding is qubits that are not turned.
        z = turns(rows)
        half = np.zeros((len(z), STRIDE * math.ceil(z.shape[1] / STRIDE)), f32)
        np.multiply(z, 0.5, out=half[:, : z.shape[1]], casting="same_kind")
        return np.stack([np.cos(half), np.sin(half)], axis=-1).reshape(len(z), -1)

    packed = _pack(amplitudes(points), coefficients)
    ones = np.ones(packed[0].shape[1])
    return lambda block: _evaluate(amplitudes((block - mean) / spread), 0 * ones, ones, *packed, bias, True)


def _pack(points: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pad both, and add the column of magnitudes from which the rounding error is bounded."""
    coefficients = np.column_stack([coefficients, np.abs(coefficients).max(axis=1)])
    rows, columns = ((0, -size % STRIDE) for size in points.shape)
    padded = np.pad(points, (rows, columns)), np.pad(coefficients, (rows, (0, 0)))
    return np.ascontiguousarray(padded[0], f32), np.ascontiguousarray(padded[1], f32)


@_compiled
def _multiply_overlaps(total: np.ndarray, tile: np.ndarray, point: np.ndarray, j: int) -> None:
    p, q, r, s = point[j], point[j + 1], point[j + 2], point[j + 3]
    t, u, v, w = point[j + 4], point[j + 5], point[j + 6], point[j + 7]
    for i in range(TILE):
        a, b = tile[j, i] * p + tile[j + 1, i] * q, tile[j + 2, i] * r + tile[j + 3, i] * s
        c, d = tile[j + 4, i] * t + tile[j + 5, i] * u, tile[j + 6, i] * v + tile[j + 7, i] * w
        total[i] = max(abs(total[i] * a * b * c * d), f32(2.0 ** (-FLOOR / 2)))


@_compiled
def _add_squares(total: np.ndarray, tile: np.ndarray, point: np.ndarray, j: int) -> None:
    p, q, r, s = point[j], point[j + 1], point[j + 2], point[j + 3]
    for i in range(TILE):
        a, b, c, d = tile[j, i] - p, tile[j + 1, i] - q, tile[j + 2, i] - r, tile[j + 3, i] - s
        total[i] += a * a + b * b + c * c + d * d


@_compiled
def _halve(values: np.ndarray) -> None:
    """Replace each t by 2^−t, to 2e-7: a polynomial for the fraction, the exponent's bits for the rest."""
    for i in range(len(values)):
        t = min(values[i], f32(FLOOR))
        whole = np.rint(t)
        u = whole - t
        series = f32(0.0096755413) + u * f32(0.0013276472)
        series = f32(0.24022120) + u * (f32(0.055507133) + u * series)
        series = f32(1.0000001) + u * (f32(0.69314697) + u * series)
        values[i] = series * np.int32((127 - np.int32(whole)) << 23).view(f32)


@_compiled
def _evaluate(
    X: np.ndarray,
    centre: np.ndarray,
    factor: np.ndarray,
    points: np.ndarray,
    coefficients: np.ndarray,
    bias: np.ndarray,
    angles: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return bias[c] + Σ_n coefficients[n, c] · k for each output c and row x, and each row's allowance.

    With v = (x − centre)·factor, k is 2^−‖v − points[n]‖². With `angles`, it is the squared product of the
    dot products of each pair of columns.
    """
    outputs, error = np.empty((len(bias), len(X))), np.empty(len(X))
    tile = np.zeros((points.shape[1], TILE), f32)
    kernels = np.empty(STRIDE * TILE, f32)
    k = kernels.reshape(STRIDE, TILE)
    sums = np.empty((coefficients.shape[1], TILE), f32)
    for start in range(0, len(X), TILE):
        rows = min(TILE, len(X) - start)
        for i in range(rows):
            for j in range(X.shape[1]):
                tile[j, i] = (X[start + i, j] - centre[j]) * factor[j]
        sums[:] = 0
        for n in range(0, len(points), STRIDE):
            if angles:
                kernels[:] = 1
                for j in range(0, len(tile), 2 * STRIDE):
                    for m in range(STRIDE):
                        _multiply_overlaps(k[m], tile, points[n + m], j)
                for i in range(len(kernels)):
                    kernels[i] *= kernels[i]
            else:
                kernels[:] = 0
                for j in range(0, len(tile), STRIDE):
                    for m in range(STRIDE):
                        _add_squares(k[m], tile, points[n + m], j)
                _halve(kernels)
            for c in range(len(sums)):
                p, q = coefficients[n, c], coefficients[n + 1, c]
                r, s = coefficients[n + 2, c], coefficients[n + 3, c]
                for i in range(TILE):
                    sums[c, i] += p * k[0, i] + q * k[1, i] + r * k[2, i] + s * k[3, i]
        for c in range(len(bias)):
            for i in range(rows):
                outputs[c, start + i] = sums[c, i] + bias[c]
        for i in range(rows):
            error[start + i] = ROUNDING * sums[-1, i] + _UNSEEN
    return outputs, error


@_compiled
def rank(scores: np.ndarray, error: np.ndarray, unsure: int) -> np.ndarray:
    """Return the best of classes × rows for each row, or `unsure` if its lead is within its `error`."""
    winners = np.empty(len(error), np.intp)
    for i in range(len(error)):
        best, first, second = 0, scores[0, i], -np.inf
        for c in range(1, len(scores)):
            value = scores[c, i]
            best = c if value > first else best
            first, second = max(first, value), max(second, min(first, value))
        winners[i] = best if first - second > error[i] else unsure
    return winners
