"""The built-in feature maps, each a PennyLane circuit. x is one point, or a row for each of several."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml


def separable_map(x: Any, gamma: Any) -> None:
    """Apply H · RZ(γx) · H to a qubit for each feature. With one feature this is the paper's map.

    Parameters
    ----------
    x : array_like
        One point, or a row for each of several.
    gamma : float or array_like
        One angle, or one for each feature.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.circuit_kernel(alignment.separable_map, [0, 1], 2.0).round(3)
    array([[1.   , 0.292],
           [0.292, 1.   ]])
    """
    z = np.atleast_1d(x) * gamma
    for wire in range(z.shape[-1]):
        qml.Hadamard(wire)
        qml.RZ(z[..., wire], wire)
        qml.Hadamard(wire)


def zz_layer(x: Any, gamma: Any) -> None:
    """Apply a layer of Havlíček et al.'s map, with neighbours entangled."""
    z = x * gamma
    wires = range(z.shape[-1])
    for wire in wires:
        qml.Hadamard(wire)
    for wire in wires:
        qml.PhaseShift(2 * z[..., wire], wire)
    for wire, after in _neighbours(len(wires)):
        qml.IsingZZ(2 * (np.pi - z[..., wire]) * (np.pi - z[..., after]), [wire, after])


def reupload_layer(x: Any, gamma: Any, weights: Any) -> None:
    """Turn each qubit by its feature and then by its weight, and entangle the qubits in a ring."""
    z = x * gamma
    wires = range(z.shape[-1])
    for wire in wires:
        qml.RY(z[..., wire], wire)
    for wire in wires:
        qml.RZ(weights[wire], wire)
    for pair in _neighbours(len(wires)):
        qml.CZ(pair)
    if len(wires) > 2:
        qml.CZ([0, wires[-1]])


def _neighbours(qubits: int) -> list[tuple[int, int]]:
    """Return the neighbouring pairs, every other one first, so that they fit two columns of a diagram."""
    return [(wire, wire + 1) for first in (0, 1) for wire in range(first, qubits - 1, 2)]


def apply_layers(
    feature_map: str | Callable[..., Any], layers: int, x: Any, gamma: Any, weights: Any
) -> None:
    """Apply a built-in map, by name, or the user's own, `layers` times."""
    for layer in range(layers):
        if feature_map == "reupload":
            reupload_layer(x, gamma, weights[layer])
        elif isinstance(feature_map, str):
            {"angle": separable_map, "zz": zz_layer}[feature_map](x, gamma)
        else:
            (feature_map.func if isinstance(feature_map, qml.QNode) else feature_map)(x, gamma)
