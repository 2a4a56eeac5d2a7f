import io
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import dimod
import numpy as np
import plotly.graph_objects as go
import pytest
import rasterio
from PIL import Image, ImageColor
from rasterio.control import GroundControlPoint
from scipy.ndimage import binary_dilation

import qviz
from qviz.data.scenes import Scene
from qviz.mapping.mapper import Mapper
from qviz.mapping.page import MapPage, fitting, source, turns
from qviz.mapping.page.settings import MapSettings
from qviz.mapping.smoothing import Smoothing
from qviz.mapping.strokes import Painting, Stroke
from qviz.plotting.palette import RED
from tests.data.test_scenes import write
from tests.ui.rules import assert_export_holds_the_drawing, exported, plots
from tests.ui.test_hardware import chip, press  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

TRUTH = np.repeat([[3, 20, 300]], 20, axis=1).repeat(50, axis=0)
BANDS = np.random.default_rng(0).normal(size=(50, 60, 3)) + 3.0 * (TRUTH[..., None] == [3, 20, 300])
BANDS[:5, :5] = np.nan
QUICK = {"smooth": 0, "rounds": 1, "num_reads": 16, "subset_size": 12}


@pytest.fixture
def page():
    with closing(qviz.map_page(BANDS, reference=TRUTH, class_names={3: "<b>lake"}, **QUICK)) as page:
        yield page.wait()


def picture(page, name, sharp=False):
    with Image.open(io.BytesIO(page.canvas._pictures[name, sharp][1])) as image:
        return np.asarray(image.convert("RGBA"))


def drawn_classes(page, name="layer", sharp=False):
    pixels = picture(page, name, sharp)
    colours = page.painting.colours.items()
    return sum(
        value * (pixels == ImageColor.getcolor(colour, "RGBA")).all(axis=2) for value, colour in colours
    )


def predicted(model):
    valid = np.isfinite(BANDS[..., 0])
    return model.predict(np.nan_to_num(BANDS).reshape(-1, 3)).reshape(valid.shape) * valid


def download(page, name):
    files = []
    page.panel.download = lambda name, content: files.append(content)
    page.view.format.value = name
    page.view.export.click()
    page.wait()
    return files[0]


def test_the_page_opens_on_the_estimator_s_own_defaults():
    ours = fitting.Recipe.of(MapSettings(), 3).build()
    assert ours.get_params() == qviz.QMSVM(random_state=0).get_params()


def test_the_map_shows_what_the_model_says_where_the_image_has_data(page):
    labels = predicted(page.model)
    assert np.mean(labels == TRUTH) > 0.85
    assert np.array_equal(drawn_classes(page), labels)
    assert np.array_equal(picture(page, "image")[..., 3] > 0, labels > 0)


def test_the_errors_layer_marks_where_the_map_and_the_reference_differ(page):
    labels = predicted(page.model)
    page.update(layer="errors")
    wrong = (picture(page.wait(), "layer") == ImageColor.getcolor(RED, "RGBA")).all(axis=2)
    assert np.array_equal(wrong, (labels != TRUTH) & (labels > 0))


def test_the_uncertainty_layer_is_darker_where_the_map_is_wrong(page):
    labels = predicted(page.model)
    page.update(layer="uncertainty")
    brightness = picture(page.wait(), "layer")[..., :3].mean(axis=2)
    assert brightness[(labels != TRUTH) & (labels > 0)].mean() < brightness[labels == TRUTH].mean()


def test_the_annealed_pixels_are_painted_and_equally_many_of_each_class(page):
    page.update(layer="annealed")
    assert sorted(page.labels[tuple(np.transpose(page.canvas.dots))]) == [3] * 4 + [20] * 4 + [300] * 4


def test_side_by_side_shows_the_reference_the_svc_and_the_model(page):
    labels = predicted(page.model)
    page.update(view="compare")
    assert np.array_equal(drawn_classes(page.wait(), "reference"), TRUTH)
    assert np.array_equal(drawn_classes(page, "model"), labels)
    assert np.array_equal(drawn_classes(page, "classical"), predicted(page.view.baseline.value))


def test_renaming_and_recolouring_redraw_without_a_new_fit(page):
    model, (first, *rest) = page.model, page.painting.classes
    changed = first.model_copy(update={"name": "sea", "colour": "#123456"})
    page.painting = Painting(classes=(changed, *rest), strokes=page.painting.strokes)
    assert page.wait().model is model
    assert np.array_equal(drawn_classes(page), predicted(model))


