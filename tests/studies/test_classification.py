import resource

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.warp import calculate_default_transform, reproject
from typer.testing import CliRunner

import qviz
from qviz.cli import app
from qviz.data import scenes
from qviz.runtime import Cancelled, Job, watch
from qviz.studies import pixels
from qviz.studies.export import write_map

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 500_000, 0, -30, 4_000_000)}
INDEX = np.repeat([0, 1, 2], 20)[None].repeat(50, axis=0)
BANDS = (1_000 + 500 * INDEX + np.random.default_rng(0).integers(100, size=(2, 50, 60))).astype("uint16")
VALID = np.ones((50, 60), bool)
VALID[3:9, 10:30] = False
PAINTED = np.isin(np.arange(50), [5, 6, 25, 26, 45, 46])[:, None]
QUICK = {"num_reads": 16, "rounds": 1}


def save(name, array, **profile):
    array = array.reshape(-1, *array.shape[-2:])
    size = array.shape[::-1]
    with rasterio.open(name, "w", "GTiff", *size, dtype=array.dtype, **PLACE | profile) as file:
        file.write(array)


def load(name):
    with rasterio.open(name) as file:
        return file.read(1, masked=True).filled(0)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scenes, "_WINDOW_VALUES", 1_500)
    save("scene.tif", BANDS * VALID, nodata=0)
    save("labels.tif", ((INDEX + 1) * PAINTED).astype("uint8"))


@pytest.mark.parametrize(
    ("values", "nodata", "dtype", "kept"),
    [
        ((3, 7, 200), 255, "uint8", 255),
        ((3, 7, 255), 255, "uint8", 0),
        ((3, 7, 200), -9999, "uint8", 0),
        ((3, 7, 200), np.nan, "uint8", 0),
        ((111, 512, 40_000), 65_535, "uint16", 65_535),
        ((-1, 1, 100_000), -9999, "int32", -9999),
    ],
)
def test_the_map_keeps_the_labels_values_and_the_scenes_place_and_gaps(values, nodata, dtype, kept):
    truth = np.array(values, "int32")[INDEX]
    save("scene.tif", np.where(VALID, BANDS.astype("float32"), nodata), nodata=nodata)
    save("labels.tif", np.where(PAINTED, truth, -5), nodata=-5)
    result = qviz.classify("scene.tif", "labels.tif", "map.tif", **QUICK)
    assert np.array_equal(load("map.tif"), truth * VALID)
    assert result.training_pixels == np.sum(PAINTED & VALID)
    assert result.counts == {value: np.sum(truth * VALID == value) for value in values}
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform, file.nodata, file.dtypes) == (*PLACE.values(), kept, (dtype,))
        assert dtype == "int32" or len({file.colormap(1)[value] for value in values}) == 3


def test_the_labels_colour_table_carries_over_to_geotiff_and_png():
    with rasterio.open("labels.tif", "r+") as file:
        file.write_colormap(1, {1: (9, 8, 7), 2: (200, 0, 0), 3: (0, 0, 99)})
    for name in ("map.tif", "map.png"):
        qviz.classify("scene.tif", "labels.tif", name, **QUICK)
    with rasterio.open("map.tif") as file, Image.open("map.png") as picture:
        assert file.colormap(1)[2] == (200, 0, 0, 255)
        assert np.array_equal(picture, (INDEX + 1) * VALID)
        shown = np.array(picture.convert("RGBA"))
    assert shown[0, 0].tolist() == [9, 8, 7, 255]
    assert np.array_equal(shown[..., 3] > 0, VALID)


@pytest.mark.filterwarnings("ignore:Use `@` matmul")
def test_labels_in_another_projection_are_reprojected():
    with rasterio.open("labels.tif") as file:
        transform, width, height = calculate_default_transform(file.crs, "EPSG:4326", 60, 50, *file.bounds)
        moved, place = np.zeros((height, width), "uint8"), {"transform": transform, "crs": "EPSG:4326"}
        reproject(rasterio.band(file, 1), moved, dst_transform=transform, dst_crs="EPSG:4326")
    save("labels.tif", moved, **place)
    qviz.classify("scene.tif", "labels.tif", "map.tif", **QUICK)
    assert np.mean(load("map.tif") == (INDEX + 1) * VALID) > 0.98


