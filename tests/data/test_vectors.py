"""Polygons and points as labels, and labels as polygons."""

import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pyogrio
import pytest
import shapely
from rasterio import Affine, features, warp

from qviz.data import Labels, Scene, vectors
from qviz.data.classes import ZERO, AmbiguousLabels

UTM, PLACE = "EPSG:32633", Affine(10, 0, 500_000, 0, -10, 5_000_000)
SCENE = Scene.from_array(np.ones((40, 60)), crs=UTM, transform=PLACE)
TRUTH = np.kron(np.random.default_rng(0).integers(0, 4, (8, 12)), np.ones((5, 5))).astype(np.int32)


def box(left, top, right, bottom):
    """Return a rectangle of the scene's pixels."""
    return shapely.box(
        500_000 + 10 * left, 5_000_000 - 10 * bottom, 500_000 + 10 * right, 5_000_000 - 10 * top
    )


def save(path, shapes, crs=UTM, layer=None, **columns):
    shapes = [shapely.geometry.shape(warp.transform_geom(UTM, crs, shape)) for shape in shapes]
    values = [np.array(column, object if isinstance(column[0], str) else None) for column in columns.values()]
    options = {"geometry_type": "Unknown", "crs": crs, "layer": layer}
    pyogrio.raw.write(str(path), shapely.to_wkb(shapes), values, list(columns), **options)
    return path


def zipped(folder):
    parts = list(folder.glob("plots.*"))
    with zipfile.ZipFile(folder / "upload.zip", "w") as archive:
        for part in parts:
            archive.write(part, f"field work/{part.name}")
            archive.writestr(f"__MACOSX/field work/._{part.name}", "junk")
    return folder / "upload.zip"


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3035"])
@pytest.mark.parametrize("form", ["geojson", "gpkg", "shp", "zip", "uploaded parts"])
def test_polygons_in_any_crs_and_format_give_the_pixels_of_their_raster(tmp_path, form, crs):
    shapes, values = zip(*features.shapes(TRUTH, TRUTH > 0, transform=PLACE), strict=True)
    path = save(tmp_path / f"plots.{form if form[0] == 'g' else 'shp'}", shapes, crs, cover=values)
    source = {"zip": zipped, "uploaded parts": lambda folder: list(folder.iterdir())}.get(
        form, lambda _: path
    )
    labels = Labels.open(source(tmp_path), SCENE, untrusted=form != "shp")
    assert np.array_equal(labels.read(), TRUTH)
    assert np.array_equal(labels.read(np.s_[7:31, 13:50]), TRUTH[7:31, 13:50])
    assert np.array_equal(labels.read(out_shape=(8, 12)), TRUTH[::5, ::5])
    assert len(np.unique(labels.features())) == len(shapes) + 1


def test_text_classes_are_numbered_as_the_labels_that_they_are_compared_with(tmp_path):
    shapes = [box(n, 0, n + 1, 1) for n in range(4)]
    path = save(tmp_path / "a.gpkg", shapes, cover=["water", "forêt", "Water ", "sand"], area=[1.5] * 4)
    assert Labels.open(path, SCENE, field="cover").names == {1: "Water", 2: "forêt", 3: "sand"}
    reference = Labels.open(path, SCENE, field="cover", names={1: "crops", 2: "sand", 7: "water"})
    assert reference.read()[0, :5].tolist() == [7, 3, 7, 2, 0]


def test_a_point_labels_its_pixel_and_zero_is_a_class(tmp_path):
    path = save(tmp_path / "a.geojson", [box(3, 2, 4, 3).centroid, box(9, 9, 10, 10).centroid], code=[0, 5])
    ids = Labels.open(path, SCENE).read()
    assert (ids[2, 3], ids[9, 9], np.count_nonzero(ids)) == (ZERO, 5, 2)


def test_the_note_counts_features_outside_and_overlapping(tmp_path):
    shapes = [box(0, 0, 4, 4), box(2, 0, 6, 4), box(90, 0, 95, 5), box(9, 9, 9.2, 9.2), box(20, 20, 25, 25)]
    labels = Labels.open(save(tmp_path / "a.gpkg", shapes, cover=["a", "b", "a", "a", None]), SCENE)
    assert labels.read()[0, :7].tolist() == [1, 1, 0, 0, 2, 2, 0]
    assert "Outside the scene: 1. Overlapping another class: 2. Without a class or a shape: 1." in labels.note
    assert "pixel's centre: 1." in labels.note


