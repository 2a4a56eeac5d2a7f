"""Scenes and labels as people bring them, from the files to the map."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

import qviz
from qviz.data.labels import AmbiguousLabels
from qviz.mapping.figures import confusion_matrix
from tests.mapping.test_classification import INDEX, PAINTED, PLACE, QUICK, command, save

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

TRUTH = (INDEX + 1).astype("uint8")
NOISE = np.random.default_rng(0).integers(20, size=(4, 50, 60)).astype("uint8")
BANDS = 60 * TRUTH + NOISE
FROM_ZERO = np.where(PAINTED, INDEX, 255).astype("uint8")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("scene.tif", BANDS.astype("uint16"))
    save("labels.tif", TRUTH * PAINTED)


def mapped(scene="scene.tif", labels="labels.tif", **options):
    """Return the map as written, with −1 for nodata."""
    qviz.classify(scene, labels, "map.tif", **QUICK, **options)
    with rasterio.open("map.tif") as file:
        return file.read(1, masked=True).astype(int).filled(-1)


def test_infrared_marked_as_alpha_is_a_band():
    save("scene.tif", np.stack([*(100 + NOISE[:3]), BANDS[3]]), photometric="RGB", alpha="YES")
    assert np.mean(mapped() == TRUTH) > 0.95


def test_an_untagged_border_of_zeros_is_nodata():
    inside = np.pad(np.ones((42, 52), bool), 4)
    save("scene.tif", BANDS.astype("uint16") * inside)
    assert np.array_equal(mapped(), np.where(inside, INDEX + 1, -1))


def test_an_envi_file_that_was_cut_off_is_refused():
    with rasterio.open("scene.img", "w", "ENVI", 60, 50, 4, dtype="uint8", interleave="bil", **PLACE) as file:
        file.write(BANDS)
    Path("scene.img").write_bytes(Path("scene.img").read_bytes()[:9_000])
    with pytest.raises((ValueError, OSError), match="cut short"):
        mapped("scene.img")
    assert not Path("map.tif").exists()


def test_a_turned_photo_is_mapped_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(np.dstack(BANDS[:3]))).save("photo.jpg", exif=exif, quality=98)
    assert np.mean(mapped("photo.jpg", TRUTH * PAINTED) == TRUTH) > 0.98


def test_each_page_of_a_tiff_is_a_band():
    first, *rest = map(Image.fromarray, (100 + NOISE[0], BANDS[1], BANDS[2]))
    first.save("pages.tif", save_all=True, append_images=rest)
    assert np.array_equal(mapped("pages.tif"), TRUTH)


@pytest.mark.parametrize("nodata", [None, 0])
def test_class_zero_keeps_its_value_and_is_not_the_maps_nodata(nodata):
    bands = BANDS.astype("uint16")
    bands[:, 0] = 0
    save("scene.tif", bands, nodata=nodata)
    save("labels.tif", FROM_ZERO, nodata=255)
    assert np.array_equal(mapped(), np.vstack([np.full(60, -1), INDEX[1:]]))
    result = qviz.classify("scene.tif", "labels.tif", "map.png", **QUICK)
    assert result.counts == {0: 980, 1: 980, 2: 980}
    with Image.open("map.png") as picture:
        assert np.array_equal(np.array(picture)[1:], INDEX[1:])
        assert np.array_equal(np.array(picture.convert("RGBA"))[..., 3] > 0, bands[0] > 0)


@pytest.mark.parametrize("scoring", [{"score": True}, {"reference": INDEX}], ids=["folds", "reference"])
def test_class_zero_is_scored(scoring):
    save("labels.tif", FROM_ZERO, nodata=255)
    score = qviz.classify("scene.tif", "labels.tif", **scoring, **QUICK).comparison.score
    assert score.classes.tolist() == [0, 1, 2] and score.f1.tolist() == [1, 1, 1]
    assert confusion_matrix(score, {0: "water"}).table()["true class"] == ["water", "class 1", "class 2"]


def test_a_background_of_255_is_asked_about_and_the_command_says_what_it_used():
    save("labels.tif", np.where(PAINTED, TRUTH, 255))
    with pytest.raises(AmbiguousLabels, match="unlabelled"):
        mapped()
    assert np.array_equal(mapped(unlabelled=255), TRUTH)
    said = command("--unlabelled", "255", "--bands", "2,4", "--rounds", "1")
    assert "Bands (2): band 2, band 4." in said and "Classes: 1, 2, 3. Unlabelled: 255." in said


def test_a_reference_can_have_a_background_of_its_own():
    save("survey.tif", np.where(np.roll(PAINTED, 10), TRUTH, 255))
    with pytest.raises(AmbiguousLabels, match="--reference-unlabelled"):
        command("--reference", "survey.tif")
    said = command("--reference", "survey.tif", "--reference-unlabelled", "255", "--rounds", "1")
    assert "Scored on 240 reference pixels" in said and "not painted" not in said


def test_each_painted_colour_is_a_class_that_keeps_its_colour():
    colours = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255)], "uint8")[INDEX]
    Image.fromarray(colours * PAINTED[..., None]).save("labels.png")
    result = qviz.classify("scene.tif", "labels.png", "map.png", reference=colours, **QUICK)
    assert result.comparison.score.overall == 1
    with Image.open("map.png") as picture:
        assert np.array_equal(picture.convert("RGB"), colours)


@pytest.mark.parametrize("on", [1, 255])
def test_a_mask_of_two_values_is_two_classes(on):
    mask = np.where(INDEX == 2, on, 0).astype("uint8")
    save("labels.tif", mask)
    assert np.array_equal(mapped(), mask)


def test_a_class_that_lies_only_on_nodata_is_said_to_be_left_out():
    save("scene.tif", (BANDS * (INDEX < 2)).astype("uint16"), nodata=0)
    assert "where the scene has data: class 3." in qviz.classify("scene.tif", "labels.tif", **QUICK).inputs
