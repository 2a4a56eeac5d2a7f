import pickle
from pathlib import Path, PurePath

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rasterio.transform import Affine, rowcol, xy
from rasterio.warp import transform as project

from qviz import limits
from qviz.data import scenes
from qviz.data.builtin_scenes import load_scene
from qviz.data.labels import Labels
from qviz.data.scenes import Scene, as_scene, read_scene

# Rasterio 1.4 multiplies transforms in a way that affine 3 discourages.
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

PLACE = {"crs": "EPSG:32633", "transform": Affine(10, 0, 500_000, 0, -10, 5_000_000)}
NOISE = np.random.default_rng(0).integers(1, 250, (60, 80, 3), np.uint8)


def read_labels(source, scene, *where):
    return Labels.open(source, scene, unlabelled=0).read(*where)


def write(path, values, **options):
    planes = np.moveaxis(np.atleast_3d(values), 2, 0)
    count, height, width = planes.shape
    profile = {"driver": "GTiff", "count": count, "height": height, "width": width, "dtype": planes.dtype}
    with rasterio.open(path, "w", **profile | PLACE | options) as file:
        file.write(planes)
    return path


@pytest.mark.parametrize("name", ["RGB.byte.tif", "alpha.tif", "nz_elev.tif", "L7_ETMs.tif"])
def test_real_files_read_as_rasterio_masks_them(shared, name):
    scene = read_scene(shared / "user-files" / name, untrusted=True)
    values, valid = pickle.loads(pickle.dumps(scene)).read()
    with rasterio.open(shared / "user-files" / name) as file:
        expected = np.moveaxis(file.read(masked=True), 0, 2)[..., : 3 if name == "alpha.tif" else None]
        assert (scene.crs, scene.transform) == (file.crs, file.transform)
    assert np.array_equal(valid, ~np.ma.getmaskarray(expected).any(axis=2))
    assert np.array_equal(values[valid], expected[valid])


def test_nodata_nan_and_alpha_make_one_mask_that_follows_the_bands_read(tmp_path):
    values = np.ones((4, 5, 3), np.float32)
    values[0, 0, 0], values[1, 1, 1], values[2, 2, 2], values[3, 3, 1] = -1, np.nan, 0, -3.4e38
    path = write(tmp_path / "a.tif", values, nodata=-1)
    with rasterio.open(path, "r+") as file:
        file.colorinterp = [*file.colorinterp[:2], rasterio.enums.ColorInterp.alpha]
    assert np.array_equal(read_scene(path).read()[1], ~np.eye(4, 5, dtype=bool))
    assert np.argwhere(~read_scene(path).read(bands=[0])[1]).tolist() == [[0, 0], [2, 2]]


@pytest.mark.parametrize(("dtype", "count"), [("uint16", 250), ("int32", 1), ("float64", 2)])
def test_values_are_not_rounded(tmp_path, dtype, count):
    values = (np.random.default_rng(0).random((3, 4, count)) * (6e4 if count > 2 else 2e9)).astype(dtype)
    assert np.array_equal(read_scene(write(tmp_path / "a.tif", values)).read()[0], values)


@pytest.mark.parametrize(("name", "mode"), [("a.png", "RGB"), ("a.png", "P"), ("a.jpg", "RGB")])
def test_pictures_read_as_pillow_shows_them(tmp_path, name, mode):
    Image.fromarray(NOISE).convert(mode).save(tmp_path / name, subsampling=0)
    scene = read_scene(tmp_path / name, untrusted=True)
    with Image.open(tmp_path / name) as image:
        assert np.abs(scene.read()[0] - np.asarray(image.convert("RGB"))).max() <= 3 * (name == "a.jpg")
    assert (scene.crs, scene.transform, scene.rgb) == (None, None, (0, 1, 2))


