import pickle
import shutil

import dimod
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qviz.annealing import Encoding, Problem, ReadCache, Reads, solve
from qviz.annealing.cache import SharedReadCache

weights = st.lists(st.floats(-4, 4), min_size=1, max_size=3)


def random_problem(seed, n, weights, origin):
    rng = np.random.default_rng(seed)
    H, g = rng.normal(size=(n, n)) * rng.integers(2, size=(n, n)), rng.normal(size=n)
    return H, g, Problem(H, g, Encoding(weights, origin), 1.5)


@given(st.integers(0, 99), st.integers(1, 5), weights, st.floats(-2, 2))
def test_every_form_has_the_objective_as_its_energy(seed, n, weights, origin):
    H, g, problem = random_problem(seed, n, weights, origin)
    bits = np.random.default_rng(seed).integers(2, size=problem.num_variables)
    v = np.array(
        [origin + sum(w * bits[i * len(weights) + k] for k, w in enumerate(weights)) for i in range(n)]
    )
    expected = pytest.approx(v @ H @ v + g @ v + 1.5, abs=1e-9)
    assert problem.objective(problem.encoding.decode(bits)) == expected
    assert bits @ problem.qubo @ bits + problem.offset == expected
    assert problem.bqm.energy(dict(enumerate(bits))) == expected
    assert problem.ising.to_bqm().energy(dict(enumerate(2 * bits - 1))) == expected


@given(st.integers(0, 99), st.integers(1, 3), weights, st.floats(-2, 2))
def test_no_state_goes_under_the_relaxed_bound_even_if_not_convex(seed, n, weights, origin):
    problem = random_problem(seed, n, weights, origin)[2]
    assert problem.relaxed()[1] <= dimod.ExactSolver().sample(problem.bqm).first.energy + 1e-9


def test_the_relaxed_bound_is_the_minimum_of_a_convex_problem():
    v, bound = Problem(np.eye(2), [-1, -10], Encoding([1, 2])).relaxed()
    assert v == pytest.approx([0.5, 3])
    assert bound == pytest.approx(-0.25 - 21)


def test_decoding_goes_by_label_not_by_column():
    problem = Problem(np.eye(2), [0, 0], Encoding([1, 2]))
    sampleset = dimod.SampleSet.from_samples(([[1, -1, 1, -1]], [3, 1, 0, 2]), "SPIN", 0, sort_labels=False)
    assert problem.decode(sampleset).tolist() == [[1, 2]]


def test_levels_are_sorted_and_distinct():
    encoding = Encoding([1, -2, 1], origin=1)
    assert (encoding.levels.tolist(), encoding.low, encoding.high) == ([-1, 0, 1, 2, 3], -1, 3)


def test_lowest_merges_equal_reads_and_means_are_weighted():
    problem = Problem([[0]], [1], Encoding([1, 2]))
    bits = np.array([[1, 1], [1, 0], [0, 1], [1, 0]], np.int8)
    reads = Reads(problem, bits, np.array([4, 1, 2, 3]), 0.0, breaks=np.array([0, 1, 0, 0.0]))
    best = reads.lowest(2)
    assert (best.energies.tolist(), best.counts.tolist(), best.breaks.tolist()) == ([1, 2], [4, 2], [0.25, 0])
    assert (reads.mean_energy, reads.chain_break_fraction) == (2.0, 0.1)


def test_reads_share_the_problems_matrix_but_not_its_larger_forms(small):
    kept = solve(small, "neal", num_reads=1).problem
    assert kept.H is small.H
    assert {"bqm", "ising"} <= vars(small).keys() - vars(kept).keys()


def test_reads_survive_a_trip_to_a_worker(small):
    reads = solve(small, "emulator", seed=0)
    assert pickle.loads(pickle.dumps(reads)).sampleset.record.tobytes() == reads.sampleset.record.tobytes()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Problem([[np.nan]], [0], Encoding([1])), "not finite"),
        (lambda: Problem(np.eye(2), [0], Encoding([1])), "n × n"),
        (lambda: Problem(None, np.zeros(5001), Encoding([1])), "limit of 5,000"),
        (lambda: Encoding([]), "one or more"),
    ],
)
def test_a_bad_problem_names_its_fault(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_cache_reuses_only_what_is_seeded_and_unchanged(small):
    with ReadCache().active() as cache:
        first = solve(small, seed=1)
        again = solve(Problem(small.H, small.g, small.encoding, 2.0), seed=1, chain_strength=3)
        assert (len(cache), again.seconds) == (1, first.seconds)
        assert np.array_equal(again.bits, first.bits)
        solve(small)
        assert len(cache) == 1
        solve(small, seed=2)
        solve(small, seed=1, num_sweeps=3)
        solve(Problem(small.H, -small.g, small.encoding), seed=1)
    solve(small, seed=3)
    assert len(cache) == 4


def test_slow_reads_pass_between_caches_that_share_a_folder(small, tmp_path, monkeypatch):
    def in_a_new_process(sampler, **settings):
        with SharedReadCache(tmp_path).active():
            return solve(small, sampler, **settings)

    monkeypatch.setattr("qviz.annealing.cache._SLOW_SECONDS", -1)
    first, again = in_a_new_process("random", seed=1), in_a_new_process("random", seed=1)
    assert again.seconds == first.seconds
    assert np.array_equal(again.energies, solve(small, "random", seed=1).energies)
    assert in_a_new_process("emulator", seed=1).breaks is not None
    (shared,) = tmp_path.iterdir()

    # Two requests may come to one file's name.
    other = in_a_new_process("random", seed=2)
    shutil.copyfile(shared, next(path for path in tmp_path.iterdir() if path != shared))
    assert np.array_equal(in_a_new_process("random", seed=2).bits, other.bits)
    assert not np.array_equal(other.bits, first.bits)


def test_a_shared_folder_that_cannot_be_written_loses_no_reads(small, tmp_path, monkeypatch):
    monkeypatch.setattr("qviz.annealing.cache._SLOW_SECONDS", -1)
    with SharedReadCache(tmp_path / "gone").active():
        assert len(solve(small, "random", num_reads=5, seed=1)) == 5


def test_the_cache_drops_the_least_recently_used(small):
    with ReadCache(max_bytes=6000).active() as cache:
        seconds = [solve(small, "random", seed=seed).seconds for seed in (0, 1, 0, 2, 0, 1)]
    assert len(cache) == 2
    assert seconds[0] == seconds[2] == seconds[4]
    assert seconds[1] != seconds[5]
