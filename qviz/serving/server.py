"""Standalone Voila, set up for a class.

Only the standalone server refuses to execute a browser's code, so the JupyterLab extension is never used.
"""

import asyncio
import logging
import re
import signal
import socket
import subprocess
import threading
import webbrowser
from html import escape
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import allow_unauthenticated, ws_authenticated
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from tornado.httpserver import HTTPServer
from tornado.web import HTTPError, RedirectHandler, authenticated
from tornado.websocket import WebSocketHandler
from traitlets.config import Config
from voila.app import Voila
from voila.handler import BaseVoilaHandler
from voila.tornado.handler import TornadoVoilaHandler

from qviz.serving.address import Address
from qviz.serving.kernels import Kernels, Preloader, admitted

_SECONDS_TO_RECONNECT = 180


class _NoToken(BaseVoilaHandler):
    """Stands in for the login form, which asks for a password that does not exist."""

    @allow_unauthenticated
    def get(self) -> None:
        raise HTTPError(403)


class _Page(TornadoVoilaHandler):
    """Renders the notebook for a visitor who gets a place, and frees the place if they leave meanwhile."""

    kernel_manager: Kernels
    _kernel_id = ""
    _left = False

    @authenticated
    async def get(self) -> None:
        # Jupyter gives each browser a random name, and keeps it in a cookie.
        kernel_id = await self.kernel_manager.admit(self.current_user.username, lambda: self._left)
        if kernel_id is None:
            raise HTTPError(503)
        self._kernel_id = kernel_id
        admitted.set(kernel_id)
        place = self.kernel_manager.places[kernel_id]
        try:
            await super().get()
        except Exception:
            self.kernel_manager.abandon(kernel_id)
            raise
        finally:
            place.rendered.set()

    def on_connection_close(self) -> None:
        self._left = True
        self.kernel_manager.abandon(self._kernel_id)


class _Loading(WebSocketMixin, WebSocketHandler, JupyterHandler):
    """A socket that a tab opens first of all, and whose closing tells of a tab closed while it loads."""

    kernel_manager: Kernels

    @ws_authenticated
    async def get(self, kernel_id: str) -> None:
        self._kernel_id = kernel_id
        await super().get()

    def on_close(self) -> None:
        self.kernel_manager.abandon(self._kernel_id)


class _KernelSocket(KernelWebsocketHandler):
    """Replaces Voila's subclass, which misreads binary messages if a proxy drops the subprotocol."""

    kernel_manager: Kernels

    async def open(self, kernel_id: str) -> None:
        # Otherwise each reply after a request's first waits 40 ms for the browser's acknowledgement.
        self.set_nodelay(True)
        if place := self.kernel_manager.places.get(kernel_id):
            place.connected = True
        await super().open(kernel_id)


class _Server(Voila):
    def listen(self) -> None:
        """Leave listening to `run`: Voila would move to another port, and break prepared links."""

    def init_handlers(self) -> list[Any]:
        voilas, prefix = super().init_handlers(), re.escape(self.base_url)
        page = next(options[0] for _, handler, *options in voilas if handler is TornadoVoilaHandler)
        return [
            (prefix, _Page, page),
            (prefix.removesuffix("/"), RedirectHandler, {"url": self.base_url, "permanent": False}),
            (f"{prefix}login", _NoToken, {"voila_configuration": self.voila_configuration}),
            (f"{prefix}loading/(?P<kernel_id>[\\w-]+)", _Loading),
            (f"{prefix}api/kernels/(?P<kernel_id>[\\w-]+)/channels", _KernelSocket),
            *voilas,
        ]


async def run(
    folder: Path,
    address: Address,
    sockets: list[socket.socket],
    places: int,
    spare: subprocess.Popen[bytes],
    redirect: Path | None,
) -> None:
    """Serve what `launch` laid out in `folder`. `redirect` is a file through which to open a browser."""
    server = _Server(config=_configuration(folder, address, places))
    server.initialize([str(folder / "app/explorer.ipynb")])
    server.start()
    # The headers tell of a proxy's HTTPS. Windows watches at most 512 sockets, so idle ones are closed.
    HTTPServer(server.app, xheaders=True, idle_connection_timeout=30).add_sockets(sockets)
    stopped = threading.Event()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopped.set())
    kernels = server.kernel_manager
    kernels.preloader = Preloader(folder / "compiling", spare)
    address.announce()
    if redirect:
        redirect.write_text(f'<meta http-equiv="refresh" content="0;url={escape(address.links()[0])}">')
        threading.Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
    # On Windows a signal does not wake a sleeping loop.
    while not stopped.is_set():
        await asyncio.sleep(0.1)
    await kernels.stop()


def _configuration(folder: Path, address: Address, places: int) -> Config:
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
        page_config_hook=lambda page_config, **_: page_config | {"kernelId": admitted.get()},
    )
    config.Kernels.update(
        scratch=str(folder / "kernels"),
        capacity=places,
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
