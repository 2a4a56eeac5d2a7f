import os
import signal
import subprocess
import time
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import psutil
import pytest
import requests

from qviz.serving.address import choose_address
from tests.driving import QVIZ, Visitor, kernels, preloader, running, serving
from tests.remote import Remote
from tests.serving.test_budget import free_port


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_the_server_listens_on_loopback_alone_and_needs_its_token(server):
    listening = {c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    for link in (server.link.partition("?")[0], server.link + "0"):
        response = requests.get(link, timeout=30)
        assert response.status_code == 403
        assert "needs its token" in response.text


def test_a_visitor_can_neither_run_code_nor_list_kernels_nor_fetch_files(server, tmp_path):
    remote = Remote(server.link + "&template=classic")
    remote.send("execute_request", {"code": f"open({str(tmp_path / 'ran')!r}, 'w')", "silent": False})
    panel = next(key for key, state in remote.widgets.items() if "Panel" in state.get("_anywidget_id", ""))
    answers = []
    remote.on_custom = lambda _, message: answers.append(message["type"])
    remote.tell(panel, type="ping")
    remote.until(lambda: "pong" in answers)
    assert not (tmp_path / "ran").exists()
    for path in ("voila/files/explorer.ipynb", "api/kernels", "api/contents"):
        assert remote.http.get(remote.base + path, timeout=30).status_code in (403, 404)
    assert {kernel.environ()["QVIZ_ALLOW_QPU"] for kernel in kernels(server)} == {"0"}
    remote.close()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A server with two places, under a prefix, that is ready to fork. `.folder` is its temporary folder."""
    folder = tmp_path_factory.mktemp("tmp")
    options = ["--base-url", "class/a", "--max-sessions", "2", "--ip", "localhost"]
    with serving(*options, env=os.environ | {"TMPDIR": str(folder)}, ready=True) as server:
        server.folder = folder
        yield server


@pytest.fixture
def last_place(small):
    """That server with one of its places taken. The test must leave no kernel behind."""
    eventually(lambda: not kernels(small))
    other = when_admitted(lambda: Remote(small.link))
    yield small
    other.close()
    eventually(lambda: not kernels(small))


def when_admitted(attempt):
    deadline = time.monotonic() + 30
    while True:
        try:
            return attempt()
        except requests.HTTPError:
            assert time.monotonic() < deadline
            time.sleep(0.2)


def test_a_prefix_without_its_slash_leads_to_the_page_with_the_links_settings(small):
    response = requests.get(
        small.link.replace("/a/?", "/a?") + "&page=map", allow_redirects=False, timeout=30
    )
    assert urljoin(small.link, response.headers["Location"]) == small.link + "&page=map"


def test_a_reload_on_a_full_server_keeps_its_place_from_someone_who_waits(browser, last_place):
    visitor = Visitor(browser, last_place.link).open("alignment")
    full = requests.get(last_place.link, timeout=30)
    assert (full.status_code, "All places are taken" in full.text) == (503, True)
    visitor.page.goto("about:blank")
    eventually(lambda: len(kernels(last_place)) == 1)
    assert requests.get(last_place.link, timeout=30).status_code == 503
    assert visitor.page.goto(last_place.link).status == 200
    assert visitor.page.reload().status == 200
    visitor.close()


def test_a_request_that_is_dropped_while_the_page_renders_frees_its_kernel(last_place):
    def begin():
        response = requests.get(last_place.link, stream=True, timeout=30)
        response.raise_for_status()
        return response

    when_admitted(begin).close()
    eventually(lambda: len(kernels(last_place)) == 1)


def test_a_tab_closed_before_its_scripts_have_loaded_frees_its_kernel(browser, last_place):
    visitor, held = Visitor(browser, last_place.link), []
    visitor.page.route("**/voila-style.js", held.append)
    with visitor.page.expect_websocket() as loading:
        visitor.page.goto(last_place.link, wait_until="commit")
    visitor.page.wait_for_timeout(1000)
    assert ("/loading/" in loading.value.url, len(kernels(last_place))) == (True, 2)
    visitor.context.close()
    eventually(lambda: len(kernels(last_place)) == 1)


def test_a_tab_that_closes_without_beforeunload_frees_its_kernel_and_uploads(browser, last_place, tmp_path):
    (tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{n % 17 / 3},{n**2}\n" for n in range(60)))
    visitor = Visitor(browser, last_place.link)
    # As on an iPad, the browser's own event reaches no listener.
    visitor.page.add_init_script(
        "addEventListener('beforeunload', (e) => e.isTrusted && e.stopImmediatePropagation())"
    )
    visitor.open("regression").upload("table", tmp_path / "table.csv")
    (upload,) = last_place.folder.glob("qviz-*/kernels/**/table.csv")
    assert {kernel.parent() for kernel in kernels(last_place)} == {preloader(last_place)}
    assert visitor.problems == []
    # The browser outlives the tab. Closing it too could cut off the tab's last request on a busy machine.
    visitor.page.goto("about:blank")
    eventually(lambda: len(kernels(last_place)) == 1 and not upload.exists())
    visitor.close()


def test_the_process_that_forks_has_one_thread(small):
    assert preloader(small).num_threads() == 1


def test_a_second_launch_takes_the_same_address_and_each_leaves_nothing_behind(tmp_path):
    (tmp_path / "tmp").mkdir()
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "TMPDIR": str(tmp_path / "tmp")}
    with serving("--port", str(free_port()), env=env) as first:
        pass
    with running([*QVIZ, "--no-browser"], signal.SIGINT, env=env) as second:
        remote = Remote(first.link)
        children = psutil.Process(second.pid).children(recursive=True)
    remote.socket.shutdown(), remote.http.close()
    assert (second.link, second.returncode, len(children)) == (first.link, 0, 2)
    assert not any(child.is_running() for child in children)
    assert list((tmp_path / "tmp").iterdir()) == []
    assert (tmp_path / "qviz/server.json").stat().st_mode & 0o077 == 0


def test_ctrl_c_ends_the_server_cleanly_while_a_tab_is_loading(tmp_path):
    with serving(env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        # The first tab takes the kernel that is ready, so that the second has to wait for a new one.
        first = Remote(server.link)
        with suppress(requests.Timeout):
            requests.get(server.link, timeout=0.01)
    first.socket.shutdown(), first.http.close()
    assert server.returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_is_named(server):
    port = urlsplit(server.link).port
    second = subprocess.run([*QVIZ, "--no-browser", f"--port={port}"], capture_output=True, text=True)
    assert f"Port {port} is in use" in second.stderr


def test_kernels_end_with_a_server_that_is_killed(small):
    remote = when_admitted(lambda: Remote(small.link))
    children = psutil.Process(small.pid).children(recursive=True)
    assert len(children) == 2
    small.kill()
    eventually(lambda: not any(map(is_alive, children)))
    remote.socket.shutdown(), remote.http.close()


@pytest.mark.parametrize(
    ("ip", "token", "reason"),
    [("127.0.0.1", "", "token cannot be empty"), ("my laptop", None, "no IP address")],
)
def test_a_bad_address_is_refused_with_the_way_out(ip, token, reason):
    with pytest.raises(ValueError, match=reason):
        choose_address(ip, None, token, "/")
