"""Try an installed qviz from an empty folder, with no data: `python -m tests.installed ENVIRONMENT/bin`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.driving import Visitor, chromium, running

programs = Path(sys.argv[1]).absolute()
with tempfile.TemporaryDirectory() as folder:
    options = {"cwd": folder, "env": os.environ | {"QVIZ_DATA": folder, "XDG_CONFIG_HOME": folder}}
    find = "from qviz.serving.bundled import bundled; print(*bundled('notebooks').glob('*.ipynb'), sep='\\n')"
    lessons = subprocess.check_output([programs / "python", "-c", find], text=True, **options).splitlines()
    assert len(lessons) == 6, lessons
    assert all(lesson.startswith(str(programs.parent)) for lesson in lessons), lessons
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
