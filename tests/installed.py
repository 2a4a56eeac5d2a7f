"""Try an installed qviz from an empty folder, with no data: `python -m tests.installed ENVIRONMENT/bin`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.driving import Visitor, chromium, running


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if not any(part.startswith((".", "__pycache__")) for part in path.parts)}


programs = Path(sys.argv[1]).absolute()
with tempfile.TemporaryDirectory() as folder:
    options = {"cwd": folder, "env": os.environ | {"QVIZ_DATA": folder, "XDG_CONFIG_HOME": folder}}
    find = [programs / "python", "-c", "import qviz; print(qviz.__path__[0])"]
    package = Path(subprocess.check_output(find, text=True, **options).strip())
    assert package.is_relative_to(programs.parent), package
    # Stubs, scripts, style sheets, templates, data and notebooks all have to come with the code.
    checkout = Path(__file__).parents[1]
    for source, copy in (("qviz", "."), ("apps", "apps"), ("notebooks", "notebooks")):
        missing = files(checkout / source) - files(package / copy)
        assert not missing, missing
    with (
        running([programs / "qviz", "--no-browser", "--port", "0"], **options) as server,
        chromium() as browser,
    ):
        visitor = Visitor(browser, server.link).open("alignment")
        for name in ("Regression", "Map", "Search", "Alignment"):
            visitor.click(name).page.locator(f".qviz-page-{name.lower()}:visible").wait_for()
            visitor.page.locator(".js-plotly-plot:visible, canvas:visible").first.wait_for()
            assert visitor.settle().error() == "", visitor.error()
        assert visitor.problems == [], visitor.problems
        visitor.close()
print("The installed qviz serves every page.")
