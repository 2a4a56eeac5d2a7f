import threading
from itertools import product

import dimod
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.bench_classification import SET_ASIDE, accuracies, draw
from qviz import QMSVM, QSVC
from qviz.annealing import SAMPLERS, TooLarge
from qviz.svm.qmsvm import PUBLISHED, softmax_weights
from qviz.svm.qsvc import QSVCEnsemble
from qviz.svm.stacking import RIDGE

X, Y = make_blobs(150, centers=[[0, 0], [4, 0], [2, 4]], random_state=0)
QUICK = {"num_reads": 16, "sampler_options": {"num_sweeps": 20}, "random_state": 0}


def bits_of(model):
    return np.array(
        [[read[i] for i in range(len(read))] for read in model.sampleset_.samples(sorted_by=None)]
    )


@given(bits=st.integers(1, 3), beta=st.floats(0, 3), mu=st.floats(0, 3), size=st.integers(3, 7))
def test_qmsvm_energy_is_the_crammer_singer_objective_on_random_bits(bits, beta, mu, size):
    settings = {"bits": bits, "beta": beta, "mu": mu, "subset_size": size, "gamma": 0.3, "scale": False}
    model = QMSVM(sampler="random", **settings, **PUBLISHED, **QUICK).fit(X, Y)
    G, own = rbf_kernel(X[model.support_], gamma=0.3), np.eye(3)[Y[model.support_]]
    expected = []
    for a in bits_of(model).reshape(-1, size, 3, bits):
        tau = -1 + sum(2 ** (j + 1) / (2**bits - 1) * a[..., j] for j in range(bits))
        margin = sum(G[n, m] * tau[n] @ tau[m] for n, m in product(range(size), repeat=2)) / 2
        penalty = (tau.sum(axis=1) ** 2).sum() + ((1 - own) * tau).sum()
        expected.append(margin - beta * (own * tau).sum() + mu * penalty)
    assert model.sampleset_.record.energy == pytest.approx(expected, abs=1e-9)
    assert model.bqm_.energies(model.sampleset_) == pytest.approx(expected, abs=1e-9)


@given(K=st.integers(1, 3), B=st.sampled_from([0.5, 2, 10]), P=st.integers(0, 1), xi=st.floats(0, 5))
def test_qsvc_energy_is_willschs_objective_on_random_bits(K, B, P, xi):
    model = QSVC(K=K, B=B, P=P, xi=xi, gamma=0.3, scale=False, sampler="random", **QUICK).fit(
        X[:9], Y[:9] > 0
    )
    alpha = bits_of(model).reshape(-1, 9, K) @ [B ** (k - P) for k in range(K)]
    d = alpha * np.where(Y[:9] > 0, 1, -1)
    expected = (d @ rbf_kernel(X[:9], gamma=0.3) * d).sum(1) / 2 - alpha.sum(1) + xi / 2 * d.sum(1) ** 2
    assert model.bqm_.energies(model.sampleset_) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("reads", [{}, {"num_reads": 300}, {"num_reads": 130, "sampler": "random"}], ids=str)
def test_the_papers_settings_give_the_published_method_from_raw_bits_to_labels(reads):
    points, labels = make_blobs(400, n_features=4, cluster_std=[3, 6, 9], random_state=1)
    model = QMSVM(subset_size=60, bits=2, beta=1.0, mu=1.0, rounds=1, combine="softmax", random_state=0)
    rows = model.set_params(**reads).fit(points, labels).support_
    assert np.bincount(labels[np.unique(rows)]).tolist() == [20, 20, 20]

    scaled = (points - points.mean(axis=0)) / points.std(axis=0)
    kernel, own = rbf_kernel(scaled, scaled[rows], gamma=1 / 4), np.eye(3)[labels[rows]]
    bits = np.unique(bits_of(model), axis=0)
    tau = -1 + bits.reshape(-1, 60, 3, 2) @ [2 / 3, 4 / 3]
    energy = np.einsum("nm,snc,smc->s", kernel[rows], tau, tau) / 2 - (own * tau).sum(axis=(1, 2))
    energy += (tau.sum(axis=2) ** 2).sum(axis=1) + ((1 - own) * tau).sum(axis=(1, 2))
    assert model.bqm_.energies((bits, range(360))) == pytest.approx(energy)

    scores = kernel @ tau[np.argsort(energy)[:100]]
    accuracy = (scores.argmax(axis=2) == labels).mean(axis=1)
    kept = accuracy >= 0.2 * accuracy.min() + 0.8 * accuracy.max()
    combined = np.tensordot(softmax(10 * accuracy[kept]), scores[kept], 1)
    assert 1 < kept.sum() < len(kept)
    assert model.score_reads(points, labels) == pytest.approx(accuracy)
    assert model.decision_function(points) == pytest.approx(combined)
    assert np.array_equal(model.predict(points), combined.argmax(axis=1))


def test_tied_reads_share_the_weight():
    for accuracy in np.arange(101) / 100:
        assert softmax_weights(np.full(4, accuracy)) == pytest.approx(0.25)


def test_stacking_reaches_the_optimum_that_a_plain_search_over_read_weights_finds():
    model = QMSVM(rounds=1, subset_size=9, C=5, gamma=0.2, scale=False, **QUICK).fit(X, Y)
    (anneal,) = model.rounds_
    kernel = rbf_kernel(X, X[anneal.rows], gamma=0.2)

    def loss(parameters):
        tau = np.tensordot(parameters[3:], anneal.tau, 1)
        norm = np.vdot(tau, kernel[anneal.rows] @ tau + RIDGE * tau)
        return norm / 10 - log_softmax(kernel @ tau + parameters[:3], axis=1)[np.arange(len(Y)), Y].sum()

    ours = np.r_[model.expansion_.bias, model.read_weights_]
    assert loss(ours) == pytest.approx(minimize(loss, np.zeros(len(ours))).fun, rel=0.01)


