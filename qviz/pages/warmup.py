"""Compile the Numba kernels once for a whole server, so that visitors' kernels only load them."""

import os
import time
from pathlib import Path

from qviz.runtime import track


def wait_until_compiled() -> None:
    """Block while the launcher's compiler is at work: `QVIZ_COMPILING` names a file that exists till then."""
    marker = os.environ.get("QVIZ_COMPILING")
    while marker and Path(marker).exists():
        for _ in track([None], "Preparing the annealers"):
            time.sleep(0.05)


def compile_kernels() -> None:
    """Call every compiled function that a page can reach, on a tiny input."""
    import numpy as np

    from qviz import QMSVM, QSVR

    X = np.random.default_rng(0).normal(size=(6, 2))
    for sampler in ("anneal", "structured", "emulator"):
        QSVR(sampler=sampler, num_reads=2).fit(X, X[:, 0]).predict(X)
    QMSVM(num_reads=2).fit(X, [0, 1, 2] * 2).predict(X)


if __name__ == "__main__":
    compile_kernels()
