import pickle
import threading
from dataclasses import replace

import dimod
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score

import qviz
from qviz.data.columns import choose_columns
from qviz.regression.comparison import comparisons, reproduce, whole_comparison
from qviz.regression.experiment import Experiment
from qviz.regression.splits import Splits
from qviz.runtime import last

X, Y = make_friedman1(90, 5, noise=0.5, random_state=0)
SMALL = {"train_size": 10, "splits": 3, "baselines": ["svr"]}


def test_figure_5s_two_means(shared):
    result = reproduce("figure5", baselines=["printed-svr"])
    assert result.mean("printed-svr", "r2_swapped") == pytest.approx(0.890427, abs=1e-6)
    assert result.mean("printed-svr") == pytest.approx(0.891567, abs=1e-6)


def test_figure_6s_setting_matches_the_svr_with_the_same_c(shared):
    # The benchmark runs the full 1,000 reads; the sweeps are what the test can spare.
    result = reproduce("figure6", rules=(), sampler_options={"num_sweeps": 100})
    gap = result.difference("anneal", "svr")
    assert gap.splits == 100
    assert abs(gap.mean) < 0.005
    assert result.mean("anneal") >= 0.90
    assert result.mean("anneal", "energy") < result.mean("random", "energy") - 1


def test_figure_8s_ensemble_beats_its_members(shared):
    result = reproduce("figure8", sampler_options={"num_sweeps": 100})
    assert result.mean("anneal") >= 0.92
    assert result.mean("anneal") > result.mean("anneal", "members_r2")


@given(st.integers(60, 200), st.integers(1, 4), st.integers(2, 20), st.integers(0, 99))
def test_no_group_straddles_a_split_and_no_split_touches_the_validation_rows(rows, repeats, train_size, seed):
    configurations = np.random.default_rng(seed).permutation(rows) // repeats
    splits = Splits.of(configurations[:, None], np.arange(rows), train_size=train_size, random_state=seed)
    validation = {value for split in splits for value in configurations[split.validation]}
    for split in splits:
        train, test = set(configurations[split.train]), set(configurations[split.test])
        assert len(set(split.train)) == train_size
        assert not train & test
        assert not validation & (train | test)
    assert len({tuple(split.train) for split in splits}) > 1


@pytest.mark.parametrize("tune", [False, True, "report"])
def test_nothing_is_learnt_from_test_rows(tune):
    def predictions(features, target):
        experiment = Experiment.of(features, target, samplers="random", splits=1, train_size=10, tune=tune)
        return [fit.model.predict(X) for fit in last(comparisons(experiment)).first.values()]

    test, features, target = Splits.of(X, Y, train_size=10)[0].test, X.copy(), Y.copy()
    features[test] *= 50
    target[test] *= -50
    assert np.array_equal(predictions(features, target), predictions(X, Y))


def test_a_row_is_the_score_of_that_estimator_on_that_split():
    frame = qviz.compare(X, Y, "anneal", K=2, rules=["lowest"], **SMALL).set_index(
        ["split", "sampler", "rule"]
    )
    splits = Splits.of(X, Y, train_size=10)
    train, _, test = splits[2]
    model = qviz.QSVR(K=2, combine="lowest", random_state=splits.seed(2)).fit(X[train], Y[train])
    row = frame.loc[2, "anneal", "lowest"]
    assert row.r2 == pytest.approx(r2_score(Y[test], model.predict(X[test])))
    assert row.energy == pytest.approx(model.sampleset_.first.energy)
    assert set(frame.index.get_level_values("sampler")) == {"anneal", "random", "svr"}


def test_a_difference_is_the_paired_t_interval_over_splits_that_both_have_finished():
    result = last(comparisons(Experiment.of(X, Y, **SMALL | {"splits": 6})))
    partial = replace(result, runs=tuple(r for r in result.runs if r.sampler != "anneal" or r.split % 3))
    table = result.frame.pivot(index="split", columns="sampler", values="r2").loc[[1, 2, 4, 5]]
    gap = partial.difference("anneal", "random")
    assert gap.splits == 4
    assert gap[1:3] == pytest.approx(stats.ttest_rel(table["anneal"], table["random"]).confidence_interval())
    assert partial.summary().loc[0, "minus_random"] == pytest.approx(
        (table["anneal"] - table["random"]).mean()
    )


def test_quick_methods_finish_before_slow_ones_start():
    steps = comparisons(Experiment.of(X, Y, samplers=["neal", "anneal"], num_reads=4, **SMALL))
    assert [step.runs[-1].sampler for step in steps] == ["anneal", "random", "svr"] * 3 + ["neal"] * 3


def test_runs_side_by_side_give_what_they_give_in_turn(monkeypatch):
    monkeypatch.setenv("QVIZ_THREADS", "3")
    threads, run = set(), Experiment.run

    def watched(*arguments):
        threads.add(threading.current_thread())
        return run(*arguments)

    samplers = ["anneal", "neal", "exact", "emulator"]
    experiment = Experiment.of(X, Y, samplers=samplers, num_reads=8, train_size=10, splits=4, rules=["mean"])
    with monkeypatch.context() as patch:
        patch.setattr(Experiment, "run", watched)
        together = whole_comparison(experiment)
    in_turn = last(comparisons(replace(experiment, splits=replace(experiment.splits))))
    assert len(threads) > 1
    assert list(together.failures) == ["exact"] and list(together.first) == list(in_turn.first)
    pd.testing.assert_frame_equal(*(result.frame.drop(columns="seconds") for result in (together, in_turn)))


