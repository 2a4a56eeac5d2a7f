"""Kernel-target alignment of quantum feature maps. Importing this package loads NumPy alone."""

from importlib import import_module
from typing import Any

from qviz.alignment.separable import alignment_gradient, separable_features
from qviz.alignment.target import landscape, target_alignment
from qviz.alignment.toy import gaussian_peak, peak_fits, period, toy_data, toy_landscape, toy_mean
from qviz.alignment.training import ascend

__all__ = [
    "alignment_gradient",
    "ascend",
    "gaussian_peak",
    "landscape",
    "peak_fits",
    "period",
    "separable_features",
    "target_alignment",
    "toy_data",
    "toy_landscape",
    "toy_mean",
]

_NEED_PENNYLANE = (
    "circuit_kernel",
    "circuit_landscape",
    "circuit_states",
    "draw_overlap",
    "separable_map",
    "with_shots",
)


def __getattr__(name: str) -> Any:
    if name in _NEED_PENNYLANE:
        return getattr(import_module("qviz.alignment.circuits"), name)
    raise AttributeError(f"module 'qviz.alignment' has no attribute {name!r}")
