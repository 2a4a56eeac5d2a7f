"""Scenes as people bring them: fill, turned photos, sidecars, and the keys under which strokes are kept."""

import gzip

import numpy as np
import pytest
import rasterio.shutil
from PIL import Image, ImageOps

from qviz.data.builtin_scenes import load_scene
from qviz.data.labels import Labels
from qviz.data.scenes import Scene, read_scene
from qviz.mapping import format_1
from qviz.mapping.strokes import LabelClass, Painting, Stroke
from tests.data.test_scenes import NOISE, PLACE, write

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

BORDER = np.pad(np.zeros((52, 72), bool), 4, constant_values=True)


def photo(path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(NOISE).save(path, exif=exif)
    return path


def unusual_files(folder):
    write(folder / "alpha.tif", np.dstack([NOISE, NOISE[..., 0] - 1]), photometric="RGB", alpha="YES")
    write(folder / "fill.tif", np.where(BORDER[..., None], -9999, NOISE.astype("int16")))
    photo(folder / "turned.png", 6)
    first, *rest = (Image.fromarray(NOISE[..., band]) for band in range(3))
    first.save(folder / "pages.tif", save_all=True, append_images=rest)


@pytest.mark.parametrize("fill", [0, -9999])
def test_untagged_fill_is_no_data(tmp_path, fill):
    path = write(tmp_path / "a.tif", np.where(BORDER[..., None], fill, NOISE.astype("int16")))
    assert np.array_equal(read_scene(path).read()[1], ~BORDER)


def test_black_in_a_photo_is_data(tmp_path):
    Image.fromarray(NOISE * ~BORDER[..., None]).save(tmp_path / "a.png")
    assert read_scene(tmp_path / "a.png").read()[1].all()


def test_in_a_placed_picture_the_collar_is_fill_but_a_black_lake_is_not(tmp_path):
    picture = NOISE * ~BORDER[..., None]
    picture[20:30, 20:30] = 0
    assert np.array_equal(read_scene(write(tmp_path / "a.tif", picture)).read()[1], ~BORDER)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_stands_as_pillow_shows_it(tmp_path, orientation):
    path = photo(tmp_path / "a.png", orientation)
    with Image.open(path) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
    for scene in (read_scene(path, untrusted=True), read_scene(path).tiled()):
        assert np.array_equal(scene.read(np.s_[5:40, 10:55])[0], upright[5:40, 10:55])


@pytest.mark.parametrize("sidecar", ["a.pgw", "a.png.aux.xml"])
def test_a_sidecar_uploaded_with_its_image_places_it_as_gdal_would(tmp_path, sidecar):
    write(tmp_path / "a.png", NOISE, driver="PNG", worldfile="YES" if sidecar == "a.pgw" else "NO")
    (tmp_path / "elsewhere").mkdir()
    written = tmp_path / ("a.wld" if sidecar == "a.pgw" else sidecar)
    moved = written.rename(tmp_path / "elsewhere" / sidecar)
    scene = read_scene([moved, tmp_path / "a.png"], untrusted=True)
    assert scene.transform == PLACE["transform"]
    assert scene.crs == (None if sidecar == "a.pgw" else PLACE["crs"])


def test_a_sidecar_without_its_image_is_refused(tmp_path):
    (tmp_path / "b.pgw").write_text("10\n0\n0\n-10\n5\n5\n")
    with pytest.raises(ValueError, match="image of the same name"):
        read_scene([tmp_path / "b.pgw", photo(tmp_path / "a.png", 1)])


def test_scenes_that_differ_in_one_pixel_have_different_digests():
    values = np.random.default_rng(0).random((2100, 700, 3), np.float32)
    other = values.copy()
    other[1001, 3, 2] += 1
    assert Scene.from_array(values).digest != Scene.from_array(other).digest


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("alpha.tif", "9d35ca588464c318491e945b11410a18"),
        ("fill.tif", "fa1b9b5b42ec62c2980d7206c1ad1b28"),
        ("turned.png", "0ba5c640e695950c537e4408ea57e43b"),
        ("pages.tif", "f6d5ab8a262d61d7de8019ba4fce74b0"),
    ],
)
def test_a_file_that_now_reads_differently_still_has_its_key_of_format_1(tmp_path, name, stored):
    unusual_files(tmp_path)
    assert format_1.digest(read_scene(tmp_path / name, untrusted=True).tiled()) == stored


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("indian-pines", "507f828c8eed22da3035355b68d070a4"),
        ("north-carolina", "ac07685a4ad17c360146a70c74d66d94"),
        ("38-cloud", "d058ad9eeef1d56ddc5b7d6552aafdfb"),
    ],
)
def test_a_built_in_scene_still_has_its_key_of_format_1(shared, name, stored):
    assert format_1.digest(load_scene(name).scene) == stored


