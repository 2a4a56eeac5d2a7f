"""The map page's strokes across files, reloads and kernels, in a browser."""

import json
import re
import zipfile

import nbformat
from playwright.sync_api import expect

from tests.driving import Visitor, lab
from tests.mapping.painter import Painter

CAROLINA, PINES = (443, 489), (145, 145)


def save(visitor, path):
    with visitor.page.expect_download() as download:
        visitor.page.locator("button:visible", has_text="Save work").click()
    download.value.save_as(path)
    return path


def test_no_stroke_is_lost_to_a_file_a_reload_or_a_button(shared, visitor, tmp_path):
    page = visitor.page

    def choose(scene):
        visitor.control("scene").locator("select").select_option(index=scene)
        return painter.counts()

    def paint(shape):
        before = Painter(visitor, shape).counts()
        Painter(visitor, shape).stroke((100.5, 60.5), (110.5, 60.5))
        expect(page.locator(".qviz-canvas-classes small").first).not_to_have_text(f"{before[0]:,} px")
        return painter.counts()

    visitor.open("map", scene="north-carolina", rounds=1, num_reads=16)
    painter = Painter(visitor, PINES)
    carolina = paint(CAROLINA)
    first = save(visitor, tmp_path / "first.qviz")
    choose(0)
    pines = paint(PINES)
    visitor.upload("open", first)
    painter.reaches(carolina)
    assert choose(0) == pines

    for button in ("Clear strokes", "Start over", "Fill from reference"):
        page.get_by_role("button", name=button).click()
        assert painter.counts() != pines
        page.keyboard.press("Control+z")
        painter.reaches(pines)
    page.get_by_role("button", name="Clear strokes").click()
    page.keyboard.press("Control+z")
    assert painter.counts() == pines

    label = "getComputedStyle(document.querySelector('.qviz-canvas figcaption'), '::before').fontSize"
    assert page.evaluate(label) == "0px"
    visitor.control("method").locator("select").select_option(label="Q-SVM ensemble (two classes)")
    page.wait_for_function(f"{label} !== '0px'")
    expect(page.locator(".qviz-canvas-classes small").first).to_have_css("opacity", "0.55")

    stored = page.evaluate("Object.values(localStorage).map(JSON.parse)")
    visitor.open("alignment")
    with zipfile.ZipFile(save(visitor, tmp_path / "second.qviz")) as archive:
        paintings = json.loads(archive.read("qviz.json"))["pages"]["map"]["work"]["paintings"]
    assert len(stored) == 2
    assert sorted(len(each["strokes"]) for each in paintings.values()) == sorted(
        len(each["strokes"]) for each in stored
    )


def test_after_a_restart_run_all_scores_the_strokes_on_the_screen(browser, tmp_path):
    cells = [
        "import qviz\npage = qviz.map_page('indian-pines', rounds=1, num_reads=16)\npage",
        "print('painted', (page.wait().labels != 0).sum(), 'trained', len(page.result.fit.pixels))",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "paint.ipynb")
    with lab(tmp_path) as server:
        visitor = Visitor(browser, server.link, size=(1500, 1400)).run_notebook("paint.ipynb")
        page, painter = visitor.page, Painter(visitor, PINES)
        printed = page.locator(".jp-OutputArea-output pre", has_text=re.compile(r"painted \d"))
        printed.wait_for()
        starters = painter.counts()
        page.get_by_role("button", name="Clear strokes").click()
        expect(page.locator(".qviz-canvas-classes small").first).to_have_text("")
        page.keyboard.press("Control+z")
        painter.reaches(starters)
        painter.stroke((100.5, 5.5))
        own = [starters[0] + 9, *starters[1:]]
        painter.reaches(own)

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(printed).to_have_text(f"painted {sum(own)} trained {sum(own)}", timeout=visitor.timeout)
        painter.reaches(own)
        visitor.context.close()
