"""A state-vector simulator for many points at once, with exact slopes from one backward pass.

States are indexed [point, amplitude], with qubit 0 as the highest bit. A circuit is cut into stages of gates
that commute, and each stage is applied whole: diagonal gates as one phase for each amplitude, and one-qubit
gates as Kronecker products of a few at a time.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from qviz import limits
from qviz.runtime import checkpoint, run_blocks

QUBITS = 20
AMPLITUDES = 2**25
PAULIS = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_BLOCK = 2**17
"""Amplitudes simulated at a time, so that they stay in the processor's cache."""
_GROUP = 4
"""One-qubit gates in a Kronecker product."""


class Gate(NamedTuple):
    """A fixed unitary `matrix`, or with an `angle` for all points or for each, exp(i · angle · matrix)."""

    name: str
    qubits: tuple[int, ...]
    matrix: np.ndarray
    angle: Any = None

    @property
    def is_diagonal(self) -> bool:
        return np.count_nonzero(self.matrix) == np.count_nonzero(self.matrix.diagonal())

    def unitaries(self) -> np.ndarray:
        """Return the gate's matrices, or only their diagonals if that is all. The first axis is the point."""
        if self.angle is None:
            return (self.matrix.diagonal() if self.is_diagonal else self.matrix)[None]
        angles = np.reshape(self.angle, (-1, 1))
        if self.is_diagonal:
            return np.exp(1j * angles * self.matrix.diagonal())
        values, vectors = np.linalg.eigh(self.matrix)
        projectors = np.einsum("ak,bk->kab", vectors, vectors.conj())
        return np.tensordot(np.exp(1j * angles * values), projectors, 1)


class Circuit(NamedTuple):
    wires: tuple[Any, ...]
    """PennyLane's label for each qubit."""
    rows: np.ndarray
    """The points that take these gates."""
    gates: list[Gate]


Stage = list[tuple[Gate, np.ndarray]]
"""Gates that commute, each with its `unitaries`."""


def states(circuits: Sequence[Circuit]) -> np.ndarray:
    """Return each point's state vector."""
    count, size = sum(len(circuit.rows) for circuit in circuits), 2 ** len(circuits[0].wires)
    limits.check(count * size, AMPLITUDES, "amplitudes", "Use fewer points or qubits.")
    result = np.empty((count, size), complex)

    def fill(block: tuple[np.ndarray, list[Stage]]) -> None:
        rows, stages = block
        state = np.eye(1, size, dtype=complex)
        for stage in stages:
            state = _apply_stage(stage, state)
        result[rows] = state

    run_blocks(fill, [block for circuit in circuits for block in _blocks(circuit)], "Simulating")
    return result


def slopes(circuits: Sequence[Circuit], final: np.ndarray, adjoint: np.ndarray) -> np.ndarray:
    """Return a function's slope by each rotation's angle at each point, circuit by circuit and gate by gate.

    `final` holds the states. The function changes by 2 Re ⟨adjoint|δ⟩ when they change by δ.
    """

    def backwards(block: tuple[np.ndarray, list[Stage]]) -> np.ndarray:
        rows, stages = block
        state, costate, found = final[rows], adjoint[rows], []
        for stage in reversed(stages):
            for gate, _ in reversed(stage):
                if gate.angle is not None:
                    density = reduced(state, costate, gate.qubits)
                    found.append(-2 * np.einsum("ab,nba->n", gate.matrix, density).imag)
            undo = [(gate, each.conj() if each.ndim == 2 else each.conj().mT) for gate, each in stage]
            state, costate = _apply_stage(undo, state), _apply_stage(undo, costate)
        return np.reshape(found[::-1], (-1, len(rows)))

    by_circuit = (np.hstack(run_blocks(backwards, _blocks(circuit), "Training")) for circuit in circuits)
    return np.concatenate([table.ravel() for table in by_circuit])


def bloch_vectors(state: np.ndarray) -> np.ndarray:
    """Return ⟨X⟩, ⟨Y⟩ and ⟨Z⟩, indexed [point, qubit, Pauli]."""
    densities = [reduced(state, state, (qubit,)) for qubit in range(_qubits(state))]
    return np.einsum("pab,qnba->nqp", PAULIS, np.array(densities), optimize=True).real


