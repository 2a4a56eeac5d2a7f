import dimod
import numpy as np
import pytest
from dwave.samplers import SimulatedAnnealingSampler
from dwave.samplers.sa.sampler import default_beta_range
from numba import njit
from scipy import stats

from qviz import VectorAnnealingSampler
from qviz.annealing import Encoding, Problem, solve
from qviz.annealing.ising import Ising
from qviz.annealing.samplers.lanes import LARGEST_DRAW, WIDTH, exponential, store


def boltzmann_p_value(bqm, bits, beta):
    n = bqm.num_variables
    states = np.arange(2**n)[:, None] >> np.arange(n) & 1
    expected = np.exp(-beta * bqm.energies((states, range(n))))
    expected *= len(bits) / expected.sum()
    observed = np.bincount(bits @ 2 ** np.arange(n), minlength=2**n)
    # The chi-squared law needs several expected in each class, so rare states share one.
    classes = np.where(expected < 10, expected.argmin(), np.arange(2**n))
    observed, expected = (np.bincount(classes, counts)[np.unique(classes)] for counts in (observed, expected))
    return stats.chisquare(observed, expected).pvalue


@pytest.mark.parametrize("beta", [0.5, 3, 9], ids=["fields summed", "both", "fields stored"])
@pytest.mark.parametrize("encoded", [False, True])
def test_a_fixed_temperature_gives_the_boltzmann_distribution(beta, encoded):
    rng = np.random.default_rng(3)
    problem = Problem(rng.normal(size=(3, 3)) / 8, [0.6, -0.7, 0.5], Encoding([0.8, 1.3], origin=-1))
    options = {"num_reads": 10_000, "num_sweeps": 300, "beta_range": (beta, beta)}
    if encoded:
        runs = [solve(problem, seed=seed, **options).bits for seed in range(4)]
    else:
        runs = [
            VectorAnnealingSampler().sample(problem.bqm, seed=seed, **options).record.sample
            for seed in range(4)
        ]
    assert boltzmann_p_value(problem.bqm, np.concatenate(runs), beta) > 0.001
    assert boltzmann_p_value(problem.bqm, np.concatenate(runs), beta * 1.15) < 0.001


def test_the_random_draws_are_exponential_and_unrelated():
    @njit
    def fill(out, keys):
        for step in range(len(out)):
            store(out, step, exponential(keys, 0, step))

    draws = np.empty((20_000, WIDTH), np.float32)
    fill(draws, np.random.default_rng(0).integers(2**32, size=WIDTH, dtype=np.uint32))
    assert stats.kstest(draws.ravel(), "expon").pvalue > 0.01
    assert -1e-5 < draws.min() < draws.max() < LARGEST_DRAW
    lanes_and_next_steps = np.corrcoef(np.c_[draws[:-1], draws[1:]].T)
    assert np.abs(np.triu(lanes_and_next_steps, 1)).max() < 4.5 / np.sqrt(len(draws))


@pytest.mark.parametrize(
    "bqm", [dimod.generators.ran_r(3, 9, seed=0), dimod.generators.uniform(9, "BINARY", seed=0)]
)
def test_the_default_schedule_is_dwave_neals(bqm):
    assert Ising.from_bqm(bqm).beta_range() == pytest.approx(default_beta_range(bqm))


@pytest.mark.parametrize("model", ["QSVR", "QMSVM"])
def test_energies_are_distributed_as_dwave_neals(model, model_problem):
    problem = model_problem(model, rows=12)
    options = {"num_reads": 400, "num_sweeps": 200, "beta_range": problem.ising.beta_range(), "seed": 0}
    theirs = SimulatedAnnealingSampler().sample(problem.bqm, **options).record.energy
    expanded = VectorAnnealingSampler().sample(problem.bqm, **options).record.energy
    for ours in (expanded, solve(problem, **options).energies):
        assert stats.ks_2samp(ours.round(9), theirs.round(9)).pvalue > 0.01


def test_more_reads_leave_the_first_ones_as_they_were(model_problem):
    few, many = (solve(model_problem(), seed=4, num_reads=reads).bits for reads in (5, 100))
    assert np.array_equal(few, many[:5])


@pytest.mark.parametrize(
    "options",
    [{}, {"B": 3.0, "P": 2}, {"K": 6}, {"model": "QMSVM", "rows": 30}, {"model": "QSVC", "rows": 40}],
)
def test_structured_annealing_is_at_least_as_good_as_a_thousand_bitwise_reads(options, model_problem):
    problem = model_problem(**options)
    lowest = solve(problem, "structured", seed=0).energies.min()
    assert problem.relaxed()[1] <= lowest <= solve(problem, num_reads=1000, seed=0).energies.min() + 1e-5
