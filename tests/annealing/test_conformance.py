"""One suite for every local sampler: our two through dimod's interface, and all through `solve`."""

import threading

import dimod
import numpy as np
import pytest
from dimod.testing import assert_sampler_api, assert_sampleset_energies
from dwave.samplers import SimulatedAnnealingSampler, SteepestDescentSolver

from qviz import QPUEmulator, VectorAnnealingSampler, runtime
from qviz.annealing import SAMPLERS, Encoding, Problem, TooLarge, describe, ising, sampler_name, solve

LOCAL = [name for name, info in SAMPLERS.items() if not info.paid]
OBJECTS = [VectorAnnealingSampler(), QPUEmulator(), SimulatedAnnealingSampler(), SteepestDescentSolver()]
ours = pytest.mark.parametrize("sampler", OBJECTS[:2], ids=lambda sampler: type(sampler).__name__)
every = pytest.mark.parametrize("sampler", LOCAL + OBJECTS, ids=lambda sampler: describe(sampler).label)


@ours
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize(
    "labels", [[], ["only"], [3, 0, 2, 1], ["a", (0, 1), 7, frozenset("x"), -1, *"bcdef"]]
)
def test_any_labels_and_vartype_give_right_energies_and_the_ground_state(sampler, vartype, labels):
    assert_sampler_api(sampler)
    rng, n = np.random.default_rng(1), len(labels)
    bqm = dimod.BQM({label: rng.normal() for label in labels}, {}, 2.5, vartype)
    bqm.add_quadratic_from((labels[i], labels[j], rng.normal()) for i in range(n) for j in range(i))
    found = sampler.sample(bqm, num_reads=70, seed=0)
    assert (len(found), found.vartype, set(found.variables)) == (70, bqm.vartype, set(labels))
    assert_sampleset_energies(found, bqm)
    assert found.first.energy == pytest.approx(dimod.ExactSolver().sample(bqm).first.energy if n else 2.5)


@ours
@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_biases_beyond_float32_are_annealed_all_the_same(sampler, scale):
    found = sampler.sample_ising({0: scale}, {(0, 1): scale, (1, 2): -scale}, num_reads=8, seed=0)
    assert found.first.sample == {0: -1, 1: 1, 2: 1}


@ours
def test_bad_arguments_are_errors(sampler):
    with pytest.raises(TypeError, match="'num_read'"):
        sampler.sample_ising({0: 1}, {}, num_read=3)
    for name, value in [("num_reads", 0), ("seed", -1), ("num_sweeps", 1.5), ("beta_range", (0, 1))]:
        with pytest.raises(ValueError, match=name):
            sampler.sample_ising({0: 1}, {}, **{name: value})
    with pytest.raises(ValueError, match="not finite"):
        sampler.sample_ising({0: np.nan}, {})


@every
def test_solve_finds_the_ground_state_with_right_energies(sampler, small):
    reads = solve(small, sampler, num_reads=40, seed=2**40)
    assert reads.counts.sum() == 40
    assert_sampleset_energies(reads.sampleset, small.bqm)
    found = reads.energies.min() == pytest.approx(dimod.ExactSolver().sample(small.bqm).first.energy)
    assert found == (sampler != "random")


@every
@pytest.mark.filterwarnings("ignore:All bqm biases are zero")
@pytest.mark.parametrize("g", [[], [-1.0], [0.0, 0.0]])
def test_solve_takes_empty_single_and_flat_problems(sampler, g):
    problem = Problem(np.zeros((len(g), len(g))), g, Encoding([1]), 3)
    best = solve(problem, sampler, num_reads=8, seed=0).lowest(1)
    assert best.energies.tolist() == [3 + sum(g)]


@pytest.mark.parametrize("sampler", [name for name in LOCAL if name != "exact"])
def test_a_seed_gives_the_same_reads_whatever_the_thread_count(sampler, model_problem, monkeypatch):
    problem = model_problem()
    short = {"num_reads": 16 if sampler in ("hybrid", "tabu") else 40, "num_sweeps": 20, "anneal_time": 1}
    found = []
    for threads, seed in [(1, 5), (3, 5), (3, 6)]:
        monkeypatch.setenv("QVIZ_THREADS", str(threads))
        found.append(solve(problem, sampler, seed=seed, **short).bits)
    assert np.array_equal(found[0], found[1])
    assert not np.array_equal(found[1], found[2])


