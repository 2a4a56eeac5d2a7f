"""The map page's settings. Bands are counted from 1 here, as people and GDAL count them."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator

from qviz import limits
from qviz.annealing import SAMPLERS, sampler_name
from qviz.data.builtin_scenes import SCENES
from qviz.data.catalogue import DATASETS
from qviz.kernels.quantum import MAPS
from qviz.mapping.smoothing import LARGEST_RADIUS, RADIUS
from qviz.ui.settings import Settings, knob

SCENE_TITLES = {name: DATASETS[name].title for name in SCENES}
SAMPLER_LABELS = {name: info.label for name, info in SAMPLERS.items()}
LAYERS = {
    "map": "Map",
    "uncertainty": "Uncertainty",
    "errors": "Errors against the reference",
    "annealed": "Pixels sent to the annealer",
    "reference": "Reference",
}
DISPLAY_BANDS = ("red", "green", "blue")
BAND_FIELDS = (*DISPLAY_BANDS, "first_band", "last_band", "left_out")

_UNLABELLED = "The values or #rrggbb colours that are no class, or “none”. If empty, the file decides."
_FIELD = "The column of the polygons or points that says which class each one is."
_SHOWN: dict[str, Any] = {"group": "Bands shown"}
_USED: dict[str, Any] = {"group": "Bands used"}
_QUBO: dict[str, Any] = {"group": "QUBO and sampler"}
_SCORING: dict[str, Any] = {"group": "Training and scoring"}


class MapSettings(Settings):
    before: ClassVar = {"smooth": 0}

    smooth: int = knob(
        RADIUS,
        "Classical smoothing (pixels)",
        "Each pixel takes advice from similar pixels this near. No annealing is involved, and every compared "
        "method gets the same. 0 maps each pixel on its own.",
        group="Map",
        low=0,
        high=LARGEST_RADIUS,
    )
    scene: Literal["indian-pines", "north-carolina", "38-cloud", "own"] = knob(
        "indian-pines", "Scene", group="Data", choices=SCENE_TITLES
    )
    keep_model: bool = knob(
        False, "Keep the last scene's model", "Map this scene without training on it.", group="Data"
    )
    field: str = knob("", "Class column of the imported labels", _FIELD, group="Data", choices={})
    reference_field: str = knob("", "Class column of the reference", _FIELD, group="Data", choices={})
    unlabelled: str = knob("", "Unlabelled in the imported labels", _UNLABELLED, group="Data", kind="text")
    reference_unlabelled: str = knob(
        "", "Unlabelled in the reference", _UNLABELLED, group="Data", kind="text"
    )
    layer: Literal["map", "uncertainty", "errors", "annealed", "reference"] = knob(
        "map", "Layer", group="Map", choices=LAYERS
    )
    opacity: float = knob(0.7, "Opacity", group="Map", low=0, high=1, step=0.05)

    method: Literal["stack", "softmax", "qsvc"] = knob(
        "stack",
        "Method",
        "QMSVM (Delilbasic et al.) is an SVM for many classes, trained as one QUBO. The published rule "
        "averages its best reads, and stacking fits their weights classically. The Q-SVM ensemble "
        "(Cavallaro et al.) averages many small two-class SVMs.",
        group="Model",
        choices={
            "stack": "QMSVM with classical stacking",
            "softmax": "QMSVM, published rule",
            "qsvc": "Q-SVM ensemble (two classes)",
        },
    )
    sampler: Annotated[str, BeforeValidator(sampler_name)] = knob(
        "anneal", "Sampler", group="Model", choices=SAMPLER_LABELS
    )
    kernel: Literal["rbf", "angle", "zz", "reupload"] = knob(
        "rbf",
        "Kernel",
        "How alike two pixels are. The quantum kernels are simulated on this computer.",
        group="Model",
        choices={"rbf": "RBF (classical)", **{name: f"Quantum: {label}" for name, label in MAPS.items()}},
    )
    qubits: int | None = knob(
        None,
        "Qubits",
        "More bands than qubits are reduced. Automatic keeps all for the angle kernel, and otherwise 4.",
        group="Model",
        low=1,
        high=10,
    )
    rounds: int | None = knob(
        None,
        "Most rounds of annealing",
        "Each round anneals a new subset of the pixels.",
        low=1,
        high=32,
        **_QUBO,
    )
    subset_size: int | None = knob(None, "Pixels in one QUBO", low=2, high=400, log=True, **_QUBO)
    prune: bool = knob(False, "Prune couplers to fit the chip", "Drops the weakest, and says which.", **_QUBO)
    bits: int = knob(2, "Bits for each coefficient", low=1, high=4, **_QUBO)
    beta: float = knob(1.0, "Reward for a pixel's own class β", low=0, high=5, step=0.05, **_QUBO)
    mu: float = knob(1.0, "Constraint penalty μ", low=0, high=5, step=0.05, **_QUBO)
    gamma: float | None = knob(
        None,
        "RBF width γ",
        "Larger values make only very similar pixels count as alike.",
        low=1e-4,
        high=10,
        log=True,
        **_QUBO,
    )
    num_reads: int = knob(96, "Reads", low=1, high=limits.READS, log=True, **_QUBO)
    chain_strength: float | None = knob(
        None, "Chain strength", "How firmly a chain's qubits are tied.", low=0.1, high=1000, log=True, **_QUBO
    )
    anneal_time: float | None = knob(None, "Anneal time (µs)", low=0.5, high=2000, log=True, **_QUBO)

    red: int | None = knob(None, "Red", low=1, choices={}, **_SHOWN)
    green: int | None = knob(None, "Green", low=1, choices={}, **_SHOWN)
    blue: int | None = knob(None, "Blue", low=1, choices={}, **_SHOWN)
    stretch: float = knob(
        2.0,
        "Contrast (% clipped)",
        "The share shown as black, and as white.",
        low=0,
        high=20,
        step=0.5,
        **_SHOWN,
    )
    first_band: int = knob(1, "First band", low=1, **_USED)
    last_band: int | None = knob(None, "Last band", low=1, **_USED)
    left_out: tuple[int, ...] = knob((), "Leave out", choices={}, **_USED)

    training_pixels: int = knob(
        5000,
        "Most training pixels",
        "If more are painted, a sample trains.",
        low=100,
        high=20_000,
        log=True,
        **_SCORING,
    )
    buffer: int | None = knob(
        None,
        "Buffer (pixels)",
        "No pixel this near to the paint is scored. Automatic is 3, or 0 if the labels cover the scene.",
        low=0,
        high=30,
        **_SCORING,
    )
    seed: int = knob(0, "Seed", low=0, high=2**31 - 1, slider=False, **_SCORING)

    def follow(self, changes: dict[str, Any]) -> dict[str, Any]:
        if changes.get("scene", self.scene) == self.scene:
            return {}
        return all_bands() | {"keep_model": False}

    def bands_used(self, count: int) -> tuple[int, ...]:
        """Return which of a scene's `count` bands to train on, counted from 0."""
        numbers = range(1, count + 1)[self.first_band - 1 : self.last_band]
        return tuple(number - 1 for number in numbers if number not in self.left_out)

    def bands_within(self, count: int) -> dict[str, Any]:
        """Return the band settings for a scene of `count` bands, keeping each that fits it."""
        left_out = tuple(number for number in self.left_out if number <= count)
        kept = all_bands() | {"left_out": left_out if len(left_out) < count else ()}
        for name in (*DISPLAY_BANDS, "first_band", "last_band"):
            if (getattr(self, name) or 0) <= count:
                kept[name] = getattr(self, name)
        return kept


def all_bands() -> dict[str, Any]:
    """Return the band settings that suit any scene."""
    return {name: MapSettings.model_fields[name].default for name in BAND_FIELDS}
