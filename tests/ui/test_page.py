import json
import queue
import threading

import pytest

from qviz import limits
from qviz.ui.files import Upload
from tests.ui.demo import Demo
from tests.ui.rules import settle


@pytest.fixture
def page():
    page = Demo().wait()
    yield page
    page.close()


@pytest.fixture
def link(monkeypatch):
    monkeypatch.setenv("VOILA_KERNEL_ID", "1")
    return lambda query: monkeypatch.setenv("QUERY_STRING", query)


def upload(page, role, name, content):
    arriving = Upload(page.folder, [name], [len(content)])
    arriving.write(0, memoryview(content))
    with page.action():
        page.receive(role, arriving.finish())


def test_the_newest_request_wins(page):
    page.view.drawn.clear()
    with page.lock:
        for n in range(11, 61):
            page.update(n=n, pause=0.01)
    assert page.wait().result == 180
    assert set(page.view.drawn) <= {60, 120, 180}


def test_a_study_is_not_run_again_for_a_setting_that_it_does_not_use(page):
    page.view.drawn.clear()
    page.update(shape="cos")
    assert page.wait().view.drawn == []


def test_a_slider_does_not_stop_a_job_but_cancel_does(page):
    release, finished = threading.Event(), []
    page.start(release.wait, finished.append)
    page.update(n=50)
    assert page.worker.idle.wait(30)
    assert page.result == 150
    release.set()
    page.wait()
    assert finished == [True]

    release.clear()
    page.start(release.wait, finished.append)
    page.cancel()
    release.set()
    page.wait()
    assert finished == [True]


def test_a_cancelled_result_stays_dimmed_until_it_is_resumed(page):
    with page.lock:
        page.update(n=20, pause=0.01)
        page.cancel()
    assert page.wait().result is None
    assert page.results["count"].status == "stopped"
    assert "qviz-stale" in page.view.table._dom_classes
    page.resume()
    assert page.wait().result == 60
    assert "qviz-stale" not in page.view.table._dom_classes


def test_an_error_is_shown_as_text_until_its_cause_goes(page):
    page.update(fail=True)
    with pytest.raises(ValueError, match="failed"):
        page.wait()
    assert page.status.message.value == "It &lt;b&gt;failed&lt;/b&gt;."
    page.update(fail=False)
    assert page.wait().status.message.value == ""


def test_a_link_sets_and_hides_controls(link):
    link("token=secret&v=1&demo.n=40&demo.at=7&other.n=1&hide=demo.at")
    page, states = Demo().wait(), []
    page.panel.send = states.append
    page.panel._on_hello()
    assert (page.settings.n, page.settings.at) == (40, 7)
    assert "at" not in [control["id"] for control in states[0]["controls"]]
    assert "secret" not in json.dumps(states)
    page.choose("Reset")
    assert (page.settings.n, page.settings.at) == (10, 7)


@pytest.mark.parametrize("query", ["demo.n=1e12", "demo.n=4%ZZ", "v=2&demo.n=4", "demo.view=none"])
def test_a_garbled_link_is_reported_and_the_page_works(link, query):
    link(query)
    page = Demo()
    assert "link's settings were not used" in page.status.message.text
    assert page.worker.idle.wait(30)
    assert page.result == 30


def test_hints_presets_and_reset_leave_a_hidden_value_alone(link):
    link("demo.n=40&demo.shape=sin&hide=demo.n,demo.shape")
    page, states = Demo().wait(), []
    page.panel.send = states.append
    page.panel._on_hello()
    assert (states[0]["hints"], states[0]["presets"]) == ([], [])
    for name in ("Make it a cosine", "Many", "Reset"):
        page.choose(name)
        assert (page.settings.n, page.settings.shape) == (40, "sin")


def test_reset_keeps_a_hidden_value_that_is_out_of_the_opening_range(link):
    link("demo.n=40&demo.at=35&hide=demo.at")
    page = Demo().wait()
    page.choose("Reset")
    assert page.settings.at == 35


def test_a_failed_result_dims_its_note_and_locks_its_button(page):
    page.update(fail=True)
    assert settle(page).results["count"].status == "failed"
    assert page.view.keep.disabled and page.result is None
    assert page._control("n")["stale"]


def test_a_partial_result_shows_but_cannot_be_kept(page):
    release, shown = threading.Event(), threading.Event()

    def halves():
        yield 1
        release.wait()
        yield 2

    result = page.view.results.add("halves", lambda _: shown.set())
    result.ask(halves)
    assert shown.wait(30)
    with page.lock, pytest.raises(ValueError, match="still being computed"):
        assert (result.value, result.dimmed) == (1, False)
        result.finished()
    release.set()
    page.wait()
    assert result.finished() == 2


def test_a_bad_upload_leaves_the_earlier_one_and_no_file(page):
    upload(page, "notes", "good.txt", b"notes")
    page.wait()
    upload(page, "notes", "bad.txt", b"other")
    with pytest.raises(ValueError, match="holds no notes"):
        page.wait()
    assert page.data == {"notes": b"notes"}
    page.choose("Reset")
    assert page.settings.name == "5 bytes"
    assert [path.name for path in page.folder.glob("*/*")] == ["good.txt"]


def test_an_upload_is_held_to_the_limit_and_to_its_declared_size(tmp_path):
    with pytest.raises(ValueError, match="more than the limit"):
        Upload(tmp_path, ["a"], [limits.UPLOAD_BYTES + 2**20])
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(ValueError, match="larger than announced"):
        Upload(tmp_path, ["a"], [1]).write(0, memoryview(b"12"))
    with pytest.raises(ValueError, match="lost on the way"):
        Upload(tmp_path, ["a"], [1]).finish()


def test_a_replaced_study_that_is_slow_to_stop_does_not_hold_up_the_next(page):
    started, release, drawn = threading.Event(), threading.Event(), queue.Queue()

    def stuck():
        started.set()
        release.wait()
        return "old"

    result = page.view.results.add("slow", drawn.put)
    result.ask(stuck)
    assert started.wait(30)
    result.ask(str, "new")
    assert drawn.get(timeout=30) == "new"
    assert not page.worker.idle.is_set()
    release.set()
    page.wait(30)
    assert drawn.empty()
