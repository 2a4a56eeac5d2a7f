import shutil

from qviz.serving.bundled import bundled
from tests.driving import Visitor, lab


def test_the_explorer_works_in_jupyterlab_and_leaves_the_address_alone(browser, tmp_path):
    shutil.copy(bundled("apps") / "explorer.ipynb", tmp_path)
    with lab(tmp_path) as server:
        visitor = Visitor(browser, server.link, size=(1500, 1000)).run_notebook("explorer.ipynb")
        before = visitor.traces("andscape")[0]["x"][-1]
        visitor.drag("n", 0.7)
        assert visitor.traces("andscape")[0]["x"][-1] > before
        assert visitor.enter("n", 12).value("n") == 12
        visitor.control("n").locator("[type=range]").press("ArrowRight")
        assert visitor.settle().value("n") == 13
        assert "alignment" not in visitor.page.url
        assert [problem for problem in visitor.problems if problem.startswith("request")] == []
        visitor.context.close()
