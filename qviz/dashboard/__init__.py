"""The explorer, which holds every page, with its tour and the lessons' check."""

from typing import NamedTuple


class Entry(NamedTuple):
    title: str
    about: str
    page_class: str
    slots: tuple[str, ...] = ()
    """How the keys of the page's work in the browser's storage start."""


PAGES = {
    "alignment": Entry(
        "Alignment",
        "Why a quantum kernel gets harder to train as data is added.",
        "qviz.alignment.page:AlignmentPage",
    ),
    "kernel": Entry(
        "Kernels",
        "Build a quantum kernel, and watch its decision boundary.",
        "qviz.alignment.page.kernel:KernelPage",
        ("qviz-points-",),
    ),
    "regression": Entry(
        "Regression",
        "An SVR trained by annealing: what does the sampler add to random bits?",
        "qviz.regression.page:RegressionPage",
        ("qviz-pin-",),
    ),
    "map": Entry(
        "Map",
        "Paint a few classes on a scene, and an annealed SVM maps the rest.",
        "qviz.mapping.page.page:MapPage",
        ("qviz-painting-",),
    ),
    "search": Entry(
        "Search",
        "Stop bad training runs early by predicting their final score.",
        "qviz.search.page:SearchPage",
    ),
}
