"""The protocol behind the RAISE report's Figures 3 and 4, on the built-in curves in place of its ResNet18s.

The learning rate and the first quarter of a curve predict the final accuracy. Each split takes 20 runs to
train, 20 to pick ε and the RBF width (and the SVR's C), and 20 to test.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVR

from qviz import runtime
from qviz.data.datasets import load_table
from qviz.svm.base import Scaling
from qviz.svm.baselines import least_squares
from qviz.svm.qsvr import QSVR
from qviz.svm.qsvr_ensemble import r_squared

ROWS = 20
HYBRID_READS = 4
"""Each is a whole hybrid search, of which Leap's solver returns just one."""
REPORT_SETTINGS = {"K": 3, "B": 2, "P": 0.005, "xi": 0.1, "chain_strength": 4}
PUBLISHED_MEANS = {"svr": 0.73, "qsvr": 0.65, "pqsvr": 0.68, "least-squares": 0.69, "hybrid": 0.73}
"""The report's mean R², on its own curves and with D-Wave's QPU and hybrid solver."""
_GRID: list[dict[str, Any]] = [
    {"epsilon": epsilon, "gamma": gamma} for epsilon, gamma in product((0.02, 0.1), (0.003, 0.02, 0.1))
]


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """A row a split and method: `r2`, the lowest `energy`, and the test rows' `true` and `predicted`."""

    frame: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """A row a method: mean, median and maximum R², mean lowest energy, and the report's mean R²."""
        groups = self.frame.groupby("method", sort=False)
        scores = groups.r2.agg(["mean", "median", "max"])
        return scores.assign(energy=groups.energy.mean(), published=pd.Series(PUBLISHED_MEANS))


def extrapolation_study(
    splits: int = 40, sampler: Any = "anneal", num_reads: int = 64, random_state: int = 0
) -> Iterator[Extrapolation]:
    """Yield the scores after each split.

    The local hybrid solver stands in for Leap's. It and the random-bits control sample the very problem
    that validation chose for the Q-SVR, so the three energies can be compared.
    """
    table = load_table("curves")
    X, y = table.frame[table.features].to_numpy(), table.frame[table.target].to_numpy()
    rows: list[dict[str, Any]] = []
    for split in runtime.track(range(splits), "Fitting splits"):
        settings = REPORT_SETTINGS | {"num_reads": num_reads, "random_state": random_state + split}
        chosen = np.random.default_rng(random_state + split).permutation(len(y))[: 3 * ROWS].reshape(3, ROWS)
        rows += [{"split": split} | row for row in _split(X, y, chosen, sampler, settings)]
        yield Extrapolation(pd.DataFrame(rows))


def extrapolation(**settings: Any) -> Extrapolation:
    """Run `extrapolation_study` to its end."""
    return runtime.last(extrapolation_study(**settings))


def _split(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray, sampler: Any, settings: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    train, validate, test = rows
    target = Scaling.fit(y[train])
    X, scaled = Scaling.fit(X[train]).apply(X), target.apply(y)

    def fit(model: Any) -> Any:
        return model.fit(X[train], scaled[train])

    def pick(models: list[Any]) -> Any:
        return min(models, key=lambda model: np.mean((model.predict(X[validate]) - scaled[validate]) ** 2))

    annealed = [fit(QSVR(sampler=sampler, scale=False, **settings, **cell)) for cell in _GRID]
    qsvr = pick(annealed)
    models = {
        "svr": pick([fit(SVR(C=C, **cell)) for C in (1, 7, 50) for cell in _GRID]),
        "qsvr": qsvr,
        "pqsvr": pick([model.recombined("pqsvr") for model in annealed]),
        "least-squares": fit(least_squares(scale=False)),
        "hybrid": fit(QSVR(**qsvr.get_params() | {"sampler": "hybrid", "num_reads": HYBRID_READS})),
        "random-bits": fit(QSVR(**qsvr.get_params() | {"sampler": "random"})),
    }
    for method, model in models.items():
        predicted = target.undo(model.predict(X[test]))
        energy = model.reads_.energies.min() if method in ("qsvr", "hybrid", "random-bits") else np.nan
        r2 = r_squared(y[test], predicted)
        yield {"method": method, "r2": r2, "energy": energy, "true": y[test], "predicted": predicted}