@pytest.mark.parametrize("sampled", [False, True])
def test_no_scored_pixel_is_near_the_paint(page, monkeypatch, sampled):
    if sampled:
        monkeypatch.setattr("qviz.mapping.pixels.PAINTED_PER_CLASS", 5)
    page.update(view="accuracy", buffer=2)
    test = page.wait().view.scores.value.split.test
    near = binary_dilation(page.labels != 0, np.ones((5, 5)))
    assert len(test) > 500 and not near[test.rows, test.columns].any()
    assert len(page.view.table.rows) == 6
    assert "<b>" not in go.Figure(page.view.confusion.figure).to_json().replace("\\u003c", "<")


def test_the_reads_view_draws_the_models_weights(page):
    page.update(view="reads")
    weights = go.Figure(page.wait().view.plot.figure).data[0].y
    assert np.array_equal(weights, page.model.read_weights_)


def test_the_training_size_view_draws_a_curve_for_each_method(page):
    page.update(view="size")
    curves = go.Figure(page.wait().view.accuracy.figure).data
    assert len(curves) == 4 and curves[0].y[-1] > 0.85


def test_the_training_size_view_has_no_control_for_the_size_that_it_varies(page):
    assert "training_pixels" in page.controls()
    page.update(view="size")
    assert "training_pixels" not in page.controls()


@pytest.mark.parametrize("view", ["paint", "compare", "accuracy", "reads", "size"])
def test_each_view_that_asks_for_the_scene_again_offers_the_upload(view):
    with closing(MapPage(scene="own", view=view)) as page:
        with pytest.raises(ValueError, match="Upload it again"):
            page.wait()
        assert "image" in page.controls() and not page._control("image")["folded"]


def test_the_smoothed_map_on_show_is_the_one_that_is_scored(page):
    for smooth in (1, 4):
        page.update(smooth=smooth)
        scores = page.wait().view.scores.value
        test = scores.split.test
        assert np.array_equal(scores.score.predicted, drawn_classes(page)[test.rows, test.columns])
        afresh = Mapper(page.source.scene, page.model, Smoothing.of(page.source.scene, smooth))
        assert np.array_equal(scores.score.predicted, afresh.at(test))


@pytest.mark.parametrize(("view", "count"), [("reads", 1), ("size", 2)])
def test_each_plot_exports_the_numbers_that_it_draws(page, view, count):
    page.update(view=view)
    assert len(plots(page.wait())) == count
    for plot in plots(page):
        assert_export_holds_the_drawing(plot, guides=["All combined"])


def test_the_accuracy_view_exports_the_counts_and_scores_that_it_shows(page):
    page.update(view="accuracy")
    table = exported(page.wait().view.confusion)
    assert "<b>lake" in table.to_string()
    counts = table.select_dtypes("number").to_numpy()
    assert page.view.table.rows[0][1] == f"{counts.trace() / counts.sum():.1%}"
    assert counts.tolist() == page.view.confusion.figure["data"][0]["text"]
    f1 = 2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1))
    assert exported(page.view.f1).iloc[:, 1].tolist() == pytest.approx(f1)
    assert page.view.f1.figure["data"][0]["y"] == pytest.approx(f1)


def test_random_bits_get_one_row_and_one_score(page):
    page.update(view="accuracy", sampler="random")
    names = [row[0] for row in page.wait().view.table.rows]
    assert len(set(names)) == len(names) == 4


def test_with_too_little_paint_the_page_says_what_to_do_next():
    with closing(qviz.map_page(BANDS, **QUICK)) as page:
        assert "Add a class" in page.wait().view.advice.text and page.model is None
        page.add_strokes([Stroke(label=1, radius=3, points=(10, 20)), Stroke(label=2, points=(2, 2))])
        assert "“class 2” where the scene has data" in page.wait().view.advice.text
        page.add_strokes([Stroke(label=2, radius=3, points=(30, 20))])
        assert not page.wait().view.advice.text and page.model.classes_.tolist() == [1, 2]
        assert page.view.summary.text.startswith("Too little to score")
        page.add_strokes([Stroke(label=n, radius=4, points=(20 * n - 10, 40)) for n in (1, 2)])
        assert "held-out strokes" in page.wait().view.protocol.text


def test_only_the_chosen_bands_are_used_and_shown(page):
    page.update(left_out=(2,), red=3, green=3, blue=3, stretch=10)
    assert page.wait().model.n_features_in_ == 2
    low, high = np.nanpercentile(BANDS[..., 2], [10, 90])
    expected = np.clip((BANDS[5:, :, 2] - low) / (high - low), 0, 1) * 255
    assert np.abs(picture(page, "image")[5:, :, 0] - expected).max() < 1.01
    page.update(first_band=2, last_band=2)
    with pytest.raises(ValueError, match="No band is left"):
        page.wait()


