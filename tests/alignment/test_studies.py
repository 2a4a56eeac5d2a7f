from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from qviz.alignment import landscape, period, toy_data
from qviz.alignment.detection import SCALES, detect, detections
from qviz.alignment.samples import Samples
from qviz.alignment.scaling import gradual, mean_against_size, one_qubit_sample
from qviz.alignment.shots import shot_kernel, shot_landscape
from qviz.alignment.training import climb


@pytest.fixture(scope="module")
def clouds(shared):
    return Samples.from_scene("38-cloud")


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
    gammas = np.linspace(0, 100, 801)
    samples = (one_qubit_sample(clouds, 500, np.random.default_rng(seed)) for seed in range(5))
    curves = np.array([landscape(x, y, gammas) for x, y in samples])
    assert 5.5 <= np.median(gammas[curves.argmax(axis=1)]) <= 7.2
    assert all(0.17 <= best <= 0.26 for best in curves.max(axis=1))


def test_only_growing_from_adjacent_points_finds_the_peak():
    assert climb(100, "adjacent", starts=200).reached.mean() >= 0.95
    assert climb(100, "random", starts=200).reached.mean() < 0.2


@pytest.mark.parametrize("n", [4, 20, 100])
def test_plain_ascent_succeeds_only_from_the_central_lobe(n):
    result = climb(n, starts=200)
    in_lobe = np.abs(result.ascent.gammas[0, :, 0] / period(n) - 0.5) < 1 / n
    assert result.reached.tolist() == in_lobe.tolist()
    assert result.reached.mean() == pytest.approx(2 / n)


def test_endless_shots_give_the_closed_form():
    result = shot_landscape(6, 10**14)
    assert result.estimated == pytest.approx(result.exact, abs=1e-6)
    assert shot_kernel(6, 2.0).error < 1e-10


def test_shot_noise_shrinks_as_the_square_root():
    few, many = (shot_landscape(6, shots) for shots in (10, 1000))
    assert 7 < np.std(few.estimated - few.exact) / np.std(many.estimated - many.exact) < 14


def test_training_lifts_alignment_on_clouds_and_matches_rbf(detection):
    accuracy = {name: scores.mean() for name, scores in detection.accuracy.items()}
    assert 0.04 < detection.alignment[0] < 0.07
    assert detection.alignment[-1] >= 0.43
    assert accuracy["trained"] == pytest.approx(accuracy["rbf"], abs=0.003)
    assert [accuracy[name] for name in ("trained", "rbf", "linear")] == pytest.approx([0.977] * 3, abs=0.004)
    assert np.mean([fold.score(np.pi)[1] for fold in detection.folds]) == pytest.approx(0.975, abs=0.004)
    assert SCALES[np.argmax(detection.sweep, axis=0)[0]] == 1


def test_the_mask_is_an_svm_on_the_gram_matrix(detection):
    def gram(A, B):
        return np.prod(np.cos(fold.gammas * (A[:, None] - B) / 2) ** 2, axis=2)

    fold = detection.folds[1]
    rows = fold.held_out[::40]
    model = SVC(kernel="precomputed", C=10).fit(gram(fold.X, fold.X), fold.y)
    expected = model.predict(gram(fold.inputs(detection.samples.X[rows]), fold.X))
    assert np.mean(detection.mask()[rows] == expected) > 0.998


def test_a_fold_learns_nothing_from_its_held_out_blocks(clouds):
    fold = next(detections(clouds, size=40, steps=3)).folds[0]
    spoilt = clouds.X.copy()
    spoilt[np.isin(clouds.groups, clouds.groups[fold.held_out])] *= 50
    again = next(detections(replace(clouds, X=spoilt), size=40, steps=3)).folds[0]
    np.testing.assert_array_equal(again.X, fold.X)
    assert len(fold.held_out) == len(clouds.X) / 4


def test_many_bands_become_four_principal_components():
    samples = Samples.from_scene("indian-pines").pair("woods", "hay")
    assert np.bincount(samples.codes).tolist() == [1265, 478]
    inputs = samples.fit_inputs(np.arange(len(samples.X)), 4)(samples.X)
    expected = minmax_scale(PCA(4, svd_solver="full").fit_transform(samples.X.astype(float)))
    np.testing.assert_allclose(np.abs(inputs - 0.5), np.abs(expected - 0.5), atol=1e-8)
    assert detect(samples, size=60, steps=30).accuracy["trained"].mean() > 0.98


def test_a_small_class_needs_only_two_blocks():
    samples = Samples.from_scene("indian-pines").pair("wheat", "alfalfa")
    result = detect(samples, steps=5)
    assert sorted(np.concatenate([fold.held_out for fold in result.folds])) == list(range(251))
    assert all(set(fold.y) == {-1, 1} for fold in result.folds)


def test_a_tables_units_do_not_choose_its_components():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 6))).assign(constant=0.1, kind=[0, 1] * 40)
    both = (Samples.from_table(table, "kind") for table in (frame, frame * [1e-3, 1, 1e4, 5, 1, 1, 7, 1]))
    plain, rescaled = (np.abs(samples.fit_inputs(np.arange(80), 4)(samples.X) - 0.5) for samples in both)
    np.testing.assert_allclose(plain, rescaled, atol=1e-8)


def test_a_table_counts_what_it_leaves_out_and_keeps_equal_rows_together():
    kinds = ["p", "q", "q", "p", None, ""]
    frame = pd.DataFrame({"a": [1, 2, 1, None, 4, 5], "site": list("uvwxyz"), "kind": kinds})
    samples = Samples.from_table(frame, "kind")
    assert (samples.bands, samples.classes) == (("a",), ("p", "q"))
    assert (samples.groups == samples.groups[0]).tolist() == [True, False, True]
    assert "non-numeric value: 3. Columns left out as names or free text: site." in samples.note


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.arange(9), [1] * 9, "two classes"),
        (np.ones(9), np.arange(9) % 2, "constant"),
        (np.arange(9), [0] * 8 + [1], "'1' is all in one distinct row"),
        (np.arange(200), np.arange(200), "column that holds the class"),
        (np.full(9, np.nan), np.arange(9) % 2, "no numbers"),
    ],
)
def test_data_that_cannot_be_used_is_refused_by_name(x, y, message):
    with pytest.raises(ValueError, match=message):
        detect(Samples.from_table(pd.DataFrame({"x": x, "y": y}), "y"))
