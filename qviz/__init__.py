"""Interactive dashboards for quantum kernel methods.

Importing qviz is quick: each public name loads its module, and that module's libraries, on first use.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "explorer": "pages.explorer",
    "alignment_page": "pages.alignment",
    "regression_page": "pages.regression",
    "map_page": "pages.map",
    "search_page": "pages.search",
    "Plot": "widgets.plot",
    "compare": "studies.comparison",
    "sweep": "studies.sweeps",
    "classify": "studies.classification",
    "replay_search": "studies.search",
    "compare_searches": "studies.search",
    "reproduce_papers": "pages.reproduction",
    "QSVRPruner": "studies.pruner",
    "QSVR": "svm.qsvr",
    "QSVREnsemble": "svm.qsvr_ensemble",
    "QSVC": "svm.qsvc",
    "QSVCEnsemble": "svm.qsvc",
    "QMSVM": "svm.qmsvm",
    "VectorAnnealingSampler": "annealing.vector",
    "QPUEmulator": "annealing.emulator",
    "read_table": "data.tables",
    "read_scene": "data.scenes",
}
_PACKAGES = ("alignment", "annealing", "data")

__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"qviz.{name}")
    if name in _HOMES:
        return getattr(import_module(f"qviz.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'qviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
