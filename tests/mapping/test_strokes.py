import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_dilation

from qviz.data.builtin_scenes import load_scene
from qviz.data.labels import Labels
from qviz.data.scenes import Scene
from qviz.mapping import stroke_sources
from qviz.mapping.stroke_sources import import_strokes, reference_patches, starter_strokes
from qviz.mapping.strokes import LabelClass, Painting, Stroke

SHAPE = (23, 31)
CENTRES = np.stack(np.indices(SHAPE)[::-1], axis=-1) + 0.5


def painted(strokes):
    ids = {stroke.label for stroke in strokes} - {0}
    return Painting(classes=[LabelClass(id=n, name="", colour="#000000") for n in ids], strokes=strokes)


def covers(stroke):
    """Test each pixel's centre: by distance for a brush, by the angle swept round it for a polygon."""
    points = np.reshape(stroke.points, (-1, 2))
    if stroke.kind == "polygon":
        arms = (points - CENTRES[:, :, None]) @ [1, 1j]
        return np.round(np.angle(np.roll(arms, 1, axis=2) / arms).sum(axis=2) / (2 * np.pi)) % 2 == 1
    near = np.zeros(SHAPE, bool)
    for start, end in zip(points, [*points[1:], points[-1]], strict=True):
        along = np.clip((CENTRES - start) @ (end - start) / max(np.sum((end - start) ** 2), 1e-12), 0, 1)
        near |= np.linalg.norm(CENTRES - start - along[..., None] * (end - start), axis=2) < stroke.radius
    return near


def random_strokes(seed):
    random = np.random.default_rng(seed)
    return [
        Stroke(
            kind=str(random.choice(["brush", "polygon"])),
            label=int(random.choice([0, 1, 7, -3])),
            radius=random.uniform(0.5, 5),
            points=tuple(random.uniform(-8, 40, 2 * random.integers(1, 6))),
        )
        for _ in range(random.integers(0, 7))
    ]


@given(st.integers(0, 10_000))
def test_coverage_equals_painting_pixel_by_pixel_in_order(seed):
    strokes = random_strokes(seed)
    expected, owner = np.zeros(SHAPE, int), np.zeros(SHAPE, int)
    for index, stroke in enumerate(strokes):
        expected[covers(stroke)], owner[covers(stroke)] = stroke.label, index
    coverage = painted(strokes).cover(SHAPE)
    assert np.array_equal(coverage.raster(), expected)
    assert np.array_equal(coverage.raster(slice(5, 9)), expected[5:9])
    assert coverage.counts() == {n: (expected == n).sum() for n in np.unique(expected) if n}

    rows, columns, labels, indices = coverage.sample(40)
    assert len(set(zip(rows, columns, strict=True))) == sum(min(n, 40) for n in coverage.counts().values())
    assert np.array_equal(labels, expected[rows, columns])
    assert np.array_equal(indices, owner[rows, columns])

    for distance in (0, 2):
        near = binary_dilation(expected != 0, np.ones((2 * distance + 1,) * 2))
        assert np.array_equal(coverage.near(*np.indices(SHAPE).reshape(2, -1), distance), near.ravel())


def test_a_polygon_of_ten_billion_pixels_is_counted_and_sampled_without_a_raster():
    side = 100_000
    square = Stroke(kind="polygon", label=1, points=(0, 0, side, 0, side, side, 0, side))
    coverage = painted([square]).cover((side, side))
    assert coverage.counts() == {1: side**2}
    assert coverage.sample(100)[0].max() > side / 2


@pytest.mark.parametrize(
    ("stroke", "cause"),
    [
        ({"label": 2, "points": [1, 1]}, "belongs to no class"),
        ({"label": 1, "points": [1, 1, 1]}, "incomplete"),
        ({"label": 1, "points": [1, float("nan")]}, "points"),
        ({"label": 1, "points": [0, 0, 0, 9e6]}, "painted rows are more than the limit"),
    ],
)
def test_a_malformed_or_enormous_stroke_is_refused(stroke, cause):
    with pytest.raises(ValueError, match=cause):
        Painting(classes=[{"id": 1, "name": "a", "colour": "#000000"}], strokes=[stroke])


def test_starter_strokes_and_patches_agree_with_the_reference_in_every_class():
    reference = load_scene("indian-pines").reference
    classes, shape = range(1, 17), reference.shape
    for strokes in (
        starter_strokes(reference, classes, shape),
        reference_patches(reference, classes, shape, 0.1, 0),
    ):
        labels = painted(strokes).cover(shape).raster()
        assert set(np.unique(labels)) == {0, *classes}
        assert np.array_equal(labels[labels != 0], reference[labels != 0])


def test_patches_of_a_reduced_reference_land_on_the_pixels_that_it_was_read_from():
    full = np.random.default_rng(0).integers(1, 4, (90, 120))
    strokes = reference_patches(full[1::3, 1::3], [1, 2, 3], full.shape, 0.5, 0)
    labels = painted(strokes).cover(full.shape).raster()
    assert labels.any() and np.array_equal(labels[labels != 0], full[labels != 0])


def test_imported_labels_come_back_exactly_or_say_what_share_was_kept(monkeypatch):
    labels = np.random.default_rng(0).choice([0, -5, 300], SHAPE)
    labels[4, 4] = 9
    scene = Scene.from_array(np.ones(SHAPE))
    strokes, share = import_strokes(Labels.open(labels, scene), scene)
    assert share == 1 and np.array_equal(painted(strokes).cover(SHAPE).raster(), labels)

    monkeypatch.setattr(stroke_sources, "MAX_RUNS", 50)
    strokes, share = import_strokes(Labels.open(labels, scene), scene)
    kept = painted(strokes).cover(SHAPE).raster()
    assert share == np.count_nonzero(kept) / np.count_nonzero(labels) < 0.5
    assert kept[4, 4] == 9 and np.array_equal(kept[kept != 0], labels[kept != 0])
