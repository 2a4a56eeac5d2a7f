import os
import shutil
import signal
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import dimod
import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor
from pandas.testing import assert_frame_equal
from sklearn.datasets import make_friedman1

import qviz
from qviz.parallel import spread
from qviz.regression.experiment import Experiment, Run
from qviz.regression.splits import Splits
from qviz.regression.sweeps import sweeps
from qviz.runtime import last

X, Y = make_friedman1(90, 5, noise=0.5, random_state=0)
GRID = {"K": np.array([1, 2, 3]), "gamma": ["scale", 50.0, 0.01, 0.5]}
SMALL = {"train_size": 10, "splits": 2, "baselines": ("svr",), "num_reads": 16}


def assert_same(frame, expected):
    assert_frame_equal(frame.drop(columns="seconds"), expected.drop(columns="seconds"), check_exact=True)


@pytest.fixture(scope="module")
def expected():
    return qviz.sweep(X, Y, GRID, **SMALL)


def test_a_cell_is_that_model_scored_on_validation_rows(expected):
    splits = Splits.of(X, Y, train_size=10)
    train, validation, _ = splits[1]
    model = qviz.QSVR(K=2, gamma=0.5, num_reads=16, random_state=splits.seed(1)).fit(X[train], Y[train])
    row = expected.query("K == 2 and gamma == 0.5 and split == 1 and sampler == 'anneal'")
    assert row.r2.item() == pytest.approx(model.score(X[validation], Y[validation]))
    assert len(expected) == 12 * 2 * 3


def test_the_best_cell_has_the_highest_mean(expected):
    result = last(sweeps(Experiment.of(X, Y, **SMALL), GRID))
    means = expected.query("sampler == 'anneal'").groupby(["K", "gamma"], sort=False).r2.mean()
    assert tuple(result.best("anneal").values()) == means.idxmax()


def test_an_interrupted_sweep_resumes_even_from_a_torn_line(expected, tmp_path):
    journal, experiment = tmp_path / "journal", Experiment.of(X, Y, **SMALL)
    before = last(islice(sweeps(experiment, GRID, journal=journal), 6))
    journal.write_bytes(journal.read_bytes()[:-40])
    steps = list(sweeps(experiment, GRID, journal=journal))
    assert (len(before.cells), len(steps[0].cells), len(steps)) == (5, 4, 9)
    assert_same(steps[-1].frame, expected)
    assert_frame_equal(qviz.sweep(X, Y, GRID, journal=journal, **SMALL), steps[-1].frame)


@pytest.mark.parametrize(("target", "change"), [(-Y, {}), (Y, {"xi": 1}), (Y, {"random_state": 1})])
def test_another_sweeps_journal_is_refused_and_left_alone(tmp_path, target, change):
    journal = tmp_path / "journal"
    qviz.sweep(X, Y, {"K": [1]}, journal=journal, **SMALL)
    content = journal.read_bytes()
    with pytest.raises(ValueError, match="not the journal of this"):
        qviz.sweep(X, target, {"K": [1]}, journal=journal, **SMALL | change)
    assert journal.read_bytes() == content


@dataclass(kw_only=True, eq=False, repr=False)
class LaterQSVR(qviz.QSVR):
    added: float | None = None


def resume_first_release(folder, **added):
    """Return the start of a sweep whose journal, with K = 1 and 2, was written by release 0.1.0."""
    row = np.arange(40)
    frame = pd.DataFrame({"a": row * 7 % 11 / 4, "b": row * 5 % 13 / 2})
    options = {"splits": 2, "train_size": 10, "xi": 0.5, "num_sweeps": 50, "baselines": ("svr",)}
    experiment = Experiment.of(frame, frame.a * 2 + frame.b + row % 3 / 8, **options)
    if added:
        experiment = replace(experiment, model=LaterQSVR(**experiment.model.get_params(), **added))
    journal = shutil.copy(Path(__file__).with_name("stored") / "sweep-1.journal", folder)
    return next(sweeps(experiment, {"K": [1, 2, 3]}, journal=journal))


@pytest.mark.parametrize("added", [{}, {"added": None}])
def test_the_first_releases_journal_resumes_even_once_there_are_more_parameters(tmp_path, added):
    cells = resume_first_release(tmp_path, **added).cells
    assert {cell: runs[0].r2 for cell, runs in cells.items()} == {
        (1,): 0.9483346310968102,
        (2,): 0.9660998384535646,
    }


def test_the_first_releases_journal_at_its_defaults_ends_with_that_releases_scores(tmp_path):
    row = np.arange(40)
    frame = pd.DataFrame({"a": row * 7 % 11 / 4, "b": row * 5 % 13 / 2})
    journal = shutil.copy(Path(__file__).with_name("stored") / "sweep-defaults.journal", tmp_path)
    options = {"samplers": "random", "splits": 1, "train_size": 10, "journal": journal}
    found = qviz.sweep(frame, frame.a * 2 + frame.b, {"epsilon": [0.1, 0.2]}, **options)
    assert list(found.r2[found.sampler == "random"]) == pytest.approx([0.86510331, 0.86116484])