def test_later_rounds_anneal_new_rows_that_were_hard_and_leave_earlier_stages_alone():
    points, labels = make_blobs(1_500, centers=[[0, 0], [3, 0]], random_state=0)
    first, second = QMSVM(rounds=2, **QUICK).staged_fit(points, labels)
    wrong = first.predict(points) != labels
    assert wrong[second.rounds_[1].rows].mean() > 3 * wrong.mean()
    assert (len(first.support_), len(set(second.support_))) == (60, 120)
    assert (first.finished_, second.finished_) == (False, True)


def test_stacking_stops_when_rounds_no_longer_help():
    assert len(QMSVM(**QUICK).fit(X, Y).rounds_) < 6
    assert len(QMSVM(rounds=6, tol=0, **QUICK).fit(X, Y).rounds_) == 6


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model",
    [QMSVM(rounds=2, subset_size=12, **QUICK), QSVC(**QUICK), QSVCEnsemble(members=3, **QUICK)],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_checks_pass_without_exemption(model):
    check_estimator(model)


@pytest.mark.parametrize("model", [QMSVM(), QMSVM(**PUBLISHED), QSVCEnsemble(members=5)], ids=repr)
@pytest.mark.parametrize("names", [("land", "sea"), (True, False), (-7, 70_000), (2.0, 1.0)])
def test_a_class_of_one_row_is_learnt_under_any_label(model, names):
    points = np.vstack([np.random.default_rng(0).normal(size=(500, 3)), [5, 5, 5]])
    labels = np.repeat(names, [500, 1])
    predicted = model.set_params(**QUICK).fit(points, labels).predict(points)
    assert predicted.dtype == labels.dtype
    assert predicted[-1] == names[1]
    assert np.mean(predicted == labels) > 0.95


def test_identical_rows_give_the_commoner_class():
    assert QMSVM(**QUICK).fit(np.ones((90, 2)), [1] * 30 + [2] * 60).predict([[1, 1]]) == [2]


@pytest.mark.parametrize(
    "sampler",
    [
        *(name for name, info in SAMPLERS.items() if not info.paid),
        pytest.param(dimod.RandomSampler(), id="dimod"),
    ],
)
def test_every_local_sampler_gives_a_working_model(sampler):
    model = QMSVM(sampler=sampler, subset_size=3, bits=1, rounds=3, num_reads=3, random_state=0).fit(X, Y)
    assert model.score(X, Y) > 0.8


def test_an_ensemble_calls_a_users_sampler_from_the_callers_thread_alone(monkeypatch):
    monkeypatch.setenv("QVIZ_THREADS", "2")
    threads = []

    class Watched(dimod.RandomSampler):
        def sample(self, bqm, **settings):
            threads.append(threading.current_thread())
            return super().sample(bqm, **settings)

    QSVCEnsemble(sampler=Watched(), members=3, num_reads=4).fit(X, Y > 0)
    assert threads == [threading.current_thread()] * 3


def test_a_chip_gets_the_subset_that_fits_or_says_what_would():
    assert QMSVM(sampler="emulator").subset_for(150, 3) == 30
    with pytest.raises(TooLarge, match=r"prune.*subset_size=30"):
        QMSVM(sampler="emulator", subset_size=60).fit(X, Y)
    assert QMSVM(sampler="emulator", prune=True).subset_for(150, 7) == 720 // 14
    for asked in ({"prune": True}, {"sampler_options": {"prune": True}}):
        pruned = QMSVM(sampler="emulator", subset_size=33, rounds=1, num_reads=4, **asked).fit(X, Y)
        assert "couplers" in pruned.rounds_[0].info["pruned"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (QMSVM(combine="vote"), "stack"),
        (QMSVM(subset_size=2), "leaves out"),
        (QMSVM(bits=0), "bits"),
        (QMSVM(sampler_options="prune"), "sampler_options must be settings"),
        (QMSVM(rounds=10**9), "rounds"),
        (QMSVM(subset_size=3_000), "subset_size=833"),
        (QSVC(), "use QMSVM"),
    ],
)
def test_a_bad_setting_is_refused_with_a_way_out(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.tile(X, (20, 1)), np.tile(Y, 20))


@pytest.mark.parametrize(("name", "classes", "region"), [SET_ASIDE[i] for i in (1, 4, 5, 7, 8)])
def test_defaults_match_one_versus_one_on_data_set_aside(shared, name, classes, region):
    scores = {key: score for key, (score, _) in accuracies(name, classes, region).items()}
    assert scores["stacked"] > scores["classical"] - (1.5 if len(classes) <= 3 else 3)
    assert scores["stacked"] > scores["published"]


def test_the_binary_ensemble_masks_clouds_from_disjoint_subsets(shared):
    training, test = draw("38-cloud", (1, 2), size=400)
    model = QSVCEnsemble(random_state=0).fit(training.values, training.labels)
    assert len(set(model.support_)) >= 0.97 * len(model.support_)
    assert model.score(test.values, test.labels) > 0.95


@pytest.mark.parametrize("model", [QMSVM(subset_size=40), QSVC(), QSVCEnsemble()], ids=repr)
def test_a_failed_refit_does_not_predict_with_half_of_each_model(model):
    model.set_params(**QUICK).fit(X, Y > 0)
    with pytest.raises(TooLarge):
        model.set_params(sampler="exact").fit(50 * X, 5 + (Y > 0))
    with pytest.raises(NotFittedError):
        model.predict(X)
