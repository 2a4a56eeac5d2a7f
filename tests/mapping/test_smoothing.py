import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import qviz
from qviz.data.scenes import Scene
from qviz.mapping import mapper, study
from qviz.mapping.mapper import Block, Mapper
from qviz.mapping.pixels import Pixels
from qviz.mapping.smoothing import PASSES, Smoothing

TRUTH = np.repeat([[0, 4, 7]], 24, axis=1).repeat(90, axis=0)
BANDS = np.random.default_rng(0).normal(size=(90, 72, 3)) + 1.5 * (TRUTH[..., None] == [0, 4, 7])
BANDS[30:36, 20:50] = np.nan
SCENE = Scene.from_array(BANDS)
VALUES, VALID = SCENE.read()
MODEL = qviz.QMSVM(rounds=1, num_reads=16, random_state=0).fit(
    VALUES[::45].reshape(-1, 3), TRUTH[::45].ravel()
)
STROKES = np.ma.masked_array(TRUTH, np.arange(90)[:, None] + 0 * TRUTH != 5)


def test_the_compiled_loop_gives_the_weighted_means_of_valid_neighbours():
    values, valid = SCENE.read(np.s_[26:38, 14:27])
    smoothing = Smoothing.of(SCENE, 2)
    guide = (values - smoothing.mean) @ smoothing.axes.T
    places, points = np.argwhere(valid), guide[valid]
    alike = np.clip(1 - ((points[:, None] - points) ** 2).sum(axis=2) / 16, 0, 1) ** 8
    down, across = np.abs(places[:, None] - places).T
    expected = own = MODEL.predict_proba(values[valid])
    for near in ((down == 0) & (across <= 2), (across == 0) & (down <= 2)) * PASSES:
        expected = (alike * near) @ expected / (alike * near).sum(axis=1, keepdims=True)
    expected = expected * own ** (1 / 16)
    found = Block(MODEL, values, valid, smoothing).probabilities
    assert pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=1e-5) == found[:, valid].T


@given(radius=st.integers(1, 2), budget=st.integers(2_000, 30_000))
def test_a_map_made_by_window_equals_the_one_made_whole(radius, budget):
    smoothing = Smoothing.of(SCENE, radius)
    whole, by_window = Block(MODEL, VALUES, VALID, smoothing), Mapper(SCENE, MODEL, smoothing)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mapper, "TILE_VALUES", budget)
        strips = [by_window.read(window, ["ids", "confidence"]) for window in by_window.windows()]
    ids, confidence = np.hstack(strips)
    assert len(strips) > 1
    assert np.array_equal(ids, whole.ids)
    assert np.array_equal(confidence, whole.confidence, equal_nan=True)


@given(radius=st.integers(1, 4), share=st.sampled_from([0.003, 0.3]), seed=st.integers(0, 99))
def test_test_pixels_get_the_whole_maps_classes(radius, share, seed):
    smoothing = Smoothing.of(SCENE, radius)
    pixels = Pixels.from_grid(np.random.default_rng(seed).random(TRUTH.shape) < share).read(SCENE)
    whole = MODEL.classes_[Block(MODEL, VALUES, VALID, smoothing).probabilities.argmax(axis=0)]
    assert np.array_equal(Mapper(SCENE, MODEL, smoothing).at(pixels), whole[pixels.rows, pixels.columns])


def test_a_road_one_pixel_wide_survives():
    truth = np.ones((60, 60), int)
    truth[:, 30] = 2
    bands = np.random.default_rng(0).normal(truth[..., None], 0.05, (60, 60, 3))
    result = qviz.classify(bands, truth * (np.arange(60) < 9)[:, None], reference=truth, model=LinearSVC())
    assert result.comparison.score.confusion.tolist() == [[48 * 59, 0], [0, 48]]


@pytest.mark.parametrize("model", [MODEL, LogisticRegression(), LinearSVC()], ids=type)
def test_any_classifier_and_every_rival_makes_far_fewer_errors_when_smoothed(model):
    options = {"model": model.__sklearn_clone__(), "reference": TRUTH, "unlabelled": "none"}
    rough, smoothed = (qviz.classify(SCENE, STROKES, smooth=r, **options).comparison for r in (0, 4))
    assert "smoothed classically" in smoothed.split.protocol and "smooth" not in rough.split.protocol
    for key in (next(iter(rough.entries)), "classical", "forest"):
        assert 1 - smoothed.entries[key].score.overall < 0.7 * (1 - rough.entries[key].score.overall)


def test_a_large_smoothed_scene_is_scored_on_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(study, "LARGE_SCENE", 1_000)
    result = qviz.classify(SCENE, STROKES, model=LinearSVC(), reference=TRUTH, unlabelled="none")
    assert "weighted sample of 2,500" in result.scoring


@pytest.mark.parametrize("smooth", [-1, 2.5, 31, True, "3"])
def test_a_radius_that_is_not_one_is_refused(smooth):
    with pytest.raises(ValueError, match="whole number from 0 to 30"):
        qviz.classify(SCENE, STROKES, smooth=smooth)