def test_a_new_parameter_that_is_set_makes_another_sweep(tmp_path):
    with pytest.raises(ValueError, match="not the journal of this"):
        resume_first_release(tmp_path, added=1.0)


def test_a_sweep_of_a_frame_with_categories_and_gaps_resumes(tmp_path):
    frame = pd.DataFrame({"a": np.where(X[:, 0] > 0.9, np.nan, X[:, 0]), "soil": list("abc") * 30})
    first, second = (
        qviz.sweep(frame.copy(), Y, {"K": [1]}, journal=tmp_path / "j", **SMALL) for _ in range(2)
    )
    assert_frame_equal(first, second)


def test_a_journal_tells_two_samplers_of_one_class_apart(tmp_path):
    def run(kept):
        sampler = dimod.TruncateComposite(dimod.RandomSampler(), kept)
        return qviz.sweep(X, Y, {"K": [1]}, samplers=sampler, journal=tmp_path / "journal", **SMALL)

    assert_frame_equal(run(4), run(4))
    with pytest.raises(ValueError, match="not the journal of this"):
        run(5)


def test_a_sweep_that_finished_no_cell_leaves_no_journal_and_tuples_resume(tmp_path):
    grid, options = {"beta_range": [(0.1, 5)]}, SMALL | {"journal": tmp_path / "journal"}
    with pytest.raises(ValueError, match="gamma"):
        qviz.sweep(X, Y, grid, gamma=-1, **options)
    assert_frame_equal(qviz.sweep(X, Y, grid, **options), qviz.sweep(X, Y, grid, **options))


def test_a_cell_whose_reads_are_all_discarded_is_a_gap_and_cannot_win():
    experiment = Experiment.of(X, Y, samplers="emulator", chain_break="discard", **SMALL)
    result = last(sweeps(experiment, {"chain_factor": [0.01, 3]}))
    assert "No read is left" in result.frame.note[0]
    result.cells[(0.01,)][0] = Run(0, "emulator", r2=1.0)
    assert result.best("emulator") == {"chain_factor": 3}


def test_training_sizes_are_scored_on_the_same_rows_and_none_of_them_tests_on_those():
    frame = qviz.sweep(X, Y, {"train_size": [10, 70]}, samplers=(), splits=1)
    variance = frame.mse / (1 - frame.r2)
    shared = Splits.of(X, Y, train_size=70)[0].validation
    assert variance.tolist() == pytest.approx([Y[shared].var()] * 2)
    assert not any(set(shared) & set(split.test) for split in Splits.of(X, Y, train_size=10))


def test_a_cell_too_large_for_a_sampler_is_a_note():
    frame = qviz.sweep(X, Y, {"train_size": [3, 12]}, samplers="exact", K=1, splits=1).query(
        "sampler == 'exact'"
    )
    assert frame.r2.isna().tolist() == frame.note.str.contains("24 variables").tolist() == [False, True]


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({"cost": [1]}, {}, "no setting 'cost'"),
        ({"sampler_options": [{}]}, {}, "numbers, text or tuples"),
        ({"K": 3}, {}, "list of values"),
        ({"K": [3, 0]}, {}, "K must be"),
        ({"xi": range(10**9)}, {}, "limit"),
        ({"K": [3]}, {"samplers": "qpu", "jobs": 2}, "one budget"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(grid, options, message):
    with pytest.raises(ValueError, match=message):
        qviz.sweep(X, Y, grid, **options)


def test_joblib_gives_identical_results_and_survives_a_killed_worker(expected, tmp_path):
    def die_once(item):
        if item == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item**2

    try:
        assert sorted(spread(die_once, range(9), jobs=2)) == [(item, item**2) for item in range(9)]
        assert (tmp_path / "died").exists()
        assert_same(qviz.sweep(X, Y, GRID, jobs=2, **SMALL), expected)
    finally:
        get_reusable_executor(reuse=True).shutdown()


def test_dask_gives_identical_results_though_a_worker_is_killed(expected, dask_cluster):
    steps = sweeps(Experiment.of(X, Y, **SMALL), GRID, scheduler=dask_cluster.address)
    assert len(last(islice(steps, 2)).cells) == 1
    dask_cluster.workers[0].kill()
    assert_same(last(steps).frame, expected)


def test_the_figure_of_a_sweeps_frame_holds_each_cells_mean(expected):
    means = expected.query("sampler == 'anneal' and K > 1").groupby(["K", "gamma"], sort=False).r2.mean()
    heat = qviz.regression.figures.swept(expected[expected.K > 1])["data"][0]
    assert heat["z"].T.ravel() == pytest.approx(means.to_numpy())
