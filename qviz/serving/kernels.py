"""The visitors' kernels: how many may run, and what each one gets."""

import shutil
import uuid
from pathlib import Path
from typing import Any

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Unicode

from qviz.runtime import thread_count
from qviz.serving.forks import ForkingProvisioner, Preloader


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
            manager.provisioner, forking.preloader = forking, self.preloader
        return manager, name, kernel_id

    def remove_kernel(self, kernel_id: str) -> Any:
        self._release(kernel_id)
        return super().remove_kernel(kernel_id)

    def _release(self, kernel_id: str) -> None:
        self.places.discard(kernel_id)
        shutil.rmtree(Path(self.scratch, kernel_id), ignore_errors=True)
