"""Pages and plots in JupyterLab: its shortcuts, and what a saved notebook keeps."""

import base64
import io
import re

import nbformat
import pytest
from nbconvert import HTMLExporter
from PIL import Image

from tests import driving

CELLS = [
    "import qviz\nruns = globals().get('runs', 0) + 1\nprint('run', runs)\nqviz.alignment_page()",
    *["print('\\n' * 40)"] * 6,
    "qviz.Plot(qviz.alignment.figures.landscape_figure(20, 55.0))",
]


@pytest.fixture(scope="module")
def lab(browser, private_environment, tmp_path_factory):
    """A notebook that has run, and was saved by Ctrl+S from a control."""
    path = tmp_path_factory.mktemp("lab") / "homework.ipynb"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)), metadata=kernel), path
    )
    with driving.lab(path.parent) as server:
        visitor = driving.Visitor(browser, server.link)
        visitor.run_notebook(path.name)
        visitor.page.wait_for_function(
            "jupyterapp.shell.currentWidget.model.toString().includes('image/png')"
        )
        visitor.control("n").locator("[type=number]").press("Control+s")
        visitor.page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
        visitor.path = path
        yield visitor
        visitor.context.close()


def test_an_exported_notebook_holds_the_picture_of_a_plot_that_was_never_in_sight(lab):
    html, _ = HTMLExporter().from_filename(str(lab.path))
    picture = re.search(r'alt="T = 0[^>]*base64,([^"]+)"', html)[1]
    assert len(Image.open(io.BytesIO(base64.b64decode(picture))).getcolors(2**20)) > 20


def test_a_live_page_shows_no_stand_in(lab):
    assert lab.page.get_by_text("This page is live").is_hidden()


def test_shift_enter_in_a_control_runs_the_cell(lab):
    lab.control("n").locator("[type=number]").press("Shift+Enter")
    lab.page.wait_for_function("jupyterapp.shell.currentWidget.model.toString().includes('run 2')")


def test_a_reopened_notebook_says_to_run_the_pages_cell(lab):
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    lab.page.on("dialog", lambda dialog: dialog.accept())
    lab.page.reload()
    lab.page.get_by_text("This page is live").wait_for()
    assert lab.page.get_by_text(re.compile("model not found|Loading widget")).first.is_hidden()
