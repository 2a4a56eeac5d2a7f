"""Kernel-target alignment of quantum feature maps. Importing this package loads NumPy alone."""

from qviz.alignment.target import landscape, target_alignment
from qviz.alignment.toy import gaussian_peak, peak_fits, period, toy_data, toy_landscape, toy_mean

__all__ = [
    "gaussian_peak",
    "landscape",
    "peak_fits",
    "period",
    "target_alignment",
    "toy_data",
    "toy_landscape",
    "toy_mean",
]
