"""One short visit in Firefox, by WebDriver BiDi, and in WebKitGTK, by classic WebDriver.

Playwright drives only its own builds of these two, so the tests speak the protocols themselves.
"""

import json
import os
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import pytest
import requests
import websocket

from tests.conftest import require
from tests.driving import kernels, serving
from tests.serving.test_budget import free_port
from tests.serving.test_server import eventually

CURVE = "document.querySelector('.js-plotly-plot .js-line')?.getAttribute('d')"
MOVE = """[document.querySelector("[data-control=n] [type=range]")].map((slider) => {
  slider.stepUp(30);
  slider.dispatchEvent(new Event("input"));
})"""
OPEN_MAP = "[...document.querySelectorAll('button')].find((tab) => tab.textContent.trim() === 'Map').click()"
CANVAS = "document.querySelector('.qviz-page-map canvas')?.getBoundingClientRect()"
IDLE = "!document.querySelector('.qviz-page-map :is(.qviz-busy, .qviz-stale)')"
PAINTINGS = "Object.entries(localStorage).filter(([key]) => key.startsWith('qviz-painting'))"
ERRORS = "[...document.querySelectorAll('.qviz-error')].map((error) => error.textContent.trim()).join('')"


@contextmanager
def started(command, **options):
    """Run a program, and end it with all that it started."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(folder):
    require(shutil.which("firefox-esr"), "needs firefox-esr on PATH")
    # With no name resolved, Firefox cannot reach its makers' services.
    (folder / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.trr.mode", 5);'
    )
    options = ["--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(folder)}
    with started(["firefox-esr", *options], stderr=subprocess.PIPE, text=True, env=environment) as process:
        address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
        with closing(websocket.create_connection(f"{address}/session", 120, suppress_origin=True)) as socket:

            def call(method, **params):
                socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                answer = json.loads(socket.recv())
                assert answer["type"] == "success", answer
                return answer["result"]

            def evaluate(code):
                expression = f"JSON.stringify(({code}) ?? null)"
                answer = call("script.evaluate", expression=expression, target=tab, awaitPromise=False)
                return json.loads(answer["result"]["value"])

            call("session.new", capabilities={})
            tab = {"context": call("browsingContext.getTree")["contexts"][0]["context"]}
            yield SimpleNamespace(
                goto=lambda url: call("browsingContext.navigate", url=url, wait="complete", **tab),
                evaluate=evaluate,
                perform=lambda actions: call("input.performActions", actions=actions, **tab),
            )


@contextmanager
def webkit(folder):
    require(shutil.which("WebKitWebDriver") and shutil.which("xvfb-run"), "needs webkit2gtk-driver and xvfb")
    port = free_port()

    def call(path, **body):
        response = requests.post(f"http://127.0.0.1:{port}/{path}", json=body, timeout=120)
        assert response.ok, response.text
        return response.json()["value"]

    def is_listening():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/status", timeout=10).ok

    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x900x24 -nolisten tcp"]
    with started([*screen, "WebKitWebDriver", f"--port={port}"], env=os.environ | {"HOME": str(folder)}):
        eventually(is_listening)
        session = "session/" + call("session", capabilities={})["sessionId"]
        call(f"{session}/window/rect", width=1280, height=800)
        yield SimpleNamespace(
            goto=lambda url: call(f"{session}/url", url=url),
            evaluate=lambda code: json.loads(
                call(f"{session}/execute/sync", script=f"return JSON.stringify(({code}) ?? null)", args=[])
            ),
            perform=lambda actions: call(f"{session}/actions", actions=actions),
        )


def stroke(box):
    x, y = round(box["x"] + box["width"] / 2), round(box["y"] + min(box["height"] / 2, 150))
    moves = [{"type": "pointerMove", "x": x + step, "y": y + step} for step in (0, 15, 30)]
    down, up = ({"type": name, "button": 0} for name in ("pointerDown", "pointerUp"))
    return [{"type": "pointer", "id": "mouse", "actions": [moves[0], down, *moves[1:], up]}]


@pytest.fixture(scope="module")
def ready():
    with serving(ready=True) as server:
        yield server


@pytest.mark.parametrize("start", [firefox, webkit])
def test_a_visitor_moves_a_slider_paints_and_leaves(start, ready, tmp_path):
    with start(tmp_path) as tab:
        tab.goto(ready.link)
        eventually(lambda: tab.evaluate(CURVE))
        before = tab.evaluate(CURVE)
        tab.evaluate(MOVE)
        eventually(lambda: tab.evaluate(CURVE) not in (before, None))

        tab.evaluate(OPEN_MAP)
        eventually(lambda: tab.evaluate(f"{CANVAS}?.height > 100 && {IDLE}"))
        stored = tab.evaluate(PAINTINGS)
        tab.perform(stroke(tab.evaluate(CANVAS)))
        eventually(lambda: tab.evaluate(PAINTINGS) != stored and tab.evaluate(IDLE))
        assert tab.evaluate(ERRORS) == ""

        tab.goto("about:blank")
        eventually(lambda: not kernels(ready))