@pytest.fixture(scope="module")
def by_band(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bands")
    return read_scene([write(folder / f"b{band}.tif", NOISE[..., band]) for band in range(3)])


@given(top=st.integers(0, 30), left=st.integers(0, 50), step=st.sampled_from([1, 3, 5]))
def test_files_and_arrays_give_the_same_reduced_window(by_band, top, left, step):
    window, size = np.s_[top : top + 30, left : left + 30], (30 // step, 30 // step)
    expected = NOISE[window][step // 2 :: step, step // 2 :: step][..., [2, 0]]
    for scene in (by_band, Scene.from_array(NOISE)):
        assert np.array_equal(scene.read(window, size, bands=[2, 0])[0], expected)


def test_scattered_pixels_come_back_in_order_across_tiles(by_band, monkeypatch):
    monkeypatch.setattr(scenes, "_WINDOW_VALUES", 3000)
    rows, columns = np.random.default_rng(0).integers(0, (60, 80), (50, 2)).T
    assert np.array_equal(by_band.pixels(rows, columns)[0], NOISE[rows, columns])
    assert by_band.band_names == ("b0", "b1", "b2")


def test_the_digest_follows_the_pixels_and_not_the_file(by_band, tmp_path):
    with rasterio.open(write(tmp_path / "same.tif", NOISE), "r+") as file:
        file.build_overviews([2, 4], rasterio.enums.Resampling.average)
    assert read_scene(file.name).digest == by_band.digest
    assert read_scene(write(tmp_path / "other.tif", NOISE[::-1])).digest != by_band.digest


def test_labels_in_another_crs_land_where_their_coordinates_say(by_band, tmp_path):
    labels, grid = NOISE[:8, :9, 0] % 40 + 1, Affine(0.0007, 0, 15.001, 0, -0.0005, 45.153)
    path = write(tmp_path / "labels.tif", labels, crs="EPSG:4326", transform=grid)
    centres = xy(PLACE["transform"], *np.indices(by_band.shape).reshape(2, -1))
    rows, columns = np.clip(rowcol(grid, *project(PLACE["crs"], "EPSG:4326", *centres)), -1, [[8], [9]])
    expected = np.pad(labels, (0, 1))[rows, columns].reshape(by_band.shape)
    assert 0.2 < np.mean(expected > 0) < 0.8
    assert np.mean(read_labels(path, by_band) == expected) > 0.999
    assert np.array_equal(
        read_labels(path, by_band, np.s_[9:30, 5:40]), read_labels(path, by_band)[9:30, 5:40]
    )


def test_averaged_overviews_of_labels_make_up_no_classes(by_band, tmp_path):
    labels = np.where(NOISE[..., 0] > 125, 10, 90).astype(np.uint8)
    with rasterio.open(write(tmp_path / "labels.tif", labels), "r+") as file:
        file.build_overviews([2, 4], rasterio.enums.Resampling.average)
    assert np.array_equal(read_labels(file.name, by_band, None, (12, 16)), labels[2::5, 2::5])


def test_a_stack_is_placed_by_whichever_band_has_georeferencing(tmp_path):
    Image.fromarray(NOISE[..., 0]).save(tmp_path / "a.png")
    assert read_scene([tmp_path / "a.png", write(tmp_path / "b.tif", NOISE)]).georeferencing == PLACE


@pytest.mark.parametrize(("name", "mode"), [("a.png", "RGBA"), ("a.png", "P"), ("a.jpg", "RGB")])
def test_a_tiled_copy_of_a_picture_reads_the_same_and_goes_with_its_scene(tmp_path, name, mode):
    picture = Image.fromarray(np.dstack([NOISE, NOISE[..., 0] // 200 * 255]))
    picture.convert(mode).save(tmp_path / name)
    scene = read_scene(tmp_path / name, untrusted=True)
    expected, copy = scene.read(), scene.tiled()
    assert expected[1].all() == (mode == "RGB")
    (tmp_path / name).unlink()
    assert all(map(np.array_equal, copy.read(), expected))
    path = Path(copy.sources[0][0].path)
    del copy
    assert not path.exists()


def test_a_coarser_band_is_put_on_the_finest_grid(tmp_path):
    coarse = write(
        tmp_path / "20m.tif", NOISE[:30, :20, 0], transform=Affine(20, 0, 500_000, 0, -20, 5_000_000)
    )
    values, valid = read_scene([coarse, write(tmp_path / "10m.tif", NOISE[..., 1])]).read()
    assert np.array_equal(values[:, :40, 0], np.kron(NOISE[:30, :20, 0], np.ones((2, 2))))
    assert valid[:, :40].all() and not valid[:, 40:].any()


def test_labels_that_cannot_be_right_are_refused(by_band, tmp_path):
    Image.fromarray(NOISE[:9, :9, 0]).save(tmp_path / "small.png")
    for labels, cause in [
        (tmp_path / "small.png", "not on the scene's grid"),
        (write(tmp_path / "rgb.tif", NOISE), "hard-edged pencil"),
        (
            write(tmp_path / "local.tif", NOISE[..., 0] % 3 + 1, crs='LOCAL_CS["x",UNIT["metre",1]]'),
            "local.tif has a CRS",
        ),
        (NOISE[..., 0] / 7, "whole numbers"),
        (NOISE[..., 0].T, "shape"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read_labels(labels, by_band)


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.7])
def test_a_truncated_file_is_refused_on_opening(tmp_path, name, kept):
    path = tmp_path / name
    Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises((ValueError, OSError), match=f"{name} is .*cut short"):
        read_scene(path, untrusted=True)


def test_empty_missing_and_wrong_files_name_their_cause(tmp_path):
    with pytest.raises(ValueError, match="no valid pixel"):
        read_scene(write(tmp_path / "empty.tif", NOISE * 0, nodata=0))
    with pytest.raises(FileNotFoundError, match="no file"):
        read_scene(tmp_path / "missing.tif")
    (tmp_path / "notes.tif").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="not a raster"):
        read_scene(tmp_path / "notes.tif")


def test_an_upload_cannot_bring_in_another_file(tmp_path):
    other = write(tmp_path / "other.tif", NOISE[..., 0])
    (tmp_path / "virtual.tif").write_text(
        '<VRTDataset rasterXSize="80" rasterYSize="60"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f"<SourceFilename>{other}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    assert np.array_equal(read_scene(tmp_path / "virtual.tif").read()[0], NOISE[..., :1])
    with pytest.raises(ValueError, match="not a GeoTIFF, PNG or JPEG"):
        read_scene(tmp_path / "virtual.tif", untrusted=True)

    with rasterio.open(write(tmp_path / "pointer.tif", NOISE[..., 1]), "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other))
    with pytest.raises(ValueError, match="points at another file"):
        read_scene(tmp_path / "pointer.tif", untrusted=True)

    Image.fromarray(NOISE).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text("10\n0\n0\n-10\n5\n5\n")
    assert read_scene(tmp_path / "a.png").transform.a == 10
    assert read_scene(tmp_path / "a.png", untrusted=True).transform is None


def test_a_small_upload_that_decodes_past_the_limit_is_refused(tmp_path):
    side = int(limits.UPLOAD_VALUES**0.5) + 1
    size = {"width": side, "height": side, "count": 1, "dtype": "uint8"}
    with rasterio.open(
        tmp_path / "huge.tif", "w", tiled=True, sparse_ok=True, nodata=0, **size, **PLACE
    ) as file:
        file.write(np.ones((1, 1, 1), "uint8"), window=((0, 1), (0, 1)))
    with pytest.raises(ValueError, match="more than the limit"):
        read_scene(tmp_path / "huge.tif", untrusted=True)
    assert read_scene(tmp_path / "huge.tif").shape == (side, side)


def test_built_in_scenes_match_their_sources(shared):
    from tensorly.datasets import load_indian_pines

    ours, theirs = load_scene("indian-pines"), load_indian_pines()
    assert np.array_equal(ours.scene.read()[0], theirs.tensor)
    assert np.array_equal(ours.reference, theirs.ticks[0])

    carolina = load_scene("north-carolina")
    values, valid = carolina.scene.read()
    infrared = values[..., carolina.scene.band_names.index("NIR")]
    brightness = {
        name: infrared[valid & (carolina.reference == n)].mean() for n, name in carolina.class_names.items()
    }
    assert min(brightness, key=brightness.get) == "water"

    clouds = load_scene("38-cloud")
    values = clouds.scene.read()[0]
    assert values[clouds.reference == 2].mean() > values[clouds.reference == 1].mean()
    assert clouds.class_names[2] == "cloud"


def test_an_array_with_its_bands_first_is_refused_unless_they_are_named():
    planes = np.ones((4, 70, 90))
    with pytest.raises(ValueError, match="looks like bands × rows × columns"):
        as_scene(planes)
    assert as_scene(np.moveaxis(planes, 0, -1)).shape == (70, 90)
    assert Scene.from_array(planes, list(map(str, range(90)))).shape == (4, 70)


def test_a_scene_opens_from_any_path_like_object(shared):
    assert as_scene(PurePath(shared, "data/strata.tif")).shape == read_scene(shared / "data/strata.tif").shape