@pytest.mark.parametrize("orientation", range(2, 9))
def test_strokes_of_format_1_stay_on_the_same_pixels_of_a_turned_photo(tmp_path, orientation):
    strokes = [
        Stroke(kind="polygon", label=1, points=(5, 5, 20, 5, 20, 12, 5, 12)),
        Stroke(kind="runs", label=1, points=(40, 30, 50)),
    ]
    painting = Painting(classes=[LabelClass(id=1, name="a", colour="#000000")], strokes=strokes)
    scene = read_scene(photo(tmp_path / "a.png", orientation))
    now = scene.read()[0][format_1.upgrade(painting, scene).cover(scene.shape).raster() > 0]
    assert sorted(now.tolist()) == sorted(NOISE[painting.cover(NOISE.shape[:2]).raster() > 0].tolist())


def test_a_scene_knows_the_files_behind_a_vrt_and_behind_bands_left_out(tmp_path):
    first, second = (write(tmp_path / f"{band}.tif", NOISE[..., band]) for band in range(2))
    rasterio.shutil.copy(first, tmp_path / "a.vrt", driver="VRT")
    files = read_scene([tmp_path / "a.vrt", second]).select([0]).files
    assert set(files) == {str(path) for path in (tmp_path / "a.vrt", first, second)}


def test_band_names_may_be_an_array():
    assert Scene.from_array(NOISE, np.array(["a", "b", "c"])).band_names == ("a", "b", "c")


def scaled(path):
    write(path, np.where(BORDER[..., None], 0, NOISE.astype("uint16") + 1))
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = (0.5, 2, 1), (-10, 0, 3)
    return path


def test_values_are_scaled_and_fill_is_known_by_what_is_stored(tmp_path):
    values, valid = read_scene(scaled(tmp_path / "a.tif")).select([2, 0]).read()
    assert np.array_equal(valid, ~BORDER)
    assert np.array_equal(values[valid], ((NOISE + 1.0) * (0.5, 2, 1) + (-10, 0, 3))[valid][:, [2, 0]])


def test_a_scale_changes_no_key_of_stored_strokes(tmp_path):
    plain = read_scene(write(tmp_path / "b.tif", np.where(BORDER[..., None], 0, NOISE.astype("uint16") + 1)))
    scene = read_scene(scaled(tmp_path / "a.tif"))
    assert (format_1.digest(scene), scene.digest) == (format_1.digest(plain), plain.digest)


@pytest.mark.parametrize("form", ["bil", "gzipped ENVI", "pages"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, form):
    unusual_files(tmp_path)
    path = tmp_path / {"bil": "a.bil", "gzipped ENVI": "a.img", "pages": "pages.tif"}[form]
    if form != "pages":
        rasterio.shutil.copy(
            write(tmp_path / "a.tif", NOISE), path, driver="EHdr" if form == "bil" else "ENVI"
        )
    if form == "gzipped ENVI":
        path.write_bytes(gzip.compress(path.read_bytes()))
        (tmp_path / "a.hdr").write_text((tmp_path / "a.hdr").read_text() + "file compression = 1\n")
    assert np.array_equal(read_scene(path).read()[0], NOISE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.raises((OSError, ValueError), match="cut short"):
        read_scene(path)


def test_a_page_of_another_size_is_left_out_with_a_warning(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "a.tif", save_all=True, append_images=[Image.new("L", (8, 6))])
    with pytest.warns(UserWarning, match="left out for their size: 2"):
        assert len(read_scene(tmp_path / "a.tif").band_names) == 3


def test_labels_with_soft_edges_are_refused_and_the_same_with_hard_edges_are_not():
    picture, scene = np.zeros((60, 80, 3), np.uint8), Scene.from_array(NOISE)
    picture[10:30, 10:30], picture[40:50, 40:70] = (255, 0, 0), (0, 0, 255)
    assert Labels.open(picture, scene).colours == {1: "#ff0000", 2: "#0000ff"}
    picture[10:30, 30:33, 0] = 190, 128, 60
    with pytest.raises(ValueError, match="hard-edged pencil"):
        Labels.open(picture, scene)
