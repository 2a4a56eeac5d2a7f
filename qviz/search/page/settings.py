"""The search page's settings."""

from typing import Literal

from qviz.annealing import SAMPLERS
from qviz.search.methods import PREDICTORS, label
from qviz.ui.settings import knob
from qviz.ui.tables import TableSettings

_DATASETS = {
    "curves": "300 small networks on digits",
    "mlpf": "CERN's MLPF networks (download)",
    "own": "Your curves",
}
_DIRECTIONS = {"auto": "As the curves move", "lower": "Lower", "higher": "Higher"}
# A replay anneals hundreds of times, so it never goes to a paid sampler.
_SAMPLERS = {name: info.label for name, info in SAMPLERS.items() if not info.paid and name != "exact"}
MOST_EXAMPLES = 80
MOST_FINISHED = 500


class SearchSettings(TableSettings):
    dataset: Literal["curves", "mlpf", "own"] = knob(
        "curves", "Learning curves", group="Data", choices=_DATASETS
    )
    score: str = knob("", "Score", "Which of your table's scores to search on.", group="Data")
    better: Literal["auto", "lower", "higher"] = knob(
        "auto", "A better score is", group="Data", choices=_DIRECTIONS
    )
    ended_early: bool = knob(
        False, "Short runs are complete", "Otherwise a run whose scores stop has failed.", group="Data"
    )
    fraction: float = knob(
        0.2,
        "Share of training seen",
        "Every run is trained this far before it is judged.",
        group="Search",
        low=0.01,
        high=0.9,
        step=0.01,
    )
    train: int = knob(
        20,
        "Runs finished as examples",
        "Chosen at random. The predictor learns from how they end.",
        group="Search",
        low=2,
        high=MOST_EXAMPLES,
    )
    finish: int = knob(
        40,
        "Promising runs finished",
        "Those that the predictor expects to end best.",
        group="Search",
        low=1,
        high=MOST_FINISHED,
    )
    use_hyperparameters: bool = knob(False, "Predict from hyperparameters too", group="Predictor")
    predictor: Literal[PREDICTORS] = knob(  # type: ignore[valid-type]
        "qsvr", "Predictor", group="Predictor", choices={name: label(name) for name in PREDICTORS}
    )
    sampler: Literal[tuple(_SAMPLERS)] = knob("anneal", "Sampler", group="Predictor", choices=_SAMPLERS)  # type: ignore[valid-type]
    num_reads: int = knob(64, "Reads", "For each anneal.", group="Predictor", low=2, high=1000, log=True)
    seeds: int = knob(
        20, "Repeats", "Each tries the runs in another order.", group="Repeats", low=1, high=200
    )
    splits: int = knob(
        40,
        "Splits",
        "Each trains and tests on other runs. The RAISE report uses 40.",
        group="Repeats",
        low=1,
        high=100,
    )
    seed: int = knob(0, "Seed", group="Repeats", low=0, high=999_999, slider=False)