@pytest.mark.parametrize("sampler", ["anneal", "structured", "emulator"])
def test_a_setting_changes_the_reads_exactly_if_the_sampler_declares_it(sampler, model_problem):
    problem, usual = model_problem(B=2.0), {"seed": 0, "num_reads": 32}
    changes = {"num_sweeps": 5, "beta_range": (1, 2), "chain_strength": 0.1, "anneal_time": 1, "noise": 0.2}
    before = solve(problem, sampler, **usual).bits
    for name, value in (changes | {"temperature": 1, "seed": 1}).items():
        same = np.array_equal(solve(problem, sampler, **usual | {name: value}).bits, before)
        assert same != (name in SAMPLERS[sampler].settings), name


@pytest.mark.parametrize(
    ("sampler", "options"),
    [
        ("anneal", {"num_sweeps": 10**6}),
        ("emulator", {"anneal_time": 2000}),
        ("structured", {}),
        ("neal", {}),
    ],
)
def test_a_cancel_stops_work_that_would_take_long(sampler, options, model_problem):
    problem = model_problem()
    job = runtime.Job(lambda *_: threading.Timer(0.01, job.cancelled.set).start())
    with runtime.watch(job), pytest.raises(runtime.Cancelled):
        solve(problem, sampler, num_reads=10_000, **options)


@pytest.mark.parametrize("sampler", ["anneal", "structured", "emulator", VectorAnnealingSampler()])
def test_preparing_in_strips_changes_nothing_and_looks_for_a_cancel_at_each(
    sampler, model_problem, monkeypatch
):
    def run():
        problem = model_problem(rows=9, beta=0.5)
        return problem.digest, solve(problem, sampler, seed=0, num_sweeps=30).bits.tolist()

    whole, looks = run(), []
    monkeypatch.setattr(ising, "_STRIP", 40)
    monkeypatch.setattr(ising, "checkpoint", lambda: looks.append(1))
    assert run() == whole
    assert len(looks) > 20


@pytest.mark.parametrize(
    ("sampler", "largest"), [("exact", 20), (dimod.ExactSolver(), 20), ("emulator", 180), ("qpu", 180)]
)
def test_too_large_a_problem_is_refused_with_the_size_that_fits(sampler, largest, model_problem):
    with pytest.raises(TooLarge, match=str(largest)) as refusal:
        solve(model_problem(K=5), sampler)
    assert refusal.value.largest == largest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "annael"}, "one of: anneal"),
        ({"sweeps": 3}, "Unknown setting 'sweeps'"),
        ({"num_reads": 10_001}, "limit of 10,000"),
        ({"sampler": "emulator", "chain_strength": -1}, "above 0"),
        ({"sampler": "emulator", "anneal_time": 1e9}, "0.5 to 2000"),
        ({"sampler": "emulator", "chain_break": "vote"}, "one of majority"),
        ({"sampler": "emulator", "temperature": 0}, "temperature above 0"),
        ({"sampler": "emulator", "prune": 30}, "True or False"),
    ],
)
def test_solve_names_a_bad_setting(options, message, small):
    with pytest.raises(ValueError, match=message):
        solve(small, **options)


def test_a_name_stands_for_its_own_object(small):
    first, second = (dimod.TrackingComposite(SteepestDescentSolver()) for _ in range(2))
    names = [sampler_name(each) for each in (first, second, first, "neal")]
    assert names[0] == names[2] != names[1]
    assert (describe(names[1]).label, names[3]) == (names[1], "neal")
    solve(small, names[1])
    assert (len(first.inputs), len(second.inputs)) == (0, 1)


@pytest.mark.parametrize("sampler", ["anneal", "neal", "path-integral", *OBJECTS[:3]])
@pytest.mark.parametrize("setting", [{"num_sweeps": 10**10}, {"num_sweeps": 2.5}, {"beta_range": (0, 1)}])
def test_an_impossible_schedule_is_refused_before_any_work(small, sampler, setting):
    with pytest.raises(ValueError, match=f"{min(setting)} must be"):
        solve(small, sampler, **setting)


@ours
@pytest.mark.parametrize("setting", ["num_reads", "num_sweeps"])
def test_our_dimod_samplers_refuse_ten_billion_of_anything(small, sampler, setting):
    with pytest.raises(ValueError, match=r"10,000,000|limit"):
        sampler.sample(small.bqm, **{setting: 10**10})