def test_features_of_one_class_that_share_pixels_are_one_group(tmp_path):
    shapes = [box(0, 0, 3, 1), box(2, 0, 5, 1), box(5, 0, 6, 1)]
    groups = Labels.open(save(tmp_path / "a.gpkg", shapes, cover=[1, 1, 1]), SCENE).features()[0, :7]
    assert groups.tolist() == [1, 1, 1, 1, 1, 3, 0]


def test_an_unclear_column_or_layer_is_asked_for(tmp_path):
    save(tmp_path / "a.gpkg", [box(0, 0, 1, 1)], layer="train", cover=[1])
    path = save(tmp_path / "a.gpkg", [box(0, 0, 1, 1)], layer="test", cover=[2])
    with pytest.raises(AmbiguousLabels) as caught:
        Labels.open(path, SCENE, field="cover")
    assert (caught.value.keyword, sorted(caught.value.choices)) == ("field", ["test/cover", "train/cover"])
    assert list(Labels.open(path, SCENE, field="test/cover").classes) == [2]


def test_a_point_on_the_other_side_of_the_world_is_outside(tmp_path):
    [[x], [y]] = warp.transform(UTM, "EPSG:4326", [500_035], [4_999_975])
    points = [{"type": "Point", "coordinates": place} for place in ([x, y], [105, 0], [-165, -45])]
    listed = [{"type": "Feature", "geometry": point, "properties": {"cover": 1}} for point in points]
    (tmp_path / "a.json").write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    labels = Labels.open(tmp_path / "a.json", SCENE)
    assert np.argwhere(labels.read()).tolist() == [[2, 3]]
    assert "Outside the scene: 2." in labels.note


def test_features_that_all_miss_the_scene_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"labels no pixel.*Outside the scene: 1"):
        Labels.open(save(tmp_path / "a.gpkg", [box(90, 0, 95, 5)], cover=[1]), SCENE)


def test_a_shapefile_alone_names_what_it_lacks(tmp_path):
    with pytest.raises(ValueError, match=r"needs its \.shx"):
        Labels.open(save(tmp_path / "a.shp", [box(0, 0, 5, 5)], cover=[1]), SCENE, untrusted=True)


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.shp"])
def test_an_upload_that_points_at_another_file_never_reaches_gdal(tmp_path, monkeypatch, name):
    other = save(tmp_path / "other.gpkg", [box(0, 0, 5, 5)], cover=[1])
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    (tmp_path / name).write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    monkeypatch.delattr(pyogrio, "list_layers")
    with pytest.raises(ValueError, match=f"{name} is not"):
        Labels.open(tmp_path / name, SCENE, untrusted=True)


def test_a_crs_that_is_a_link_is_not_followed(tmp_path):
    path = save(tmp_path / "a.geojson", [box(0, 0, 5, 5)], cover=[1])
    link = {"type": "link", "properties": {"href": (tmp_path / "crs.wkt").as_uri()}}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"crs": link}))
    with pytest.raises(ValueError, match="names no EPSG code"):
        Labels.open(path, SCENE, untrusted=True)


def test_an_uploaded_geopackage_with_a_view_is_refused(tmp_path):
    path = save(tmp_path / "a.gpkg", [box(0, 0, 5, 5)], cover=[1])
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE VIEW more AS SELECT * FROM a")
    with pytest.raises(ValueError, match="views or virtual tables"):
        Labels.open(path, SCENE, untrusted=True)


@pytest.mark.parametrize("name", ["plots.geojson", "plots.gpkg", "plots.shp", "plots.dbf", "upload.zip"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    shapes = [box(n, 0, n + 1, 5) for n in range(50)]
    path = save(tmp_path / (name if ".g" in name else "plots.shp"), shapes, cover=[1, 2] * 25)
    path = zipped(tmp_path) if name == "upload.zip" else path
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(ValueError, match="damaged"):
        Labels.open(path, SCENE)


@pytest.mark.parametrize("scene", [SCENE, Scene.from_array(np.ones((40, 60)))], ids=["placed", "photo"])
@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_written_polygons_read_back_with_their_values_names_and_patches(tmp_path, scene, name):
    ids, names = np.where(TRUTH == 3, ZERO, TRUTH), {0: "bare", 1: "forêt", 2: "12"}
    blocks = [(window, ids[window]) for window in (np.s_[0:13, 0:60], np.s_[13:40, 0:60])]
    vectors.write_polygons(tmp_path / name, scene, blocks, names)
    labels = Labels.open(tmp_path / name, scene, untrusted=True)
    assert np.array_equal(labels.read(), ids)
    assert labels.names == names
    assert labels.features().max() == len(list(features.shapes(TRUTH, TRUTH > 0)))
