"""An analyst's job: polygons in, a report out, and the next scene."""

import io
import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from rasterio.warp import transform_geom
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import qviz
from qviz.data.scenes import Scene
from qviz.mapping.carrying import FarFromTraining
from qviz.mapping.report import Tally
from qviz.ui.archive import SavedPage
from tests.mapping.test_classification import BANDS, INDEX, PLACE, QUICK, command, load, save
from tests.mapping.test_page import download, drawn_classes
from tests.ui.rules import upload

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

NAMES = ("=forest", "town", "water")
PLOTS = [(top, 20 * n + 4, NAMES[n]) for top in (2, 20, 40) for n in range(3)]
"""The corner and the class of each plot, which is 5 rows by 8 columns."""
RASTER = np.zeros((50, 60), "uint8")
for top, left, name in PLOTS:
    RASTER[top : top + 5, left : left + 8] = NAMES.index(name) + 1


def write_plots(path, plots):
    features = []
    for number, (top, left, name) in enumerate(plots):
        corners = [(left, top), (left + 8, top), (left + 8, top + 5), (left, top + 5), (left, top)]
        ring = [(500_000 + 30 * x, 4_000_000 - 30 * y) for x, y in corners]
        shape = transform_geom(PLACE["crs"], "EPSG:4326", {"type": "Polygon", "coordinates": [ring]})
        features.append({"type": "Feature", "geometry": shape, "properties": {"cover": name, "plot": number}})
    Path(path).write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("scene.tif", BANDS)
    save("next.tif", BANDS[..., ::-1])
    save("labels.tif", RASTER)
    write_plots("plots.geojson", [*PLOTS, (500, 500, "town")])


def trained(**options):
    return qviz.classify("scene.tif", "plots.geojson", field="cover", **QUICK | options)


def test_polygons_in_another_crs_train_the_model_that_their_raster_does():
    from_polygons, from_raster = trained(), qviz.classify("scene.tif", "labels.tif", **QUICK)
    assert from_polygons.training_pixels == 9 * 40
    assert np.array_equal(from_polygons.model.read_weights_, from_raster.model.read_weights_)
    assert "Outside the scene: 1" in from_polygons.inputs


