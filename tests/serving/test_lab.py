import json
import os
import subprocess

from qviz.serving.bundled import bundled
from tests.driving import QVIZ, Visitor, running


def test_the_explorer_works_in_jupyterlab_and_leaves_the_address_alone(browser, tmp_path):
    (tmp_path / "explorer.ipynb").write_text((bundled("apps") / "explorer.ipynb").read_text())
    settings = tmp_path / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text(
        json.dumps({"fetchNews": "false", "checkForUpdates": False})
    )
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path / "config")}
    with running(
        [*QVIZ, "lab", "--folder", str(tmp_path), *options], env=env, stderr=subprocess.STDOUT
    ) as lab:
        visitor = Visitor(browser, lab.link, size=(1500, 1000))
        page = visitor.page
        page.goto(lab.link.replace("/lab?", "/lab/tree/explorer.ipynb?"))
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        before = visitor.traces("andscape")[0]["x"][-1]
        visitor.drag("n", 0.7)
        assert visitor.traces("andscape")[0]["x"][-1] > before
        assert visitor.enter("n", 12).value("n") == 12
        visitor.control("n").locator("[type=range]").press("ArrowRight")
        assert visitor.settle().value("n") == 13
        assert "alignment" not in page.url
        assert [problem for problem in visitor.problems if problem.startswith("request")] == []
        visitor.context.close()
