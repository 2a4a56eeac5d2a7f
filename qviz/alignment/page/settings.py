"""The alignment page's settings."""

from functools import partial
from typing import Any, Literal

from qviz.alignment.toy import period
from qviz.ui.settings import knob
from qviz.ui.tables import TableSettings

DATASETS = {
    "auto": "Clouds if available, else crops",
    "38-cloud": "38-Cloud (Landsat 8)",
    "indian-pines": "Indian Pines (built in)",
    "north-carolina": "North Carolina (Landsat 7)",
    "own": "Your own data",
}

# Every slider but γ's is logarithmic. Counts of points step by two, which keeps the classes balanced.
_toy = partial(knob, group="Toy model")
_ascent = partial(knob, group="Gradient ascent", log=True)
_kernel = partial(knob, group="Quantum kernel", log=True)
_data = partial(knob, group="Data")


class AlignmentSettings(TableSettings):
    n: int = _toy(
        10, "Points N", "Type an odd number for unequal classes.", low=2, high=10_000, log=True, step=2
    )
    gamma: float = _toy(
        26.0, "Rotation angle γ", "How far a point at x = 1 turns the qubit.", low=0, play=True
    )
    shots: int = knob(10, "Shots for each pair", group="Measurement", low=1, high=100_000, log=True)

    overlay: tuple[Literal[2, 4, 10, 20, 50, 200, 1000], ...] = _toy(
        (4, 10, 50), "Compare these numbers of points"
    )
    largest: int = _toy(100, "Largest N in the fit", low=4, high=1000, log=True, step=2)
    pool: int = knob(
        1000,
        "Points to draw from",
        "The more there are, the wider the range of γ that the alignment is averaged over.",
        group="Points introduced gradually",
        low=4,
        high=10_000,
        log=True,
        step=2,
    )

    training_n: int = _ascent(100, "Points N", low=2, high=1000, step=2)
    starts: int = _ascent(100, "Random starts", low=10, high=400)
    passes: int = _ascent(
        60, "Training budget", "In steps on all points. Fewer points cost less.", low=5, high=200
    )

    dataset: Literal[*DATASETS] = _data("auto", "Real data", choices=DATASETS)  # type: ignore[valid-type]
    label: str = _data("", "Column with the class", hidden=True)
    features: tuple[str, ...] = _data((), "Feature columns", "None ticked means all numbers.", hidden=True)
    first_class: str = _data("", "First class")
    second_class: str = _data("", "Second class")

    scale: float = _kernel(
        1.0, "Multiply the trained angles by", low=1 / 32, high=32, marks={"As trained": 1}
    )
    pixels: int = _kernel(500, "Training rows", "Equally many from each class.", low=10, high=2000, step=2)
    steps: int = _kernel(150, "Training steps", low=1, high=500)
    seed: int = knob(0, "Random seed", group="More", folded=True, low=0, high=2**32 - 1, slider=False)

    def ranges(self) -> dict[str, tuple[float, float]]:
        return {"gamma": (0.0, period(self.n))}

    def follow(self, changes: dict[str, Any]) -> dict[str, Any]:
        new = {name: value for name, value in changes.items() if value != getattr(self, name)}
        further: dict[str, Any] = {}
        if "n" in new:
            further["gamma"] = self.gamma * (new["n"] - 1) / (self.n - 1)
        # Choosing the other class swaps the two.
        if new.get("first_class") == self.second_class or new.get("second_class") == self.first_class:
            further |= {"first_class": self.second_class, "second_class": self.first_class}
        # Other data has other classes. But "auto" becoming the clouds is no change of data.
        if "label" in new or ("dataset" in new and (self.dataset, new["dataset"]) != ("auto", "38-cloud")):
            further |= {"first_class": "", "second_class": ""}
        return further