def test_each_feature_is_held_out_whole_even_where_two_touch():
    write_plots("plots.geojson", [(top, left, name) for _, left, name in PLOTS[:3] for top in (0, 5, 10)])
    _, test, protocol, folds = trained(score=True, buffer=0).comparison.split
    assert "held-out features" in protocol
    for _, held in folds:
        assert [len(set(test.rows[held & (test.labels == n)] // 5)) for n in (1, 2, 3)] == [1, 1, 1]


def test_a_reference_with_fewer_classes_is_matched_by_name():
    write_plots("survey.geojson", [(30, left, name) for _, left, name in PLOTS[1:3]])
    score = trained(reference="survey.geojson").comparison.score
    assert (score.classes.tolist(), score.overall) == ([2, 3], 1)


def test_the_command_prints_and_saves_names_areas_accuracies_and_the_confusion_matrix():
    said = command("--labels", "plots.geojson", "--field", "cover", "--score", "--rounds", "1")
    report = pd.read_csv("map.report.csv")
    assert list(report["name"]) == ["'=forest", "town", "water"]
    assert list(report["hectares"]) == pytest.approx([1_000 * 0.09] * 3)
    assert np.array_equal(report.filter(like="mapped as"), 120 * np.eye(3))
    assert np.array_equal(report[["user's accuracy", "producer's accuracy"]], np.ones((3, 2)))
    assert all(text in said for text in (*report.columns, "water", "Random forest", "smoothed classically"))
    with rasterio.open("map.tif") as file:
        assert file.tags(1)["CLASS_3"] == "water"


def test_the_confidence_is_the_probability_of_the_mapped_class():
    save("scene.tif", BANDS * (np.arange(60) > 0), nodata=0)
    model = trained(confidence="sure.tif", smooth=0).model
    with rasterio.open("sure.tif") as file:
        found, place = file.read(1, masked=True), {"crs": file.crs, "transform": file.transform}
    assert place == PLACE and found.mask[:, 0].all()
    expected = model.predict_proba(np.dstack(BANDS)[:, 1:].reshape(-1, 2)).max(axis=1)
    assert found.compressed() == pytest.approx(expected, abs=1e-5)


EARTH = 51_006_562_172
"""The WGS 84 ellipsoid's area in hectares."""


@pytest.mark.parametrize(
    ("crs", "transform", "shape", "hectares"),
    [
        ("EPSG:4326", (0.5, 0, -180, 0, -0.5, 90), (360, 720), EARTH),
        ("EPSG:4326", (0.5, 0, 170, 0, -0.5, 90), (180, 40), EARTH / 36),
        ("EPSG:2264", (100, 0, 2e6, 0, -100, 7e5), (10, 10), 100 * (100 * 1200 / 3937) ** 2 / 1e4),
        # At 60° north, Web Mercator's metres are half as long, and the ellipsoid adds 0.337%.
        ("EPSG:3857", (10, 0, 0, 0, -10, 8_399_788), (10, 10), 1.00337 / 4),
    ],
)
def test_hectares_are_those_on_the_ground(crs, transform, shape, hectares):
    tally = Tally(Scene.from_array(np.ones(shape), crs=crs, transform=rasterio.Affine(*transform)), [1])
    for rows in (slice(0, 3), slice(3, shape[0])):
        tally.add(rows, np.ones(shape, int)[rows])
    assert tally.hectares[1] == pytest.approx(hectares, rel=1e-4)


def test_a_scene_without_a_place_has_no_hectares():
    result = qviz.classify(np.dstack(BANDS), RASTER, report="report.csv", **QUICK)
    assert list(result.table()) == ["class", "pixels"]


def test_a_fitted_model_maps_and_scores_the_next_scene_under_its_class_names():
    first = trained()
    second = qviz.classify("next.tif", output="map.tif", model=first.model, reference=3 - INDEX)
    assert np.array_equal(load("map.tif"), 3 - INDEX)
    assert (second.model, second.warning, second.comparison.score.overall) == (first.model, "", 1)
    assert tuple(second.table()["name"]) == NAMES


def test_the_next_scenes_scale_and_offset_are_honoured():
    save("next.tif", (BANDS + 50) * 4)
    with rasterio.open("next.tif", "r+") as file:
        file.scales, file.offsets = (0.25, 0.25), (-50, -50)
    qviz.classify("next.tif", output="map.tif", model=trained().model)
    assert np.array_equal(load("map.tif"), INDEX + 1)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_scene_far_from_the_training_range_is_warned_of(by_hand):
    model = qviz.QMSVM(**QUICK).fit(BANDS[:, 0].T, INDEX[0]) if by_hand else trained().model
    with pytest.warns(FarFromTraining, match="in 2 of its 2 bands"):
        qviz.classify(np.dstack(BANDS) / 3, model=model)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (None, {}, "Give labels"),
        (LinearSVC(), {}, "Give labels"),
        (LinearSVC().fit([[0], [1]], [1, 2]), {}, "has 2 bands, but the model is trained on 1"),
        (LinearSVC().fit(np.eye(2), ["a", "b"]), {}, "whole numbers"),
        (LinearSVC().fit(np.eye(2), [1, 2]), {"score": True}, "score needs labels"),
        (LinearSVC().fit(np.eye(2), [1, 2]), {"confidence": "c.tif"}, "no probabilities"),
        (LogisticRegression().fit(np.eye(2), [1, 2]), {"confidence": "map.tif"}, "name of its own"),
        (LogisticRegression().fit(np.eye(2), [1, 2]), {"confidence": "next.tif"}, "one of the inputs"),
    ],
)
def test_what_cannot_be_applied_is_refused_and_nothing_is_written(model, options, message):
    with pytest.raises(ValueError, match=message):
        qviz.classify("next.tif", output="map.tif", model=model, **options)
    assert not Path("map.tif").exists()


def test_the_command_applies_its_model_to_several_scenes():
    for index, band in enumerate(BANDS // 3):
        save(f"B{index}.tif", band)
    said = command("--apply-to", "next.tif", "B0.tif,B1.tif", "--rounds", "1")
    assert np.array_equal(load("map-next.tif"), 3 - INDEX)
    assert list(pd.read_csv("map-next.report.csv").pixels) == [1_000] * 3
    assert said.count("far from the training range") == 1 and "Warning for map-B0.tif" in said


def test_further_scenes_with_alike_names_each_get_a_map():
    Path("june").mkdir()
    for name in ("next-3.tif", "june/next.tif"):
        save(name, BANDS)
    command("--apply-to", "next.tif", "next-3.tif", "june/next.tif", "--rounds", "1")
    assert len(list(Path().glob("map-next*.tif"))) == 3


@pytest.mark.parametrize(
    ("name", "bands", "message"), [("one.tif", 1, "has 1 bands"), ("map.tif", 2, "inputs")]
)
def test_the_command_checks_every_further_scene_before_it_trains(name, bands, message, tmp_path):
    save(name, BANDS[:bands])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=message):
        command("--apply-to", "next.tif", "--apply-to", name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_quantum_kernel_is_scored_beside_an_svc_on_it_and_one_on_rbf():
    result = trained(kernel=qviz.QuantumKernel("angle", qubits=1), reference=INDEX + 1)
    kernels = {
        key: entry.fit.model.get_params().get("kernel") for key, entry in result.comparison.entries.items()
    }
    assert (kernels["same kernel"], kernels["classical"]) == (result.model.kernel, "rbf")
    assert "2 features were reduced to 1" in result.inputs


def test_the_command_takes_a_kernel():
    assert "(angle kernel, simulated)" in command("--kernel", "angle", "--rounds", "1")
    assert np.array_equal(load("map.tif"), INDEX + 1)


@pytest.fixture
def page():
    with closing(qviz.map_page("scene.tif", "plots.geojson", field="cover", **QUICK)) as page:
        yield page.wait()


def test_the_page_says_when_bands_are_reduced_to_the_qubits(page):
    page.update(kernel="angle", qubits=1)
    assert "reduced to 1" in page.wait().view.protocol.text


def test_the_page_shows_and_exports_what_classify_writes():
    noisy = BANDS + np.random.default_rng(0).integers(900, size=BANDS.shape, dtype="uint16")
    save("scene.tif", noisy)
    trained(output="map.tif", confidence="confidence.tif", report="report.csv", reference=INDEX + 1)
    with closing(qviz.map_page("scene.tif", "plots.geojson", INDEX + 1, field="cover", **QUICK)) as page:
        assert np.array_equal(drawn_classes(page.wait()), load("map.tif"))
        for name in ("map.tif", "confidence.tif"):
            assert np.array_equal(load(io.BytesIO(download(page, name))), load(name))
        assert download(page, "report.csv") == Path("report.csv").read_bytes()
        page.update(view="accuracy")
        shown = [row[1] for row in page.wait().view.classes.rows]
    assert shown == [f"{area:.1f} ha" for area in pd.read_csv("report.csv").hectares]


def test_uploaded_polygons_ask_for_their_column_and_become_a_stroke_each():
    with closing(qviz.map_page("scene.tif", **QUICK)) as page:
        upload(page, "labels", Path("plots.geojson"))
        assert [name for name, _ in page._control("field")["choices"]] == ["", "cover", "plot"]
        page.update(field="cover")
        assert np.array_equal(page.wait().labels, RASTER)
        assert (tuple(page.painting.names.values()), len(page.painting.strokes)) == (NAMES, 9)


@pytest.mark.parametrize("name", ["labels.gpkg", "labels.geojson"])
def test_strokes_exported_as_polygons_come_back_with_their_names(page, name):
    Path(name).write_bytes(download(page, name))
    labels = qviz.data.Labels.open(name, page.source.scene)
    assert np.array_equal(labels.read(), RASTER) and tuple(labels.names.values()) == NAMES


def test_the_page_offers_to_keep_its_model_for_the_next_scene(page):
    model = page.model
    assert page._control("keep_model")["hidden"]
    upload(page, "image", Path("next.tif"))
    assert "Keep the last scene's model" in page.wait().view.advice.text and page.model is None
    page.update(keep_model=True)
    assert page.wait().model is model
    assert np.array_equal(load(io.BytesIO(download(page, "map.tif"))), 3 - INDEX)
    assert tuple(entry["name"] for entry in page.canvas.legend) == NAMES


def test_a_kept_model_is_scored_on_a_reference_by_its_own_class_names(page):
    write_plots("survey.geojson", [(30, 24, "town"), (30, 4, "water")])
    upload(page, "image", Path("next.tif"))
    upload(page.wait(), "reference", Path("survey.geojson"))
    page.update(keep_model=True, reference_field="cover", view="accuracy")
    score = page.wait().view.scores.value.score
    assert (score.classes.tolist(), score.overall) == ([2, 3], 1)


@pytest.mark.parametrize(("trained_by", "chosen"), [("qsvc", "stack"), ("stack", "qsvc")])
def test_the_reads_view_follows_a_kept_model_and_not_the_method_last_chosen(trained_by, chosen):
    with closing(qviz.map_page("scene.tif", RASTER * (RASTER < 3), method=trained_by, **QUICK)) as page:
        upload(page.wait(), "image", Path("next.tif"))
        page.wait().update(method=chosen, keep_model=True, view="reads")
        assert ("equal weights" in page.wait().view.note.text) == (trained_by == "qsvc")


def test_the_page_warns_of_a_kept_model_on_unlike_values(page):
    save("next.tif", BANDS // 3)
    upload(page, "image", Path("next.tif"))
    page.wait().update(keep_model=True)
    assert "far from the training range" in page.wait().view.advice.text


def test_the_page_keeps_no_model_for_another_number_of_bands(page):
    save("next.tif", BANDS[0])
    upload(page, "image", Path("next.tif"))
    assert page.wait()._control("keep_model")["hidden"]
    page.update(keep_model=True)
    with pytest.raises(ValueError, match="has 1 bands"):
        page.wait()


def test_links_and_files_that_lack_smoothing_open_without_it(page):
    fresh = page.settings
    assert (fresh.smooth, fresh.with_query({}).smooth, fresh.with_query({"seed": "1"}).smooth) == (10, 10, 0)
    page.prepare(SavedPage({"scene": "own", **QUICK}, {}, {}))(False)
    assert page.settings.smooth == 0
