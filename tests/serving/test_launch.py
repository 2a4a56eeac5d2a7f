"""What other systems need at launch, with their conditions imitated on this one."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests
import segno

from qviz.dashboard.steps import BUILT_IN
from qviz.serving.address import Address
from tests.driving import QVIZ, running

FOREIGN = """
import asyncio, mimetypes, pathlib, resource, webbrowser
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 9999))
mimetypes.add_type("text/plain", ".js")
mimetypes.add_type("text/plain", ".css")
asyncio.DefaultEventLoopPolicy._loop_factory = None
webbrowser.open = pathlib.Path("opened").write_text
from qviz.cli import main; main()
"""
"""macOS's limit on files, Windows' types and unusable default loop, and a browser that notes its argument."""


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    home = tmp_path_factory.mktemp("Ada Lovelace")
    (home / "mine.toml").write_bytes(BUILT_IN.read_bytes() + b"# mine\n")
    command = [sys.executable, "-c", FOREIGN, "--port=0", "--tour=mine.toml"]
    with running(command, cwd=home, env=os.environ | {"HOME": str(home)}) as server:
        server.home = home
        yield server
    assert list(home.glob("qviz-*")) == []


def test_the_limit_on_open_files_is_raised(foreign):
    assert psutil.Process(foreign.pid).rlimit(psutil.RLIMIT_NOFILE) == (4096, 9999)


def test_a_hard_limit_on_open_files_lowers_the_number_of_places():
    code = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))\n"
    code += "from qviz.serving.launch import _allow_open_files; raise SystemExit(_allow_open_files(40))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 1 < done.returncode < 19
    assert f"places for {done.returncode} tabs" in done.stdout


@pytest.mark.parametrize(("name", "kind"), [("page.js", "text/javascript"), ("page.css", "text/css")])
def test_scripts_and_styles_have_their_own_types(foreign, name, kind):
    address = f"{foreign.link.partition('?')[0]}voila/templates/qviz/static/{name}"
    assert requests.get(address, timeout=60).headers["Content-Type"] == kind


def test_the_browser_is_sent_through_a_private_file_that_a_snap_can_read(foreign):
    opened, deadline = foreign.home / "opened", time.monotonic() + 30
    while not (opened.exists() and opened.read_text()):
        assert time.monotonic() < deadline
    (page,) = foreign.home.glob("[!.]*/open.html")
    assert opened.read_text() == page.as_uri()
    assert page.parent.stat().st_mode & 0o077 == 0
    assert f"url={foreign.link}&amp;tour=1" in page.read_text()


def test_kernels_get_the_teachers_tour(foreign):
    children = psutil.Process(foreign.pid).children()
    (tour,) = {child.environ()["QVIZ_TOUR"] for child in children}
    assert Path(tour).read_text("utf-8").endswith("# mine\n")


def test_a_mistake_in_a_tour_is_named_at_launch(tmp_path):
    (tmp_path / "bad.toml").write_text("[[step")
    command = [*QVIZ, "--no-browser", "--port=0", "--tour", tmp_path / "bad.toml"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, "bad.toml" in done.stderr) == (1, "", True)


def test_the_tour_is_copied_but_never_over_a_file(tmp_path):
    codes = [subprocess.run([*QVIZ, "tour", tmp_path / "t.toml"]).returncode for _ in range(2)]
    assert (codes, (tmp_path / "t.toml").read_bytes()) == ([0, 1], BUILT_IN.read_bytes())


def test_the_printed_code_is_that_of_the_printed_link(capsys):
    Address("127.0.0.1", 8866, "abc", "/", tour=True).announce()
    printed = capsys.readouterr().out
    rows = [line for line in printed.splitlines() if "█" in line or "▀" in line]
    light = [[cell in lit for cell in row] for row in rows for lit in ("█▀", "█▄")]
    link = re.search(r"http\S+", printed)[0]
    expected = np.array(segno.make_qr(link).matrix)
    assert link == "http://127.0.0.1:8866/?token=abc&tour=1"
    assert np.array_equal(~np.array(light)[2 : 2 + len(expected), 2:-2], expected)
