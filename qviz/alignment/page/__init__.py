"""The alignment lab: from one qubit to cloud detection. Its opening view loads nothing heavier than NumPy."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from qviz.alignment.page.settings import AlignmentSettings
from qviz.alignment.samples import Samples, class_column
from qviz.alignment.toy import period
from qviz.ui.state import FileControl
from qviz.ui.tables import TABLE_TYPES, Account, TablePage


class AlignmentPage(TablePage):
    """`data["table"]` is the user's own: a DataFrame, whose columns the controls choose, or `Samples`."""

    name = "alignment"
    anneals = False
    settings_type = AlignmentSettings
    own: ClassVar = {"dataset": "own"}
    substitution = ""
    """The notice that the built-in scene stands in for 38-Cloud, for every view on real data."""
    views: ClassVar = {
        "landscape": ("Landscape", f"{__name__}.toy:LandscapeView"),
        "qubit": ("Qubit and kernel", f"{__name__}.toy:QubitView"),
        "training": ("Training", f"{__name__}.toy:TrainingView"),
        "detection": ("Cloud detection", f"{__name__}.real:DetectionView"),
        "shots": ("Shots", f"{__name__}.toy:ShotsView"),
        "scaling": ("Scaling", f"{__name__}.real:ScalingView"),
    }
    presets: ClassVar = {
        "Each class on its own pole": {"view": "qubit", "n": 10, "gamma": period(10) / 2},
        "10,000 points: a very narrow peak": {"view": "landscape", "n": 10_000, "gamma": period(10_000) / 2},
        "More data flattens the landscape": {"view": "scaling", "dataset": "auto"},
        "Telling corn from soy": {"view": "detection", "dataset": "indian-pines"},
    }
    uploads: ClassVar = {"table": FileControl("Upload a table…", TABLE_TYPES, "Classes and numbers.")}

    def suit(self, frame: Any) -> dict[str, Any]:
        present = self.settings
        label, samples = _fitting(frame, present.label, present.features)
        classes = {"first_class": present.first_class, "second_class": present.second_class}
        known = {name: value if value in samples.classes else "" for name, value in classes.items()}
        # Naming the features keeps a former class column out of them.
        return {"label": label, "features": samples.bands, **known}

    def columns(self) -> dict[str, Any]:
        return {"label": self.settings.label, "features": self.settings.features}

    def account(self, frame: Any, **columns: Any) -> Account:
        samples = Samples.from_table(frame, **columns)
        return Account(samples.roles, samples.note)


def _fitting(frame: Any, label: str, features: tuple[str, ...]) -> tuple[str, Samples]:
    """Return a new table's class column and its samples, keeping as many of the present choices as fit it."""
    if label:
        for chosen in (features, ()):
            with suppress(ValueError):
                return label, Samples.from_table(frame, label, chosen)
    label = class_column(frame)
    return label, Samples.from_table(frame, label)


def alignment_page(
    data: Any = None, labels: Any = None, *, unlabelled: Any = None, **settings: Any
) -> AlignmentPage:
    """Return the alignment page. Given data, it opens on classifying that data.

    Parameters
    ----------
    data : DataFrame, Scene, array or path, optional
        A table, a scene, or an array X.
    labels : str, array or path, optional
        The table's class column, the scene's label raster, or an array y.
    unlabelled : number, optional
        The label raster's value for pixels without a class.
    **settings : dict
        Starting values of the controls, such as `view`, `n` and `gamma`.

    Returns
    -------
    Page
        The page. Show it as a cell's last line.

    Examples
    --------
    >>> import qviz
    >>> page = qviz.alignment_page(n=50)
    >>> page.settings.n
    50
    >>> page.close()
    """
    if data is None:
        if labels is not None:
            raise ValueError("Labels came without data. Give the table, scene or array first.")
        return AlignmentPage(**settings)

    from qviz.data.scenes import Scene, as_scene

    settings = {"view": "detection", "dataset": "own"} | settings
    is_raster = isinstance(data, str | PathLike) and Path(data).suffix.lower() not in TABLE_TYPES.split(",")
    if is_raster or isinstance(data, Scene) or getattr(data, "ndim", 0) == 3:
        if labels is None:
            raise ValueError("A scene needs `labels` too: a label raster or array.")
        return AlignmentPage({"table": Samples.from_labels(as_scene(data), labels, unlabelled)}, **settings)
    frame, label = labelled_table(data, labels)
    columns = {"label": label, "features": Samples.from_table(frame, label).bands}
    return AlignmentPage({"table": frame}, **columns | settings)


def labelled_table(data: Any, labels: Any) -> tuple[Any, str]:
    """Return a table, path or array as a DataFrame that holds the classes, and their column's name."""
    import pandas as pd

    from qviz.data.tables import read_table

    frame = pd.DataFrame(read_table(data) if isinstance(data, str | PathLike) else data).rename(columns=str)
    if frame.columns.has_duplicates:
        raise ValueError("Some of the table's columns share a name. Rename them.")
    if isinstance(labels, str | None):
        return frame, labels or class_column(frame)
    if np.shape(labels) != (len(frame),):
        raise ValueError(f"Labels of shape {np.shape(labels)} do not fit {len(frame)} rows. Give one each.")
    # A column of the table given as labels must not stay among the features.
    name = str(labels.name) if getattr(labels, "name", None) is not None else "class"
    frame[name] = np.asarray(labels)
    return frame, name
