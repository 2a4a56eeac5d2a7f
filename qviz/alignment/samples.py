"""Real data for the alignment studies: labelled pixels of a scene, or rows of a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from qviz import limits
from qviz.data.sampling import balanced_draw
from qviz.kernels.inputs import principal_axes

if TYPE_CHECKING:
    from qviz.data.builtin_scenes import LabelledScene
    from qviz.data.scenes import Scene

SIDE = 512
"""A larger scene is resampled to this many pixels along its longer side."""
BLOCKS = 8
"""Blocks along each side of a scene. A block is trained on or scored on, never both."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Labelled pixels of a scene, or rows of a table. Make them with one of the `from_` methods.

    Attributes
    ----------
    X : ndarray
        A row of features for each sample.
    codes : ndarray
        Each row's index into `classes`.
    classes : tuple of str
        The classes' names.
    bands : tuple of str
        The features' names.
    groups : ndarray
        Rows of one group stay on one side of a split: a scene's block, or a table's equal rows.
    title : str
        The data's name.
    note : str
        The data's credit, or what was left out.
    image : ndarray or None
        A scene's red, green and blue values.
    positions : ndarray or None
        Each row's flat index into `image`.
    roles : dict
        What became of each column of a table.

    Examples
    --------
    >>> from qviz import alignment
    >>> samples = alignment.Samples.from_scene("indian-pines").pair("woods", "hay")
    >>> samples.classes, len(samples.X)
    (('woods', 'hay'), 1743)
    """

    X: np.ndarray
    codes: np.ndarray
    classes: tuple[str, ...]
    bands: tuple[str, ...]
    groups: np.ndarray
    title: str
    note: str = ""
    image: np.ndarray | None = None
    positions: np.ndarray | None = None
    roles: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        limits.check(len(self.classes), limits.CLASSES, "classes", "Choose the column that holds the class.")
        if len(self.classes) < 2:
            raise ValueError(f"Alignment needs two classes, and these labels have {len(self.classes)}.")
        if not np.ptp(self.X, axis=0).any():
            raise ValueError("Every feature is constant. Choose columns or bands that vary.")

    @classmethod
    def from_table(cls, frame: Any, label: str = "", features: Sequence[str] = ()) -> "Samples":
        """Take classes from the column `label`, and numbers from the others as `choose_columns` does."""
        from pandas.util import hash_pandas_object

        from qviz.data.columns import choose_columns

        rows = choose_columns(frame, label or class_column(frame), features, classes=True, numbers_only=True)
        note = f"{rows.description} {rows.warning}".strip()
        if constant := [str(name) for name in rows.X if rows.X[name].nunique() == 1]:
            note += f" Constant, so of no use: {', '.join(constant[:10])}{'…' if constant[10:] else '.'}"
        codes, classes = rows.y.factorize(sort=True)
        X, bands = rows.X.to_numpy(), tuple(map(str, rows.X))
        groups = hash_pandas_object(rows.X, index=False).to_numpy()
        return cls(X, codes, tuple(classes), bands, groups, "Your table", note, roles=rows.roles)

    @classmethod
    def from_labels(cls, scene: "Scene", labels: Any, unlabelled: Any = None) -> "Samples":
        """Take the pixels of a scene that a label raster or array marks, as `Labels.open` reads it."""
        from qviz.data.builtin_scenes import LabelledScene
        from qviz.data.labels import Labels
        from qviz.data.scenes import shrink

        shape = shrink(scene.shape, SIDE)
        reference = Labels.open(labels, scene, unlabelled=unlabelled).read(out_shape=shape)
        red, green, blue = scene.rgb
        return cls.from_scene(LabelledScene(scene, reference, {}, (red, green, blue), "Your scene", ""))

    @classmethod
    def from_scene(cls, source: "str | LabelledScene") -> "Samples":
        """Take the valid, labelled pixels of a scene, or of the built-in scene of that name."""
        from qviz.data.builtin_scenes import load_scene
        from qviz.data.labels import to_values
        from qviz.data.scenes import resample, shrink

        labelled = load_scene(source) if isinstance(source, str) else source
        height, width = shape = shrink(labelled.scene.shape, SIDE)
        values, valid = labelled.scene.read(out_shape=shape)
        reference = resample(labelled.reference, shape)
        rows, columns = np.nonzero(valid & (reference != 0))
        present, codes = np.unique(reference[rows, columns], return_inverse=True)
        resampled = "" if shape == labelled.scene.shape else f" Resampled to {height} × {width} pixels."
        return cls(
            X=values[rows, columns],
            codes=codes,
            classes=tuple(labelled.class_names.get(value, f"class {to_values(value)}") for value in present),
            bands=labelled.scene.band_names,
            groups=(rows * BLOCKS // height) * BLOCKS + columns * BLOCKS // width,
            title=labelled.title,
            note=labelled.credit + resampled,
            image=np.where(valid[..., None], values[..., list(labelled.rgb)], np.nan),
            positions=rows * width + columns,
        )

    def pair(self, first: str = "", second: str = "") -> "Samples":
        """Return the rows of two classes. For a class that is not named, take the largest that is left."""
        if not (first or second) and len(self.classes) == 2:
            return self
        by_size = (self.classes[code] for code in np.argsort(-np.bincount(self.codes), kind="stable"))
        others = (name for name in by_size if name not in (first, second))
        names = first or next(others), second or next(others)
        if len(set(names) & set(self.classes)) != 2:
            raise ValueError(f"Choose two different classes from: {', '.join(self.classes)}.")
        codes = [self.classes.index(name) for name in names]
        keep = np.isin(self.codes, codes)
        return replace(
            self,
            X=self.X[keep],
            codes=(self.codes[keep] == codes[1]).astype(int),
            classes=names,
            groups=self.groups[keep],
            positions=None if self.positions is None else self.positions[keep],
        )

    @property
    def y(self) -> np.ndarray:
        """A pair's labels as ±1."""
        return 2.0 * self.codes - 1

    def fit_inputs(self, rows: np.ndarray, qubits: int) -> Callable[[np.ndarray], np.ndarray]:
        """Return the map from bands to circuit inputs in [0, 1], fitted on some rows.

        The inputs are the bands, or their first principal components if there are more bands than qubits.
        Values beyond the rows' range are clipped, since the kernel is periodic and would wrap them round.
        """
        X = self.X[rows].astype(float)
        mean, axes = X.mean(axis=0), np.eye(X.shape[1])
        if X.shape[1] > qubits:
            # A scene's bands share a unit. In a table, the column with the largest numbers would win.
            units = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf) if self.image is None else 1
            axes = (principal_axes((X - mean) / units, qubits) / units).T
        projected = (X - mean) @ axes
        low, span = projected.min(axis=0), np.ptp(projected, axis=0)
        return lambda bands: (((bands - mean) @ axes - low) / np.where(span > 0, span, np.inf)).clip(0, 1)


def equal_classes(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `size` random rows, from the classes ±1 in turn, until the smaller class runs out."""
    return balanced_draw(y, 2 * min(size // 2, int(np.sum(y < 0)), int(np.sum(y > 0))), rng)


def class_column(frame: Any) -> str:
    """Return the likeliest class column: of those with two usable classes, the one with fewest values."""
    counts = {name: frame[name].value_counts() for name in reversed(frame.columns)}
    usable = [name for name, rows in counts.items() if len(rows) <= limits.CLASSES and (rows >= 4).sum() >= 2]
    if not usable:
        raise ValueError(
            f"No column can hold the class. One must have 2 to {limits.CLASSES} different values, two of "
            "them on at least 4 rows each."
        )
    return min(usable, key=lambda name: len(counts[name]))
