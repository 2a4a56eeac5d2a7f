"""The catalogue's tables and learning curves, ready for a model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qviz.data.catalogue import DATASETS, fetch

if TYPE_CHECKING:
    import pandas as pd

    from qviz.data.curves import Curves

TABLES = ("curves", "mlpf", "chlorophyll")
CURVES = ("curves", "mlpf")
_BANDS = (411, 443, 489, 510, 555)


@dataclass(frozen=True, eq=False)
class Table:
    """A regression problem: `frame[features]` predicts `frame[target]`."""

    frame: pd.DataFrame
    features: list[str]
    target: str
    groups: np.ndarray | None = None
    """An integer a row. Rows that share one are near copies, and belong on one side of a split."""
    title: str = ""
    credit: str = ""


def load_curves(name: str) -> Curves:
    """Return every run of "curves" (built in) or "mlpf" (downloaded)."""
    import pandas as pd

    from qviz.data.curves import Curves

    if name == "curves":
        frame, score = pd.read_csv(Path(__file__).with_name("learning_curves.csv")), "accuracy"
    elif name == "mlpf":
        frame, score = pd.read_csv(fetch(name)[0]), "loss"
    else:
        raise ValueError(f"There are no learning curves {name!r}. Choose from {', '.join(CURVES)}.")
    epochs, about = frame.filter(like=f"{score}_"), DATASETS[name]
    settings = frame.drop(columns=epochs.columns)
    return Curves(epochs.to_numpy(), settings, score == "loss", about.title, about.credit, score)


def load_table(name: str) -> Table:
    """Return "curves", "mlpf" or "chlorophyll" with the features and target of the report's protocols.

    The frame's index counts the rows of the original file from 0.
    """
    if name not in TABLES:
        raise ValueError(f"There is no table {name!r}. Choose from {', '.join(TABLES)}.")
    return {"curves": _curves_table, "mlpf": _mlpf_table, "chlorophyll": _chlorophyll_table}[name]()


def _curves_table() -> Table:
    curves = load_curves("curves")
    frame = _beside_hyperparameters(curves, first_epoch=1)
    frame.insert(0, "log10_learning_rate", np.log10(frame.pop("learning_rate")))
    features = list(frame.columns[: 1 + curves.scores.shape[1] // 4])
    return Table(frame, features, frame.columns[-1], None, curves.title, curves.credit)


def _mlpf_table() -> Table:
    curves = load_curves("mlpf")
    frame = _beside_hyperparameters(curves, first_epoch=0)
    frame = frame.drop(frame["loss_99"].idxmax())  # The one run that diverged; the report drops it too.
    groups = frame.groupby(list(curves.hyperparameters)).ngroup().to_numpy()
    features = [f"loss_{epoch}" for epoch in range(0, 25, 2)]
    return Table(frame, features, "loss_98", groups, curves.title, curves.credit)


def _beside_hyperparameters(curves: Curves, first_epoch: int) -> pd.DataFrame:
    import pandas as pd

    names = [f"{curves.score_name}_{first_epoch + epoch}" for epoch in range(curves.scores.shape[1])]
    return curves.hyperparameters.join(pd.DataFrame(curves.scores, columns=names))


def _chlorophyll_table() -> Table:
    import pandas as pd

    wanted = ["chl", "chl_a", *(f"{light}{band}" for light in ("lw", "es") for band in _BANDS)]
    raw = pd.read_csv(fetch("nomad")[0], comment="!", na_values=[-999], usecols=wanted)
    frame = pd.DataFrame({f"log10_rrs{band}": raw[f"lw{band}"] / raw[f"es{band}"] for band in _BANDS})
    frame["log10_chlorophyll"] = raw["chl_a"].fillna(raw["chl"])
    frame, about = np.log10(frame[(frame > 0).all(axis=1)]), DATASETS["nomad"]
    return Table(frame, list(frame.columns[:-1]), frame.columns[-1], None, about.title, about.credit)
