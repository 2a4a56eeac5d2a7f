import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.base import clone

from qviz import QMSVM
from qviz.annealing import ReadCache
from qviz.data.scenes import Scene
from qviz.mapping import figures
from qviz.mapping.accuracy import Score, compare_methods
from qviz.mapping.experiments import compare_maps, size_curve
from qviz.mapping.fitting import fit_stages, method_name, methods
from qviz.mapping.mapper import Block
from qviz.mapping.pixels import RARE, Pixels
from qviz.mapping.study import MapStudy
from qviz.runtime import last

TRUTH = np.repeat([1, 2, 5], 20)[None].repeat(60, axis=0)
BANDS = TRUTH[..., None] + np.random.default_rng(0).normal(0, 0.5, (60, 60, 2))
BANDS[:, 3] = np.nan
SCENE = Scene.from_array(BANDS)
PAINT = TRUTH * np.isin(np.arange(60), [5, 25, 45])[:, None]
MODEL = QMSVM(num_reads=16, rounds=3, subset_size=15, random_state=0)


@pytest.fixture(scope="module")
def comparison():
    split = MapStudy.of(SCENE, PAINT, MODEL).split(Pixels.from_grid(TRUTH))
    return last(compare_methods(SCENE, split, methods(MODEL, split.training)))


@pytest.fixture(scope="module")
def curve():
    return last(size_curve(SCENE, Pixels.from_grid(TRUTH), MODEL, sizes=(30, 20_000)))


def test_a_score_counts_each_pixel_by_its_weight():
    score = Score(np.array([2, 2, 9, 9]), np.array([2, 4, 9, 2]), np.array([3.0, 1, 5, 1]))
    assert score.confusion.tolist() == [[3, 1, 0], [0, 0, 0], [1, 0, 5]]
    assert (score.overall, score.balanced) == pytest.approx((8 / 10, (3 / 4 + 5 / 6) / 2))
    assert score.f1 == pytest.approx([6 / 8, 0, 10 / 11])
    assert score.users == pytest.approx([3 / 4, 0, 1])
    assert score.producers == pytest.approx([3 / 4, np.nan, 5 / 6], nan_ok=True)


def test_a_training_sample_keeps_rare_classes_and_no_invalid_pixel():
    labels = np.ones((60, 60), int)
    labels[:, 3], labels[7, 4], labels[50:, 50:] = 2, 2, 3
    sample = Pixels.from_grid(labels).read(SCENE, most=100)
    assert np.bincount(sample.labels)[2:].tolist() == [1, RARE]
    assert np.array_equal(sample.values, BANDS[sample.rows, sample.columns])
    assert np.isfinite(sample.values).all()


def test_a_sample_does_not_depend_on_the_order_of_painting():
    painted = Pixels.from_grid(PAINT * (np.arange(60) != 3))
    assert np.array_equal(painted[::-1].read(SCENE, 160).positions, painted.read(SCENE, 160).positions)


def test_a_coarse_reference_lands_on_the_scenes_own_pixels():
    coarse = Pixels.from_grid(TRUTH[::10, ::10], SCENE.shape)
    assert np.array_equal(TRUTH[coarse.rows, coarse.columns], coarse.labels)


def test_a_quick_model_comes_first_and_uncertainty_is_the_gap_between_the_likeliest_classes():
    quick, final = fit_stages(Pixels.from_grid(PAINT).read(SCENE), MODEL)
    assert (len(quick.annealed), len(final.annealed)) == (15, 45)
    values, valid = SCENE.read()
    block = Block(final.model, values, valid)
    labels, uncertainty = block.ids, block.uncertainty
    assert np.array_equal(labels == 0, ~valid)
    second, first = np.sort(softmax(final.model.decision_function(values[valid]), axis=1))[:, -2:].T
    assert uncertainty[valid] == pytest.approx(1 - (first - second) / (first + second), abs=1e-3)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="only class 1"):
        next(fit_stages(Pixels.from_grid(PAINT * (PAINT == 1)).read(SCENE), MODEL))


def test_the_control_differs_from_the_model_in_its_sampler_alone(comparison):
    every = methods(QMSVM(sampler="emulator", rounds=5), comparison.split.training)
    assert every["random"].get_params() == every["stacked"].get_params() | {"sampler": "random"}
    assert every["random published"].get_params() == every["published"].get_params() | {"sampler": "random"}
    assert every["random"].subset_size == 30
    stacked, published, control = (comparison.entries[key].fit for key in ("stacked", "published", "random"))
    assert np.array_equal(stacked.model.rounds_[0].rows, control.model.rounds_[0].rows)
    assert stacked.energy == published.energy < control.energy


