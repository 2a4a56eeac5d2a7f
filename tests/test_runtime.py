import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import qviz
from qviz.runtime import Cancelled, Job, run_blocks, serial_blas, track, watch


def test_nested_progress_rises_once_from_zero_to_one():
    seen = []
    with watch(Job(lambda fraction, what: seen.append((fraction, what)))):
        for _ in track(range(2), "outer"):
            run_blocks(abs, range(4), "inner")
    fractions = [fraction for fraction, _ in seen]
    assert fractions == sorted(fractions)
    assert set(fractions) == {step / 8 for step in range(9)}
    assert {what for _, what in seen} == {"outer"}


def test_nested_blocks_keep_their_order_and_share_the_pool(monkeypatch):
    monkeypatch.setenv("QVIZ_THREADS", "3")
    threads = set()

    def row(i):
        threads.add(threading.get_ident())
        return run_blocks(lambda j: 10 * i + j, range(3))

    assert run_blocks(row, range(9)) == [[10 * i + j for j in range(3)] for i in range(9)]
    assert len(threads) <= 3


def test_cancelling_leaves_the_remaining_blocks_undone():
    job, done = Job(), []

    def block(index):
        done.append(index)
        job.cancelled.set()
        time.sleep(0.01)

    with watch(job), pytest.raises(Cancelled):
        run_blocks(block, range(1000))
    assert 0 < len(done) < 1000


def test_every_public_name_exists():
    assert all(getattr(qviz, name) is not None for name in qviz.__all__)


def test_the_first_page_loads_no_heavy_library():
    heavy = {"numba", "sklearn", "pandas", "scipy", "pennylane", "dimod", "rasterio"}
    code = "import sys, qviz; assert 'numpy' not in sys.modules; qviz.explorer(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "qviz.alignment.page" in loaded
    assert not heavy & set(loaded.split())


def test_blas_is_held_to_one_thread_until_the_last_user_leaves():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if "numpy" in library["filepath"]}

    np.ones((2, 2)) @ np.ones(2)
    with threadpool_limits(2):
        with serial_blas:
            with serial_blas:
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}
