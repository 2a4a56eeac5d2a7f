"""The map page under the four rules of state."""

import hashlib
import io
import json
import zipfile
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule
from PIL import Image

import qviz
from qviz.data.scenes import Scene
from qviz.mapping import format_1
from qviz.mapping.page import source
from qviz.mapping.page.work import join
from qviz.mapping.strokes import LabelClass, Painting, Stroke
from qviz.ui import link
from qviz.ui.archive import SavedPage
from tests.dashboard.test_stored import STORED
from tests.mapping.test_page import download, drawn_classes
from tests.ui.rules import FourRules, connect, settle, undimmed, upload

pytestmark = pytest.mark.filterwarnings(
    "ignore::PendingDeprecationWarning", "ignore::rasterio.errors.NotGeoreferencedWarning"
)

TRUTH = np.repeat([[1, 2]], 15, axis=1).repeat(30, axis=0)
QUICK = {"rounds": 1, "num_reads": 8, "subset_size": 6}
CAROLINA, PINES = "north-carolina", "indian-pines"


def bands(seed):
    return (np.random.default_rng(seed).normal(80, 12, (30, 30, 3)) + 25 * TRUTH[..., None]).astype(np.uint8)


def dot(x, y=4, label=1):
    return Stroke(label=label, radius=2, points=(x, y))


def saved_as(path, pixels):
    Image.fromarray(np.uint8(pixels)).save(path)
    return path


@pytest.fixture(autouse=True)
def tiny_built_in_scenes(monkeypatch):
    def load(name):
        known = {"reference": TRUTH, "class_names": {1: "wet", 2: "dry"}, "credit": name, "rgb": (0, 1, 2)}
        return SimpleNamespace(scene=Scene.from_array(bands(len(name))), **known)

    monkeypatch.setattr(source, "load_scene", load)
    monkeypatch.setattr(source, "_STARTERS", {CAROLINA: (1, 2), PINES: (1, 2)})


@pytest.fixture
def visit():
    """Open a map page in a browser whose storage is a dictionary."""
    with ExitStack() as stack:

        def visit(storage, *args, **settings):
            page = stack.enter_context(closing(qviz.map_page(*args, **QUICK | settings)))
            return settle(connect(page, storage))

        yield visit


def paint(page, storage, *strokes, keep=None):
    """Do as the canvas does: store the painting, and then tell the kernel."""
    painting = source.add_strokes(
        Painting(classes=page.painting.classes, strokes=page.painting.strokes[:keep]), strokes, {}
    )
    storage[f"qviz-painting-1:{page.source.key}"], sent = painting.model_dump_json(), painting.model_dump()
    edit = {"key": page.source.key, "base": None, "revision": "r", "keep": 0}
    page.canvas._on_edit(**edit, add=sent["strokes"], classes=sent["classes"])
    return painting


def on(page, scene):
    page.update(scene=scene)
    assert page.wait().painting == page.canvas.painting
    return page.painting


def release_file(path, paintings, **settings):
    with zipfile.ZipFile(STORED / "map-1.qviz") as archive:
        stored = json.loads(archive.read("qviz.json"))
    work = {"paintings": {key: painting.model_dump(mode="json") for key, painting in paintings.items()}}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "qviz.json", json.dumps(stored | {"settings": QUICK | settings, "work": work, "files": {}})
        )
    return path


def old_key(name):
    return format_1.digest(Scene.from_array(bands(len(name))))


