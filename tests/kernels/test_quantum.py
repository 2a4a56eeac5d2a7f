import math
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pennylane as qml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from scipy.stats import unitary_group
from sklearn.datasets import make_blobs, make_circles
from sklearn.decomposition import PCA
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVC, SVR

from qviz import QuantumKernel
from qviz.alignment import centred_alignment
from qviz.kernels import quantum, simulator
from qviz.kernels.maps import apply_layers
from qviz.kernels.training import gradient, ideal_kernel, target_columns

X = np.random.default_rng(0).normal(size=(7, 3))
TARGETS = {"two classes": [0, 1, 1, 0, 1, 1, 1], "many": list("abcabca"), "numeric": X[:, 0] * X[:, 1]}


def entangling(x, gamma):
    qml.AngleEmbedding(gamma * x, range(3), rotation="Y")
    qml.CRX(gamma[0] * gamma[1] * x[..., 0], [2, 0])
    qml.Toffoli([0, 2, 1])
    qml.Rot(gamma[2], x[..., 1], 0.3, 1)
    qml.PauliRot(gamma[1] * x[..., 2], "XY", [1, 2])
    qml.QubitUnitary(unitary_group.rvs(4, random_state=0), [2, 0])
    qml.CRZ(x[..., 0] * gamma[2], [2, 1])


def plain_numpy(x, gamma):
    qml.RY(np.arctan(gamma * x[0]), "a")
    qml.IsingXX(math.sin(gamma) * x[1], ["a", "b"])


def numpy_arrays(x, gamma):
    qml.AngleEmbedding(np.multiply(gamma, x), range(3))
    qml.IsingYY(np.asarray(gamma)[0] * x[..., 1], [0, 1])


def branching(x, gamma):
    qml.Hadamard(0)
    qml.PauliRot(gamma * x[0], "ZX" if x[1] > 0 else "YY", [0, 1])


def amplitudes(x, gamma):
    qml.AmplitudeEmbedding(x + gamma, [0, 1], pad_with=0.1, normalize=True)


KERNELS = {
    "angle": QuantumKernel("angle", layers=2, gamma=[0.3, 0.5, 0.9]),
    "zz": QuantumKernel("zz", gamma=0.4),
    "reupload": QuantumKernel("reupload", layers=3, gamma=0.8, weights=X[:3]),
    "repeated": QuantumKernel("reupload", qubits=5, gamma=0.8, weights=np.ones((2, 5))),
    "entangling": QuantumKernel(entangling, gamma=[0.4, 0.7, 1.1]),
    "broadcast": QuantumKernel(entangling, gamma=[0.4, 0.7, 1.1], broadcast=True, layers=2),
    "plain numpy": QuantumKernel(plain_numpy, gamma=0.7),
    "numpy arrays": QuantumKernel(numpy_arrays, gamma=[0.4, 0.7, 1.1]),
    "numpy batch": QuantumKernel(numpy_arrays, gamma=[0.4, 0.7, 1.1], broadcast=True),
    "branching": QuantumKernel(branching, gamma=0.7),
    "amplitudes": QuantumKernel(amplitudes, gamma=0.7),
}
every_kernel = pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)


def gates(kernel, x):
    gamma, weights = np.array(kernel.gamma)[()], kernel.weights
    apply_layers(kernel.feature_map, kernel.layer_count, np.resize(x, kernel.qubits or 3), gamma, weights)