def reduced(state: np.ndarray, other: np.ndarray, qubits: tuple[int, ...]) -> np.ndarray:
    """Return |state⟩⟨other| for each point, traced over all but `qubits`."""
    left = _in_front(state, qubits)
    right = left if other is state else _in_front(other, qubits)
    return np.vecdot(right[:, None], left[:, :, None])


def apply(matrices: np.ndarray, qubits: tuple[int, ...], state: np.ndarray) -> np.ndarray:
    """Return the states after each point's matrix has acted on `qubits`."""
    moved = (matrices @ _in_front(state, qubits)).reshape(-1, *[2] * _qubits(state))
    return np.moveaxis(moved, range(1, len(qubits) + 1), [q + 1 for q in qubits]).reshape(len(moved), -1)


def _qubits(state: np.ndarray) -> int:
    return state.shape[1].bit_length() - 1


def _in_front(state: np.ndarray, qubits: tuple[int, ...]) -> np.ndarray:
    """Return the amplitudes indexed [point, the bits of `qubits`, the other bits]."""
    bits = state.reshape(len(state), *[2] * _qubits(state))
    moved = np.moveaxis(bits, [q + 1 for q in qubits], range(1, len(qubits) + 1))
    return moved.reshape(len(state), 2 ** len(qubits), -1)


def _blocks(circuit: Circuit) -> list[tuple[np.ndarray, list[Stage]]]:
    """Return the circuit's points a few at a time, with the stages for those points."""
    stages: list[Stage] = []
    for gate in circuit.gates:
        if not (stages and _joins(gate, [other for other, _ in stages[-1]])):
            stages.append([])
        stages[-1].append((gate, gate.unitaries()))
    step = math.ceil(_BLOCK / 2 ** len(circuit.wires))
    return [
        (
            circuit.rows[rows],
            [[(gate, each[rows] if len(each) > 1 else each) for gate, each in stage] for stage in stages],
        )
        for rows in (slice(start, start + step) for start in range(0, len(circuit.rows), step))
    ]


def _joins(gate: Gate, stage: list[Gate]) -> bool:
    if gate.is_diagonal or stage[0].is_diagonal:
        return gate.is_diagonal and stage[0].is_diagonal
    return len(gate.qubits) == len(stage[0].qubits) == 1 and all(gate.qubits != each.qubits for each in stage)


def _apply_stage(stage: Stage, state: np.ndarray) -> np.ndarray:
    """Apply a stage. While all points have the same state, `state` has only one row."""
    checkpoint()
    (first, unitaries), count = stage[0], _qubits(state)
    if first.is_diagonal:
        # From the last qubit up, the product stays small until its final factors.
        ordered = sorted(stage, key=lambda entry: -min(entry[0].qubits, default=count))
        phases = reduce(np.multiply, (_spread(each, gate.qubits, count) for gate, each in ordered))
        return (state.reshape(-1, *[2] * count) * phases).reshape(-1, 2**count)
    if len(stage) == 1:
        return apply(unitaries, first.qubits, state)
    by_qubit = {gate.qubits[0]: each for gate, each in stage}
    for group in np.array_split(range(count), math.ceil(count / _GROUP)):
        matrices = reduce(_kronecker, (by_qubit.get(qubit, np.eye(2)[None]) for qubit in group))
        # This moves the group's bits to the end. After the last group, all are back in order.
        state = (state.reshape(len(state), 2 ** len(group), -1).mT @ matrices.mT).reshape(-1, 2**count)
    return state


def _spread(diagonals: np.ndarray, qubits: tuple[int, ...], count: int) -> np.ndarray:
    """Return a gate's diagonals with an axis for each qubit, of length 1 where it does not act."""
    bits = diagonals.reshape(-1, *[2] * len(qubits)).transpose(0, *(np.argsort(qubits) + 1))
    return bits.reshape(-1, *(2 if qubit in qubits else 1 for qubit in range(count)))


def _kronecker(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    size = left.shape[1] * right.shape[1]
    return (left[:, :, None, :, None] * right[:, None, :, None, :]).reshape(-1, size, size)
