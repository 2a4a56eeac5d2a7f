"""The visitors' kernels: how they start, how many may run, and what each one gets."""

import asyncio
import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Unicode

from qviz.runtime import thread_count


class Preloader:
    """Runs `preload`. Kernels wait on the file `marker`, which exists while the annealers compile."""

    def __init__(self, marker: Path) -> None:
        command = [sys.executable, "-m", "qviz.serving.preload"]
        process: Any = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=marker.parent,
            start_new_session=True,
        )
        self._process = process
        self._answer = asyncio.create_task(asyncio.to_thread(process.stdout.readline))
        self._answer.add_done_callback(lambda _: marker.unlink(missing_ok=True))

    @property
    def ready(self) -> bool:
        return self._answer.done() and bool(self._answer.result()) and self._process.poll() is None

    def fork(self, **request: Any) -> int:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())

    async def close(self) -> None:
        self._process.kill()
        await self._answer
        self._process.communicate()


class _Fork(psutil.Process):
    """As much of `Popen` as a provisioner uses, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0


class ForkingProvisioner(LocalProvisioner):
    preloader: Preloader

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        arguments = cmd[cmd.index("ipykernel_launcher") + 1 :]
        pid = self.preloader.fork(arguments=arguments, env=options["env"], cwd=options["cwd"])
        self.process = _Fork(pid)
        self.pid = pid
        return self.connection_info


class Kernels(AsyncMappingKernelManager):
    """Gives each kernel a share of the cores, and a temporary folder that goes when the kernel does."""

    scratch = Unicode(config=True)
    preloader: Preloader

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.places: set[str] = set()
        """The kernels that run or are starting."""

    async def start_kernel(self, *, env: dict[str, str], **options: Any) -> str:  # type: ignore[override]
        kernel_id = str(uuid.uuid4())
        self.places.add(kernel_id)
        folder = Path(self.scratch, kernel_id)
        folder.mkdir()
        env |= {"TMPDIR": str(folder), "QVIZ_THREADS": str(max(1, thread_count() // len(self.places)))}
        try:
            return await super().start_kernel(kernel_id=kernel_id, env=env, **options)
        except BaseException:
            self._release(kernel_id)
            raise

    def pre_start_kernel(self, kernel_name: str | None, kwargs: Any) -> Any:
        manager, name, kernel_id = super().pre_start_kernel(kernel_name, kwargs)
        # Until the libraries are loaded, a fresh process shows the first page sooner.
        if self.preloader.ready:
            forking = ForkingProvisioner(parent=manager, kernel_id=kernel_id, kernel_spec=manager.kernel_spec)
            forking.preloader = self.preloader
            manager.provisioner = forking
        return manager, name, kernel_id

    def remove_kernel(self, kernel_id: str) -> Any:
        self._release(kernel_id)
        return super().remove_kernel(kernel_id)

    def _release(self, kernel_id: str) -> None:
        self.places.discard(kernel_id)
        shutil.rmtree(Path(self.scratch, kernel_id), ignore_errors=True)
