import dimod
import numpy as np
import pytest
from plotly.graph_objects import Figure

import qviz
from qviz.annealing import TooLarge
from qviz.regression.chains import inspect_chains, sweep_chains
from qviz.regression.figures import chains as figures

X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.tanh(X[:, 0]) + X[:, 1] / 3


def test_a_sweep_on_validation_rows_shows_breaks_on_one_side_and_noise_on_the_other():
    sweep = sweep_chains(X, Y, splits=2, num_reads=32)
    weak, automatic, strong = (sweep.points[i] for i in (0, 7, -1))
    assert weak.chain_breaks > 0.5 > 0.05 > automatic.chain_breaks
    assert automatic.mean_energy < min(weak.mean_energy, strong.mean_energy, sweep.control.mean_energy)
    table = qviz.sweep(
        X, Y, {"chain_factor": [1]}, samplers=["emulator"], baselines=(), splits=2, num_reads=32
    )
    assert automatic.r2 == pytest.approx(table.r2[table.sampler == "emulator"].mean())


@pytest.mark.parametrize("measure", ["mean_energy", "chain_breaks", "r2"])
def test_a_sweeps_figure_draws_its_measure_and_marks_the_present_strength(measure):
    sweep = sweep_chains(X, Y, splits=1, train_size=4, num_reads=8)
    drawn = Figure(figures.chain_sweep(sweep, measure, current=2 * sweep.automatic))
    assert list(drawn.data[0].y) == list(sweep.frame[measure])
    assert [shape.x0 for shape in drawn.layout.shapes] == [*sweep.markers.values(), 2]


def test_a_sweep_leaves_a_gap_where_every_read_is_discarded():
    sweep = sweep_chains(X, Y, splits=1, train_size=8, sampler_options={"chain_break": "discard"})
    assert np.isnan(sweep.points[0].r2)
    assert sweep.points[-1].chain_breaks == 0


def test_the_chip_marks_exactly_the_broken_chains():
    result = inspect_chains(X, Y, chain_factor=0.3)
    reads = result.reads["emulator"]
    broken = reads.info["broken_chains"][reads.energies.argmin()]
    drawn = Figure(figures.chip(result))
    _, whole, marked, _ = drawn.data
    assert drawn.layout.yaxis.scaleanchor == "x"
    # A chain of L qubits has at least L − 1 links, each drawn as two ends and a gap.
    links = reads.info["embedding"].lengths - 1
    assert len(marked.x) / 3 == pytest.approx(links[broken].sum(), rel=0.05)
    assert len(whole.x) / 3 == pytest.approx(links[~broken].sum(), rel=0.05)
    assert 0 < broken.sum() < 120


def test_histograms_count_the_reads_and_none_is_under_the_bound():
    result = inspect_chains(X, Y, samplers=["anneal", "structured"], block_size=10)
    drawn = Figure(figures.histograms(result))
    assert (
        drawn.layout.shapes[0].x0
        == result.bound
        < min(reads.energies.min() for reads in result.reads.values())
    )
    assert len(drawn.data) == 4
    assert drawn.data[1].customdata.sum() == 64


def test_a_users_sampler_has_the_same_colour_in_the_histograms_as_in_a_comparison():
    options = {"samplers": {"Mine": dimod.RandomSampler()}, "train_size": 4, "splits": 1}
    bars = Figure(figures.histograms(inspect_chains(X, Y, **options)))
    boxes = Figure(qviz.regression.figures.scores(qviz.compare(X, Y, **options)))
    [bar], [box] = (drawn.select_traces({"name": "Mine"}) for drawn in (bars, boxes))
    assert bar.marker.color == box.marker.color


def test_too_large_a_problem_leaves_the_other_samplers_running():
    result = inspect_chains(X, Y, K=5, samplers=["anneal", "exact"])
    assert set(result.reads) == {"anneal", "random"}
    assert "180" in figures.chip(result)["layout"]["meta"]["caption"]
    assert "limit of 20 for Exhaustive search" in figures.histograms(result)["layout"]["meta"]["caption"]
    with pytest.raises(TooLarge):
        sweep_chains(X, Y, K=5)
