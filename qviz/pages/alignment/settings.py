"""The alignment page's settings."""

from typing import Any, Literal

from qviz.alignment.toy import period
from qviz.widgets.settings import Settings, knob

DATASETS = {
    "38-cloud": "38-Cloud (Landsat 8)",
    "indian-pines": "Indian Pines (built in)",
    "north-carolina": "North Carolina (Landsat 7)",
    "own": "Your own data",
}


class AlignmentSettings(Settings):
    n: int = knob(
        10,
        "Points N",
        "Evenly spaced, of alternating class. Type an odd N.",
        group="Toy model",
        low=2,
        high=10_000,
        log=True,
        step=2,
    )
    gamma: float = knob(
        26.0,
        "Rotation angle γ",
        "Keeps its place in the period when N moves.",
        group="Toy model",
        low=0,
        play=True,
    )
    shots: int = knob(
        10,
        "Shots for each pair",
        "Runs of each overlap circuit.",
        group="Measurement",
        low=1,
        high=100_000,
        log=True,
    )

    overlay: tuple[Literal[2, 4, 10, 20, 50, 200, 1000], ...] = knob(
        (4, 10, 50), "Overlay these N", group="Toy model"
    )
    largest: int = knob(
        100, "Fit the power law up to N", group="Toy model", low=4, high=1000, log=True, step=2
    )
    pool: int = knob(
        1000,
        "γ window, as a pool of N",
        "Points come from a pool of N, and γ runs up to 2π(N − 1).",
        group="Points introduced gradually",
        low=4,
        high=10_000,
        log=True,
        step=2,
    )

    training_n: int = knob(100, "Points N", group="Gradient ascent", low=2, high=1000, log=True, step=2)
    starts: int = knob(100, "Random starts", group="Gradient ascent", low=10, high=400, log=True)
    passes: int = knob(
        60,
        "Budget, in passes",
        "A step on k points costs k/N passes.",
        group="Gradient ascent",
        low=5,
        high=200,
        log=True,
    )

    dataset: Literal["38-cloud", "indian-pines", "north-carolina", "own"] = knob(
        "38-cloud", "Real data", group="Data", choices=DATASETS
    )
    label: str = knob("", "Column with the class", group="Data")
    features: tuple[str, ...] = knob(
        (), "Feature columns", "With none ticked, every column of numbers.", group="Data", choices={}
    )
    first_class: str = knob("", "First class", group="Data")
    second_class: str = knob("", "Second class", group="Data")

    scale: float = knob(
        1.0,
        "Trained angles ×",
        group="Quantum kernel",
        low=1 / 32,
        high=32,
        log=True,
        marks={"As trained": 1},
    )
    pixels: int = knob(
        500,
        "Training rows",
        "Equally many from each class.",
        group="Quantum kernel",
        low=10,
        high=2000,
        log=True,
        step=2,
    )
    steps: int = knob(150, "Training steps", group="Quantum kernel", low=1, high=500, log=True)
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
        if new.keys() & {"dataset", "label"}:
            further |= {"first_class": "", "second_class": ""}
        return further
