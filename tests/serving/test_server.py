import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from qviz.serving.address import choose_address
from tests.driving import QVIZ, Visitor, kernels, preloader, running, serving
from tests.remote import Remote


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


def test_a_class_is_served_under_a_prefix_with_a_cap_and_leaves_nothing_behind(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "tmp").mkdir()
    (tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{n % 17 / 3},{n**2}\n" for n in range(60)))
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "TMPDIR": str(tmp_path / "tmp")}
    with serving(
        "--port", str(port), "--base-url", "class/a", "--max-sessions", "1", env=env, ready=True
    ) as server:
        assert urlsplit(server.link).path == "/class/a/"
        visitor = Visitor(browser, server.link).open("alignment")
        visitor.drag("n", 0.4).drag("gamma", 0.3)
        visitor.page.wait_for_url(f"**alignment.n={visitor.value('n'):.0f}*")
        visitor.page.wait_for_timeout(400)
        link, drawn = visitor.page.url, visitor.traces("andscape")

        full = requests.get(server.link, timeout=30)
        assert full.status_code == 503
        assert "All places are taken" in full.text
        second = subprocess.run([*QVIZ, "--no-browser"], env=env, capture_output=True, text=True)
        assert f"Port {port} is in use" in second.stderr

        (kernel,) = kernels(server)
        assert kernel.parent() == preloader(server)
        (folder,) = (tmp_path / "tmp").glob("qviz-*/kernels/*-*")
        visitor.click("Regression").upload("table", tmp_path / "table.csv")
        assert list(folder.rglob("table.csv"))
        assert visitor.problems == []
        visitor.close()
        eventually(lambda: not kernels(server) and not folder.exists())

    command = [*QVIZ, "--no-browser", "--base-url", "/class/a/"]
    with running(command, signal.SIGINT, env=env) as server:
        visitor = Visitor(browser, server.link)
        visitor.page.goto(link)
        visitor.plot("andscape").locator(".js-plotly-plot").wait_for()
        assert visitor.settle().traces("andscape") == drawn
        children = psutil.Process(server.pid).children(recursive=True)
    visitor.context.close()
    assert server.returncode == 0
    assert children
    assert not any(child.is_running() for child in children)
    assert list((tmp_path / "tmp").iterdir()) == []
    assert (tmp_path / "qviz/server.json").stat().st_mode & 0o077 == 0


def test_kernels_end_with_a_server_that_is_killed(tmp_path):
    with serving(ready=True, env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        assert preloader(server).num_threads() == 1
        remote = Remote(server.link)
        children = psutil.Process(server.pid).children(recursive=True)
        assert len(children) == 2
        server.kill()
        eventually(lambda: not any(map(is_alive, children)))
        remote.socket.shutdown(), remote.http.close()


def test_an_empty_token_is_refused():
    with pytest.raises(ValueError, match="token cannot be empty"):
        choose_address("127.0.0.1", None, "", "/")
