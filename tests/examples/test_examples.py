"""The lessons and the manual's Python examples run offline, each in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """With `QVIZ_DATA` naming an empty folder, a data set that needs a download is an error."""
    (tmp_path / "none").mkdir()
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path / "none"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_lesson_is_stored_clean_and_runs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    # A page shows its errors rather than raising them, so the last cell asks each one.
    check = "from qviz.pages.page import Page\n[p.wait() for p in list(globals().values()) if isinstance(p, Page)];"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=300).execute()


@pytest.mark.parametrize(
    "path", [p for p in MANUAL if EXAMPLE.search(p.read_text())], ids=lambda path: path.stem
)
def test_the_examples_on_a_page_run(path):
    Path("example.py").write_text("\n".join(EXAMPLE.findall(path.read_text())))
    run = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("path", MANUAL, ids=lambda path: path.stem)
def test_the_links_on_a_page_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text())
    assert [target for target in targets if not (path.parent / target).exists()] == []