def test_a_sampler_of_the_users_own_stays_on_the_calling_thread(monkeypatch):
    monkeypatch.setenv("QVIZ_THREADS", "2")
    threads = set()

    class Own(dimod.RandomSampler):
        def sample(self, bqm, **options):
            threads.add(threading.current_thread())
            return super().sample(bqm, **options)

    qviz.compare(X, Y, Own(), **SMALL)
    assert threads == {threading.current_thread()}


def test_a_sampler_that_cannot_take_the_problem_says_why_while_the_others_run():
    frame = qviz.compare(X, Y, ["emulator", "anneal"], K=5, splits=2, baselines=[]).set_index("sampler")
    assert "200 variables" in frame.loc["emulator", "note"]
    assert np.isnan(frame.loc["emulator", "r2"])
    assert frame.loc["anneal", "r2"].notna().sum() == 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_svr_that_would_run_for_hours_says_so_while_the_others_run():
    frame = qviz.compare(X[:, :1], Y, "random", K=8, B=10, P=-4, splits=1, baselines="svr", train_size=30)
    assert frame.r2.isna().tolist() == frame.note.str.contains("does not converge").tolist() == [False, True]


def test_the_validation_rows_are_the_same_for_any_training_size_up_to_half():
    small, large = (Splits.of(X, Y, train_size=size)[0].validation for size in (5, 45))
    assert np.array_equal(small, large)


def test_row_numbers_do_not_let_repeats_straddle_a_split():
    frame = pd.DataFrame(np.tile(X[:30], (3, 1))).add_prefix("x").assign(y=np.tile(Y[:30], 3)).reset_index()
    rows = choose_columns(frame, "y")
    for train, _, test in Splits.of(rows.X, rows.y, rows.groups):
        assert not set(train % 30) & set(test % 30)


def test_an_id_that_repeats_is_offered_as_the_group():
    frame = pd.DataFrame({"x": X[:, 0], "Patient ID": list("abc") * 30, "y": Y})
    assert "rows of one Patient ID" in choose_columns(frame, "y").warning
    assert not choose_columns(frame, "y", group=["Patient ID"]).warning


def test_dimod_samplers_get_rows_under_their_own_names():
    frame = qviz.compare(X, Y, {"mine": dimod.RandomSampler()}, **SMALL)
    assert frame.groupby("sampler", sort=False).r2.count().to_dict() == {"mine": 3, "random": 3, "svr": 3}


@pytest.mark.parametrize(
    ("features", "target", "options", "message"),
    [
        (X[:22], Y[:22], {}, "Train on at most 16"),
        (X, np.ones(90), {}, "nothing to predict"),
        (np.ones((90, 2)), Y, {}, "features that vary"),
        (X, Y, {"groups": np.arange(90) % 2}, "2 groups"),
        (np.where(X > 0.9, np.nan, X), Y, {}, "finite numbers"),
        (X, Y, {"splits": 10**6}, "limit"),
        (X, Y, {"Xi": 1}, "no setting 'Xi'"),
        (X, Y, {"samplers": ["nael"]}, "no sampler"),
        (X, Y, {"gamma": -1}, "gamma"),
    ],
)
def test_bad_input_names_its_cause(features, target, options, message):
    with pytest.raises(ValueError, match=message):
        qviz.compare(features, target, **options)


def test_left_out_rows_and_columns_are_counted_and_groups_stay_aligned():
    frame = pd.DataFrame({"site": list("aabbc"), "who": list("vwxyz"), "x": ["1", "2", "n/a", "4", "5"]})
    rows = choose_columns(frame.assign(y=[1, None, 3, 4, 5]).set_axis([7] * 5), "y", group=["site"])
    assert (rows.X["x"].fillna(0).tolist(), rows.groups.tolist()) == ([1, 0, 4, 5], [0, 1, 1, 2])
    assert "value: 1." in rows.description
    assert "free text: who." in rows.description


def test_a_model_and_its_parameters_as_keywords_are_one_experiment():
    given = qviz.compare(X, Y, "anneal", model=qviz.QSVREnsemble(block_size=5, K=2), **SMALL)
    assert given.r2.equals(qviz.compare(X, Y, "anneal", block_size=5, K=2, **SMALL).r2)


def test_a_figure_shows_the_rows_that_it_is_given():
    results = qviz.compare(X, Y, "anneal", **SMALL)
    some = results.query("sampler != 'random' and split > 0").copy()
    drawn = [trace["x"].tolist() for trace in qviz.regression.figures.scores(some)["data"]]
    assert drawn == [some.r2[some.sampler == name].tolist() for name in ("anneal", "svr")]


def test_the_scores_pickle_without_the_models_behind_them():
    results = qviz.compare(X, Y, "anneal", **SMALL)
    assert b"QSVR" not in pickle.dumps(results)
    with pytest.raises(ValueError, match=r"qviz\.compare returned"):
        qviz.regression.figures.scores(pickle.loads(pickle.dumps(results)))
