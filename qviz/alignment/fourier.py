"""Exponential sums Σ w·exp(iγx) for many γ.

On evenly spaced γ they are a non-uniform Fourier transform: spread each point over a few cells of a fine
grid with a smooth window, take an FFT, and divide by the window's own transform. Uneven γ are interpolated
from an even grid with the same window.
"""

import numpy as np

from qviz.runtime import checkpoint, run_blocks

_TAPS = 14
"""Cells under the window. On a grid twice as fine as γ, the error is about 1e-13 of Σ|w|."""
_OFFSETS = np.arange(1 - _TAPS // 2, 1 + _TAPS // 2)
_BLOCK = 2**17
"""Values in a temporary array."""


def exponential_sums(x: np.ndarray, weights: np.ndarray, gammas: np.ndarray) -> np.ndarray:
    """Return Σₙ weights[r, n]·exp(i·gammas[m]·x[n]), indexed [r, m]. x should be centred on zero."""
    if len(gammas) > 2 * _TAPS:
        even, step = np.linspace(gammas[0], gammas[-1], len(gammas), retstep=True)
        if np.abs(gammas - even).max() <= 4 * np.spacing(np.abs(gammas).max()):
            return _on_grid(x, weights, gammas[len(gammas) // 2], float(step), len(gammas))
        # Twice as fine as the fastest term needs. A wide range of few γ is cheaper to sum directly.
        step = np.pi / (2 * np.abs(x).max() or 1)
        if np.ptp(gammas) / step < min(len(x) * len(gammas) / _TAPS, 4 * _BLOCK):
            return _interpolated(x, weights, gammas, float(step))

    def directly(block: np.ndarray) -> np.ndarray:
        angles = np.outer(x, block)
        return weights @ np.cos(angles) + 1j * (weights @ np.sin(angles))

    blocks = np.array_split(gammas, min(len(gammas), len(gammas) * len(x) // _BLOCK) or 1)
    return np.hstack(run_blocks(directly, blocks, "Summing"))


def _on_grid(x: np.ndarray, weights: np.ndarray, middle: float, step: float, count: int) -> np.ndarray:
    size = 1 << (2 * count - 1).bit_length()
    grids = np.zeros((len(weights), size), complex)
    stride = _BLOCK // _TAPS
    for start in range(0, len(x), stride):
        checkpoint()
        part = x[start : start + stride]
        cell, fraction = np.divmod(part * (step * size / (2 * np.pi)), 1.0)
        cells = (cell.astype(np.int64)[:, None] + _OFFSETS).ravel() & (size - 1)
        window = _window(_OFFSETS - fraction[:, None])
        shifted = weights[:, start : start + stride] * np.exp(1j * middle * part)
        for grid, row in zip(grids, shifted, strict=True):
            np.add.at(grid, cells, (row[:, None] * window).ravel())
    centred = np.zeros(size)
    centred[_OFFSETS] = _window(_OFFSETS)
    modes = np.arange(count) - count // 2
    return np.fft.fft(grids)[:, -modes] / np.fft.rfft(centred).real[np.abs(modes)]


def _interpolated(x: np.ndarray, weights: np.ndarray, gammas: np.ndarray, step: float) -> np.ndarray:
    cell, fraction = np.divmod((gammas - gammas.min()) / step, 1.0)
    middle = int(cell.max()) // 2 + _TAPS
    # Interpolating damps each term by the window's transform, so divide by that first.
    damping = sum(_window(offset) * np.cos(offset * step * x) for offset in _OFFSETS)
    grids = _on_grid(x, weights / damping, gammas.min() + (middle - _TAPS) * step, step, 2 * middle)
    cells = cell.astype(np.int64) + _TAPS
    sums = np.zeros((len(weights), len(gammas)), complex)
    for offset in _OFFSETS:
        sums += grids.take(cells + offset, axis=1) * _window(offset - fraction)
    return sums


def _window(offsets: np.ndarray | np.integer) -> np.ndarray:
    """Return the "exponential of a semicircle" window at offsets of up to half `_TAPS` cells."""
    return np.exp(2.3 * _TAPS * (np.sqrt(1 - (offsets / (_TAPS / 2)) ** 2) - 1))
