"""Kernel-target alignment of quantum feature maps. Importing this package loads NumPy alone."""

# ruff: noqa: F401
from importlib import import_module
from typing import Any

from qviz.alignment.target import landscape, target_alignment
from qviz.alignment.toy import gaussian_peak, peak_fits, period, toy_data, toy_landscape, toy_mean
from qviz.alignment.training import ascend


def __getattr__(name: str) -> Any:
    """Load PennyLane when a circuit is first asked for."""
    if name.startswith("circuit_") or name in ("draw_overlap", "separable_map", "with_shots"):
        return getattr(import_module("qviz.alignment.circuits"), name)
    raise AttributeError(f"module 'qviz.alignment' has no attribute {name!r}")
