import numpy as np
import pennylane as qml
import pytest

from qviz.alignment import (
    circuit_kernel,
    circuit_landscape,
    circuit_states,
    draw_overlap,
    separable_map,
    toy_data,
    toy_landscape,
    with_shots,
)

X = np.random.default_rng(0).random((4, 3))
Y = np.array([1, 1, -1, 1])


def indexed(x, gamma):
    for wire, name in enumerate("abc"):
        qml.RY(gamma * x[wire], name)
    qml.CNOT(["a", "b"])
    qml.IsingZZ(gamma * x[0] * x[2], ["a", "c"])


def templates(x, gamma):
    qml.AngleEmbedding(gamma * x, range(3), rotation="Y")
    qml.StronglyEntanglingLayers(np.arange(9.0).reshape(1, 3, 3), range(3))
    qml.IQPEmbedding(x, range(3))


def branching(x, gamma):
    qml.Hadamard(0)
    qml.PauliRot(gamma * x[0], "ZX" if x[1] > 0.5 else "YY", [0, 1])


def growing(x, gamma):
    for wire in range(1 + int(3 * x[0])):
        qml.RX(gamma * x[1], wire)


def wrapped(x, gamma):
    qml.Hadamard(0)
    qml.ctrl(qml.adjoint(qml.Rot), 0)(*gamma * x, wires=1)


def amplitudes(x, gamma):
    qml.AmplitudeEmbedding(x + gamma, [0, 1], pad_with=0.1, normalize=True)


def fixed_gates(x, gamma):
    for gate in (
        qml.H,
        qml.X,
        qml.S,
        qml.Y,
        qml.T,
        qml.Z,
        qml.SX,
        qml.CNOT,
        qml.CY,
        qml.CZ,
        qml.SWAP,
        qml.Toffoli,
    ):
        qml.AngleEmbedding(gamma * x, range(3))
        gate([2, 0, 1][: gate.num_wires])
    qml.ctrl(qml.X, control=1, control_values=0)(2)


def borrowing(x, gamma):
    qml.AngleEmbedding(gamma * x[[0, 1, 2, 0]], range(4))
    qml.MultiControlledX([0, 1, 2, 3], work_wires=[4])
    qml.AngleEmbedding(gamma * x[[2, 1, 0, 1]], range(4), rotation="Y")


def overlap(feature_map, gamma):
    @qml.qnode(qml.device("default.qubit"))
    def circuit(a, b):
        feature_map(a, gamma)
        qml.adjoint(feature_map)(b, gamma)
        return qml.probs()

    return lambda a, b: circuit(a, b)[0]


@pytest.mark.parametrize(
    "feature_map", [indexed, templates, branching, growing, wrapped, amplitudes, borrowing]
)
def test_a_users_map_has_pennylanes_alignment(feature_map):
    expected = qml.kernels.target_alignment(X, Y, overlap(feature_map, 2.3), rescale_class_labels=False)
    assert circuit_landscape(feature_map, X, Y, [2.3]) == pytest.approx([expected], abs=1e-10)


@pytest.mark.parametrize("broadcast", [False, True])
def test_the_circuit_confirms_the_closed_form(broadcast):
    x, y = toy_data(7)
    gammas = np.linspace(0, 12 * np.pi, 9)
    values = circuit_landscape(separable_map, x[:, None], y, gammas, broadcast=broadcast)
    np.testing.assert_allclose(values, toy_landscape(7, gammas), rtol=0, atol=1e-10)
    kernel = np.prod(np.cos([1, 2, 3] * (X[:, None] - X) / 2) ** 2, axis=2)
    np.testing.assert_allclose(circuit_kernel(separable_map, X, [1, 2, 3], broadcast), kernel, atol=1e-10)


@pytest.mark.parametrize("feature_map", [indexed, templates, wrapped, amplitudes, fixed_gates])
def test_the_states_are_pennylanes(feature_map):
    wires = qml.tape.make_qscript(feature_map)(X[0], 2.3).wires

    @qml.qnode(qml.device("default.qubit", wires=wires))
    def state(x):
        feature_map(x, 2.3)
        return qml.state()

    np.testing.assert_allclose(circuit_states(feature_map, X, 2.3), [state(x) for x in X], atol=1e-10)


def test_a_map_that_cannot_broadcast_is_caught():
    for points in (X, X[:3]):
        with pytest.raises(ValueError, match="leave `broadcast` off"):
            circuit_kernel(indexed, points, 1.0, broadcast=True)


def test_a_qnode_is_taken_for_its_gates():
    @qml.qnode(qml.device("default.qubit"))
    def node(x, gamma):
        indexed(x, gamma)
        return qml.state()

    assert circuit_kernel(node, X, 2.0) == pytest.approx(circuit_kernel(indexed, X, 2.0))


def test_shot_estimates_scatter_as_pennylanes_do():
    kernel = circuit_kernel(separable_map, [0.0, 0.5], 4.0)
    rng = np.random.default_rng(0)
    ours = [with_shots(kernel, 20, rng)[1, 0] for _ in range(600)]

    @qml.qnode(qml.device("default.qubit", seed=0), shots=[20] * 600)
    def circuit():
        separable_map(0.0, 4.0)
        qml.adjoint(separable_map)(0.5, 4.0)
        return qml.probs()

    theirs = np.array(circuit())[:, 0]
    assert (np.mean(ours), np.std(ours)) == pytest.approx((theirs.mean(), theirs.std()), abs=0.015)


def test_the_circuit_draws_its_angles():
    assert "H──RZ(1.50)──H──H†──RZ(0.75)†" in draw_overlap(separable_map, 0.5, 0.25, 3.0)


def test_a_map_without_gates_is_refused():
    with pytest.raises(ValueError, match="no gate"):
        circuit_kernel(lambda x, gamma: None, X, 1.0)


def test_a_map_past_the_limits_is_refused():
    with pytest.raises(ValueError, match="fewer points or qubits"):
        circuit_kernel(separable_map, np.ones((2, 40)), 1.0)
