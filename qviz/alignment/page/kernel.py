"""The Kernels page: its settings, and the points that the user adds by clicking."""

import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from qviz.alignment.page import labelled_table
from qviz.alignment.samples import Samples
from qviz.kernels.quantum import MAPS, QuantumKernel
from qviz.ui.page import Page
from qviz.ui.settings import Frozen, Settings, knob

DATASETS = {"moons": "Moons", "circles": "Circles", "xor": "XOR", "spiral": "Spiral"}
DATASETS |= {"digits": "Digits: 3 or 8", "blank": "Blank: click to add points", "own": "Your own data"}
CIRCUITS = MAPS | {"own": "Your own map"}
BRUSHES = {
    "first": "Adds a blue point",
    "second": "Adds an orange point",
    "erase": "Removes a point of yours",
}
STEPS = 30
"""What the Train button asks for."""
_SLOT = "qviz-points-1:"

Dataset = Literal[*DATASETS]  # type: ignore[valid-type]
Circuit = Literal[*CIRCUITS]  # type: ignore[valid-type]
_kernel = partial(knob, group="Quantum kernel")
_data = partial(knob, group="Data")
_dataset = partial(_data, label="Data set", choices=DATASETS)
_map = partial(_kernel, label="Feature map", choices=CIRCUITS)
_gamma = partial(
    _kernel, label="Angle γ", help="How far a feature of 1 turns its qubit.", low=0.01, high=10, log=True
)
_layers = partial(_kernel, label="Layers", help="How often the feature map is applied.", low=1, high=6)
_shots = partial(
    _kernel, label="Shots for each value", empty="exact", low=1, high=100_000, log=True, marks={"Exact": None}
)


class KernelSettings(Settings):
    feature_map: Circuit = _map("reupload")
    gamma: float = _gamma(1.0)
    qubits: int = _kernel(4, "Qubits", "With more qubits than features, the features repeat.", low=1, high=12)
    layers: int = _layers(2)
    shots: int | None = _shots(None)
    projected: bool = _kernel(
        False, "Projected kernel", "Compare the qubits one by one, not the whole state."
    )
    steps: int = _kernel(0, "Training steps", "Another kernel or data set starts untrained.", low=0, high=100)

    dataset: Dataset = _dataset("spiral")
    brush: Literal["first", "second", "erase"] = _data("first", "A click on a plot", choices=BRUSHES)
    size: int = _data(100, "Training points", "There are as many test points.", low=10, high=200, step=2)
    noise: float = _data(0.15, "Noise", low=0, high=0.6, step=0.01)
    C: float = knob(10.0, "Penalty on errors, C", group="SVM", low=0.1, high=1000, log=True)
    seed: int = _data(0, "Random seed", low=0, high=2**32 - 1, slider=False)

    # The second view has settings of its own, so that it opens on a kernel that qubits hurt.
    sweep_dataset: Dataset = _dataset("digits")
    sweep_map: Circuit = _map("zz")
    sweep_gamma: float = _gamma(0.15)
    sweep_layers: int = _layers(1)
    sweep_shots: int | None = _shots(1000)

    def follow(self, changes: dict[str, Any]) -> dict[str, Any]:
        restarting = ("feature_map", "gamma", "qubits", "layers", "projected", "dataset")
        is_new = any(changes.get(name, getattr(self, name)) != getattr(self, name) for name in restarting)
        return {"steps": 0} if is_new else {}


_Place = Annotated[float, Field(ge=-1000, le=1000)]


class Clicks(Frozen):
    points: tuple[tuple[Annotated[str, Field(max_length=20)], _Place, _Place, Literal[0, 1]], ...] = ()
    """Each one's data set, place in the picture, and class, in sorted order."""


