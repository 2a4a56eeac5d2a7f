import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import softmax
from sklearn import metrics

from qviz import QMSVM
from qviz.annealing import ReadCache
from qviz.data.scenes import Scene
from qviz.figures import mapping as figures
from qviz.runtime import last
from qviz.studies.accuracy import (
    Score,
    TooLittleToScore,
    compare_maps,
    compare_methods,
    size_curve,
    split_pixels,
)
from qviz.studies.mapping import fit_stages, method_name, methods, predict_block
from qviz.studies.pixels import RARE, Pixels

TRUTH = np.repeat([1, 2, 5], 20)[None].repeat(60, axis=0)
BANDS = TRUTH[..., None] + np.random.default_rng(0).normal(0, 0.5, (60, 60, 2))
BANDS[:, 3] = np.nan
SCENE = Scene.from_array(BANDS)
PAINT = TRUTH * np.isin(np.arange(60), [5, 25, 45])[:, None]
MODEL = QMSVM(num_reads=16, rounds=3, subset_size=15, random_state=0)


@pytest.fixture(scope="module")
def comparison():
    return last(compare_methods(split_pixels(SCENE, Pixels.from_grid(PAINT), Pixels.from_grid(TRUTH)), MODEL))


@pytest.fixture(scope="module")
def curve():
    return last(size_curve(SCENE, Pixels.from_grid(TRUTH), MODEL, sizes=(30, 20_000)))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@given(st.integers(0, 1_000))
def test_scores_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.choice([-3, 2, 9], 40), rng.choice([-3, 2, 4], 40)
    score = Score.of(truth, predicted)
    assert np.array_equal(score.confusion, metrics.confusion_matrix(truth, predicted))
    assert score.overall == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert score.balanced == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    f1 = metrics.f1_score(truth, predicted, average=None)
    assert score.f1 == pytest.approx(np.where(score.classes == 4, np.nan, f1), nan_ok=True)


@given(buffer=st.integers(0, 4), seed=st.integers(0, 99))
def test_exactly_the_valid_pixels_beyond_the_buffer_of_all_paint_are_scored(buffer, seed):
    paint = TRUTH * (np.random.default_rng(seed).random(TRUTH.shape) < 0.015)
    test = split_pixels(SCENE, Pixels.from_grid(paint), Pixels.from_grid(TRUTH), buffer=buffer, most=5).test
    clear = ~ndimage.maximum_filter(paint > 0, 2 * buffer + 1) & np.isfinite(BANDS[..., 0])
    assert np.array_equal(test.positions, np.argwhere(clear))


def test_without_a_reference_whole_strokes_are_held_out():
    painted = Pixels.from_grid(PAINT)
    training, test, protocol = split_pixels(SCENE, painted, buffer=0)
    assert "held-out strokes" in protocol
    for label in (1, 2, 5):
        trained, tested = (set(part.rows[part.labels == label]) for part in (training, test))
        assert (len(trained), len(tested), trained & tested) == (2, 1, set())


def test_too_little_to_score_is_said_and_not_scored():
    one_stroke_each = Pixels.from_grid(PAINT[:10])
    with pytest.raises(TooLittleToScore, match="two separate strokes"):
        split_pixels(SCENE, one_stroke_each)
    with pytest.raises(TooLittleToScore, match="smaller buffer"):
        split_pixels(SCENE, one_stroke_each, Pixels.from_grid(TRUTH), buffer=60)


def test_classes_that_were_not_painted_are_left_out_openly():
    split = split_pixels(SCENE, Pixels.from_grid(PAINT * (PAINT < 5)), Pixels.from_grid(TRUTH))
    assert set(split.test.labels) == {1, 2}
    assert "33% of the labels" in split.protocol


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
    assert (quick.final, len(quick.annealed), final.final, len(final.annealed)) == (False, 15, True, 45)
    values, valid = SCENE.read()
    labels, uncertainty = predict_block(final.model, values, valid)
    assert np.array_equal(labels == 0, ~valid)
    second, first = np.sort(softmax(final.model.decision_function(values[valid]), axis=1))[:, -2:].T
    assert uncertainty[valid] == pytest.approx(1 - (first - second) / (first + second), abs=1e-3)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="only class 1"):
        next(fit_stages(Pixels.from_grid(PAINT * (PAINT == 1)).read(SCENE), MODEL))


def test_the_control_differs_from_the_model_in_its_sampler_alone(comparison):
    every = methods(QMSVM(sampler="emulator", rounds=5), comparison.split.training)
    assert every["random"].get_params() == every["stacked"].get_params() | {"sampler": "random"}
    assert every["random"].subset_size == 30
    stacked, published, control, _ = (entry.fit for entry in comparison.entries.values())
    assert np.array_equal(stacked.model.rounds_[0].rows, control.model.rounds_[0].rows)
    assert stacked.energy == published.energy < control.energy


def test_the_table_names_each_method_beside_its_test_accuracy(comparison):
    table, test = comparison.table().set_index("method"), comparison.split.test
    assert list(table.index) == [
        "QMSVM with classical stacking",
        "QMSVM, published rule",
        "Random bits with classical stacking",
        "One-versus-one SVC",
    ]
    for name, fit, _ in comparison.entries.values():
        assert table.loc[name, "overall accuracy"] == fit.model.score(test.values, test.labels)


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
    reads = comparison.entries["stacked"].fit.read_scores()
    drawn = [
        figures.confusion_matrix(comparison.score, names),
        figures.class_f1(comparison, names),
        figures.read_weights(reads),
        figures.accuracy_by_size(curve),
        figures.time_by_size(curve),
        figures.side_by_side(*compare_maps(SCENE, TRUTH, MODEL, most=100), names),
    ]
    matrix, f1, weights, accuracy, _, maps = (go.Figure(figure) for figure in drawn)
    assert np.array_equal(matrix.data[0].text, comparison.score.confusion)
    assert matrix.layout.yaxis.range == (2.5, -0.5)
    assert f1.data[3].y == pytest.approx(comparison.entries["classical"].score.f1)
    assert len(weights.data[0].y) + len(weights.data[1].y) == len(reads.weight)
    assert accuracy.data[0].y[-1] == curve.points[4].accuracy
    assert matrix.layout.xaxis.ticktext[0] == maps.data[3].name == "&lt;b&gt;water&lt;/b&gt;"
