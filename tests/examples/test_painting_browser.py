"""One visit to the map page, in three parts, because each kernel takes seconds to start."""

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

from qviz.plotting.palette import PALETTE
from tests.mapping.painter import Painter

MARKUP = '<img src=x onerror="window.ran=1"><b>%{x}$a$'
# While `window.cut` is set, nothing that the page sends arrives.
CUTTABLE = """{
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) { if (!window.cut) send.call(this, data); };
}"""
FAR_AWAY = "new PointerEvent('pointermove', { pointerId: 1, clientY: 2e7, bubbles: true })"
# The DevTools protocol has no eraser end, so this gives the next press that button's number.
TURN_PEN_OVER = """{
    const turn = (event) => Object.defineProperty(event, "button", { value: 5 });
    addEventListener("pointerdown", turn, { capture: true, once: true });
}"""


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_painting_by_mouse_pen_and_touch_loses_no_stroke(visitor, tmp_path):
    the_map_follows_the_strokes_and_they_survive_a_cut_connection_and_a_reload(visitor)
    a_100_mb_scene_is_uploaded_painted_by_touch_and_sharpened_on_zoom(visitor, tmp_path)
    a_pen_paints_beside_a_palm_and_a_full_storage_or_a_refusal_loses_nothing(visitor)


def the_map_follows_the_strokes_and_they_survive_a_cut_connection_and_a_reload(visitor):
    page, painter = visitor.page, Painter(visitor, (145, 145))
    page.add_init_script(CUTTABLE)
    visitor.open("map", opacity=1, rounds=2)
    opening = painter.counts()
    assert len(opening) == 6 and min(opening) > 0

    # A new class on the wheat field, which no starter stroke touches, takes the rest of that field.
    assert painter.colour(40.5, 120.5) != PALETTE[0]
    page.get_by_label("Add a class").select_option(label="New class")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    painter.press("p")
    for corner in [(26, 119), (36, 119), (36, 123), (26, 123), (26, 119)]:
        painter.stroke(corner)
    assert painter.counts() == [*opening, 40]
    assert painter.colour(40.5, 120.5) == PALETTE[0]

    painter.press("e")
    painter.stroke((30.5, 120.5))
    painter.reaches([*opening, 40 - 9])
    painter.press("Control+z", "Control+z", "Control+Shift+z", "b")
    painter.reaches([*opening, 40])

    page.evaluate("window.cut = true")
    painter.stroke((100.5, 5.5))
    page.evaluate("window.cut = false")
    painter.stroke((110.5, 5.5))
    painter.reaches([*opening, 40 + 18])

    # One stroke never reaches this kernel, and the next is still being drawn.
    page.evaluate("window.cut = true")
    painter.stroke((100.5, 12.5))
    painter.stroke((90.5, 142.5), (100.5, 142.5), lift=False)
    visitor.open("map", view="accuracy", opacity=1, rounds=1)
    page.mouse.up()
    visitor.click("Side by side")
    painter.reaches([*opening, 40 + 27 + 39])
    assert page.get_by_label("Class name").last.input_value() == MARKUP
    assert page.locator(".qviz-canvas-legend span").last.inner_text() == MARKUP
    assert page.evaluate("window.ran") is None and not page.locator(".qviz :is(b, img)").count()
    assert not visitor.error()


def a_100_mb_scene_is_uploaded_painted_by_touch_and_sharpened_on_zoom(visitor, tmp_path):
    side, place = 5000, {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 5e6)}
    # Dark on the left and bright on the right, under stripes that only full resolution shows.
    row = (np.arange(side) >= side // 2) * 150 + np.arange(side) % 2 * 60 + 10
    with rasterio.open(tmp_path / "big.tif", "w", "GTiff", side, side, 2, dtype="uint16", **place) as file:
        file.write(np.broadcast_to(row.astype("uint16"), (2, side, side)))
    assert (tmp_path / "big.tif").stat().st_size > 100e6

    page, painter = visitor.page, Painter(visitor, (side, side))
    visitor.click("Paint").upload("image", tmp_path / "big.tif")
    assert "Add a class" in page.locator(".qviz-warning:visible").inner_text()

    def touch(start, end):
        for kind, fingers in [("Start", start), ("Move", end), ("End", [])]:
            painter.touch(kind, *fingers)

    for x in (1000, 4000):
        page.get_by_label("Add a class").select_option(label="New class")
        touch([(x, 1000)], [(x, 1500)])
    counts = painter.counts()
    assert counts == pytest.approx([70 * 500 + np.pi * 35**2] * 2, rel=0.03)
    assert [painter.colour(x, 4000) for x in (2400, 2600)] == list(PALETTE[:2])

    touch([(1900, 2500), (2100, 2500)], [(1000, 2500), (3000, 2500)])
    assert painter.counts() == counts
    assert painter.colour(4000, 4000) == PALETTE[0]

    painter.press("o", *"+" * 6)
    stripes = """() => {
        const canvas = document.querySelector(".qviz-canvas canvas");
        const line = canvas.getContext("2d").getImageData(0, 99, 200, 1).data;
        return line.filter((red, n) => n % 4 === 0 && Math.abs(red - line[n + 4]) > 30).length > 15;
    }"""
    page.wait_for_function(stripes, timeout=30_000)


def a_pen_paints_beside_a_palm_and_a_full_storage_or_a_refusal_loses_nothing(visitor):
    page, painter = visitor.page, Painter(visitor, (145, 145))
    scenes = visitor.control("scene").locator("select")

    scenes.select_option(index=0)
    *others, before = painter.counts()
    painter.press("7")
    painter.touch("Start", (140.5, 140.5))
    painter.pen((120.5, 2.5), (130.5, 2.5))
    painter.touch("End")
    painter.touch("Start", (140.5, 130.5))
    painter.touch("End")
    page.evaluate(TURN_PEN_OVER)
    painter.pen((125.5, 2.5), (125.5, 2.5))
    painter.reaches([*others, before + 39 - 9])

    # The class takes the value of the first, which takes its old one.
    page.get_by_label("Number of this class").fill("11")
    page.keyboard.press("Enter")
    stored = "Object.values(localStorage).filter((text) => text.includes('woods')).map(JSON.parse)[0]"
    assert [entry["id"] for entry in page.evaluate(stored)["classes"]] == [17, 2, 14, 8, 6, 5, 11]
    painter.reaches([*others, before + 30])

    # A stroke dragged this far is past the kernel's limit on painted rows.
    painter.stroke((5, 5), lift=False)
    page.evaluate(f"document.querySelector('.qviz-canvas canvas').dispatchEvent({FAR_AWAY})")
    page.mouse.up()
    expect(page.locator(".qviz-canvas-notice")).to_contain_text("not accepted")
    assert max(max(stroke["points"]) for stroke in page.evaluate(stored)["strokes"]) < 145

    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    painter.stroke((140.5, 2.5))
    expect(page.locator(".qviz-canvas-notice")).to_contain_text("no room")
    for label in ("Your scene", "Indian Pines (AVIRIS)"):
        scenes.select_option(label=label)
        visitor.settle()
    assert painter.counts() == [*others, before + 39]
