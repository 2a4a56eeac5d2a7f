"""The Kernels page, and the studies behind it."""

import json
import tracemalloc
from contextlib import closing

import numpy as np
import pennylane as qml
import plotly.graph_objects as go
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import rule
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.svm import SVC

import qviz
from qviz import QuantumKernel, alignment
from tests.ui import rules

QUICK = {"size": 20, "qubits": 2, "sweep_map": "angle", "sweep_dataset": "moons"}


@pytest.fixture
def open_page():
    pages = []

    def opened(*data, **settings):
        pages.append(qviz.kernel_page(*data, **QUICK | settings))
        return pages[-1].wait()

    yield opened
    for page in pages:
        page.close()


def click(page, x, y):
    page.view.quantum._on_click(x=x, y=y)
    return page.wait()


def two_wires(x, gamma):
    qml.AngleEmbedding(gamma * x, [0, 1], rotation="Y")
    qml.CNOT([0, 1])
    qml.RX(gamma * x[..., 0], 1)


@pytest.mark.parametrize("kernel", ["rbf", QuantumKernel("zz", gamma=0.4)], ids=["rbf", "zz"])
def test_the_boundary_is_scikit_learns(kernel):
    points = alignment.plane("moons", 40)
    result, model = alignment.boundary(points, kernel), SVC(kernel=kernel, C=10).fit(points.X, points.y)
    corners = points.reach * np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
    assert result.decision[::47, ::47].ravel() == pytest.approx(model.decision_function(corners), abs=1e-2)
    assert result.test_accuracy == model.score(points.test_X, points.test_y)
    assert result.training_accuracy == model.score(points.X, points.y)


