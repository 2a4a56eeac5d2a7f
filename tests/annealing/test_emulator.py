import dimod
import numpy as np
import pytest
from dwave import embedding as ocean
from dwave.embedding.chain_strength import uniform_torque_compensation
from dwave.preprocessing import ScaleComposite
from dwave.system.samplers.clique import _QubitCouplingComposite
from dwave.system.testing import MockDWaveSampler
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qviz import QPUEmulator
from qviz.annealing import SAMPLERS, Encoding, Problem, TooLarge, chain_markers, qubits_needed, solve
from qviz.annealing.catalogue import LARGEST_PRUNED
from qviz.annealing.embedding import embed, largest_clique, pegasus
from qviz.annealing.ising import Ising
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers.chip import auto_scale


class Recorder(dimod.NullSampler):
    def __init__(self, properties):
        super().__init__()
        self.properties = properties

    def sample(self, bqm):
        self.bqm = bqm
        return super().sample(bqm)


def chains_of(embedding):
    chains = np.split(embedding.qubits, embedding.starts[1:-1])
    return {
        int(variable): chain.tolist() for variable, chain in zip(embedding.variables, chains, strict=True)
    }


@pytest.fixture(scope="module")
def embedded(model_problem):
    model = model_problem(rows=7).ising
    return model, embed(model, pegasus())


def test_the_programmed_qubits_are_oceans(embedded):
    model, embedding = embedded
    theirs = ocean.embed_bqm(model.to_bqm(), chains_of(embedding), pegasus(), chain_strength=1.7)
    ours = (
        embedding.program(model, 1.7).to_bqm().relabel_variables(dict(enumerate(embedding.qubits.tolist())))
    )
    assert ours.is_almost_equal(theirs, places=12)
    assert embed(model, pegasus()) is embedding


@pytest.mark.parametrize(
    ("h", "J"), [(9, 0), (0, 1), (0, -1), (0, [5, *[0] * 17]), (0, [-5, *[0] * 17])], ids=str
)
def test_scaling_is_oceans_whichever_limit_binds(h, J):
    star = Ising(np.full(19, h, float), np.zeros(18, int), np.arange(1, 19), np.ones(18) * J + 0.01)
    limits = MockDWaveSampler().properties
    sent = Recorder(limits)
    ranges = limits["h_range"], limits["extended_j_range"]
    scaler = ScaleComposite(_QubitCouplingComposite(sent, linear_range=ranges[0], quadratic_range=ranges[1]))
    scaler.sample(star.to_bqm(), bias_range=ranges[0], quadratic_range=ranges[1])
    assert sent.bqm.is_almost_equal(star.to_bqm() / auto_scale(star), places=12)


@pytest.mark.parametrize("rule", ["majority", "discard", "minimize-energy"])
def test_unembedding_is_oceans(rule, embedded):
    model, embedding = embedded
    rng, chains, bqm = np.random.default_rng(0), chains_of(embedding), model.to_bqm()
    whole = rng.choice([-1, 1], (30, len(model.h)))[:, embedding.owners]
    qubits = np.where(rng.random(whole.shape) < np.linspace(0, 0.7, 30)[:, None] ** 3, -whole, whole).astype(
        np.int8
    )
    ours = embedding.read(model, RawReads(qubits), rule, rng)
    methods = {"majority": ocean.majority_vote, "discard": ocean.discard}
    raw = dimod.SampleSet.from_samples((qubits, embedding.qubits.tolist()), "SPIN", np.zeros(30))
    theirs = ocean.unembed_sampleset(
        raw, chains, bqm, methods.get(rule, ocean.MinimizeEnergy(bqm, chains)), True
    )
    assert np.array_equal(ours.states > 0, theirs.record.sample > 0)
    assert ours.breaks == pytest.approx(theirs.record.chain_break_fraction)
    assert ours.breaks.any() != (rule == "discard")


def test_the_weighted_rule_follows_the_share_of_qubits(embedded):
    model, embedding = embedded
    qubits = np.full((2000, len(embedding.qubits)), -1, np.int8)
    qubits[:, embedding.starts[:-1]] = 1
    ups = embedding.read(model, RawReads(qubits), "weighted", np.random.default_rng(0)).states > 0
    assert ups.mean(axis=0) == pytest.approx(1 / embedding.lengths, abs=0.04)


