import json
import tracemalloc
import zipfile
from contextlib import closing

import pytest

import qviz
from tests.ui.demo import Demo, DemoWork
from tests.ui.rules import connect, upload


@pytest.fixture
def page():
    with closing(Demo().wait()) as page:
        yield page


def saved(path, manifest, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("qviz.json", manifest if isinstance(manifest, str) else json.dumps(manifest))
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_saved_work_opens_whole_with_the_users_own_file_names(page, tmp_path):
    (notes := tmp_path / "Müller, #1 & 2.txt").write_text("notes 123")
    upload(page, "notes", notes)
    page.update(n=77, view="again")
    page.work = DemoWork(notes=["é"])
    page.save(tmp_path / "work.qviz")
    with closing(Demo()) as other:
        upload(other, "open", tmp_path / "work.qviz")
        assert (other.settings, other.work, other.data) == (page.settings, page.work, {"notes": b"notes 123"})
        assert other.file_names == {"notes": [notes.name]}
        folder = other.folder
    assert not folder.exists()


@pytest.mark.parametrize(("replace", "notes"), [(False, ("new", "old")), (True, ("old",))])
def test_opening_work_keeps_newer_work_unless_asked(page, tmp_path, replace, notes):
    page.work = DemoWork(notes=["old"])
    page.save(tmp_path / "work.qviz")
    page.work = DemoWork(notes=["new"])
    page.load(tmp_path / "work.qviz", replace=replace)
    assert page.work.notes == notes
    assert ("qviz-hidden" in page._kept._dom_classes) == replace


def test_the_work_that_was_kept_beside_a_file_can_be_dropped(page, tmp_path):
    storage = {}
    connect(page, storage).save(tmp_path / "empty.qviz")
    page.work = DemoWork(notes=["new"])
    page.load(tmp_path / "empty.qviz")
    page._kept.drop.click()
    assert (page.work.notes, storage) == ((), {})


def test_work_made_before_the_browser_answers_joins_the_browsers(page):
    storage = {"qviz-note-1:stored": "true"}
    page.work = DemoWork(notes=["early"])
    assert connect(page, storage).work.notes == ("early", "stored")
    assert len(storage) == 2


def test_saving_never_overwrites_a_file_that_is_not_saved_work(tmp_path):
    (table := tmp_path / "table.csv").write_text(text := "a,kind\n" + "1.5,ice\n2.5,rock\n" * 9)
    with closing(qviz.alignment_page(table, view="landscape")) as page:
        with pytest.raises(ValueError, match="not saved work"):
            page.save(table)
        page.save(tmp_path / "work.qviz")
        page.save(tmp_path / "work.qviz")
    assert table.read_text() == text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Update qviz"),
        ({"page": "map"}, "saved by the map page"),
        ({"page": ["demo"]}, "damaged"),
        ({"settings": {"n": 10**9}}, "Points N cannot be"),
        ({"settings": 3}, "damaged"),
        ({"work": [1]}, "damaged"),
        ({"work": {"notes": 5}}, "notes cannot be 5"),
        ({"files": {"notes": ["gone.txt"]}}, "damaged"),
        ({"files": ["notes"]}, "damaged"),
    ],
)
def test_a_bad_saved_file_leaves_the_page_as_it_was(page, tmp_path, change, message):
    state = {"format": 1, "page": "demo", "settings": {"n": 5}, "work": {}, "files": {}} | change
    with pytest.raises(ValueError, match=message):
        page.load(saved(tmp_path / "bad.qviz", state))
    assert page.settings.n == 10


@pytest.mark.parametrize("depth", [500, 100_000])
def test_deep_json_is_a_value_error(page, tmp_path, depth):
    deep = "[" * depth + "]" * depth
    state = f'{{"format": 1, "page": "demo", "settings": {{"n": {deep}}}, "work": {{}}, "files": {{}}}}'
    with pytest.raises(ValueError, match=r"damaged|cannot be"):
        page.load(saved(tmp_path / "deep.qviz", state))


@pytest.mark.parametrize("item", ["[],", "{},", "0,", '"a":0,'])
def test_a_small_file_that_would_fill_the_memory_is_refused_unparsed(page, tmp_path, item):
    path = saved(tmp_path / "huge.qviz", "[" + item * (10**7 // len(item)) + "0]")
    tracemalloc.start()
    with pytest.raises(ValueError, match="more than the limit"):
        page.load(path)
    assert tracemalloc.get_traced_memory()[1] < 5 * 10**7
    tracemalloc.stop()


def test_an_upload_that_unpacks_to_far_more_than_its_file_is_refused(page, tmp_path):
    state = {"format": 1, "page": "demo", "settings": {}, "work": {}, "files": {"notes": ["a.txt"]}}
    path = saved(tmp_path / "huge.qviz", state, **{"notes/0/a.txt": "notes" + " " * 10**7})
    with pytest.raises(ValueError, match="unpacked uploads"):
        page.load(path)


def test_the_explorer_saves_every_page_and_opens_on_the_one_that_was_on_show(tmp_path):
    with closing(qviz.explorer()) as first, closing(qviz.explorer()) as second:
        first.open_page("alignment").update(n=24)
        first.open_page("search").update(finish=7)
        first.pages["search"].save(tmp_path / "work.qviz")
        second.pages["alignment"].load(tmp_path / "work.qviz")
        assert second._tabs.shown == "search"
        assert (second.pages["alignment"].settings.n, second.pages["search"].settings.finish) == (24, 7)


def test_the_explorer_saves_a_page_that_only_the_link_mentions(tmp_path, monkeypatch):
    monkeypatch.setenv("VOILA_KERNEL_ID", "1")
    monkeypatch.setenv("QUERY_STRING", "page=alignment&search.finish=7")
    with closing(qviz.explorer()) as explorer:
        explorer.save(tmp_path / "work.qviz")
    pages = json.loads(zipfile.ZipFile(tmp_path / "work.qviz").read("qviz.json"))["pages"]
    assert (list(pages), pages["search"]["settings"]["finish"]) == (["alignment", "search"], 7)
