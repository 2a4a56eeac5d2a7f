import threading

import dimod
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import qviz
from qviz.annealing import Budget
from qviz.regression import figures, summary
from qviz.regression.scores import Comparison, shown_gap
from qviz.regression.splits import Splits
from qviz.regression.trials import cross_validation
from qviz.runtime import Cancelled, Job, watch

X = np.random.default_rng(0).random((200, 5))
Y = 3 + 3 * X[:, 0] ** 2 + X[:, 1]  # smooth and without noise, so that it needs a large C
FRAME = pd.DataFrame(X, columns=list("abcde"))
MIXED = FRAME.assign(e=FRAME.e.mask(FRAME.index % 9 == 0), soil=["clay", "sand", None, "peat"] * 50)
QUICK = {"num_reads": 16, "num_sweeps": 50}
SMALL = {"splits": 2, "train_size": 12}


@pytest.fixture(scope="module")
def tuned():
    return qviz.tune(MIXED[:60], Y[:60], **QUICK)


def test_the_tuned_model_beats_the_default_on_other_rows_of_the_same_frame(tuned):
    default = qviz.QSVR(random_state=0).fit(MIXED[:60], Y[:60])
    assert tuned.model.score(MIXED[60:], Y[60:]) > default.score(MIXED[60:], Y[60:]) + 0.05


def test_the_svrs_score_is_scikit_learns_on_the_same_folds(tuned):
    predicted = cross_val_predict(tuned.svr, MIXED[:60], Y[:60], cv=cross_validation(np.arange(60), 0))
    assert tuned.svr_score == pytest.approx(r2_score(Y[:60], predicted), abs=1e-3)


def test_the_svr_gets_every_cell_that_the_search_anneals(tuned):
    ours, theirs = (rows[["C", "gamma", "epsilon"]] for _, rows in tuned.trials[1:].groupby("method"))
    assert set(map(tuple, ours.to_numpy())) <= set(map(tuple, theirs.to_numpy()))
    assert tuned.trials.query("method == 'qsvr'")[["K", "B", "xi", "beta", "block_size"]].nunique().min() > 1


def test_the_settings_open_the_page_on_the_same_encoding(tuned):
    settings = {name: value for name, value in tuned.settings.items() if name != "num_sweeps"}
    page = qviz.regression_page(MIXED, Y, samplers="anneal", splits=1, **settings)
    assert page.wait().model.encoding().weights == pytest.approx(tuned.model.encoding().weights, rel=1e-5)
    page.close()


def test_the_figure_of_the_trials_rises_to_the_winner(tuned):
    assert figures.trials(tuned)["data"][1]["y"][-1] == tuned.score


@pytest.mark.parametrize("rows", [9, 59, 700])
def test_no_group_straddles_a_fold(rows):
    groups = np.random.default_rng(rows).permutation(rows) // 3
    pairs = cross_validation(groups, 0)
    assert len(pairs) > 1
    assert not any(set(groups[train]) & set(groups[held]) for train, held in pairs)


def test_tuning_for_the_qpu_spends_nothing_fits_the_chip_and_tries_chain_strengths():
    with Budget(0).active() as budget:
        found = qviz.tune(
            X[:34], Y[:34], sampler="qpu", groups=np.arange(34) % 2, C=1, num_reads=2, anneal_time=1
        )
    annealed = found.trials.query("method == 'qsvr'")
    assert (2 * annealed.K * annealed.block_size.fillna(34)).max() <= 180
    assert annealed.chain_factor.nunique() == 3
    assert (found.model.sampler, budget.failures) == ("emulator", [])
    assert "standing in for D-Wave QPU" in found.note


def test_a_given_parameter_is_held_in_every_trial():
    found = qviz.tune(X[:20], Y[:20], sampler=dimod.RandomSampler(), K=2, epsilon=0.1, num_reads=4)
    assert (found.trials.K.dropna().unique(), found.trials.epsilon.unique()) == ([2], [0.1])


def test_tuning_reports_rising_progress_and_stops_when_cancelled():
    seen, stop = [], threading.Event()

    def report(fraction, what):
        seen.append(fraction)
        if fraction > 0.15:
            stop.set()

    with pytest.raises(Cancelled), watch(Job(report, stop)):
        qviz.tune(X[:20], Y[:20], **QUICK)
    assert np.diff(seen).min() > -1e-9
    assert 0.15 < seen[-1] < 0.3


def test_tune_true_gives_q_svr_the_c_that_the_svr_may_choose():
    results = qviz.compare(
        X, Y, "anneal", baselines=["tuned-svr"], tune=True, splits=1, train_size=60, **QUICK
    )
    first = Comparison.of(results).first
    assert first["anneal"].model.C_ == first["random"].model.C_ > 2
    assert summary(results).loc[0, "minus_tuned-svr"] > -0.04


def test_a_quantum_kernels_angle_is_searched_and_its_reduction_is_named():
    found = qviz.tune(X[:20], Y[:20], kernel=qviz.QuantumKernel("angle", qubits=2), C=3, **QUICK)
    assert len({kernel.gamma for kernel in found.trials.kernel}) == 5
    assert "5 features were reduced to 2" in found.note


def test_a_quantum_kernel_is_set_beside_its_own_svr_and_rbf():
    quantum = qviz.compare(X, Y, "anneal", kernel="angle", baselines="least-squares", **SMALL).set_index(
        "sampler"
    )
    plain = qviz.compare(X, Y, (), baselines="svr", **SMALL)
    assert quantum.r2["rbf-svr"].tolist() == pytest.approx(plain.r2.tolist())
    assert quantum.r2["svr"].tolist() != pytest.approx(plain.r2.tolist())


def test_any_regressor_is_a_baseline_and_a_pipeline_gets_the_columns_by_name():
    picking = make_pipeline(make_column_transformer(("passthrough", ["a", "d"])), LinearRegression())
    baselines = {"all": LinearRegression(), "two": picking, "counts": PoissonRegressor()}
    scores = qviz.compare(FRAME, Y, (), baselines=baselines, **SMALL).set_index(["sampler", "split"]).r2
    train, _, test = Splits.of(X, Y, train_size=12)[1]
    for name, regressor in baselines.items():
        expected = r2_score(Y[test], regressor.fit(FRAME.iloc[train], Y[train]).predict(FRAME.iloc[test]))
        assert scores[name, 1] == pytest.approx(expected)


def test_the_summary_counts_the_test_rows():
    table = summary(qviz.compare(X, Y, "anneal", baselines="svr", test_size=33, **SMALL), text=True)
    assert table["Test rows"].tolist() == ["33"] * 3


def test_a_difference_beyond_all_meaning_is_put_in_words():
    assert shown_gap({"minus_svr": -26.0, "minus_svr_high": 12.335}, "svr") == "far below"


def test_the_map_of_gaps_is_each_samplers_mean_minus_the_svrs():
    results = qviz.sweep(X, Y, {"train_size": [8, 16], "C": [1, 3, 10]}, splits=2, **QUICK)
    means = results.pivot_table("r2", ["C", "train_size"], "sampler")
    for trace, name in zip(figures.gaps(results)["data"], ("anneal", "random"), strict=True):
        assert trace["z"].ravel() == pytest.approx((means[name] - means["svr"]).to_numpy())
