import json
import pickle
import threading
import tracemalloc

import dimod
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import (
    load_diabetes,
    load_linnerud,
    load_wine,
    make_friedman1,
    make_friedman3,
    make_regression,
)
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

from qviz import QSVR, QSVREnsemble
from qviz.annealing import auto_chain_strength
from qviz.data.datasets import load_curves, load_table
from qviz.regression.protocols import SECTION_3
from qviz.regression.splits import Splits
from qviz.svm.baselines import C_GRID, WIDTH_FACTORS, matching_svr, tuned_svr
from qviz.svm.rules import NUMBERED_RULES

X, Y = make_friedman1(200, 5, noise=0.5, random_state=0)


def standardised(regressor):
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), regressor), transformer=StandardScaler()
    )


@given(
    rows=st.integers(1, 6),
    K=st.integers(1, 4),
    B=st.floats(0.3, 3),
    P=st.floats(-1, 2),
    penalties=st.tuples(*[st.floats(0, 2)] * 3),
    seed=st.integers(0, 99),
)
def test_energy_is_the_objective_on_random_bits(rows, K, B, P, penalties, seed):
    xi, beta, epsilon = penalties
    settings = {"K": K, "B": B, "P": P, "xi": xi, "beta": beta, "epsilon": epsilon, "gamma": 0.7}
    model = QSVR(**settings, scale=False, sampler="random", num_reads=5, random_state=seed)
    model.fit(X[:rows], Y[:rows])
    G = rbf_kernel(X[:rows], gamma=0.7)
    for bits, energy in model.sampleset_.data(["sample", "energy"]):
        values = [sum(B ** (k - P) * bits[K * n + k] for k in range(K)) for n in range(2 * rows)]
        alpha, hat = np.array(values[:rows]), np.array(values[rows:])
        d = alpha - hat
        expected = (
            d @ G @ d / 2 + epsilon * sum(values) - Y[:rows] @ d + xi * d.sum() ** 2 + beta * alpha @ hat
        )
        assert energy == pytest.approx(expected, abs=1e-8)
        assert model.bqm_.energy(bits) == pytest.approx(expected, abs=1e-8)


def test_the_ten_recorded_qpu_energies_are_matched(shared):
    table = load_table("mlpf")
    data = Splits.of(table.frame[table.features], table.frame[table.target], protocol="report")
    runs = json.loads((shared / "reference" / "qpu_figure7.json").read_text())
    assert len(runs) == 10
    for run in runs:
        rows, model = table.frame.index.get_indexer(run["train_rows"]), QSVR(**SECTION_3)
        problem = model.formulate(data.X[rows], data.y[rows])
        assert problem.objective(run["alpha"] + run["alpha_hat"]) == pytest.approx(run["energy"], abs=1e-8)
    assert (round(model.C_, 3), model.chain_strength_) == (1.756, 20)


