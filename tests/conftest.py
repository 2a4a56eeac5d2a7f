"""Fixtures for every test. No test reaches the network or the user's own folders."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests import driving

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


def require(present, reason):
    """Skip for want of something, except in CI, where everything must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("DWAVE_")]:
            patch.delenv(name)
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(home / name.lower()))
        (home / "dwave.conf").touch()
        patch.setenv("DWAVE_CONFIG_FILE", str(home / "dwave.conf"))
        patch.setenv("QVIZ_DATA", str(SHARED / "data"))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    require(SHARED.is_dir(), "needs the real data sets in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def browser():
    require(shutil.which("chromium"), "needs chromium on PATH")
    with driving.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser, private_environment):
    with driving.serving() as process:
        yield process


@pytest.fixture
def visitor(browser, server):
    """A tab on the served explorer. The test fails on a console error or a request to another host."""
    visitor = driving.Visitor(browser, server.link)
    yield visitor
    problems = list(visitor.problems)
    visitor.close()
    assert problems == []


@pytest.fixture(scope="session")
def dask_cluster(tmp_path_factory):
    """A real scheduler and two worker processes on loopback, started as docs/clusters.md says."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("dask")
    file, processes = folder / "scheduler.json", []

    def start(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        command = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", str(file))
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, workers=workers)
    finally:
        for process in processes:
            process.kill()
            process.wait()