def test_a_reduced_scene_is_exact_where_it_is_zoomed(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_VALUES", 500)
    monkeypatch.setattr("qviz.mapping.mapper.TILE_VALUES", 500)
    with closing(qviz.map_page(BANDS, reference=TRUTH, **QUICK)) as page:
        assert picture(page.wait(), "layer").shape[1] < 20
        page.canvas._on_zoom(left=3, top=2, right=45, bottom=99)
        assert np.array_equal(drawn_classes(page.wait(), sharp=True), predicted(page.model)[2:, 3:45])


def test_a_subset_too_large_for_the_chip_names_one_that_fits(page):
    page.update(sampler="emulator", subset_size=60)
    with pytest.raises(ValueError, match="subset_size=30"):
        page.wait()
    assert list(page._control("subset_size")["marks"].values()) == [30]


def test_any_dimod_sampler_can_stand_in():
    sampler = dimod.TrackingComposite(dimod.RandomSampler())
    with closing(qviz.map_page(BANDS, reference=TRUTH, sampler=sampler, **QUICK)) as page:
        page.wait()
        assert sampler.inputs[0]["bqm"] == page.model.bqm_
        assert dict(page._control("sampler")["choices"])[page.settings.sampler].startswith(
            "TrackingComposite"
        )


def test_an_uploaded_scene_is_painted_exported_saved_and_opened_whole(shared, tmp_path):
    path = shared / "user-files" / "RGB.byte.tif"
    with closing(qviz.map_page(BANDS, **QUICK)) as page, closing(qviz.map_page(BANDS)) as other:
        page.attach("image", [path])
        page.add_strokes([Stroke(label=n, radius=5, points=(60 * n, 300, 60 * n, 350)) for n in (3, 7)])
        (tmp_path / "map.tif").write_bytes(download(page.wait(), "map.tif"))
        with rasterio.open(tmp_path / "map.tif") as made, rasterio.open(path) as scene:
            assert (made.crs, made.transform) == (scene.crs, scene.transform)
            assert made.colormap(1)[7][:3] == ImageColor.getrgb(page.painting.colours[7])
            assert np.array_equal(made.read(1), drawn_classes(page))
        with Image.open(io.BytesIO(download(page, "map.png"))) as image:
            assert np.array_equal(image, drawn_classes(page))

        page.save(tmp_path / "work.qviz")
        other.load(tmp_path / "work.qviz")
        assert other.wait().painting == page.painting
        assert np.array_equal(drawn_classes(other), drawn_classes(page))

        (tmp_path / "labels.tif").write_bytes(download(page, "labels.tif"))
        other.painting = Painting()
        other.attach("labels", [tmp_path / "labels.tif"])
        assert np.array_equal(other.labels, page.labels)


def test_ground_control_points_reach_the_exported_map(tmp_path):
    points = [
        GroundControlPoint(*at, 15 + at[1] / 1e3, 45 - at[0] / 1e3) for at in [(0, 0), (50, 0), (0, 60)]
    ]
    path = write(tmp_path / "radar.tif", BANDS, crs="EPSG:4326", transform=None, gcps=points)
    with closing(qviz.map_page(path, reference=TRUTH, **QUICK)) as page:
        assert "Exports keep its georeferencing" in page.wait()._control("scene")["note"]
        with rasterio.open(io.BytesIO(download(page, "map.tif"))) as made:
            found, crs = made.gcps
    assert crs == "EPSG:4326"
    assert [(p.row, p.col, p.x, p.y) for p in found] == [(p.row, p.col, p.x, p.y) for p in points]


def test_a_map_is_not_downloaded_without_its_crs():
    pole = rasterio.CRS.from_proj4("+proj=ob_tran +o_proj=longlat +o_lat_p=40 +lon_0=10 +datum=WGS84")
    scene = Scene.from_array(BANDS, crs=pole, transform=rasterio.Affine(0.1, 0, 1, 0, -0.1, 1))
    page = qviz.map_page(scene, reference=TRUTH, **QUICK)
    with closing(page), pytest.raises(ValueError, match="cannot hold this scene's CRS"):
        download(page.wait(), "map.tif")


def test_every_point_of_a_sparse_reference_is_scored_on_a_reduced_scene(monkeypatch):
    monkeypatch.setattr(source, "SCREEN", 10)
    points = np.zeros_like(TRUTH)
    points[30::5, ::6] = TRUTH[30::5, ::6]
    painted = TRUTH * (np.arange(50) == 10)[:, None]
    with closing(qviz.map_page(BANDS, painted, points, **QUICK)) as page:
        assert "Scored on 40 reference pixels" in page.wait().view.protocol.text


@pytest.mark.filterwarnings("ignore:Ignoring unknown kwarg")
@pytest.mark.parametrize(("method", "reference"), [("stack", None), ("qsvc", TRUTH)])
def test_one_press_of_submit_pays_for_the_map_its_scores_and_its_export(chip, method, reference):  # noqa: F811
    painted = TRUTH * np.isin(np.arange(50), [10, 40])[:, None] * (TRUTH < 300)
    settings = {"method": method, "sampler": "qpu", "rounds": 2, "subset_size": 4, "num_reads": 8}
    with closing(qviz.map_page(BANDS, painted, reference, smooth=0, **settings)) as page:
        with pytest.raises(ValueError, match="Submit"):
            page.wait()
        assert not chip.jobs
        assert np.array_equal(drawn_classes(press(page)), predicted(page.model))
        assert page.view.summary.text.startswith("Accuracy")
        paid = len(chip.jobs)
        with Image.open(io.BytesIO(download(page, "map.png"))) as image:
            assert np.array_equal(image, drawn_classes(page))
        page.update(view="accuracy")
        assert len(page.wait().view.table.rows) > 2
        for changes, cause in [({"view": "size"}, "local sampler"), ({"view": "paint", "seed": 1}, "Submit")]:
            page.update(**changes)
            with pytest.raises(ValueError, match=cause):
                page.wait()
        assert len(chip.jobs) == paid > 0


def test_a_map_keeps_its_own_title_when_the_next_model_fails(page):
    page.update(view="compare")
    page.wait().update(method="qsvc")
    with pytest.raises(ValueError, match="3 classes"):
        page.wait()
    assert page.canvas.panels[-1]["title"].startswith("QMSVM with classical stacking")


def test_strokes_are_not_put_on_the_last_scene_when_the_chosen_one_failed_to_load(page, monkeypatch):
    monkeypatch.setattr(source, "load_scene", Mock(side_effect=OSError("The download failed.")))
    own = page.painting
    page.update(scene="north-carolina")
    with pytest.raises(OSError, match="download failed"):
        page.wait()
    with pytest.raises(ValueError, match="not open yet"):
        page.add_strokes([Stroke(label=3, points=(9, 9))])
    page.update(scene="own")
    assert page.wait().painting == own


def test_no_more_visitors_refine_at_once_than_there_are_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(turns, "server_folder", lambda: tmp_path)
    monkeypatch.setattr(turns, "cpu_count", lambda: 2)
    inside, crowds = set(), []

    def rounds(visitor):
        inside.add(visitor)
        for _ in range(2):
            time.sleep(0.03)
            yield
        crowds.append(len(inside))
        inside.remove(visitor)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda visitor: list(turns.in_turn(rounds(visitor))), range(6)))
    assert len(crowds) == 6 and max(crowds) <= 2


