import io
from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image

from qviz.mapping.canvas import Canvas
from qviz.mapping.strokes import Painting
from qviz.plotting.pictures import encode_png

CLASSES = [{"id": 4, "name": "water", "colour": "#0072B2"}]


@pytest.fixture
def canvas():
    canvas = Canvas(lambda painting: canvas.heard.append(painting), lambda window: None, nullcontext())
    canvas.heard, canvas.replies = [], []
    canvas.send = lambda message, buffers=None: canvas.replies.append(message)
    canvas.open_scene("scene", (9, 9), Painting())
    yield canvas
    canvas.close()


def edit(canvas, base, revision, keep, *dots, **changes):
    add = [{"label": 4, "points": [x, 1]} for x in dots]
    message = {"type": "edit", "key": "scene", "base": base, "revision": revision, "keep": keep, "add": add}
    canvas._receive(None, message | {"classes": CLASSES} | changes, [])
    return canvas.replies[-1], [stroke.points[0] for stroke in canvas.painting.strokes]


def test_edits_apply_in_order_and_one_after_a_gap_asks_for_the_whole_list(canvas):
    assert edit(canvas, None, "a", 0, 1, 2) == ({"type": "confirmed", "revision": "a"}, [1, 2])
    assert edit(canvas, "a", "b", 1, 3)[1] == [1, 3]
    assert edit(canvas, "c", "d", 3, 5) == ({"type": "missed"}, [1, 3])
    assert edit(canvas, None, "e", 0, 1, 3, 4, 5)[1] == [1, 3, 4, 5]
    assert edit(canvas, "e", "f", 4)[0]["type"] == "confirmed"
    assert len(canvas.heard) == 3


@pytest.mark.parametrize(
    "change",
    [
        {"classes": []},
        {"classes": [CLASSES[0] | {"colour": "red; background: url(x)"}]},
        {"add": [{"label": 4, "points": [0, 0], "radius": 1e9}]},
        {"keep": -1},
    ],
)
def test_a_bad_edit_changes_nothing_and_the_browser_is_told_why(canvas, change):
    edit(canvas, None, "a", 0, 1)
    message = {"keep": 1} | change
    reply, dots = edit(canvas, "a", "b", message.pop("keep"), 2, **message)
    assert dots == [1] and reply["refusal"] and len(reply["painting"]["strokes"]) == 1


def test_a_stroke_for_another_scene_is_not_painted_on_this_one(canvas):
    reply, dots = edit(canvas, None, "a", 0, 1, key="earlier")
    assert dots == [] and reply["key"] == "scene"


def test_an_overlay_has_its_colours_and_is_clear_elsewhere():
    with Image.open(io.BytesIO(encode_png(np.array([[0, 2, 1]]), ["#010203", "#a0b0c0"]))) as image:
        pixels = np.asarray(image.convert("RGBA"))[0].tolist()
    assert pixels == [[0, 0, 0, 0], [160, 176, 192, 255], [1, 2, 3, 255]]


def test_a_picture_takes_colours_by_name_too():
    with Image.open(io.BytesIO(encode_png(np.array([[1, 2]]), ["red", "#0f0"]))) as image:
        assert np.asarray(image.convert("RGB")).tolist() == [[[255, 0, 0], [0, 255, 0]]]
