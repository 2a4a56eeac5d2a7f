import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn import metrics

import qviz
from qviz.data.builtin_scenes import load_scene
from qviz.data.scenes import Scene
from qviz.mapping.folds import TooLittleToScore
from qviz.mapping.pixels import Pixels
from qviz.mapping.study import MapStudy
from qviz.runtime import last
from tests.mapping.test_accuracy import BANDS, MODEL, PAINT, SCENE, TRUTH

VALID = np.isfinite(BANDS[..., 0])


def split(paint, reference=None, buffer=None, **options):
    reference = None if reference is None else Pixels.from_grid(reference)
    return MapStudy.of(SCENE, paint, MODEL, **options).split(reference, buffer)


def mask(pixels):
    marked = np.zeros(SCENE.shape, bool)
    marked[pixels.rows, pixels.columns] = True
    return marked


@given(buffer=st.integers(0, 4), seed=st.integers(0, 99))
def test_exactly_the_valid_pixels_beyond_the_buffer_of_all_paint_are_scored(buffer, seed):
    paint = TRUTH * (np.random.default_rng(seed).random(TRUTH.shape) < 0.015)
    clear = ~ndimage.maximum_filter(paint > 0, 2 * buffer + 1) & VALID
    assert np.array_equal(split(paint, TRUTH, buffer, most=5).test.positions, np.argwhere(clear))


@given(buffer=st.integers(0, 3), seed=st.integers(0, 99), share=st.sampled_from([0.05, 1]))
def test_folds_score_every_label_once_and_train_on_nothing_within_the_buffer(buffer, seed, share):
    paint = TRUTH * (np.random.default_rng(seed).random(TRUTH.shape) < share)
    _, test, _, folds = split(paint, buffer=buffer, seed=seed)
    assert np.array_equal(sum(mask(test[held]) for _, held in folds), (paint > 0) & VALID)
    for training, held in folds:
        assert not (ndimage.maximum_filter(mask(test[held]), 2 * buffer + 1) & mask(training)).any()


def test_strokes_are_held_out_whole_and_their_score_is_said_to_flatter():
    _, test, protocol, folds = split(PAINT, buffer=0)
    assert "flatters the map" in protocol
    for training, held in folds:
        for label in (1, 2, 5):
            trained, tested = (set(part.rows[part.labels == label]) for part in (training, test[held]))
            assert (len(trained), len(tested), trained & tested) == (2, 1, set())


def test_a_class_in_one_place_trains_every_fold_and_is_said_to_be_unscored():
    paint = PAINT.copy()
    paint[10:, 40:] = 0
    _, test, protocol, folds = split(paint)
    assert test.classes == [1, 2] and "Only 2 of the 3 classes" in protocol
    assert all(training.classes == [1, 2, 5] for training, _ in folds)


def test_the_score_pools_the_folds_and_gives_their_spread():
    result = qviz.classify(SCENE, PAINT, score=True, model=MODEL, smooth=0)
    _, test, _, folds = result.comparison.split
    svc = result.comparison.entries["classical"].fit.model
    each = [svc.fit(t.values, t.labels).score(test.values[held], test.labels[held]) for t, held in folds]
    row = result.comparison.table().iloc[-2]
    assert row["overall accuracy"] == pytest.approx(np.average(each, weights=[f.held.sum() for f in folds]))
    assert (row["worst fold"], row["best fold"]) == (min(each), max(each))
    assert f"from {min(result.comparison.score.folds):.1%} to" in result.scoring


@pytest.mark.parametrize(
    ("paint", "reference", "buffer", "cause"),
    [
        (PAINT * (np.arange(60) < 10)[:, None], None, 3, "two separate strokes"),
        (PAINT, None, 60, "smaller buffer"),
        (PAINT, TRUTH, 60, "smaller buffer"),
        (PAINT, TRUTH * 10, 3, "classes 1, 2, 5, and the reference has 10, 20, 50"),
        (PAINT, TRUTH * (np.arange(3600) % 250 == 0).reshape(60, 60), 3, "the reference has 15 pixels"),
    ],
)
def test_too_little_to_score_names_its_cause(paint, reference, buffer, cause):
    with pytest.raises(TooLittleToScore, match=cause) as refusal:
        split(paint, reference, buffer)
    assert ("buffer" in str(refusal.value)) == (buffer == 60)


def test_classes_that_were_not_painted_are_left_out_openly():
    _, test, protocol, _ = split(PAINT * (PAINT < 5), TRUTH)
    assert test.classes == [1, 2] and "33% of the labels" in protocol


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_of_the_reference_keeps_a_rare_class_and_scores_as_the_whole_does(seed):
    rng = np.random.default_rng(seed)
    truth = np.repeat([1, 2], [360, 40])[None].repeat(400, axis=0)
    truth[-2:, :4] = truth[0, :30] = 3
    bands = truth[..., None] + rng.normal(0, 0.6, (400, 400, 2))
    paint = truth * (np.arange(400) == 0)[:, None]
    result = qviz.classify(
        Scene.from_array(bands), paint, reference=truth, model=MODEL, smooth=0, random_state=seed
    )
    true, mapped = truth[4:].ravel(), result.model.predict(bands[4:].reshape(-1, 2))
    score = result.comparison.score
    assert "stratified, weighted sample" in result.scoring
    assert score.confusion.sum(axis=1) == pytest.approx(np.bincount(true)[1:], abs=2)
    assert score.overall == pytest.approx(metrics.accuracy_score(true, mapped), abs=0.015)
    assert score.balanced == pytest.approx(metrics.balanced_accuracy_score(true, mapped), abs=0.015)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["north-carolina", "38-cloud", "indian-pines"])
def test_with_full_labels_the_score_is_within_five_points_of_the_maps_accuracy(shared, name, seed):
    data = load_scene(name)
    # A light model, whose random bits cost no annealing: the folds are what is tested.
    model = qviz.QMSVM(sampler="random", rounds=2, random_state=seed)
    study = MapStudy.of(data.scene, data.reference, model, most=5_000, seed=seed)
    fit = last(study.fit())
    values, valid = data.scene.read()
    known = valid & (data.reference != 0)
    true = fit.model.score(values[known], data.reference[known])
    score = next(study.compare(fit)).score
    assert score.confusion.sum() == known.sum()
    assert score.overall == pytest.approx(true, abs=0.05)