class MapRules(FourRules):
    changes = st.sampled_from(
        [{"view": view} for view in ("paint", "compare", "accuracy", "reads")]
        + [{"layer": "errors"}, {"left_out": (2,)}, {"first_band": 3, "last_band": 2}, {"buffer": 0}]
        + [{"sampler": "random"}, {"reference_unlabelled": "255"}, {"unlabelled": "255"}]
        + [{"smooth": 0}, {"smooth": 3}, {"kernel": "angle", "qubits": 2}]
    )

    def open_page(self):
        return qviz.map_page(**QUICK)

    def files(self):
        unclear = np.where(np.arange(30)[:, None] < 20, TRUTH, 255)
        pictures = [
            ("image", bands(1)),
            ("image", bands(2)),
            ("reference", TRUTH),
            ("reference", unclear),
        ]
        pictures += [("labels", TRUTH * (np.arange(30) % 12 == 2)[:, None]), ("labels", bands(3))]
        return [
            (role, saved_as(self.folder / f"{n}.png", pixels)) for n, (role, pixels) in enumerate(pictures)
        ]

    def shows_its_upload(self, page):
        return page.settings.scene == "own"

    def made(self):
        paintings = self.page.work.paintings.items()
        return {(key[:32], stroke.points) for key, painting in paintings for stroke in painting.strokes}

    def masked(self, text):
        # The note on an import describes the last action.
        # So does the offer of the last scene's model.
        text = text.partition("To map this scene with no training")[0].strip()
        return "" if text.startswith("Classes:") else super().masked(text)

    def screen(self, page):
        with page.lock:
            seen, canvas = super().screen(page), page.canvas
            if canvas in undimmed(page):
                names = ["image", *(panel["overlay"] for panel in canvas.panels)]
                seen |= {hashlib.sha256(canvas._pictures[name, False][1]).hexdigest() for name in names}
                seen.add(repr([canvas.notes, canvas.panels, canvas.legend, canvas.dots, canvas.painting]))
            return seen

    @precondition(lambda self: self.page.chosen_source())
    @rule(x=st.integers(2, 12), y=st.integers(2, 27), then_cancel=st.booleans())
    def paint(self, x, y, then_cancel):
        self.act(lambda: paint(self.page, self.storage, dot(x, y), dot(x + 15, y, 2)), then_cancel)

    @rule(scene=st.sampled_from([PINES, CAROLINA, "own"]), then_cancel=st.booleans())
    def choose_a_scene(self, scene, then_cancel):
        self.act(lambda: self.page.update(scene=scene), then_cancel)


def test_the_map_page_keeps_the_four_rules():
    MapRules.check(examples=10, steps=12)


def test_opening_a_file_keeps_another_scene_s_strokes_and_newer_ones(visit, tmp_path):
    storage = {}
    page = visit(storage, CAROLINA)
    saved = paint(page, storage, dot(3))
    page.save(tmp_path / "work.qviz")
    newer = paint(page, storage, dot(9))
    on(page, PINES)
    pines = paint(page, storage, dot(6), keep=0)
    page.load(tmp_path / "work.qviz")
    assert (page.wait().painting, on(page, PINES)) == (newer, pines)
    page.load(tmp_path / "work.qviz", replace=True)
    assert (page.wait().painting, on(page, PINES)) == (saved, pines)


def test_a_file_joins_the_strokes_of_a_scene_that_is_not_open(visit, tmp_path):
    storage, elsewhere = {}, {}
    other = visit(elsewhere, CAROLINA)
    paint(other, elsewhere, dot(3), keep=0)
    other.save(tmp_path / "work.qviz")
    paint(visit(storage, CAROLINA), storage, dot(9), keep=0)
    visit(storage).load(tmp_path / "work.qviz")
    page = visit(storage, CAROLINA)
    assert page.painting.strokes == (dot(3), dot(9))
    paint(page, storage, keep=0)
    assert visit(storage, CAROLINA).painting.strokes == ()


def test_after_a_reload_another_page_of_the_explorer_saves_every_scene_s_strokes(visit, tmp_path):
    storage = {"qviz-painting-1:damaged": '{"classes": 3'}
    painted = {name: paint(visit(storage, name), storage, dot(len(name))) for name in (CAROLINA, PINES)}
    with closing(qviz.explorer()) as explorer:
        connect(explorer.page("alignment"), storage)
        explorer.save(tmp_path / "work.qviz")
    page = visit({})
    page.load(tmp_path / "work.qviz")
    assert {name: on(page, name) for name in painted} == painted


@pytest.mark.parametrize("opened_on", [CAROLINA, PINES])
@pytest.mark.parametrize("stored_by_the_release", [False, True])
def test_the_starters_in_a_release_s_file_leave_the_user_s_strokes_alone(
    visit, tmp_path, opened_on, stored_by_the_release
):
    storage = {}
    first = visit(storage, CAROLINA)
    own = paint(first, storage, dot(3), keep=0)
    if stored_by_the_release:
        storage = {f"qviz-painting-1:{old_key(CAROLINA)}": own.model_dump_json()}
    page = visit(storage, opened_on)
    page.load(release_file(tmp_path / "old.qviz", {old_key(CAROLINA): first.source.opening}))
    assert on(page, CAROLINA) == visit(storage, CAROLINA).painting == own