def test_a_fully_labelled_scene_is_sampled_as_it_is_read_and_keeps_a_lone_pixel(monkeypatch):
    monkeypatch.setattr(pixels, "HELD_POSITIONS", 400)
    labels = INDEX + 1
    labels[0, 0] = 9
    sample = pixels.Pixels.from_raster(labels, qviz.read_scene("scene.tif"))
    assert 400 <= len(sample) <= 401
    assert 9 in sample.labels
    assert sample.rows.mean() == pytest.approx(25, abs=3)
    assert VALID[sample.rows, sample.columns].all()


@pytest.mark.parametrize("where", ["joblib", "dask"])
def test_workers_write_the_same_map(where, request):
    workers = (
        {"jobs": 2} if where == "joblib" else {"scheduler": request.getfixturevalue("dask_cluster").address}
    )
    qviz.classify("scene.tif", "labels.tif", "map.tif", **workers, **QUICK)
    assert np.array_equal(load("map.tif"), (INDEX + 1) * VALID)


@pytest.mark.parametrize("name", ["map.tif", "map.png"])
def test_a_cancelled_or_failed_run_leaves_the_earlier_map_and_nothing_else(name, tmp_path):
    model = qviz.classify("scene.tif", "labels.tif", name, **QUICK).model
    scene, before = qviz.read_scene("scene.tif"), {path: path.read_bytes() for path in tmp_path.iterdir()}
    job = Job(lambda fraction, what: fraction > 0.5 and job.cancelled.set())
    with pytest.raises(Cancelled), watch(job):
        write_map(scene, model, name)
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[tmp_path / name]) - 100, limit[1]))
    try:
        with pytest.raises(OSError, match=r"disk full|too large"):
            write_map(scene, model, name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("labels", "output", "message"),
    [
        ("labels.tif", "./scene.tif", "one of the inputs"),
        ("labels.tif", "labels.tif", "one of the inputs"),
        ("labels.tif", "map.jpg", r"\.tif or \.png"),
        ("labels.tif", "nowhere/map.tif", "folder that exists"),
        (INDEX * 0, "map.tif", "nothing is labelled"),
        (1 + ~VALID, "map.tif", "only class 1"),
        (BANDS[0], "map.tif", "band of the scene"),
    ],
)
def test_bad_input_is_refused_by_name_and_nothing_is_written(labels, output, message, tmp_path):
    with pytest.raises((ValueError, OSError), match=message):
        qviz.classify("scene.tif", labels, output)
    assert len(list(tmp_path.iterdir())) == 2


def test_the_command_stacks_band_files_and_scores_beside_the_controls():
    for index, band in enumerate([*BANDS * VALID, BANDS[0] * PAINTED]):
        save(f"{index}.tif", band, nodata=0)
    command = [
        "classify",
        "0.tif",
        "1.tif",
        "2.tif",
        "--labels",
        "labels.tif",
        "-o",
        "map.tif",
        "--rounds",
        "1",
    ]
    output = CliRunner().invoke(app, [*command, "--bands", "1,2", "--score"], catch_exceptions=False).output
    assert np.array_equal(load("map.tif"), (INDEX + 1) * VALID)
    for text in ("published rule", "Random bits", "One-versus-one", "held-out", "class 3: 1,000 pixels"):
        assert text in output


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("name", ["RGB.byte.tif", "alpha.tif", "nz_elev.tif", "L7_ETMs.tif"])
def test_real_files_are_mapped_wherever_gdal_says_that_they_have_data(name, shared, monkeypatch):
    monkeypatch.setattr(scenes, "_WINDOW_VALUES", 1_000_000)
    with rasterio.open(shared / "user-files" / name) as file:
        band, place = file.read(1), (file.crs, file.transform)
        valid = file.read_masks()[:3].all(axis=0) & np.isfinite(band)
    truth = 1 + (band > band[valid].mean())
    painted = np.random.default_rng(0).random(band.shape) < 1_000 / valid.sum()
    qviz.classify(shared / "user-files" / name, truth * painted, "map.tif", **QUICK)
    assert np.array_equal(load("map.tif") > 0, valid)
    assert np.mean((load("map.tif") == truth)[valid]) > 0.97
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform) == place