def test_the_table_names_each_method_beside_its_test_accuracy(comparison):
    table, test = comparison.table().set_index("method"), comparison.split.test
    assert list(table.index) == [
        "QMSVM with classical stacking",
        "Random bits with classical stacking",
        "QMSVM, published rule",
        "Random bits, published rule",
        "One-versus-one SVC",
        "Random forest",
    ]
    for name, fit, _ in comparison.entries.values():
        assert table.loc[name, "overall accuracy"] == fit.model.score(test.values, test.labels)


def test_random_bits_as_the_sampler_give_each_method_one_row(comparison):
    rivals = methods(clone(MODEL).set_params(sampler="random"), comparison.split.training)
    table = last(compare_methods(SCENE, comparison.split, rivals)).table()
    names = ["Random bits with classical stacking", "Random bits, published rule", "One-versus-one SVC"]
    assert list(table.method) == [*names, "Random forest"]
    assert table["overall accuracy"][0] == comparison.entries["random"].score.overall


def test_a_rule_with_unusual_rounds_is_named_so():
    assert method_name(QMSVM(combine="softmax")) == "QMSVM, published rule (12 rounds)"
    assert method_name(QMSVM(rounds=1)) == "QMSVM with classical stacking (one round)"


def test_the_size_curve_times_no_fit_from_cached_reads():
    with ReadCache().active() as cache:
        last(size_curve(SCENE, Pixels.from_grid(TRUTH), MODEL, sizes=(30,)))
    assert len(cache) == 0


def test_the_size_curve_stops_at_the_pixels_there_are(curve):
    sizes = sorted({point.size for point in curve.points})
    assert sizes[0] == 30
    assert 1_700 < sizes[1] < 1_900
    assert len(curve.points) == 8
    assert all(point.accuracy > 0.85 for point in curve.points[4:] if point.method != "published")


def test_figures_are_valid_plotly_show_the_results_and_keep_names_as_text(comparison, curve):
    names = {1: "<b>water</b>"}
    fit = comparison.own.fit
    drawn = [
        figures.confusion_matrix(comparison.score, names),
        figures.class_f1(comparison, names),
        figures.read_weights(fit.model, fit.pixels.values, fit.pixels.labels),
        figures.accuracy_by_size(curve),
        figures.time_by_size(curve),
        figures.side_by_side(*compare_maps(SCENE, TRUTH, MODEL, most=100), names),
    ]
    matrix, f1, weights, accuracy, _, maps = (go.Figure(figure) for figure in drawn)
    assert np.array_equal(matrix.data[0].text, comparison.score.confusion)
    assert matrix.layout.yaxis.range == (2.5, -0.5)
    assert f1.data[4].y == pytest.approx(comparison.entries["classical"].score.f1)
    assert len(weights.data[0].y) + len(weights.data[1].y) == len(fit.model.read_weights_)
    assert accuracy.data[0].y[-1] == curve.points[4].accuracy
    assert matrix.layout.xaxis.ticktext[0] == maps.data[3].name == "&lt;b&gt;water&lt;/b&gt;"


def test_each_figure_s_table_holds_the_result_s_own_numbers(comparison, curve):
    names, score = {1: "water", 2: "water"}, comparison.score
    matrix = pd.DataFrame(figures.confusion_matrix(score, names).table())
    assert list(matrix) == ["true class", "mapped as water (1)", "mapped as water (2)", "mapped as class 5"]
    assert list(matrix["true class"]) == ["water (1)", "water (2)", "class 5"]
    test = comparison.split.test
    predicted = comparison.own.fit.model.predict(test.values)
    assert np.array_equal(matrix.iloc[:, 1:], metrics.confusion_matrix(test.labels, predicted))

    f1 = pd.DataFrame(figures.class_f1(comparison, names).table())
    expected = metrics.f1_score(test.labels, predicted, average=None)
    assert f1["F1: QMSVM with classical stacking"].to_numpy() == pytest.approx(expected)

    fit = comparison.own.fit
    reads = pd.DataFrame(figures.read_weights(fit.model, fit.pixels.values, fit.pixels.labels).table())
    assert np.array_equal(reads["weight"], fit.model.read_weights_)

    for draw in (figures.accuracy_by_size, figures.time_by_size):
        rows = pd.DataFrame(draw(curve).table()).itertuples(index=False, name=None)
        assert list(rows) == [point[1:] for point in curve.points]

    maps = figures.side_by_side({"Reference": TRUTH}, comparison)
    assert pd.DataFrame(maps.table()).equals(comparison.table())


def test_long_class_names_are_cut_on_the_axes_and_whole_in_the_table(comparison):
    names = {
        value: "Mixed forest of oak, hickory and pine on slopes that face " + side
        for value, side in zip((1, 2, 5), ("north", "south", "east"), strict=True)
    }
    matrix = figures.confusion_matrix(comparison.score, names)
    ticks = matrix["layout"]["xaxis"]["ticktext"]
    assert max(map(len, ticks)) <= 18 and len(set(ticks)) == 3
    assert list(matrix.table()["true class"]) == list(names.values())
