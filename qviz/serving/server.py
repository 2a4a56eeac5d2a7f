"""Standalone Voila, set up for a class.

Only the standalone server refuses to execute a browser's code, so the JupyterLab extension is never used.
Everything that it may serve is first copied to an empty temporary folder.
"""

import asyncio
import errno
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
import webbrowser
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from plotly.offline import get_plotlyjs
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import HTTPError, RequestHandler
from traitlets.config import Config
from voila.app import Voila
from voila.handler import BaseVoilaHandler

from qviz.serving.address import Address
from qviz.serving.kernels import Kernels, Preloader

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_SECONDS_TO_RECONNECT = 180


class _NoToken(BaseVoilaHandler):
    """Stands in for the login form, which asks for a password that does not exist."""

    @allow_unauthenticated
    def get(self) -> None:
        raise HTTPError(403)


class _KernelSocket(KernelWebsocketHandler):
    """Replaces Voila's subclass, which misreads binary messages if a proxy drops the subprotocol."""

    async def open(self, kernel_id: str) -> None:
        # Otherwise each reply after a request's first waits 40 ms for the browser's acknowledgement.
        self.set_nodelay(True)
        await super().open(kernel_id)


class _Server(Voila):
    def listen(self) -> None:
        """Leave listening to `serve`: Voila would move to another port, and break prepared links."""

    def init_handlers(self) -> list[Any]:
        login = (f"{self.base_url}login", _NoToken, {"voila_configuration": self.voila_configuration})
        socket = (f"{self.base_url}api/kernels/(?P<kernel_id>[\\w-]+)/channels", _KernelSocket)
        return [login, socket, *super().init_handlers()]


def serve(app: Path, address: Address, *, max_sessions: int, allow_qpu: bool, open_browser: bool) -> None:
    """Serve a notebook until Ctrl-C. Port 0 takes any free port, for this launch only."""
    try:
        sockets = bind_sockets(address.port, address.ip)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise OSError(
            f"Port {address.port} is in use, perhaps by another qviz. Stop that, or pass --port."
        ) from None
    if address.port:
        address.remember()
    address = replace(address, port=sockets[0].getsockname()[1])

    async def run(folder: Path) -> None:
        server = _Server(config=_configuration(folder, address, max_sessions))
        server.initialize([str(shutil.copy(app, folder / "app"))])
        server.start()
        HTTPServer(server.app).add_sockets(sockets)
        stopped, loop = asyncio.Event(), asyncio.get_running_loop()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: loop.call_soon_threadsafe(stopped.set))
        preloader = server.kernel_manager.preloader = Preloader(folder / "compiling")
        print(f"qviz is at {address.link}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:
            # A file, because other users of this machine can read a browser's command line.
            (folder / "open.html").write_text(
                f'<meta http-equiv="refresh" content="0;url={escape(address.link)}">'
            )
            loop.run_in_executor(None, webbrowser.open, (folder / "open.html").as_uri())
        await stopped.wait()
        server.app.settings["closing"] = True
        await server.kernel_manager.shutdown_all(now=True)
        await preloader.close()

    with tempfile.TemporaryDirectory(prefix="qviz-") as name:
        _lay_out(Path(name), allow_qpu)
        asyncio.run(run(Path(name)))


def _lay_out(folder: Path, allow_qpu: bool) -> None:
    """Write the template and the kernel's definition, and set the environment that kernels inherit."""
    template = folder / "jupyter/voila/templates/qviz"
    shutil.copytree(Path(__file__).with_name("template"), template)
    (template / "conf.json").write_text(json.dumps({"base_template": "lab"}))
    (template / "static/plotly.js").write_text(get_plotlyjs(), "utf-8")
    kernel = folder / "jupyter/kernels/python3"
    for empty in (kernel, folder / "app", folder / "kernels"):
        empty.mkdir(parents=True)
    command = [
        sys.executable,
        "-m",
        "ipykernel_launcher",
        "-f",
        "{connection_file}",
        "--HistoryManager.enabled=False",
    ]
    about = {"display_name": "qviz", "language": "python", "metadata": {"supported_encryption": ["curve"]}}
    (kernel / "kernel.json").write_text(json.dumps({"argv": command, **about}))
    (folder / "compiling").touch()
    if os.environ.get("QVIZ_DATA"):
        os.environ["QVIZ_DATA"] = str(Path(os.environ["QVIZ_DATA"]).expanduser().resolve())
    os.environ |= dict.fromkeys(_ONE_THREAD, "1") | {
        "JUPYTER_PATH": str(folder / "jupyter"),
        # Without these, glibc keeps the memory of large temporary arrays, in a pool for each thread.
        "MALLOC_ARENA_MAX": "2",
        "MALLOC_TRIM_THRESHOLD_": str(2**23),
        "MALLOC_MMAP_THRESHOLD_": str(2**22),
        "IPYTHONDIR": str(folder / "kernels"),
        "QVIZ_COMPILING": str(folder / "compiling"),
        "QVIZ_ALLOW_QPU": str(int(allow_qpu)),
    }


def _configuration(folder: Path, address: Address, max_sessions: int) -> Config:
    def admit(request: RequestHandler, **_: Any) -> None:
        if len(request.settings["kernel_manager"].places) >= max_sessions or request.settings.get("closing"):
            raise HTTPError(503)

    # Tornado warns of each refused request, and takes Jupyter's ping times in milliseconds for seconds.
    logging.getLogger("tornado.general").setLevel(logging.ERROR)
    config = Config()
    config.Voila.update(
        token=address.token,
        base_url=address.base_url,
        config_file_paths=[],
        connection_dir_root=str(folder),
        log_level=logging.ERROR,
        tornado_settings={
            "compress_response": not address.local,
            "xsrf_cookies": True,
            # The default access log prints the query, and with it the token.
            "log_function": lambda _: None,
        },
    )
    config.VoilaConfiguration.update(
        template="qviz",
        allow_template_override="NO",
        allow_theme_override="NO",
        file_allowlist=[],
        extension_allowlist=[
            "@voila-dashboards/widgets-manager8",
            "@jupyter-widgets/jupyterlab-manager",
            "anywidget",
        ],
        multi_kernel_manager_class=Kernels,
        prelaunch_hook=admit,
    )
    config.Kernels.update(
        scratch=str(folder / "kernels"),
        cull_idle_timeout=_SECONDS_TO_RECONNECT,
        cull_interval=20,
        cull_busy=True,
    )
    # Without encryption, other users of this machine could read what the kernels send.
    config.KernelManager.transport_encryption = "auto"
    # A restarted kernel would hold no page, and thirty kernels that start together can take a while.
    config.KernelManager.autorestart = False
    config.VoilaExecutor.startup_timeout = config.Kernels.kernel_info_timeout = _SECONDS_TO_RECONNECT
    return config
