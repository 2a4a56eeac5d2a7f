"""The labelled scenes that qviz knows by name."""

from dataclasses import dataclass
from importlib.metadata import distribution

import numpy as np

from qviz.data import catalogue
from qviz.data.labels import Labels
from qviz.data.scenes import Scene, read_scene

SCENES = ("indian-pines", "north-carolina", "38-cloud")

_CROPS = (
    *("alfalfa", "corn, no till", "corn, min till", "corn", "pasture", "grass and trees", "mown pasture"),
    *("hay", "oats", "soy, no till", "soy, min till", "soy, clean", "wheat", "woods", "buildings", "towers"),
)
_LAND_COVER = ("developed", "agriculture", "herbaceous", "shrubland", "forest", "water", "sediment")


@dataclass(frozen=True, eq=False)
class LabelledScene:
    """A scene with the true class of its pixels.

    Attributes
    ----------
    scene : Scene
        The bands.
    reference : ndarray
        A class value for each pixel, with 0 for unlabelled.
    class_names : dict
        The name of each value.
    rgb : tuple of int
        The three bands to show.
    title, credit : str
        What the scene is, and who made it.

    Examples
    --------
    >>> from qviz.data import load_scene
    >>> load_scene("indian-pines").class_names[13]
    'wheat'
    """

    scene: Scene
    reference: np.ndarray
    class_names: dict[int, str]
    rgb: tuple[int, int, int]
    title: str
    credit: str


def load_scene(name: str) -> LabelledScene:
    """Return a labelled scene, in memory.

    Parameters
    ----------
    name : {"indian-pines", "north-carolina", "38-cloud"}
        The first is built in, and the others are downloaded on first use.

    Returns
    -------
    LabelledScene
        The `scene` and its `reference`.

    Examples
    --------
    >>> from qviz.data import load_scene
    >>> load_scene("indian-pines").scene
    <Scene of 145 rows, 145 columns and 200 bands>
    """
    if name not in SCENES:
        raise ValueError(f"There is no built-in scene {name!r}. Choose from {', '.join(SCENES)}.")
    classes: tuple[str, ...]
    if name == "indian-pines":
        # Importing tensorly takes a second, and its loader only reads these two files.
        folder = distribution("tensorly").locate_file("tensorly/datasets/data")
        scene = Scene.from_array(np.ascontiguousarray(np.load(f"{folder}/Indian_pines_corrected.npy")))
        reference = np.load(f"{folder}/Indian_pines_gt.npy").astype(np.int32)
        classes, rgb = _CROPS, (26, 15, 7)
    elif name == "north-carolina":
        # Band 7 is left out for its gaps.
        bands = {
            f"lsat7_2000_{n}0": band for n, band in enumerate(("blue", "green", "red", "NIR", "SWIR"), 1)
        }
        scene, reference = _fetch(name, bands, "strata")
        classes, rgb = _LAND_COVER, (2, 1, 0)
    else:
        scene, mask = _fetch(name, {"red": "red", "green": "green", "blue": "blue", "nir": "NIR"}, "gt")
        reference, classes, rgb = np.where(mask, 2, 1), ("clear", "cloud"), (0, 1, 2)
    entry = catalogue.DATASETS[name]
    return LabelledScene(scene, reference, dict(enumerate(classes, 1)), rgb, entry.title, entry.credit)


def _fetch(name: str, bands: dict[str, str], labels: str) -> tuple[Scene, np.ndarray]:
    """Load a scene whose files start with the keys of `bands`, and its labels."""
    files = catalogue.fetch(name)
    *paths, label_path = (next(f for f in files if f.name.startswith(start)) for start in (*bands, labels))
    on_disk = read_scene(paths)
    values, valid = on_disk.read()
    values[~valid] = np.nan
    place = {"crs": on_disk.crs, "transform": on_disk.transform, "nodata": on_disk.nodata}
    reference = Labels.open(label_path, on_disk, unlabelled=0).read()
    return Scene.from_array(values, list(bands.values()), **place), reference