def test_a_fine_encoding_approaches_the_classical_svr():
    model = QSVR(K=6, xi=1, random_state=0).fit(X[:15], Y[:15])
    expected = standardised(SVR(C=model.C_)).fit(X[:15], Y[:15]).predict(X[15:])
    assert np.abs(model.predict(X[15:]) - expected).max() < 0.06 * Y.std()
    assert matching_svr(model).fit(X[:15], Y[:15]).predict(X[15:]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("beta", [0, 5])
def test_the_relaxed_solution_is_the_classical_svrs_whatever_the_overlap_penalty(beta):
    model = QSVR(beta=beta, xi=100, sampler="random").fit(X[:15], Y[:15])
    alpha, bound = model.relaxed()
    svr, expected = matching_svr(model).fit(X[:15], Y[:15]).regressor_, np.zeros(15)
    expected[svr.support_] = svr.dual_coef_[0]
    assert alpha[:15] - alpha[15:] == pytest.approx(expected, abs=0.01)
    assert bound == pytest.approx(model.problem_.objective(alpha), abs=1e-3)


def test_the_tuned_svr_is_what_a_grid_search_finds():
    grid = {"C": C_GRID, "gamma": [factor / 5 for factor in WIDTH_FACTORS]}
    search = GridSearchCV(
        SVR(), grid, cv=PredefinedSplit(np.arange(20) % 4), scoring="neg_mean_squared_error"
    )
    expected = standardised(search).fit(X[:20], Y[:20]).predict(X[20:])
    assert tuned_svr().fit(X[:20], Y[:20]).predict(X[20:]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("kind", [QSVR, QSVREnsemble])
@pytest.mark.parametrize("B", [0.5, 1, 2])
def test_c_is_the_largest_coefficient_whatever_the_base(kind, B):
    assert kind(C=10, B=B, K=4).encoding().levels[-1] == pytest.approx(10)


def test_c_is_another_way_to_give_p():
    by_c, by_p = (QSVR(K=3, B=2, beta=0, **way).formulate(X[:8], Y[:8]) for way in ({"C": 3.5}, {"P": 1}))
    assert by_c.qubo == pytest.approx(by_p.qubo)


def test_the_resolved_settings_give_the_same_problem():
    model = QSVR(C=20)
    assert model.resolved(8).formulate(X[:8], Y[:8]).qubo == pytest.approx(model.formulate(X[:8], Y[:8]).qubo)


def test_a_large_c_anneals_far_below_no_bits_at_all():
    features, target = load_diabetes(return_X_y=True)
    model = QSVR(C=28, num_reads=32, random_state=0).fit(features[:100], target[:100])
    assert model.reads_.energies.min() < 0.6 * model.relaxed()[1] < 0


def test_automatic_bits_stay_within_the_limit_on_variables():
    assert QSVR(C=100).resolved(800).K == 5_000 // (2 * 800)


def test_a_saved_model_of_400_rows_is_small_and_whole():
    features, target = make_friedman1(400, 5, random_state=0)
    model = QSVR(sampler="random", random_state=0).fit(features, target)
    saved = pickle.dumps(model)
    loaded = pickle.loads(saved)
    assert len(saved) < 300_000
    assert np.array_equal(loaded.recombined("best").predict(X), model.recombined("best").predict(X))
    assert loaded.problem_.digest == model.problem_.digest


def test_defaults_keep_up_with_a_standardised_svr_on_twenty_learning_curves():
    scores, gaps = load_curves("curves").scores, []
    for seed in range(20):
        train, test = np.split(np.random.default_rng(seed).permutation(scores), [20])
        ours, theirs = (
            model.fit(train[:, :-1], train[:, -1]).score(test[:, :-1], test[:, -1])
            for model in (QSVR(random_state=seed), standardised(SVR()))
        )
        gaps.append(ours - theirs)
    assert np.mean(gaps) > -0.02


def test_the_default_anneals_the_same_problem_as_a_penalty_of_a_tenth():
    assert QSVR().formulate(X[:8], Y[:8]).digest == QSVR(K=3, xi=0.1, beta=0).formulate(X[:8], Y[:8]).digest


def raw_tables():
    wine = load_wine().data
    yield "wine", np.delete(wine, 0, axis=1), wine[:, 0]
    yield "friedman3", *make_friedman3(300, noise=0.1, random_state=1)
    features, target = make_regression(300, 8, n_informative=4, noise=40, random_state=1)
    yield "mixed units", features * np.logspace(-4, 6, 8) + 1e3, target * 1e5


@pytest.mark.parametrize(("rows", "repeats"), [(20, 5), (100, 1)])
@pytest.mark.parametrize("table", list(raw_tables()), ids=lambda table: table[0])
def test_defaults_keep_up_with_a_standardised_svr_on_raw_tables(table, rows, repeats):
    _, features, target = table
    gaps = []
    for seed in range(repeats):
        train, test = np.split(np.random.default_rng(seed).permutation(len(target)), [rows])
        ours, theirs = (
            model.fit(features[train], target[train]).score(features[test], target[test])
            for model in (QSVR(random_state=seed), standardised(SVR()))
        )
        gaps.append(ours - theirs)
    assert np.mean(gaps) > -0.02


@pytest.mark.parametrize("kind", [QSVR, QSVREnsemble])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks_pass_without_exemption(kind):
    check_estimator(kind())


@pytest.mark.parametrize("kind", [QSVR, QSVREnsemble])
def test_a_grid_search_over_a_pipeline_of_data_frames_finds_the_sane_width(kind):
    frame, target = pd.DataFrame(X[:40], columns=list("abcde")), pd.Series(Y[:40])
    pipeline = make_pipeline(MinMaxScaler().set_output(transform="pandas"), kind(random_state=0))
    name = f"{kind.__name__.lower()}__gamma"
    search = GridSearchCV(pipeline, {name: [500, 0.1]}, cv=2).fit(frame, target)
    assert search.best_params_ == {name: 0.1}
    assert list(search.best_estimator_[-1].feature_names_in_) == list("abcde")


def test_predictions_follow_a_change_of_units_and_ignore_a_constant_column():
    def predict(features, target):
        return QSVR(sampler="random", random_state=0).fit(features[:20], target[:20]).predict(features[20:])

    converted = np.c_[X * 1e6 - 3, np.full(len(X), 0.1)]
    assert predict(converted, 1e-9 * Y) == pytest.approx(1e-9 * predict(X, Y), rel=1e-6)


def test_recombining_equals_fitting_with_that_rule_and_leaves_the_original():
    model = QSVR(random_state=3).fit(X[:10], Y[:10])
    before = model.predict(X)
    expected = QSVR(random_state=3, combine="best", percentage_used=0.9).fit(X[:10], Y[:10]).predict(X)
    assert np.array_equal(model.recombined("best", 0.9).predict(X), expected)
    assert np.array_equal(model.predict(X), before)
    assert model.predict_reads(X)[0] == pytest.approx(model.recombined("lowest").predict(X))


def test_any_dimod_sampler_is_used_and_given_the_chain_strength():
    class Recording(dimod.ExactSolver):
        def __init__(self):
            super().__init__()
            self.parameters = {"chain_strength": []}

        def sample(self, bqm, chain_strength):
            self.strength = chain_strength
            return super().sample(bqm)

    features, target = load_linnerud(return_X_y=True)
    model = QSVR(K=1, sampler=Recording(), chain_factor=3).fit(features[:4], target[:4, 0])
    assert model.sampler.strength == pytest.approx(3 * auto_chain_strength(model.problem_))
    assert model.sampleset_.first.energy == pytest.approx(dimod.ExactSolver().sample(model.bqm_).first.energy)


def test_a_grid_search_shares_a_sampler_that_cannot_be_copied():
    sampler = dimod.TrackingComposite(dimod.RandomSampler())
    sampler.connection = threading.Lock()
    search = GridSearchCV(QSVR(sampler=sampler, num_reads=2), {"K": [1, 2]}, cv=2).fit(X[:8], Y[:8])
    assert search.best_estimator_.sampler is sampler
    assert len(sampler.inputs) == 5


@pytest.mark.parametrize("kind", [QSVR, QSVREnsemble])
def test_a_constant_target_is_predicted_whatever_its_size(kind):
    model = kind(sampler="random", random_state=0).fit(X[:40], np.full(40, 1e-6))
    assert set(model.predict(X)) == {1e-6}


@pytest.mark.parametrize(
    ("rows", "options", "ending"),
    [
        (40, None, "limit of 180.*up to 30. Or prune the couplers"),
        (1000, None, "limit of 180.*up to 30.$"),
        (200, {"prune": True}, "limit of 720.*up to 120.$"),
    ],
)
def test_a_refusal_gives_the_chips_own_size_and_offers_pruning_where_it_would_help(rows, options, ending):
    with pytest.raises(ValueError, match=ending):
        QSVR(sampler="emulator", sampler_options=options).fit(np.zeros((rows, 1)), np.zeros(rows))


def test_a_huge_qubo_is_refused_before_allocating_with_a_pointer_to_the_ensemble():
    features = np.random.default_rng(0).random((20_000, 2))
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"120,000 variables.*QSVREnsemble"):
        QSVR().fit(features, features[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * features.nbytes


@pytest.mark.parametrize(
    "bad",
    [
        {"C": 0},
        {"K": 0},
        {"K": 2.5},
        {"B": 0},
        {"xi": -1},
        {"epsilon": np.nan},
        {"gamma": "wide"},
        {"combine": "median"},
        {"percentage_used": 40},
        {"num_reads": 10**9},
        {"chain_mult": 10, "chain_strength": 4},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad)).replace("combine", "rule")):
        QSVR(**bad).fit(X[:5], Y[:5])


def test_each_member_takes_its_best_rule_and_its_r2_on_the_other_blocks_as_weight():
    model = QSVREnsemble(scale=False, P=0, sampler="random", random_state=0).fit(X[:70], X[:70, 0])
    assert sorted(np.concatenate(model.blocks_)) == list(range(70))
    assert max(map(len, model.blocks_)) <= 20
    weights = []
    for member, block in zip(model.estimators_, model.blocks_, strict=True):
        others = np.delete(X[:70], block, axis=0)
        scores = [r2_score(others[:, 0], member.recombined(rule).predict(others)) for rule in NUMBERED_RULES]
        assert member.score(others, others[:, 0]) == pytest.approx(max(scores))
        weights.append(max(*scores, 0))
    assert any(weights)
    expected = np.average([member.predict(X) for member in model.estimators_], axis=0, weights=weights)
    assert model.predict(X) == pytest.approx(expected)


def test_members_that_all_fail_are_weighted_equally():
    noise = np.random.default_rng(0).normal(size=60)
    model = QSVREnsemble(P=-12, B=2, sampler="random", random_state=0).fit(X[:60], noise)
    assert model.weights_ == pytest.approx([1 / 3] * 3)


def test_a_sorted_table_does_not_spoil_the_ensemble():
    order = np.argsort(Y[:100])
    assert QSVREnsemble(random_state=0).fit(X[order], Y[order]).score(X[100:], Y[100:]) > 0.5
