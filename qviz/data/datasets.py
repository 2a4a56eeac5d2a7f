"""The catalogue's tables and learning curves, ready for a model."""

from pathlib import Path

import numpy as np
import pandas as pd

from qviz.data.catalogue import DATASETS, fetch
from qviz.data.columns import NamedTable as NamedTable
from qviz.data.curves import Curves

_BANDS = (411, 443, 489, 510, 555)


def load_curves(name: str) -> Curves:
    """Return every run of a set of learning curves.

    Parameters
    ----------
    name : {"curves", "mlpf"}
        The first is built in, and the second is downloaded on first use.

    Returns
    -------
    Curves
        The scores, with each run's hyperparameters.

    Examples
    --------
    >>> from qviz.data import load_curves
    >>> load_curves("curves").scores.shape
    (300, 60)
    """
    if name not in ("curves", "mlpf"):
        raise ValueError(f"There are no learning curves {name!r}. Choose curves or mlpf.")
    frame, score, about = _runs(name), "loss" if name == "mlpf" else "accuracy", DATASETS[name]
    epochs = frame.filter(like=f"{score}_")
    settings = frame.drop(columns=epochs.columns)
    return Curves(epochs.to_numpy(), settings, score == "loss", about.credit, score)


def load_table(name: str) -> NamedTable:
    """Return a regression problem with the features and target of the report's protocols.

    Parameters
    ----------
    name : {"curves", "mlpf", "chlorophyll"}
        The first is built in, and the others are downloaded on first use.

    Returns
    -------
    NamedTable
        Its frame's index counts the rows of the original file from 0.

    Examples
    --------
    >>> from qviz.data import load_table
    >>> load_table("curves").target
    'accuracy_60'
    """
    if name not in TABLES:
        raise ValueError(f"There is no table {name!r}. Choose from {', '.join(TABLES)}.")
    return TABLES[name]()


def _runs(name: str) -> pd.DataFrame:
    return pd.read_csv(fetch(name)[0] if name == "mlpf" else Path(__file__).with_name("learning_curves.csv"))


def _curves_table() -> NamedTable:
    frame = _runs("curves").rename(columns={"learning_rate": "log10_learning_rate"})
    frame["log10_learning_rate"] = np.log10(frame["log10_learning_rate"])
    return NamedTable(frame, list(frame.columns[:16]), "accuracy_60")


def _mlpf_table() -> NamedTable:
    frame = _runs("mlpf")
    frame = frame.drop(frame["loss_99"].idxmax())  # The one run that diverged; the report drops it too.
    groups = frame.groupby([name for name in frame if not name.startswith("loss_")]).ngroup().to_numpy()
    features = [f"loss_{epoch}" for epoch in range(0, 25, 2)]
    return NamedTable(frame, features, "loss_98", groups)


def _chlorophyll_table() -> NamedTable:
    wanted = ["chl", "chl_a", *(f"{light}{band}" for light in ("lw", "es") for band in _BANDS)]
    raw = pd.read_csv(fetch("nomad")[0], comment="!", na_values=[-999], usecols=wanted)
    frame = pd.DataFrame({f"log10_rrs{band}": raw[f"lw{band}"] / raw[f"es{band}"] for band in _BANDS})
    frame["log10_chlorophyll"] = raw["chl_a"].fillna(raw["chl"])
    frame = np.log10(frame[(frame > 0).all(axis=1)])
    return NamedTable(frame, list(frame.columns[:-1]), frame.columns[-1])


TABLES = {"curves": _curves_table, "mlpf": _mlpf_table, "chlorophyll": _chlorophyll_table}
