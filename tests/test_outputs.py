"""Windows refuses to replace a file that another program holds open. These tests imitate that refusal."""

from pathlib import Path

import pytest

from qviz.outputs import check_output, drafting


def lock(monkeypatch, method, path):
    usual = getattr(Path, method)

    def refuse(*paths, **options):
        if path in paths:
            raise PermissionError(13, "The file is being used by another process")
        return usual(*paths, **options)

    monkeypatch.setattr(Path, method, refuse)


def write_map(path, text, side_files):
    with drafting(path, [".ovr", ".aux.xml"]) as draft:
        for ending in ("", *side_files):
            Path(f"{draft}{ending}").write_text(text)


def test_an_output_that_is_open_already_is_refused_before_the_work(tmp_path, monkeypatch):
    (tmp_path / "scores.xlsx").touch()
    lock(monkeypatch, "open", tmp_path / "scores.xlsx")
    with pytest.raises(OSError, match="open in another program"):
        check_output(tmp_path / "scores.xlsx")


def test_a_run_whose_output_was_opened_meanwhile_is_kept_beside_the_old_one(tmp_path, monkeypatch):
    write_map(tmp_path / "map.tif", "old", [".ovr"])
    lock(monkeypatch, "replace", tmp_path / "map.tif")
    with pytest.raises(OSError, match="saved as") as refusal:
        write_map(tmp_path / "map.tif", "new", [".aux.xml"])
    kept = Path(str(refusal.value).partition("saved as ")[2].removesuffix(".")).name
    found = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert found == {"map.tif": "old", "map.tif.ovr": "old", kept: "new", f"{kept}.aux.xml": "new"}


def test_a_replaced_file_takes_its_side_files_with_it(tmp_path):
    write_map(tmp_path / "map.tif", "old", [".ovr"])
    write_map(tmp_path / "map.tif", "new", [])
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"map.tif": "new"}
