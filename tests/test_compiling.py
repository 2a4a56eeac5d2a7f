"""Compiled code runs whatever has become of Numba's cache."""

import importlib.util
import re
from pathlib import Path

import pytest

import qviz

SOURCE = "from qviz.compiling import compiler\n\n@compiler()\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Return a function that imports a compiled function afresh, as a new process would."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(importlib.sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return load


def flip_machine_code(data):
    place = len(data) // 4
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: b"junk", flip_machine_code])
def test_a_damaged_cache_is_compiled_again_and_mended(load, tmp_path, files, damage):
    load()(1)
    [path] = (tmp_path / "__pycache__").glob(files)
    path.write_bytes(damage(path.read_bytes()))
    first, second = load(), load()
    assert first(21) == second(21) == 42
    assert second.stats.cache_hits
    assert files == "*.nbi" or not first.stats.cache_hits


def test_code_runs_where_no_folder_can_be_written(load, tmp_path, monkeypatch):
    # A file in a folder's place stops root too, which permissions would not.
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert load()(21) == 42


def test_no_kernel_asks_numba_for_its_own_cache():
    sources = (path for path in Path(qviz.__file__).parent.rglob("*.py") if path.name != "compiling.py")
    assert not [path for path in sources if re.search(r"\bcache=True", path.read_text())]
