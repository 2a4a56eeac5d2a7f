"""From a PennyLane function to the gates that the simulator runs, and from their angles back to γ.

Every operation is decomposed into rotations and fixed gates. Points whose circuits differ only in their
rotations' angles share one `Circuit`, in which each angle is an array.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
import pennylane as qml
from autograd.tracer import getval, isbox

from qviz import limits
from qviz.kernels.simulator import QUBITS, Circuit, Gate, states

ROTATIONS = {
    *("RX", "RY", "RZ", "PhaseShift", "PauliRot", "MultiRZ", "IsingXX", "IsingYY", "IsingZZ", "IsingXY"),
    *("CRX", "CRY", "CRZ", "ControlledPhaseShift"),
}
FIXED = {"Hadamard", "PauliX", "PauliY", "PauliZ", "S", "T", "SX", "CNOT", "CY", "CZ", "SWAP", "Toffoli"}
"""Common gates whose matrices need no check, which for every point would cost as much as the map itself."""
_WIDEST = 3
"""Gates on more qubits are decomposed."""
queue_lock = threading.RLock()
"""PennyLane records into one queue for all threads."""


def record(
    apply: Callable[[Any], Any], points: np.ndarray, broadcast: bool, wires: Sequence[Any] = ()
) -> list[Circuit]:
    """Return the circuits of `apply(point)`, on `wires` or else on those that it uses, in order of first use.

    With `broadcast`, it is called once with all the points.
    """
    qubit_of = {wire: qubit for qubit, wire in enumerate(wires)}
    with queue_lock:
        tapes = [qml.tape.make_qscript(apply)(part) for part in ([points] if broadcast else points)]
        recorded = [list(_gates(tape.operations, qubit_of)) for tape in tapes]
    if not qubit_of:
        raise ValueError("The feature map applied no gate. Give a quantum function of (x, gamma).")
    if wires and len(qubit_of) > len(wires):
        raise ValueError("The feature map uses other qubits for other points. Apply qml.Identity to each.")
    limits.check(len(qubit_of), QUBITS, "simulated qubits", "Use fewer points or qubits.")
    wires = tuple(qubit_of)
    if broadcast:
        return [Circuit(wires, np.arange(len(points)), recorded[0])]
    alike = defaultdict(list)
    for row, gates in enumerate(recorded):
        alike[tuple((gate.name, gate.qubits, gate.matrix.tobytes()) for gate in gates)].append(row)
    return [
        Circuit(wires, np.array(rows), list(map(_stacked, *(recorded[row] for row in rows))))
        for rows in alike.values()
    ]


def check_broadcast(apply: Callable[[Any], Any], points: np.ndarray) -> None:
    """Refuse a map whose states for a few points together are not those for each alone."""
    few = points[np.linspace(0, len(points) - 1, points[0].size + 1, dtype=int)]
    alone = record(apply, few[-1:], False)
    try:
        is_same = np.allclose(states(record(apply, few, True))[-1], states(alone)[0])
    except (ValueError, IndexError):
        is_same = False
    if not is_same:
        raise ValueError(
            "The feature map gives other states for a batch than for one point. Index x as x[..., i], "
            "or leave `broadcast` off."
        )


def _stacked(*gates: Gate) -> Gate:
    if gates[0].angle is None:
        return gates[0]
    angles = anp.array([gate.angle for gate in gates])
    if angles.size != len(gates):
        raise ValueError(f"The feature map gives {gates[0].name} several angles for one point. Index x.")
    return gates[0]._replace(angle=angles.ravel())


def _gates(operations: Sequence[Any], qubit_of: dict[Any, int]) -> Iterator[Gate]:
    """Yield the operations as rotations and fixed gates. A new wire gets the next number in `qubit_of`."""
    for operation in operations:
        name = operation.name
        qubits = tuple(qubit_of.setdefault(wire, len(qubit_of)) for wire in operation.wires)
        is_narrow = 0 < len(qubits) <= _WIDEST
        if name in FIXED:
            yield Gate(name, qubits, operation.compute_matrix())
        elif name == "GlobalPhase":
            yield Gate(name, (), -np.ones((1, 1)), operation.data[0])
        elif is_narrow and name in ROTATIONS:
            word = operation.hyperparameters.get("pauli_word", "")
            yield Gate(name, qubits, _generator(operation.__class__, len(qubits), word), operation.data[0])
        elif is_narrow and not operation.data and operation.has_matrix:
            yield Gate(name, qubits, _unitary(operation))
        elif operation.has_decomposition:
            yield from _gates(operation.decomposition(), qubit_of)
        else:
            yield Gate(name, qubits, _unitary(operation))


def _unitary(operation: Any) -> np.ndarray:
    if any(map(isbox, operation.data)):
        raise ValueError(f"{operation.name} has no derivative to train γ by. Write it as rotations.")
    if operation.has_matrix:
        matrix = operation.matrix()
        if matrix.ndim == 2 and np.abs(matrix @ matrix.conj().T - np.eye(len(matrix))).max() < 1e-6:
            return matrix
    raise ValueError(
        f"{operation.name} cannot be simulated. A feature map must make a pure state from unitary gates: "
        "leave out noise channels and measurements."
    )


@cache
def _generator(kind: Any, qubits: int, word: str) -> np.ndarray:
    with qml.QueuingManager.stop_recording():
        operation = kind(0.0, *([word] if word else []), wires=range(qubits))
        return qml.matrix(qml.generator(operation, format="observable"), wire_order=range(qubits))


def differentiable(
    circuits_at: Callable[[Any], list[Circuit]], parameters: np.ndarray
) -> tuple[list[Circuit], Callable[[np.ndarray], np.ndarray]]:
    """Return the circuits, and the function from slopes by their rotations' angles to slopes by `parameters`.

    The angles are in the order of `simulator.slopes`.
    """
    recorded: list[Circuit] = []

    def angles(at: Any) -> Any:
        recorded[:] = circuits_at(at)
        turns = [
            gate.angle * np.ones(len(circuit.rows))
            for circuit in recorded
            for gate in circuit.gates
            if gate.angle is not None
        ]
        if not turns:
            raise ValueError("The feature map has no rotation to train.")
        if any(turn.dtype == object for turn in turns):
            raise TypeError("Plain NumPy has hidden γ from autograd.")
        return anp.concatenate(turns)

    try:
        pull_back, _ = autograd.make_vjp(angles)(parameters)
    except TypeError:
        # Autograd cannot follow γ through plain NumPy or `math`, so this classical part is differenced.
        steps = 1e-6 * np.eye(len(parameters))
        jacobian = np.array([angles(parameters + step) - angles(parameters - step) for step in steps]) / 2e-6
        return circuits_at(parameters), jacobian.dot
    return [
        circuit._replace(gates=[gate._replace(angle=getval(gate.angle)) for gate in circuit.gates])
        for circuit in recorded
    ], pull_back