def test_a_release_s_file_joins_strokes_painted_since(visit, tmp_path):
    storage = {}
    newer = paint(visit(storage, CAROLINA), storage, dot(9), keep=0)
    old = Painting(classes=newer.classes, strokes=(dot(3),))
    page = visit(storage)
    page.load(release_file(tmp_path / "old.qviz", {old_key(CAROLINA): old}))
    assert on(page, CAROLINA).strokes == (dot(3), dot(9))


def test_two_scenes_with_one_old_key_both_open_its_strokes_and_share_no_new_ones(visit):
    first = np.random.default_rng(0).normal(size=(320, 8, 2))
    second = first + (np.arange(320) == 0)[:, None, None]
    key = format_1.digest(Scene.from_array(first))
    assert key == format_1.digest(Scene.from_array(second))
    old = source.add_strokes(Painting(), [dot(3)], {})
    storage = {f"qviz-painting-1:{key}": old.model_dump_json()}
    page = visit(storage, first)
    assert page.painting == old
    new = paint(page, storage, dot(5, 50), keep=0)
    assert (visit(storage, first).painting, visit(storage, second).painting) == (new, old)


def test_strokes_that_the_release_stored_on_top_of_given_labels_come_back(visit):
    labels = np.zeros((30, 30), int)
    labels[2, 1:3] = 7
    opening = (
        '{"classes":[{"id":7,"name":"class 7","colour":"#0072B2"}],'
        '"strokes":[{"kind":"runs","label":7,"radius":1.0,"points":[2.0,1.0,3.0]}]}'
    )
    key = format_1.digest(Scene.from_array(bands(1))) + hashlib.sha256(opening.encode()).hexdigest()[:16]
    old = source.add_strokes(Painting.model_validate_json(opening), [dot(9, label=7)], {})
    storage = {f"qviz-painting-1:{key}": old.model_dump_json()}
    assert visit(storage, bands(1), labels, unlabelled=0).painting == old
    assert visit(storage, bands(1), 2 * labels, unlabelled=0).labels.max() == 14


def test_work_that_began_with_labels_opens_on_the_bare_scene(visit, tmp_path):
    labels = TRUTH * (np.arange(30) == 5)[:, None]
    visit({}, bands(1), labels).save(tmp_path / "work.qviz")
    page = visit({}, bands(1))
    page.load(tmp_path / "work.qviz")
    assert np.array_equal(page.wait().labels, labels)


@st.composite
def paintings(draw):
    names = draw(st.lists(st.sampled_from(["lake", "wood", "road"]), min_size=1, unique=True))
    classes = [LabelClass(id=n, name=name, colour="#000000") for n, name in enumerate(names, 1)]
    places = draw(st.lists(st.tuples(st.sampled_from(classes), st.integers(0, 2)), max_size=4, unique=True))
    return Painting(classes=classes, strokes=[dot(x, ord(entry.name[0]), entry.id) for entry, x in places])


@given(paintings(), paintings())
def test_a_join_holds_each_stroke_once_under_its_own_class_s_name(older, newer):
    def marks(painting):
        return [(painting.names[stroke.label], stroke.points) for stroke in painting.strokes]

    both = join(older, newer, Painting())
    assert sorted(marks(both)) == sorted({*marks(older), *marks(newer)})
    assert join(older, both, Painting()) == both


def test_a_release_s_starters_give_way_although_their_colours_have_changed():
    former = source.add_strokes(Painting(), [dot(3)], {})
    opening = source.add_strokes(Painting(), [dot(3)], {}, {1: "#123456"})
    own = Painting(classes=opening.classes, strokes=[dot(9)])
    assert join(former, own, opening) == own


def test_uploading_the_scene_that_a_link_asks_for_keeps_the_bands_that_fit(visit, tmp_path, monkeypatch):
    linked = {"scene": "own", "red": "2", "green": "9", "last_band": "2", "left_out": "[1,7]", "seed": "4"}
    monkeypatch.setenv("VOILA_KERNEL_ID", "1")
    monkeypatch.setenv("QUERY_STRING", urlencode(link.write("map", linked)))
    page = visit({})
    upload(page, "image", saved_as(tmp_path / "scene.png", bands(1)))
    s = page.wait().settings
    assert (s.red, s.green, s.last_band, s.left_out, s.seed) == (2, None, 2, (1,), 4)
    assert "Bands (3): red, green, blue" in page._control("scene")["note"]