def test_the_controls_answer_while_a_map_waits_for_its_turn(page, monkeypatch, tmp_path):
    monkeypatch.setattr(turns, "server_folder", lambda: tmp_path)
    monkeypatch.setattr(turns, "cpu_count", lambda: 1)
    monkeypatch.setattr(turns, "PATIENCE", math.inf)
    page.wait()
    with closing(turns.in_turn(range(2))) as another_visitor:
        next(another_visitor)
        page.update(rounds=4)
        passed = threading.Event()
        while page.results["map"].value is None:
            time.sleep(0.01)
        page.submit(page.worker, "other", lambda: None, lambda *_: passed.set(), print)
        assert passed.wait(60)
        assert not page.results["map"].complete
    assert page.wait().model.finished_


def test_no_crop_of_indian_pines_is_blue():
    colours = map(ImageColor.getrgb, source.Source.built_in("indian-pines").reference.colours.values())
    assert not any(blue > max(red, green) for red, green, blue in colours)


def test_bad_files_leave_the_page_as_it_was(page, tmp_path):
    Image.new("RGBA", (9, 9)).save(tmp_path / "clear.png")
    Image.new("L", (60, 50)).save(tmp_path / "blank.png")
    (tmp_path / "table.tif").write_text("a,b\n1,2\n")
    before = page.source, page.painting, page.settings, page.model
    for role, name, cause in [
        ("image", "clear.png", "no valid pixel"),
        ("image", "table.tif", "not a GeoTIFF"),
        ("labels", "blank.png", "No labelled pixel"),
        ("reference", "blank.png", "No reference pixel"),
    ]:
        with pytest.raises(ValueError, match=cause):
            page.attach(role, [tmp_path / name])
    assert (page.wait().source, page.painting, page.settings, page.model) == before


def test_each_scene_keeps_its_own_strokes(page, tmp_path):
    page.view.fill.click()
    own, labels = page.painting, page.labels
    assert len(own.strokes) > len(page.source.opening.strokes)
    assert np.array_equal(labels[labels != 0], TRUTH[labels != 0])
    page.update(scene="indian-pines")
    assert page.wait().model.n_features_in_ == 200
    page.update(scene="own")
    page.choose("The published rule, without stacking")
    assert page.wait().painting == own and page.model.combine == "softmax"

    page.save(tmp_path / "work.qviz")
    with closing(qviz.map_page(BANDS[::-1])) as other:
        other.load(tmp_path / "work.qviz")
        with pytest.raises(ValueError, match="another scene"):
            other.wait()
