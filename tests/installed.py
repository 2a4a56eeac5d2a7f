"""Try an installed qviz from an empty folder, with no data: `python -m tests.installed ENVIRONMENT/bin`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.driving import Visitor, chromium, running

CHECKOUT = Path(__file__).parents[1]
PAGES = {"Kernels": "kernel", "Regression": "regression", "Map": "map", "Search": "search"}


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if not any(part.startswith((".", "__pycache__")) for part in path.parts)}


def check_contents(python, **options):
    """Stubs, scripts, style sheets, templates, data and notebooks all have to come with the code."""
    find = [python, "-c", "import qviz; print(qviz.__path__[0])"]
    package = Path(subprocess.check_output(find, text=True, **options).strip())
    assert package != CHECKOUT / "qviz"
    for source, copy in (("qviz", "."), ("apps", "apps"), ("notebooks", "notebooks")):
        missing = files(CHECKOUT / source) - files(package / copy)
        assert not missing, missing


def check_a_command(qviz, cwd, **options):
    Path(cwd, "my table.csv").write_text("x,y\n" + "".join(f"{n},{n**2}\n" for n in range(60)))
    command = [qviz, "compare", "my table.csv", "--target", "y", "--output", "scores.csv"]
    subprocess.run(command, check=True, cwd=cwd, **options)
    assert "anneal" in Path(cwd, "scores.csv").read_text("utf-8")


def check_pages(qviz, **options):
    with running([qviz, "--no-browser", "--port", "0"], **options) as server, chromium() as browser:
        visitor = Visitor(browser, server.link, timeout=180_000).open("alignment")
        for title, name in PAGES.items():
            visitor.click(title).page.locator(f".qviz-page-{name}:visible").wait_for()
            visitor.page.locator(".js-plotly-plot:visible, canvas:visible").first.wait_for()
            assert visitor.settle().error() == "", visitor.error()
        assert visitor.problems == [], visitor.problems
        visitor.close()


programs = Path(sys.argv[1]).absolute()
# Outside a virtual environment, Windows keeps Python one folder above its scripts.
path = os.pathsep.join(map(str, (programs, programs.parent)))
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    environment = os.environ | {"QVIZ_DATA": folder, "XDG_CONFIG_HOME": folder, "PYTHONPATH": ""}
    check_contents(shutil.which("python", path=path), cwd=folder, env=environment)
    check_a_command(shutil.which("qviz", path=path), cwd=folder, env=environment)
    check_pages(shutil.which("qviz", path=path), cwd=folder, env=environment)
print("The installed qviz is whole, compares samplers and serves every page.")
