"""A class reaches the server from other machines, or through a proxy. Neither test leaves this machine."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.conftest import require
from tests.driving import QVIZ, Visitor, kernels, serving
from tests.examples.test_browsers import started
from tests.serving.test_budget import free_port
from tests.serving.test_server import eventually

ROOT = Path(__file__).parents[2]
TEACHER, STUDENT = "192.0.2.1", "192.0.2.2"
VISIT = f"""
import sys
from tests import driving
from tests.examples.test_networks import use

driving.QUIET[-1] += ", EXCLUDE {TEACHER}"
with driving.chromium() as browser:
    visitor = driving.Visitor(browser, sys.argv[1])
    use(visitor)
    assert not visitor.page.evaluate("isSecureContext")
    assert set(visitor.problems) == {{"request to {TEACHER}:8866"}}, visitor.problems
"""


def use(visitor):
    before = visitor.open("alignment").traces("andscape")[0]["x"][-1]
    assert visitor.drag("n", 0.7).traces("andscape")[0]["x"][-1] > before
    visitor.click("Map").page.locator("canvas:visible").first.click(position={"x": 90, "y": 90})
    assert visitor.settle().error() == ""


@pytest.fixture
def machines():
    """Two network namespaces joined by one cable and nothing else, each as the start of a command."""
    require(shutil.which("ip") and os.geteuid() == 0, "needs iproute2, and root to make network namespaces")
    names = [f"qviz-{os.getpid()}-{side}" for side in ("teacher", "student")]

    def ip(command):
        subprocess.run(["ip", *command.split()], check=True)

    with ExitStack() as cleanup:
        for name in names:
            ip(f"netns add {name}")
            cleanup.callback(ip, f"netns delete {name}")
        ip(f"-n {names[0]} link add cable type veth peer name cable netns {names[1]}")
        for name, address in zip(names, (TEACHER, STUDENT), strict=True):
            ip(f"-n {name} address add {address}/24 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
        yield [["ip", "netns", "exec", name] for name in names]


def test_the_printed_link_opens_on_another_machine(machines):
    teacher, student = machines
    command = [*teacher, *QVIZ, "--ip=0.0.0.0", "--port=8866", "--no-browser"]
    with started(command, stdout=subprocess.PIPE, text=True) as server:
        link = next(line.split()[-1] for line in server.stdout if "http://" in line)
        assert urlsplit(link).hostname == TEACHER
        subprocess.run([*student, sys.executable, "-c", VISIT, link], cwd=ROOT, check=True, timeout=300)


def test_the_manuals_nginx_block_serves_the_explorer_over_https(browser, tmp_path):
    require(shutil.which("nginx") and shutil.which("openssl"), "needs nginx and openssl on PATH")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    (block,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{n % 17 / 3},{n**2}\n" for n in range(200_000)))
    port = free_port()
    with serving("--base-url", "/qviz/", ready=True) as server:
        behind = urlsplit(server.link)
        folders = "".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; {folders}
                server {{
                    listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
                    {block.replace("127.0.0.1:8866", behind.netloc)}
                }}
            }}""")
        with started(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            eventually(psutil.Process(proxy.pid).net_connections)
            visitor = Visitor(
                browser, f"https://127.0.0.1:{port}/qviz?{behind.query}", ignore_https_errors=True
            )
            use(visitor)
            assert visitor.click("Regression").upload("table", tmp_path / "table.csv").error() == ""
            assert visitor.problems == []
            assert [cookie["secure"] for cookie in visitor.context.cookies() if cookie["httpOnly"]] == [True]
            visitor.close()
            eventually(lambda: not kernels(server))
