from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from qviz.alignment import landscape, period, toy_data
from qviz.studies.alignment_detection import detect, detections
from qviz.studies.alignment_pixels import Pixels, fit_inputs
from qviz.studies.alignment_scaling import gradual, mean_against_size, pixel_landscape
from qviz.studies.alignment_shots import shot_kernel, shot_landscape
from qviz.studies.alignment_training import success_rates


@pytest.fixture(scope="module")
def clouds(shared):
    return Pixels.from_scene("38-cloud")


@pytest.fixture(scope="module")
def detection(clouds):
    return detect(clouds)


def test_the_mean_alignment_falls_as_one_over_n():
    large = mean_against_size(range(100, 1001, 10))
    assert mean_against_size().power_law[0] == pytest.approx(-0.986, abs=5e-4)
    assert large.power_law[0] == pytest.approx(-1.000, abs=5e-4)
    assert 1000 * large.means[0, -1] == pytest.approx(0.7685, abs=5e-5)


def test_gradual_exponents_depend_on_the_window(clouds):
    toy = gradual()
    assert toy.means.shape == (10, 50)
    assert -0.99 < toy.power_law[0] < -0.93
    assert -0.95 < gradual(clouds).power_law[0] < -0.89
    assert -0.82 < gradual(clouds, pool=100).power_law[0] < -0.68


def test_introducing_every_point_gives_the_whole_sets_mean():
    expected = landscape(*toy_data(50), np.linspace(0, period(50), 4000, endpoint=False)).mean()
    assert gradual(pool=50, runs=2).means[:, -1] == pytest.approx([expected] * 2, abs=1e-6)


def test_one_qubit_aligns_poorly_with_clouds(clouds):
    curves = [pixel_landscape(clouds, random_state=seed) for seed in range(5)]
    assert 5.5 <= np.median([gammas[values.argmax()] for gammas, values in curves]) <= 7.2
    assert all(0.17 <= values.max() <= 0.26 for _, values in curves)


def test_only_growing_from_adjacent_points_finds_the_peak():
    rates = success_rates([4, 20, 100], starts=200)
    assert rates[100, "adjacent"] >= 0.95
    assert rates[100, "random"] < 0.2
    assert rates[4, None] > rates[20, None] > rates[100, None]
    assert rates[100, None] < 0.06


def test_shot_noise_shrinks_as_the_square_root():
    few, many = (shot_landscape(6, shots) for shots in (10, 1000))
    assert shot_kernel(6, 2.0).error < 1e-10
    assert 7 < np.std(few.estimated - few.exact) / np.std(many.estimated - many.exact) < 14


def test_training_lifts_alignment_on_clouds_and_matches_rbf(detection):
    accuracy = {name: scores.mean() for name, scores in detection.accuracy.items()}
    assert 0.04 < detection.alignment[0] < 0.07
    assert detection.alignment[-1] >= 0.43
    assert accuracy["trained"] == pytest.approx(accuracy["rbf"], abs=0.003)
    assert [accuracy[name] for name in ("trained", "rbf", "linear")] == pytest.approx([0.977] * 3, abs=0.004)
    assert np.mean([fold.score(np.pi)[1] for fold in detection.folds]) == pytest.approx(0.975, abs=0.004)
    assert max(detection.sweep, key=lambda trial: trial.alignment).scale == 1


def test_the_mask_is_an_svm_on_the_gram_matrix(detection):
    def gram(A, B):
        return np.prod(np.cos(fold.gammas * (A[:, None] - B) / 2) ** 2, axis=2)

    fold = detection.folds[1]
    rows = fold.held_out[::40]
    model = SVC(kernel="precomputed", C=10).fit(gram(fold.X, fold.X), fold.y)
    expected = model.predict(gram(fold.inputs(detection.pixels.X[rows]), fold.X))
    assert np.mean(detection.mask()[rows] == expected) > 0.998


def test_a_fold_learns_nothing_from_its_held_out_blocks(clouds):
    fold = next(detections(clouds, size=40, steps=3)).folds[0]
    spoilt = clouds.X.copy()
    spoilt[np.isin(clouds.groups, clouds.groups[fold.held_out])] *= 50
    again = next(detections(replace(clouds, X=spoilt), size=40, steps=3)).folds[0]
    np.testing.assert_array_equal(again.X, fold.X)
    assert len(fold.held_out) == len(clouds.X) / 4


def test_many_bands_become_four_principal_components():
    pixels = Pixels.from_scene("indian-pines").pair("woods", "hay")
    assert np.bincount(pixels.codes).tolist() == [1265, 478]
    inputs = fit_inputs(pixels.X, 4)(pixels.X)
    expected = minmax_scale(PCA(4, svd_solver="full").fit_transform(pixels.X.astype(float)))
    np.testing.assert_allclose(np.abs(inputs - 0.5), np.abs(expected - 0.5), atol=1e-8)
    assert next(detections(pixels, size=60, steps=30)).accuracy["trained"].mean() > 0.98


def test_a_table_counts_what_it_leaves_out_and_keeps_equal_rows_together():
    frame = pd.DataFrame({"a": [1, 2, 1, None, 4], "site": list("vwxyz"), "kind": ["p", "q", "q", "p", None]})
    pixels = Pixels.from_table(frame, "kind")
    assert (pixels.bands, pixels.classes, pixels.groups.tolist()) == (("a",), ("p", "q"), [0, 1, 0])
    assert "2 left out" in pixels.note


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.arange(9), [1] * 9, "two classes"),
        (np.ones(9), np.arange(9) % 2, "constant"),
        (np.arange(9), [0] * 7 + [1] * 2, "'1' is in 2 distinct rows"),
        (np.arange(200), np.arange(200), "column that holds the class"),
        (np.arange(9), [0, 1], "a label for each row"),
    ],
)
def test_data_that_cannot_be_used_is_refused_by_name(X, y, message):
    with pytest.raises(ValueError, match=message):
        detect(Pixels.from_arrays(X, y))
