import shutil
from pathlib import Path

import nbformat
import pytest

from qviz.serving import bundled
from qviz.serving.bundled import copy_lessons

NAME = "workbench.ipynb"
RELEASED = Path(__file__).with_name("stored") / "workbench-1.json"


@pytest.fixture
def publish(tmp_path_factory, monkeypatch):
    """Returns a function that ships a new version of one lesson."""
    folder = tmp_path_factory.mktemp("lessons")
    monkeypatch.setattr(bundled, "bundled", lambda _: folder)
    return lambda text: nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text)]), folder / NAME
    )


def cells(folder):
    return [cell.source for cell in nbformat.read(folder / NAME, 4).cells]


def run_and_add(folder, text):
    notebook = nbformat.read(folder / NAME, 4)
    code = next(cell for cell in notebook.cells if cell.cell_type == "code")
    code.outputs.append(nbformat.v4.new_output("stream", text="1"))
    notebook.cells.append(nbformat.v4.new_code_cell(text))
    nbformat.write(notebook, folder / NAME)


def test_a_copy_that_was_only_run_is_refreshed(publish, tmp_path):
    publish("first")
    copy_lessons(tmp_path)
    run_and_add(tmp_path, "")
    publish("second")
    assert copy_lessons(tmp_path) == []
    assert cells(tmp_path) == ["second"]


def test_a_current_copy_keeps_its_outputs(publish, tmp_path):
    publish("first")
    copy_lessons(tmp_path)
    run_and_add(tmp_path, "")
    before = (tmp_path / NAME).read_bytes()
    copy_lessons(tmp_path)
    assert (tmp_path / NAME).read_bytes() == before


def test_an_edited_copy_is_kept_and_named_only_once_it_is_out_of_date(publish, tmp_path):
    publish("first")
    copy_lessons(tmp_path)
    run_and_add(tmp_path, "mine")
    assert copy_lessons(tmp_path) == []
    publish("second")
    assert copy_lessons(tmp_path) == copy_lessons(tmp_path) == [NAME]
    assert cells(tmp_path) == ["first", "mine"]


def test_a_copy_made_by_the_first_release_is_refreshed(publish, tmp_path):
    shutil.copy(RELEASED, tmp_path / NAME)
    publish("second")
    assert copy_lessons(tmp_path) == []
    assert cells(tmp_path) == ["second"]


def test_an_edited_copy_made_by_the_first_release_is_kept_and_named(publish, tmp_path):
    shutil.copy(RELEASED, tmp_path / NAME)
    run_and_add(tmp_path, "mine")
    publish("second")
    assert copy_lessons(tmp_path) == [NAME]
    assert cells(tmp_path)[-1] == "mine"


def test_a_damaged_copy_beside_a_damaged_record_is_kept(publish, tmp_path):
    publish("first")
    copy_lessons(tmp_path)
    for file in tmp_path.iterdir():
        file.write_text("mine")
    assert copy_lessons(tmp_path) == [NAME]
    assert (tmp_path / NAME).read_text() == "mine"


def test_a_deleted_copy_comes_back(tmp_path):
    copy_lessons(tmp_path)
    (tmp_path / NAME).unlink()
    copy_lessons(tmp_path)
    assert (tmp_path / NAME).read_bytes() == (bundled.bundled("notebooks") / NAME).read_bytes()
