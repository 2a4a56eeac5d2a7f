"""The process that does once, for a whole server, what every visitor's kernel would do at its start.

It compiles the annealers. On Linux it then loads the libraries, computes the results that each page opens
on, says "ready", and forks a kernel for each line of JSON on its input, answering with the kernel's process
id. Forking is unsafe beside threads, so none is left by then.

With `--spare` it only loads the first page's libraries, and then becomes a kernel itself, on any system.
"""

import gc
import json
import os
import runpy
import signal
import sys
import tempfile
import threading
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import numpy as np

import qviz

_FIRST_PAGE = ("qviz.dashboard.explorer", "qviz.alignment.page", "qviz.alignment.page.toy")
_LIBRARIES = ("neal", "scipy.cluster.vq", "scipy.ndimage")
"""What some control imports only when it is first used."""
_TOPICS = ("alignment", "regression", "mapping", "search")


def compile_annealers() -> None:
    """Call every compiled function that a page can reach, on a tiny input."""
    from qviz.mapping.smoothing import Smoothing

    X = np.random.default_rng(0).normal(size=(6, 2))
    for sampler in ("anneal", "structured", "emulator"):
        qviz.QSVR(sampler=sampler, num_reads=2).fit(X, X[:, 0]).predict(X)
    qviz.QMSVM(num_reads=2).fit(X, [0, 1, 2] * 2).predict(X)
    for kind in ("float32", "float64"):
        scene = qviz.data.Scene.from_array(X.reshape(3, 2, 2).astype(kind))
        if smoothing := Smoothing.of(scene, 1):
            smoothing.apply(np.ones((2, 3, 2), "float32"), *scene.read())


def import_first_page() -> None:
    # Each kernel would load the debugger's back end, which no visitor can reach.
    sys.modules["debugpy"] = None  # type: ignore[assignment]
    import_module("ipykernel.debugger")
    import_module("ipykernel.kernelapp")
    # ipywidgets does this by itself only if a kernel is running when it loads.
    import_module("ipywidgets").register_comm_target()
    for name in _FIRST_PAGE:
        import_module(name)


def import_topics() -> None:
    """Import every module of the topics but the pruner, which needs an optional library."""
    package = Path(qviz.__file__).parent
    files = [file for topic in _TOPICS for file in sorted((package / topic).rglob("[!_]*.py"))]
    modules = [".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files]
    for name in [*_LIBRARIES, *modules]:
        if name != "qviz.search.pruner":
            import_module(name)


def prepare_embeddings() -> None:
    """Find the emulator's chains for each K that it can hold at the regression page's opening size."""
    from qviz.annealing import SAMPLERS, qubits_needed
    from qviz.regression.page.settings import RegressionSettings

    step = 2 * RegressionSettings().train_size
    for variables in range(step, SAMPLERS["emulator"].largest + 1, step):
        qubits_needed(variables)


def prepare_opening_results() -> None:
    """Open each page, so that kernels inherit its data and the results that most visitors ask for first."""
    from ipywidgets import Widget

    from qviz.dashboard import PAGES
    from qviz.ui.hardware import kernel_budget
    from qviz.ui.results import Result

    Result.preparing = True
    for name in PAGES:
        getattr(qviz, f"{name}_page")().wait().close()
    Result.preparing = False
    # A kernel must find the server's budget, never one of this process's own.
    kernel_budget.cache_clear()
    Widget.close_all()
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join()


def fork_kernels() -> None:
    """Serve requests until the input ends. In each child, run the kernel instead."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A collection would write to every object, and so make each kernel copy the memory that they share.
    gc.collect()
    gc.freeze()
    print("ready", flush=True)
    for line in sys.stdin:
        if pid := os.fork():
            print(pid, flush=True)
            continue
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        return become_kernel(**json.loads(line))


def become_kernel(arguments: list[str], env: dict[str, str], cwd: str) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.chdir(cwd)
    os.environ |= env
    sys.argv[1:] = arguments
    tempfile.tempdir = None
    runpy.run_module("ipykernel_launcher", run_name="__main__")


def main() -> None:
    # Windows sends Ctrl-C to every process of the console. The server ends this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if "--spare" in sys.argv:
        import_first_page()
        if line := sys.stdin.readline():
            become_kernel(**json.loads(line))
        return
    # ipykernel reads the second as it loads, and ends a kernel whose parent has gone.
    os.environ |= {"QVIZ_THREADS": "1", "JPY_PARENT_PID": str(os.getpid())}
    with redirect_stdout(sys.stderr):
        compile_annealers()
        Path(os.environ["QVIZ_COMPILING"]).unlink()
        if sys.platform != "linux":
            return
        import_first_page()
        import_topics()
        prepare_embeddings()
        prepare_opening_results()
    fork_kernels()


if __name__ == "__main__":
    main()