def test_beside_an_error_there_is_no_result_and_the_map_is_dimmed_and_not_exported(visit):
    page = visit({})
    page.update(first_band=3, last_band=2)
    assert (settle(page).result, page.model) == (None, None)
    assert not {page.canvas, page.view.summary} & set(undimmed(page))
    assert page.view.export.disabled
    page.view.export.click()
    assert "no result for the present settings" in str(page.status.errors["action"])


@pytest.mark.parametrize(
    ("role", "answer"), [("labels", "unlabelled"), ("reference", "reference_unlabelled")]
)
def test_an_ambiguous_file_is_settled_without_uploading_it_again(visit, tmp_path, role, answer):
    page = visit({}, bands(1))
    assert page._control(answer)["hidden"]
    marked = np.where(np.arange(30)[:, None] < 9, TRUTH - 1, 255)
    upload(page, role, saved_as(tmp_path / "marked.png", marked))
    with pytest.raises(ValueError, match="255 covers 70%"):
        page.wait()
    assert not page._control(answer)["hidden"]
    page.update(**{answer: "255"})
    assert "Classes: 0, 1. Unlabelled: 255." in page.wait()._control(role)["note"]
    if role == "labels":
        assert np.array_equal(page.labels.filled(255), marked) and page.model.classes_.tolist() == [0, 1]
    else:
        assert np.bincount(page.reference.pixels.labels).tolist() == [135, 135]


def test_class_0_is_scored_and_exported(visit):
    marked = np.where(np.arange(30)[:, None] < 5, TRUTH - 1, 9)
    page = visit({}, bands(1), marked, TRUTH - 1, {0: "clear"}, unlabelled=9, view="accuracy")
    assert page.wait().view.scores.value.score.classes.tolist() == [0, 1]
    assert "clear" in page.view.confusion.to_csv().decode()
    page.update(view="paint")
    with rasterio.open(io.BytesIO(download(page.wait(), "map.tif"))) as made:
        assert np.array_equal(made.read(1, masked=True).filled(7), drawn_classes(page) == 1)
    with rasterio.open(io.BytesIO(download(page, "labels.tif"))) as made:
        assert np.array_equal(made.read(1, masked=True).filled(9), marked)


def test_labels_in_colours_keep_them_and_match_a_reference_in_the_same(visit, tmp_path):
    colours = np.array([[0, 0, 0], [200, 10, 10], [10, 10, 200], [250, 250, 0]])
    page = visit({}, bands(1))
    upload(page, "labels", saved_as(tmp_path / "a.png", colours[TRUTH * (np.arange(30) < 5)[:, None]]))
    full = np.where(np.arange(30)[:, None] < 28, TRUTH, 3)
    upload(page, "reference", saved_as(tmp_path / "b.png", colours[full]))
    assert set(page.wait().painting.colours.values()) == {"#c80a0a", "#0a0ac8"}
    assert page.view.scores.value.score.overall > 0.8


def test_a_world_file_uploaded_with_its_image_places_the_map_even_after_saving(visit, tmp_path):
    (tmp_path / "my scène.pgw").write_text("10\n0\n0\n-10\n505\n895\n")
    page, other = visit({}), visit({})
    upload(page, "image", tmp_path / "my scène.pgw", saved_as(tmp_path / "my scène.png", bands(1)))
    page.add_strokes([dot(4), dot(20, label=2)])
    page.save(tmp_path / "work.qviz")
    other.load(tmp_path / "work.qviz")
    with rasterio.open(io.BytesIO(download(other.wait(), "map.tif"))) as made:
        assert made.transform == rasterio.Affine(10, 0, 500, 0, -10, 900)


def test_a_reference_stays_with_its_scene_and_not_with_another(visit, tmp_path):
    page, scene = visit({}), saved_as(tmp_path / "scene.png", bands(1))
    upload(page, "image", scene)
    upload(page, "reference", saved_as(tmp_path / "truth.png", TRUTH))
    upload(page, "image", scene)
    assert len(page.wait().reference.pixels) == 900
    upload(page, "image", saved_as(tmp_path / "other.png", bands(2)))
    assert page.wait().reference is None


def test_in_a_release_s_file_0_in_the_reference_is_still_unlabelled(visit, tmp_path):
    page = visit({})
    files = {
        "image": saved_as(tmp_path / "a.png", bands(1)),
        "reference": saved_as(tmp_path / "b.png", TRUTH - 1),
    }
    page.prepare(
        SavedPage({"scene": "own"}, {}, {role: [(path.name, path)] for role, path in files.items()})
    )(False)
    assert page.wait().reference.pixels.classes == [1]
