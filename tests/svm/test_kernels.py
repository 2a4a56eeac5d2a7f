import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.datasets import load_wine, make_friedman1
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from qviz import QMSVM, QSVC, QSVR, QSVCEnsemble, QSVREnsemble
from qviz.kernels.quantum import QuantumKernel
from qviz.svm.baselines import matching_svr
from qviz.svm.one_versus_one import OneVersusOne
from qviz.svm.qmsvm import PUBLISHED

QUICK = {"num_reads": 16, "sampler_options": {"num_sweeps": 100}, "random_state": 0}
WINE, CULTIVAR = load_wine(return_X_y=True)
X, Y = make_friedman1(120, 5, noise=0.5, random_state=0)
CLASSIFIERS = [QSVC(**QUICK), QSVCEnsemble(**QUICK), QMSVM(rounds=2, **QUICK), QMSVM(**PUBLISHED, **QUICK)]
MODELS = [QSVR(**QUICK), QSVREnsemble(**QUICK), *CLASSIFIERS]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def fitted(model, **settings):
    """Fit the even wines: their flavanoids for a regressor, else whether they are of the first cultivar."""
    y = WINE[:, 6] if is_regressor(model) else CULTIVAR == 0
    return clone(model).set_params(**settings).fit(WINE[::2], y[::2]), y[1::2]


def wide_rbf(X, Y):
    return rbf_kernel(X, Y, gamma=0.03)


@every_model
def test_a_callable_rbf_gives_the_built_in_ones_model(model):
    ours, _ = fitted(model, gamma=0.03, sampler="random")
    theirs, _ = fitted(model, kernel=wide_rbf, sampler="random")
    assert theirs.expansion_.coefficients == pytest.approx(ours.expansion_.coefficients, abs=1e-3)
    assert theirs.predict(WINE) * 1.0 == pytest.approx(ours.predict(WINE) * 1.0)


@every_model
@pytest.mark.parametrize(
    "kernel", [QuantumKernel("angle"), QuantumKernel("angle", qubits=4, shots=500)], ids=["exact", "shots"]
)
def test_every_model_learns_with_a_quantum_kernel(model, kernel):
    model, truth = fitted(model, kernel=kernel)
    assert model.score(WINE[1::2], truth) > (0.7 if is_regressor(model) else 0.85)


def test_stacking_learns_with_a_kernel_that_has_negative_values():
    model, truth = fitted(QMSVM(rounds=3, **QUICK), kernel=linear_kernel)
    assert model.score(WINE[1::2], truth) > 0.93


def test_stacking_survives_a_kernel_of_very_few_shots():
    model, truth = fitted(QMSVM(rounds=4, tol=0, **QUICK), kernel=QuantumKernel("angle", shots=10))
    assert model.score(WINE[1::2], truth) > 0.8


def test_features_are_reduced_to_the_training_rows_principal_components():
    model, _ = fitted(QSVR(**QUICK), kernel=QuantumKernel("angle", qubits=3, gamma=0.5))
    components = PCA(3).fit_transform(scale(WINE[::2]))
    expected = np.prod(np.cos(0.5 * (components[:, None] - components) / 2) ** 2, axis=-1)
    assert model.problem_.rows.gram == pytest.approx(expected)
    assert "13 features were reduced to 3" in model.kernel_note_


@pytest.mark.parametrize("model", [QSVR(**QUICK), QSVC(**QUICK), QMSVM(rounds=1, **QUICK)], ids=type)
def test_shots_leave_the_annealed_problem_convex(model):
    model, _ = fitted(model, kernel=QuantumKernel("angle", shots=20))
    assert np.linalg.eigvalsh(model.problem_.H).min() > -1e-9


def test_an_aligned_kernel_sees_the_features_in_the_units_that_it_was_trained_on():
    table = pd.DataFrame(100 * X[:30], columns=list("abcde"))
    kernel = QuantumKernel("angle").aligned(table, Y[:30], steps=2)
    model = QSVR(kernel=kernel, **QUICK).fit(table, Y[:30])
    assert model.problem_.rows.gram == pytest.approx(kernel(table))


def test_the_matching_svr_has_the_models_kernel():
    kernel = QuantumKernel("zz", gamma=0.1)
    ours = matching_svr(QSVR(kernel=kernel, C=3)).fit(X[:40], Y[:40]).predict(X[:40])
    gram = kernel(scale(X[:40]))
    theirs = SVR(kernel="precomputed", C=3).fit(gram, scale(Y[:40])).predict(gram)
    assert ours == pytest.approx(theirs * Y[:40].std() + Y[:40].mean(), abs=0.02)


@pytest.mark.parametrize("kernel", ["rbf", QuantumKernel("angle", gamma=1.0), linear_kernel], ids=type)
@pytest.mark.parametrize("classes", [2, 3, 16])
def test_our_one_versus_one_vote_is_libsvms(classes, kernel):
    rng = np.random.default_rng(0)
    rows = rng.normal(5, 3, (1_500, 3))
    labels = 10 + rng.integers(classes, size=200)
    scaled = (rows - rows[:200].mean(axis=0)) / rows[:200].std(axis=0)
    expected = SVC(C=10, kernel=kernel, gamma="auto").fit(scaled[:200], labels).predict(scaled)
    model = OneVersusOne(kernel).fit(rows[:200], labels)
    assert np.array_equal(model.predict(rows), expected)
    assert np.array_equal(model.classes_[model.predict_proba(rows).argmax(axis=1)], expected)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("angle", "QuantumKernel"),
        (lambda X, Y: 1.0, "each pair"),
        (lambda X, Y: X @ Y.T * np.nan, "not finite"),
    ],
)
def test_a_bad_kernel_is_refused_with_a_way_out(kernel, message):
    with pytest.raises(ValueError, match=message):
        QSVR(kernel=kernel).fit(X[:5], Y[:5])


@pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_likeliest_class_is_the_predicted_one_even_far_from_the_data(model, dtype):
    model, _ = fitted(model)
    rows = np.vstack([WINE * factor for factor in (1, 1.5, 3, 100)]).astype(dtype)
    probabilities = model.predict_proba(rows)
    assert np.array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(rows))
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("model", [*CLASSIFIERS, OneVersusOne()], ids=lambda model: type(model).__name__)
def test_probabilities_are_far_better_than_flat_ones_on_new_rows(model):
    model, truth = fitted(model)
    assert log_loss(truth, model.predict_proba(WINE[1::2])) < np.log(2) / 2


def test_a_compact_model_gives_the_same_probabilities_in_another_process():
    model, _ = fitted(QMSVM(rounds=2, **QUICK), kernel=QuantumKernel("angle", qubits=5))
    sent = pickle.loads(pickle.dumps(model.compact()))
    assert np.array_equal(sent.predict_proba(WINE), model.predict_proba(WINE))
