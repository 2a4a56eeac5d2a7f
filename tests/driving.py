"""Start qviz and drive it in Chromium, for the tests and the benchmarks."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUIET += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
TIMEOUT = 60_000
BUSY = ".qviz-page:not(.qviz-hidden) .qviz-busy:has-text('Cancel'), .qviz-opening, [aria-busy=true]"
SIZES = {"projector": (1280, 720), "desktop": (1920, 1080), "tablet": (820, 1180), "phone": (390, 844)}
QVIZ = [sys.executable, "-c", "from qviz.cli import main; main()"]


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    """Run a server that prints its link, and end it with the signal `stop`. The process gets `.link`."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
    try:
        links = (found[0] for line in process.stdout if (found := re.search(r"http://127\S+token=\w+", line)))
        process.link = next(links)
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.communicate(timeout=60)
        finally:
            process.kill()
            process.wait()


@contextmanager
def serving(*options, ready=False, **popen):
    """Run `qviz` on a free loopback port.

    With `ready`, wait until the server has loaded the libraries, and forks its kernels.
    """
    command = [*QVIZ, "--no-browser", "--port", "0", *options]
    with running(command, signal.SIGINT, **popen) as server:
        while ready and not is_waiting(preloader(server)):
            pass
        yield server


def lab(folder):
    """Run `qviz lab` in `folder` on a free loopback port, with all that would ask another host turned off."""
    settings = folder / ".config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    quiet = {"fetchNews": "false", "checkForUpdates": False}
    (settings / "notification.jupyterlab-settings").write_text(json.dumps(quiet))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(folder / ".config")}
    return running([*QVIZ, "lab", "--folder", str(folder), *options], env=env, stderr=subprocess.STDOUT)


def preloader(server):
    children = psutil.Process(server.pid).children()
    return next(child for child in children if child.cmdline()[-1:] == ["qviz.serving.preload"])


def is_waiting(process):
    return process.cpu_percent(0.5) == 0 and process.status() == psutil.STATUS_SLEEPING


def kernels(server):
    first = preloader(server)
    return [child for child in psutil.Process(server.pid).children(recursive=True) if child != first]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


class Visitor:
    """A browser tab that records console errors, and requests to other hosts, which cannot be resolved."""

    def __init__(self, browser, link, size=(1280, 720), timeout=TIMEOUT, **context):
        self.link, self.timeout, self.problems = link, timeout, []
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **context)
        self.context.on("request", self._check)
        self.page = self.context.new_page()
        self.page.set_default_timeout(timeout)
        self.page.on(
            "console", lambda message: message.type == "error" and self.problems.append(message.text)
        )
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))

    def _check(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname != "127.0.0.1":
            self.problems.append(f"request to {address.netloc}")

    def open(self, page="", **query):
        """Open a page with settings, as in `open("alignment", n=10)`; `theme` and `hide` pass unchanged."""
        query = {key if key in ("theme", "hide") else f"{page}.{key}": value for key, value in query.items()}
        self.page.goto(f"{self.link}&{urlencode({'page': page, **query})}")
        self.page.locator(".qviz-control:visible").first.wait_for()
        return self.settle()

    def run_notebook(self, name):
        """In JupyterLab, open a notebook and run its cells."""
        self.page.goto(self.link.replace("/lab?", f"/lab/tree/{name}?"))
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        )
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        self.page.locator(".qviz-control:visible").first.wait_for()
        return self.settle()

    def resize(self, size):
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        return self.settle()

    def faults(self):
        """Return what is clipped, overlapping, blank or unlabelled."""
        return self.page.evaluate(Path(__file__).with_name("faults.js").read_text("utf-8"))

    def settle(self):
        """Wait until the page has nothing left to compute."""
        quiet, deadline = 0, time.monotonic() + self.timeout / 1000
        while quiet < 4:
            assert time.monotonic() < deadline, "the page is still computing"
            self.page.wait_for_timeout(80)
            busy = self.page.locator(BUSY).count()
            quiet = 0 if busy else quiet + 1
        return self

    def control(self, name):
        """Return a control of the page on show, after opening the folds that it lies in."""
        control = self.page.locator(f".qviz-page:visible [data-control='{name}']:not([hidden])")
        control.evaluate_all(
            "all => all.forEach(at => { while (at = at.parentElement.closest('details')) at.open = true })"
        )
        return control

    def drag(self, name, fraction, steps=5):
        """Drag a slider with the mouse to a fraction of its track."""
        slider = self.control(name).locator("[type=range]")
        slider.scroll_into_view_if_needed()
        box, at = slider.bounding_box(), slider.evaluate("s => (s.value - s.min) / (s.max - s.min)")
        start, end = (box["x"] + 8 + part * (box["width"] - 16) for part in (at, fraction))
        self.page.mouse.move(start, box["y"] + box["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(end, box["y"] + box["height"] / 2, steps=steps)
        self.page.mouse.up()
        return self.settle()

    def enter(self, name, value):
        self.control(name).locator("[type=number]").fill(str(value))
        self.page.keyboard.press("Enter")
        return self.settle()

    def value(self, name):
        """Return a slider's setting at full precision."""
        return float(self.control(name).locator("[type=range]").get_attribute("aria-valuetext"))

    def click(self, text):
        """Press a button, tab or hint, or choose a view under "More"."""
        more = self.page.locator(".qviz-bar select:visible")
        if text in [title.replace("\xa0", " ") for title in more.locator("option").all_text_contents()]:
            more.select_option(label=text)
        else:
            self.page.get_by_role("button", name=text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def upload(self, role, *paths):
        self.control(role).locator("[type=file]").set_input_files(paths)
        return self.settle()

    def plot(self, title):
        return (
            self.page.locator(".qviz-plot:visible").filter(has=self.page.locator("h3", has_text=title)).first
        )

    def traces(self, title):
        """Return the traces that Plotly has drawn in the plot whose title contains `title`."""
        graph = self.plot(title).locator(".js-plotly-plot")
        plain = "(_, v) => ArrayBuffer.isView(v) ? Array.from(v) : v"
        return graph.evaluate(f"graph => JSON.parse(JSON.stringify(graph.data, {plain}))")

    def error(self):
        """Return the message in the page's error boundary."""
        return "".join(self.page.locator(".qviz-error:visible").all_inner_texts()).strip()

    def close(self):
        # Leaving the page, as closing a tab does, is what ends its kernel.
        self.page.goto("about:blank")
        self.page.wait_for_timeout(100)
        self.context.close()
