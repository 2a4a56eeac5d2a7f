"""The server's side of `preload`: starting that process, and having it fork a visitor's kernel."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner


class Preloader:
    """`marker` is a file that exists while the annealers compile. Kernels that start meanwhile wait on it."""

    def __init__(self, marker: Path) -> None:
        command, pipe = [sys.executable, "-m", "qviz.serving.preload"], subprocess.PIPE
        process: Any = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, cwd=marker.parent, start_new_session=True
        )
        self._process, self._answer = process, asyncio.create_task(asyncio.to_thread(process.stdout.readline))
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