class KernelPage(Page):
    """`data["samples"]` and `data["kernel"]` are the user's own data and map, if Python gave any."""

    name = "kernel"
    anneals = False
    settings_type = KernelSettings
    work_type = Clicks
    views: ClassVar = {
        "playground": ("Playground", "qviz.alignment.page.playground:PlaygroundView"),
        "qubits": ("More qubits", "qviz.alignment.page.playground:QubitsView"),
    }
    presets: ClassVar = {
        "One qubit sees one direction": {"view": "playground", "dataset": "circles", "qubits": 1},
        "Too large an angle overfits": {"view": "playground", "dataset": "moons", "gamma": 6.0},
        "Training finds XOR": {"view": "playground", "dataset": "xor", "gamma": 0.3, "steps": STEPS},
        "More qubits can hurt": {"view": "qubits"},
    }

    def key(self, dataset: str) -> str:
        """Return the name that points are added under. Each table of the user's has its own."""
        samples = self.data.get("samples")
        return f"own {zlib.crc32(samples.X.tobytes()):08x}" if samples and dataset == "own" else dataset

    def added(self, dataset: str) -> tuple[tuple[float, float, int], ...]:
        key = self.key(dataset)
        return tuple(point[1:] for point in self.work.points if point[0] == key)

    def slots(self, work: Clicks) -> dict[str, str]:
        # With a slot for each point, two tabs cannot overwrite each other's.
        return {_SLOT + json.dumps(point): "true" for point in work.points}

    def restored(self, slots: Mapping[str, str | None]) -> Clicks:
        points: set[Any] = set()
        for key, is_kept in (self.slots(self.work) | dict(slots)).items():
            if is_kept and key.startswith(_SLOT):
                with suppress(ValueError):  # A damaged slot costs only its own point.
                    points.update(Clicks.of({"points": [json.loads(key.removeprefix(_SLOT))]}).points)
        return Clicks(points=tuple(sorted(points)))

    def joined(self, opened: Clicks, replace: bool) -> Clicks:
        replaced = {point[0] for point in opened.points} if replace else set()
        own = (point for point in self.work.points if point[0] not in replaced)
        return Clicks(points=tuple(sorted({*own, *opened.points})))


def kernel_page(
    data: Any = None,
    labels: Any = None,
    *,
    feature_map: str | Callable[[Any, Any], Any] | None = None,
    broadcast: bool = False,
    **settings: Any,
) -> KernelPage:
    """Return the Kernels page: a playground for quantum kernels, on its own data and maps or on yours.

    Parameters
    ----------
    data : DataFrame, array or path, optional
        A table, or an array X. Its two largest classes are used, standardised.
    labels : str or array, optional
        The table's class column, or an array y.
    feature_map : {"angle", "zz", "reupload"} or callable, optional
        A built-in map, or your PennyLane function of a point x and one angle gamma.
    broadcast : bool
        Call your map once with all points, which is quicker. It must then index `x[..., i]`.
    **settings : dict
        Starting values of the controls, such as `dataset`, `gamma`, `qubits`, `layers` and `shots`.

    Returns
    -------
    Page
        The page. Show it as a cell's last line. `page.result.kernel` is the kernel on show.

    Examples
    --------
    >>> import qviz
    >>> page = qviz.kernel_page(dataset="circles", feature_map="angle", qubits=2, layers=1)
    >>> page.wait().result.test_accuracy > 0.9
    True
    >>> page.close()
    """
    own: dict[str, Any] = {}
    opening: dict[str, Any] = {}
    features = 2
    if data is not None:
        own["samples"] = Samples.from_table(*labelled_table(data, labels))
        features = len(own["samples"].bands)
        qubits = min(max(features, 4), 8)
        opening = {"dataset": "own", "sweep_dataset": "own", "qubits": qubits, "gamma": 1.4 / features**0.5}
    elif labels is not None:
        raise ValueError("Labels came without data. Give the table or array first.")
    if callable(feature_map):
        own["kernel"] = QuantumKernel(feature_map, broadcast=broadcast)
        opening |= {"feature_map": "own", "sweep_map": "own", "qubits": min(features, 12), "layers": 1}
    elif feature_map is not None:
        opening["feature_map"] = feature_map
    return KernelPage(own, **opening | settings)
