"""The process that does once, for a whole server, what every visitor's kernel would do at its start.

It compiles the annealers. On Linux it then loads the libraries, says "ready", and forks a kernel for each
line of JSON on its input, answering with the kernel's process id. Forking is unsafe beside threads, so it
starts none, and it imports no widget, since those attach to a kernel as they load.
"""

import gc
import json
import os
import runpy
import signal
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import numpy as np

import qviz

_LIBRARIES = ("ipykernel.kernelapp", "pydantic.main", "neal", "scipy.cluster.vq", "scipy.ndimage")
_FOLDERS = ("alignment", "regression", "mapping", "search", "svm", "kernels", "data", "plotting")
_LEFT_OUT = {"page", "canvas", "pruner", "__init__"}
"""Pages and the canvas import widgets, and the pruner needs Optuna, which is optional."""


def compile_annealers() -> None:
    """Call every compiled function that a page can reach, on a tiny input."""
    X = np.random.default_rng(0).normal(size=(6, 2))
    for sampler in ("anneal", "structured", "emulator"):
        qviz.QSVR(sampler=sampler, num_reads=2).fit(X, X[:, 0]).predict(X)
    qviz.QMSVM(num_reads=2).fit(X, [0, 1, 2] * 2).predict(X)


def import_libraries() -> None:
    """Import the topics' computing modules, and the libraries that they import only on first use."""
    package = Path(qviz.__file__).parent
    files = [file for folder in _FOLDERS for file in sorted((package / folder).rglob("*.py"))]
    names = [file.relative_to(package.parent).with_suffix("").parts for file in files]
    for name in [*_LIBRARIES, *(".".join(parts) for parts in names if _LEFT_OUT.isdisjoint(parts))]:
        import_module(name)


def fork_kernels() -> None:
    """Serve requests until the input ends. In each child, run the kernel instead."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A collection would write to every object, and so make each kernel copy the memory that they share.
    gc.freeze()
    print("ready", flush=True)
    for line in sys.stdin:
        if pid := os.fork():
            print(pid, flush=True)
        else:
            return _become_kernel(**json.loads(line))


def _become_kernel(arguments: list[str], env: dict[str, str], cwd: str) -> None:
    # Every message passes through the server, which must not wait its turn among thirty busy kernels.
    os.nice(10)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.chdir(cwd)
    os.environ |= env
    sys.argv[1:] = arguments
    tempfile.tempdir = None
    runpy.run_module("ipykernel_launcher", run_name="__main__")


if __name__ == "__main__":
    # ipykernel reads the second as it loads, and ends a kernel whose parent has gone.
    os.environ |= {"QVIZ_THREADS": "1", "JPY_PARENT_PID": str(os.getpid())}
    with redirect_stdout(sys.stderr):
        compile_annealers()
        Path(os.environ["QVIZ_COMPILING"]).unlink()
        if sys.platform != "linux":
            sys.exit()
        import_libraries()
    fork_kernels()
