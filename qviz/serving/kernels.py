"""The visitors' kernels: how they start, how many may run, and what each one gets."""

import asyncio
import json
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Int, Unicode

from qviz.runtime import thread_count

_SECONDS_TO_START = 5
_SECONDS_TO_RENDER = 30
_SECONDS_RESERVED = 5
"""How long a freed place waits for its last visitor. The page that says "full" asks again sooner."""

admitted: ContextVar[str] = ContextVar("admitted")
"""The id that `Kernels.admit` gave the request that is being served."""


class Preloader:
    """Starts kernels whose libraries are loaded already: forks of `preload`, and before that one `spare`.

    Kernels wait on the file `marker`, which exists while the annealers compile.
    """

    def __init__(self, marker: Path, spare: Any) -> None:
        self._spare = spare
        self._process: Any = subprocess.Popen(
            [sys.executable, "-m", "qviz.serving.preload"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=marker.parent,
            start_new_session=True,
        )
        self._forks = False
        self._loading = asyncio.create_task(self._load(marker))

    async def _load(self, marker: Path) -> None:
        self._forks = bool(await asyncio.to_thread(self._process.stdout.readline))
        marker.unlink(missing_ok=True)
        if self._forks and self._spare:
            self._spare.kill()
            self._spare.wait()

    def start(self, **request: Any) -> Any:
        """Return the process of a new kernel, or None if a fresh one has to be started."""
        line = json.dumps(request).encode() + b"\n"
        if self._forks and self._process.poll() is None:
            self._process.stdin.write(line)
            self._process.stdin.flush()
            return _Fork(int(self._process.stdout.readline()))
        spare, self._spare = self._spare, None
        if spare is None or spare.poll() is not None:
            return None
        with spare.stdin:
            spare.stdin.write(line)
        return spare

    async def close(self) -> None:
        self._process.kill()
        await self._loading
        self._process.communicate()


class _Fork(psutil.Process):
    """As much of `Popen` as a provisioner uses, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0


class _Provisioner(LocalProvisioner):
    preloader: Preloader

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        arguments = cmd[cmd.index("ipykernel_launcher") + 1 :]
        process = self.preloader.start(arguments=arguments, env=options["env"], cwd=options["cwd"])
        if process is None:
            return await super().launch_kernel(cmd, **options)
        self.process = process
        self.pid = process.pid
        return self.connection_info


@dataclass
class Place:
    """A tab's claim on a kernel, from the request for its page."""

    visitor: str
    rendered: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once Voila has run the notebook, which fails if the kernel ends sooner."""
    connected: bool = False
    ending: asyncio.Task[None] | None = None


class Kernels(AsyncMappingKernelManager):
    """Gives each kernel a place, a share of the cores, and a temporary folder that goes when it does."""

    scratch = Unicode(config=True)
    capacity = Int(config=True)
    preloader: Preloader

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.places: dict[str, Place] = {}
        self._reserved: list[tuple[str, float]] = []
        """Whose place was freed, and until when it waits for them, in case they are reloading."""

    async def admit(self, visitor: str, has_left: Callable[[], bool]) -> str | None:
        """Give `visitor` a place and return the id for its kernel, or None if the server is full."""
        # In a reload, the request for the new page can overtake the old page's farewell.
        for _ in range(20):
            if has_left():
                break
            self._reserved = [(name, until) for name, until in self._reserved if until > time.monotonic()]
            if own := next((entry for entry in self._reserved if entry[0] == visitor), None):
                self._reserved.remove(own)
            if len(self.places) + len(self._reserved) < self.capacity:
                kernel_id = str(uuid.uuid4())
                self.places[kernel_id] = Place(visitor)
                return kernel_id
            if all(place.visitor != visitor for place in self.places.values()):
                break
            await asyncio.sleep(0.1)
        return None

    def abandon(self, kernel_id: str) -> None:
        """End the kernel of a tab that has not connected to it. One that has gets time to reconnect."""
        if kernel_id in self.places and not self.places[kernel_id].connected:
            self._end(kernel_id)

    async def start_kernel(self, *, env: dict[str, str], **options: Any) -> str:  # type: ignore[override]
        folder = Path(self.scratch, admitted.get())
        folder.mkdir()
        env |= {"TMPDIR": str(folder), "QVIZ_THREADS": str(max(1, thread_count() // len(self.places)))}
        return await super().start_kernel(kernel_id=admitted.get(), env=env, **options)

    def pre_start_kernel(self, kernel_name: str | None, kwargs: Any) -> Any:
        manager, name, kernel_id = super().pre_start_kernel(kernel_name, kwargs)
        provisioner = _Provisioner(parent=manager, kernel_id=kernel_id, kernel_spec=manager.kernel_spec)
        provisioner.preloader = self.preloader
        manager.provisioner = provisioner
        return manager, name, kernel_id

    async def shutdown_kernel(self, kernel_id: str, **_: Any) -> None:  # type: ignore[override]
        if kernel_id in self.places:
            await self._end(kernel_id)

    async def stop(self) -> None:
        """End every kernel at once, after a short wait for any that are being started."""
        self.capacity = 0
        deadline = time.monotonic() + _SECONDS_TO_START
        while any(kernel_id not in self for kernel_id in self.places) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        shut_down = super().shutdown_kernel
        # `shutdown_all` would fail on a kernel whose tab has just been closed.
        endings = [shut_down(kernel_id, now=True) for kernel_id in self.list_kernel_ids()]
        await asyncio.gather(*endings, return_exceptions=True)
        await self.preloader.close()

    def _end(self, kernel_id: str) -> asyncio.Task[None]:
        """End a kernel once, in however many ways its tab says that it has gone."""
        place = self.places[kernel_id]
        place.ending = place.ending or asyncio.create_task(self._free(kernel_id))
        return place.ending

    async def _free(self, kernel_id: str) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.places[kernel_id].rendered.wait(), _SECONDS_TO_RENDER)
        self._reserved.append((self.places.pop(kernel_id).visitor, time.monotonic() + _SECONDS_RESERVED))
        try:
            if kernel_id in self:
                await super().shutdown_kernel(kernel_id)
        finally:
            shutil.rmtree(Path(self.scratch, kernel_id), ignore_errors=True)
