"""Permission and budget under plain Voila, with one of Ocean's mock QPUs in every kernel."""

import multiprocessing
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest
import requests

from qviz.annealing import Budget, NotSubmitted
from qviz.annealing.budget import SharedBudget, charge
from tests.driving import running

VISIT = """
import os, pathlib, tempfile
import dwave.system
from tests.ui.test_hardware import Chip, Paid, press, saved

chip, folder = Chip(), pathlib.Path(tempfile.mkdtemp(dir="."))
dwave.system.DWaveSampler, saved.folder = lambda: chip, lambda: folder
os.environ["DWAVE_API_TOKEN"] = "made-up"
try:
    press(Paid().wait())
except ValueError as error:
    print(error)
print("jobs sent:", len(chip.jobs))
"""


@pytest.mark.parametrize(
    ("settings", "jobs", "reason"),
    [
        ({}, [0], "does not submit"),
        ({"QVIZ_ALLOW_QPU": "1", "QVIZ_QPU_SECONDS": "0.1"}, [2, 0], "of the budget are left"),
    ],
)
def test_plain_voila_submits_only_if_allowed_and_a_reload_renews_nothing(tmp_path, settings, jobs, reason):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(VISIT)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "app.ipynb")
    command = [sys.executable, "-m", "voila", "app.ipynb", "--no-browser", "--token", "--Voila.ip=127.0.0.1"]
    env = os.environ | settings | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with running(
        [*command, f"--port={free_port()}"], cwd=tmp_path, env=env, stderr=subprocess.STDOUT
    ) as voila:
        visits = [requests.get(voila.link, timeout=120).text for _ in jobs]
    assert [int(re.search(r"jobs sent: (\d+)", text)[1]) for text in visits] == jobs
    assert reason in visits[-1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def spend_all(path, start):
    start.wait()
    with Budget(99).active() as own, SharedBudget(path, 50, "").active(), suppress(NotSubmitted):
        while True:
            charge(0.5)
    return own.spent


def test_processes_that_spend_at_once_never_pass_their_shared_budget(tmp_path):
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(3, context) as pool:
        assert sum(pool.map(spend_all, [tmp_path / "budget"] * 3, [manager.Barrier(3)] * 3)) == 50


def test_nothing_is_spent_if_the_budget_cannot_be_kept(tmp_path):
    with (
        SharedBudget(tmp_path / "gone/budget", 9, "").active(),
        pytest.raises(NotSubmitted, match="cannot keep"),
    ):
        charge(1)
