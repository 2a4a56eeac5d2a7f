"""What a release stored opens whole in every later one. Add files for a new format; never replace these."""

import json
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

import qviz

STORED = Path(__file__).with_name("stored")


def holds(whole, part):
    """Say whether some JSON has all that `part` has. Later releases add names."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("path", sorted(STORED.glob("*.qviz")), ids=lambda path: path.stem)
def test_saved_work_opens_whole(path):
    with zipfile.ZipFile(path) as archive:
        stored = json.loads(archive.read("qviz.json"))
    with closing(getattr(qviz, f"{stored['page']}_page")()) as page:
        page.load(path)
        assert page.wait().result is not None
        assert stored["settings"].items() <= page.settings.model_dump(mode="json").items()
        assert holds(page.work.model_dump(mode="json"), stored["work"])
        assert stored["files"] == {role: [file.name for file in paths] for role, paths in page.files.items()}
        assert stored["page"] != "map" or page.labels.max() == 2


@pytest.mark.parametrize("query", (STORED / "links-1.txt").read_text().split(), ids=lambda query: query[:19])
def test_a_link_opens_on_its_settings(query, monkeypatch):
    monkeypatch.setenv("VOILA_KERNEL_ID", "1")
    monkeypatch.setenv("QUERY_STRING", query)
    stored = dict(parse_qsl(query, keep_blank_values=True))
    name, _ = stored.pop("page"), stored.pop("v")
    with closing(getattr(qviz, f"{name}_page")()) as page:
        assert page.status.errors == {}
        assert (
            stored.items()
            <= {f"{name}.{key}": text for key, text in page.settings.to_query().items()}.items()
        )