@every_kernel
def test_gram_matrices_equal_pennylanes_pair_by_pair(kernel):
    @qml.qnode(qml.device("default.qubit"))
    def overlap(a, b):
        gates(kernel, a)
        qml.adjoint(gates)(kernel, b)
        return qml.probs()

    expected = qml.kernels.kernel_matrix(X[:3], X[:4], lambda a, b: overlap(a, b)[0])
    np.testing.assert_allclose(kernel(X[:3], X[:4]), expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(kernel(X)[:3, :4], expected, rtol=0, atol=1e-9)


@settings(max_examples=10)
@given(st.integers(2, 9), st.integers(1, 3), st.floats(0.1, 3))
def test_the_zz_gram_matrix_equals_qiskits(qubits, layers, gamma):
    points = np.random.default_rng(qubits).normal(size=(4, qubits))
    circuit = zz_feature_map(qubits, reps=layers, entanglement="linear")
    states = np.array([Statevector(circuit.assign_parameters(gamma * x)).data for x in points])
    ours = QuantumKernel("zz", layers=layers, gamma=gamma)(points)
    np.testing.assert_allclose(ours, np.abs(states.conj() @ states.T) ** 2, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["angle", "zz", "entangling"])
def test_the_projected_kernel_is_rbf_on_pennylanes_expectations(name):
    @qml.qnode(qml.device("default.qubit"))
    def paulis(x):
        gates(KERNELS[name], x)
        return [qml.expval(pauli(wire)) for wire in range(3) for pauli in (qml.X, qml.Y, qml.Z)]

    features = np.array([paulis(x) for x in X])
    expected = np.exp(-((features[:, None] - features) ** 2).sum(axis=2) / 3)
    np.testing.assert_allclose(replace(KERNELS[name], projected=True)(X), expected, rtol=0, atol=1e-9)


def assert_gradient_is_the_difference(kernel, y):
    def alignment(parameters):
        return centred_alignment(kernel.with_parameters(parameters)(X), y)

    kernel = kernel.trainable(X)
    at = kernel.parameters
    value, slope = gradient(kernel, X, ideal_kernel(target_columns(y, len(X), None)))
    assert value == pytest.approx(alignment(at))
    expected = [(alignment(at + step) - alignment(at - step)) / 2e-6 for step in 1e-6 * np.eye(len(at))]
    assert slope == pytest.approx(expected, abs=1e-7)
    assert np.abs(slope).max() > 1e-4


@every_kernel
@pytest.mark.parametrize("projected", [False, True])
def test_gradients_equal_finite_differences(kernel, projected):
    assert_gradient_is_the_difference(replace(kernel, projected=projected), TARGETS["many"])


def test_the_gradient_holds_where_two_states_are_orthogonal():
    gamma = [np.pi / (X[0, 0] - X[1, 0]), np.pi / (X[2, 1] - X[3, 1]), np.pi / (X[4, 2] - X[5, 2])]
    assert_gradient_is_the_difference(QuantumKernel(gamma=gamma), TARGETS["many"])


def test_blocks_of_points_change_nothing(monkeypatch):
    kernel = KERNELS["reupload"]
    whole = kernel(X)
    monkeypatch.setattr(simulator, "_BLOCK", 16)
    monkeypatch.setattr(quantum, "_BLOCK", 24)
    np.testing.assert_allclose(kernel(X, X[:4]), whole[:, :4], atol=1e-12)
    assert_gradient_is_the_difference(kernel, TARGETS["numeric"])


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_centred_alignment_is_the_cosine_of_the_centred_matrices(y):
    ideal = np.outer(y, y) if y is TARGETS["numeric"] else np.equal.outer(y, y).astype(float)
    K, ideal = (KernelCenterer().fit_transform(matrix) for matrix in (KERNELS["zz"](X), ideal))
    expected = (K * ideal).sum() / np.linalg.norm(K) / np.linalg.norm(ideal)
    assert centred_alignment(KERNELS["zz"](X), y) == pytest.approx(expected)


@pytest.mark.parametrize("feature_map", ["angle", "zz", "reupload", plain_numpy])
def test_training_raises_the_alignment(feature_map):
    points, y = make_circles(30, factor=0.4, noise=0.05, random_state=0)
    kernel = QuantumKernel(feature_map, gamma=0.1)
    trained = kernel.aligned(points, y, steps=10)
    assert centred_alignment(trained(points), y) > 1.5 * centred_alignment(kernel(points), y)


def test_training_on_unequal_classes_turns_the_useful_qubit_and_stills_the_other():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 10 == 0
    points = np.c_[y + rng.normal(0, 0.1, 600), rng.normal(size=600)]
    useful, noise = QuantumKernel(align=True).fitted(points, y).gamma
    assert abs(useful) > 1.5 > 0.2 > abs(noise)


def test_scikit_learns_svc_takes_the_kernel_and_survives_pickling():
    points, y = make_circles(80, factor=0.4, noise=0.05, random_state=0)
    model = SVC(kernel=QuantumKernel("reupload", gamma=2), C=10).fit(points[:50], y[:50])
    assert pickle.loads(pickle.dumps(model)).score(points[50:], y[50:]) > 0.9


def test_the_fitted_default_does_not_wrap_round_on_one_column():
    x = np.random.default_rng(0).normal(size=(200, 1))
    model = SVR(kernel=QuantumKernel().fitted(x[:100])).fit(x[:100], x[:100, 0])
    assert model.score(x[100:], x[100:, 0]) > SVR().fit(x[:100], x[:100, 0]).score(x[100:], x[100:, 0]) - 0.03


def test_more_columns_than_qubits_become_the_training_rows_components():
    points, _ = make_blobs(30, 6, random_state=0)
    kernel, pca = QuantumKernel(qubits=2).fitted(points[:20]), PCA(2).fit(points[:20])
    plain = QuantumKernel(gamma=1.4 / np.sqrt(pca.transform(points[:20]).var(axis=0).sum()))
    np.testing.assert_allclose(kernel(points), plain(pca.transform(points)), atol=1e-10)
    assert "6 features were reduced to 2" in kernel.note
    assert kernel.fitted(points[20:]) == kernel


def test_a_gram_matrix_from_shots_is_positive_semidefinite_and_near_the_exact_one():
    points = np.random.default_rng(0).normal(size=(60, 2))
    exact = QuantumKernel()(points)
    few, many = (QuantumKernel(shots=shots)(points, points) for shots in (10, 1000))
    assert np.linalg.eigvalsh(few).min() > -1e-10
    assert 7 < np.std(few - exact) / np.std(many - exact) < 14


@pytest.mark.parametrize("projected", [False, True])
def test_shots_are_unbiased_and_do_not_depend_on_the_batch(projected):
    kernel = QuantumKernel("zz", gamma=0.1, shots=10**6, projected=projected)
    error = kernel(X, X[:4]) - replace(kernel, shots=None)(X, X[:4])
    assert 1e-5 < np.abs(error).max() < 4e-3
    np.testing.assert_allclose(kernel(X[5:], X[:4]), kernel(X, X[:4])[5:], rtol=0, atol=1e-12)


def test_the_angle_kernel_takes_hundreds_of_qubits_without_pennylane():
    script = "import sys, numpy, qviz; K = qviz.QuantumKernel()(numpy.eye(200))"
    script += "; print(K[0, 1], 'pennylane' in sys.modules)"
    value, loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert (float(value), loaded) == (pytest.approx(np.cos(0.9 / 200**0.5) ** 4), "False")


def test_the_repr_rebuilds_the_kernel():
    kernel = QuantumKernel("reupload", qubits=2, gamma=[1, 2], shots=5, projected=True)
    assert eval(repr(kernel)) == kernel


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: QuantumKernel("iqp"), "no map 'iqp'"),
        (lambda: QuantumKernel(shots=0), "shots must be a whole number"),
        (lambda: QuantumKernel("zz", qubits=40), "40 qubits are more than"),
        (lambda: QuantumKernel("zz")(np.ones((2, 40))), "40 simulated qubits"),
        (lambda: QuantumKernel("zz", qubits=20)(np.ones((100, 2))), "amplitudes"),
        (lambda: QuantumKernel(qubits=2)(X), "Use kernel.fitted"),
        (lambda: QuantumKernel(gamma=[1, 2])(X), "Give one angle, or 3"),
        (lambda: QuantumKernel()(X, X[:, :2]), "3 columns"),
        (lambda: QuantumKernel()([[np.nan]]), "NaN"),
        (lambda: QuantumKernel().aligned(X, np.ones(7)), "only one value"),
        (lambda: QuantumKernel(align=True).fitted(X), "Give each point a label"),
        (lambda: QuantumKernel(lambda x, gamma: qml.BitFlip(0.1, 0))(X), "BitFlip cannot be simulated"),
        (lambda: QuantumKernel(lambda x, gamma: qml.measure(0))(X), "cannot be simulated"),
        (lambda: QuantumKernel(lambda x, gamma: qml.Projector([0], 0))(X), "cannot be simulated"),
        (lambda: QuantumKernel(lambda x, gamma: qml.H(0)).aligned(X, X[:, 0]), "no rotation to train"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