def test_single_and_chain_flips_keep_the_boltzmann_distribution():
    bqm = dimod.generators.uniform(5, "SPIN", low=-1, high=1, seed=1)
    options = {"chain_strength": 0.7, "noise": 0, "beta_range": (1, 1), "chain_break": "discard"}
    found = QPUEmulator().sample(bqm, num_reads=30_000, seed=0, **options)
    assert 0 < len(found) < 25_000
    # Among whole chains, the qubits' energy is the model's own.
    states = np.arange(32)[:, None] >> np.arange(5) & 1
    weights = np.exp(-bqm.energies((2 * states - 1, range(5))) / found.info["scale"])
    observed = np.bincount((found.record.sample > 0) @ 2 ** np.arange(5), minlength=32)
    assert stats.chisquare(observed, weights / weights.sum() * len(found)).pvalue > 0.001


@given(
    st.sampled_from(["QSVR", "QSVC", "QMSVM"]),
    st.sampled_from([3, 6, 12, 20]),
    st.sampled_from([0.01, 0.3, 3, 100]),
    st.fixed_dictionaries({"K": st.integers(1, 4), "B": st.sampled_from([0.5, 2, 5]), "xi": st.floats(0, 5)}),
)
def test_the_default_strength_keeps_breaks_under_five_percent(model_problem, model, rows, gamma, parameters):
    problem = model_problem(model, rows, gamma=gamma, **parameters)
    assert solve(problem, "emulator", seed=0).chain_break_fraction < 0.05


def test_weak_chains_break_and_strong_ones_drown_the_problem(model_problem):
    problem = model_problem()
    weak, default, strong = (solve(problem, "emulator", seed=0, chain_strength=s) for s in (0.3, None, 300))
    assert weak.chain_break_fraction > 0.3 > 0.01 > strong.chain_break_fraction
    assert default.mean_energy < min(weak.mean_energy, strong.mean_energy)
    with pytest.raises(ValueError, match="No read is left"):
        solve(problem, "emulator", seed=0, chain_strength=0.3, chain_break="discard")


def test_the_markers_are_oceans_default_and_the_reports(model_problem):
    problem = model_problem(B=0.5, P=0.005, xi=0.01, epsilon=0.02, scale=False)
    default, reported = chain_markers(problem).values()
    assert default == pytest.approx(uniform_torque_compensation(problem.bqm.spin))
    biases = [*problem.bqm.linear.values(), *problem.bqm.quadratic.values()]
    assert reported == 10 * np.ceil(np.abs(biases).max())


def test_the_stated_sizes_are_the_chips():
    assert largest_clique(pegasus()) == SAMPLERS["emulator"].largest
    assert 120 * 11 <= qubits_needed(120) <= 120 * 12
    with pytest.raises(TooLarge, match="prune"):
        qubits_needed(181)
    with pytest.raises(TooLarge, match=str(LARGEST_PRUNED)):
        solve(Problem(np.eye(721), np.zeros(721), Encoding([1])), "emulator", prune=True)


@pytest.mark.parametrize("options", [{"K": 5}, {"model": "QMSVM", "rows": 120}])
def test_pruning_embeds_the_rest_and_says_what_it_dropped(options, model_problem):
    problem = model_problem(**options)
    reads = solve(problem, "emulator", seed=0, prune=True)
    model, embedding = problem.ising, reads.info["embedding"]
    dropped = embedding.dropped(model)
    assert f"dropped {dropped.sum():,} of {len(model.J):,}" in reads.info["pruned"]
    kept = model.keeping(~dropped)
    assert ocean.is_valid_embedding(
        chains_of(embedding), list(zip(kept.rows, kept.cols, strict=True)), pegasus()
    )
    assert np.abs(kept.J).mean() > 1.5 * np.abs(model.J[dropped]).mean()
    assert reads.mean_energy < solve(problem, "random", seed=0).mean_energy