def test_a_wide_table_is_drawn_without_a_matrix_of_all_column_pairs():
    X = np.random.default_rng(0).normal(size=(40, 5_000))
    samples = alignment.Samples(X, np.arange(40) % 2, ("a", "b"), ("x",) * 5_000, np.arange(40), "Wide")
    plane = alignment.plane  # Loading its module must not count.
    tracemalloc.start()
    points = plane(samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes
    expected = PCA(2, svd_solver="full").fit(points.X).components_
    np.testing.assert_allclose(np.abs(points.axes), np.abs(expected), atol=1e-9)


def test_more_qubits_hurt_and_a_smaller_angle_or_projection_helps():
    kernel = QuantumKernel("zz", layers=1, gamma=0.15, shots=1000)
    result = alignment.concentration(alignment.plane("digits"), kernel, most=9)
    assert result.typical[-1, 0] < 1 / 1000 < 0.3 < result.typical[-1, 1:].min()
    as_set, smaller, projected = result.accuracy[-1]
    assert as_set + 0.05 < projected < smaller
    assert as_set + 0.2 < result.accuracy[0, 0]


def test_a_map_with_fixed_wires_cannot_be_given_more_qubits():
    with pytest.raises(ValueError, match="does not use more qubits"):
        alignment.concentration(alignment.plane(size=10), QuantumKernel(two_wires))


def test_the_diagram_holds_the_circuits_gates_in_order():
    figure = alignment.figures.circuit_figure(QuantumKernel(two_wires, gamma=2), [[0.5, 1], [0, 0]])
    boxes = [(box["column"], box["qubit"], box["symbol"], box["gate"]) for box in figure.table()]
    rotations = [(1, 0, "RY", "RY(1.00)"), (1, 1, "RY", "RY(2.00)")]
    assert boxes == [*rotations, (2, 0, "•", "CNOT"), (2, 1, "X", "CNOT"), (3, 1, "RX", "RX(1.00)")]


@pytest.mark.parametrize("view", ["playground", "qubits"])
def test_every_figure_is_valid_and_its_export_holds_the_numbers_on_screen(open_page, view):
    plots = rules.plots(open_page(view=view))
    assert len(plots) == {"playground": 5, "qubits": 2}[view]
    for plot in plots:
        assert go.Figure(plot.figure).layout.meta["caption"]
        rules.assert_export_holds_the_drawing(plot, ("Clicks", "Qubits", "Links"))


def test_training_on_the_page_is_aligned_in_python(open_page):
    result = open_page(steps=3).result
    kernel = QuantumKernel("reupload", layers=2, qubits=2, gamma=1.0)
    assert result.kernel == kernel.aligned(result.plane.X, result.plane.y, steps=3)
    assert result.alignment == pytest.approx(result.climb[-1])


def test_another_kernel_starts_untrained(open_page):
    page = open_page(steps=1)
    page.update(qubits=3)
    assert page.wait().result.climb == ()


def test_clicks_on_a_blank_plane_make_a_boundary_between_them(open_page):
    page = click(open_page(dataset="blank", feature_map="angle", layers=1, gamma=0.5), -1, 0)
    assert "both classes" in page.view.quantum.caption
    page.update(brush="second")
    decision = click(page, 1, 0).result.decision
    assert (decision[:, :24] < 0).all() and (decision[:, 24:] > 0).all()


def test_erasing_takes_only_a_near_point_of_the_shown_data(open_page):
    page = click(open_page(dataset="xor"), 1, 1)
    page.update(dataset="moons")
    click(click(page, 1, 1), -1, 1).update(brush="erase")
    click(click(page, 1.05, 1), 0, -2)
    assert page.work.points == (("moons", -1, 1, 0), ("xor", 1, 1, 0))


def test_a_damaged_slot_costs_only_its_own_point(open_page):
    good = "qviz-points-1:" + json.dumps(["spiral", 0.5, 1.0, 1])
    bad = ["qviz-points-1:[", 'qviz-points-1:["spiral", NaN, 0, 1]', 'qviz-points-1:["spiral", 0, 0, 7]']
    page = rules.connect(open_page(), dict.fromkeys([good, *bad], "true"))
    assert page.wait().result.plane.X[20:].tolist() == [[0.5, 1.0]]


def test_the_page_takes_the_users_table_and_map(open_page):
    X, y = load_iris(return_X_y=True)
    result = open_page(X[50:], y[50:], feature_map=two_wires, gamma=0.5).result
    assert result.kernel.feature_map is two_wires
    assert "4 features were reduced to 2" in result.kernel.note
    assert result.test_accuracy > 0.75


def test_a_link_to_someone_elses_map_says_where_it_comes_from():
    with closing(qviz.kernel_page(feature_map="own")) as page, pytest.raises(ValueError, match="notebook"):
        page.wait()


class KernelRules(rules.FourRules):
    changes = st.sampled_from(
        [
            *({"dataset": name} for name in ("blank", "xor", "own")),
            *({"view": "qubits"}, {"view": "playground"}, {"brush": "second"}),
            *({"steps": 1}, {"shots": 10}, {"qubits": 1}, {"seed": 1}),
        ]
    )

    def open_page(self):
        return qviz.kernel_page(**QUICK | {"size": 10, "sweep_shots": None})

    def made(self):
        return set(self.page.work.points)

    @rule(x=st.sampled_from([-1, 0.5]), y=st.sampled_from([-1, 1]))
    def add_a_point(self, x, y):
        self.page.update(view="playground")
        self.act(lambda: self.page.view.click({"x": x, "y": y}))


def test_the_page_keeps_the_four_rules():
    KernelRules.check(examples=3, steps=8)


def test_a_clicked_point_is_trained_on_and_outlives_a_reload(visitor):
    area = visitor.open("kernel", size=20).plot("Quantum kernel").locator(".nsewdrag").bounding_box()
    visitor.page.mouse.click(area["x"] + area["width"] / 4, area["y"] + area["height"] / 4)
    visitor.settle().open("kernel", size=20)
    added = next(trace for trace in visitor.traces("Quantum kernel") if trace["name"] == "Blue, added")
    assert [*added["x"], *added["y"]] == pytest.approx([-1.075, 1.075], abs=0.06)
    assert len(visitor.traces("Gram matrix")[0]["z"]) == 21
