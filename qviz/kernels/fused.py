"""The compiled inner loop of classification: scale, distances, exponentials and sums in one pass.

A tile of rows is transposed into float32, so that every inner loop runs along rows and vectorises, and
no kernel matrix is ever stored.
"""

import numpy as np

from qviz.compiling import compiler

TILE = 256
STRIDE = 4
"""Features, and points, taken in each pass over a tile."""
FLOOR = 80
"""No kernel value is taken below 2^−FLOOR: denormal numbers are many times slower."""
_UNSEEN = 2.0 ** (30 - FLOOR)
ROUNDING = 2e-6
"""The error allowed for in a lead, as a fraction of Σ |coefficient| × kernel value."""

_compiled = compiler(fastmath={"contract", "reassoc", "nnan", "nsz"})
f32 = np.float32


def pack(points: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pad both for `rank`, and add the column of magnitudes from which it bounds its rounding error."""
    coefficients = np.column_stack([coefficients, np.abs(coefficients).max(axis=1)])
    rows, columns = ((0, -size % STRIDE) for size in points.shape)
    padded = np.pad(points, (rows, columns)), np.pad(coefficients, (rows, (0, 0)))
    return np.ascontiguousarray(padded[0], f32), np.ascontiguousarray(padded[1], f32)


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
def rank(
    X: np.ndarray,
    centre: np.ndarray,
    factor: np.ndarray,
    points: np.ndarray,
    coefficients: np.ndarray,
    bias: np.ndarray,
    index: np.ndarray,
    lead: np.ndarray,
) -> None:
    """Fill in each row's best output and its lead, or a lead of 0 if rounding could have decided it.

    Output c of row x is bias[c] + Σ_n coefficients[n, c] · 2^−‖(x − centre)·factor − points[n]‖².
    """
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
        for i in range(rows):
            best, first, second = 0, sums[0, i] + bias[0], -np.inf
            for c in range(1, len(bias)):
                value = sums[c, i] + bias[c]
                best = c if value > first else best
                first, second = max(first, value), max(second, min(first, value))
            index[start + i] = best
            lead[start + i] = (first - second) * (first - second > ROUNDING * sums[-1, i] + _UNSEEN)
