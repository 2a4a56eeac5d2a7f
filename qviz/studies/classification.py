"""`classify`: from a scene and a label raster to a map on disk, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from qviz.data.rasters import Raster
from qviz.data.scenes import Scene, as_scene, read_labels
from qviz.runtime import last, track
from qviz.studies.accuracy import BUFFER, MapComparison, TooLittleToScore, compare_methods, split_pixels
from qviz.studies.export import check_map_output, write_map
from qviz.studies.mapping import fit_stages
from qviz.studies.pixels import HELD_POSITIONS, TRAINING_PIXELS, Pixels
from qviz.svm.classifier import AnnealedClassifier
from qviz.svm.qmsvm import QMSVM


@dataclass(frozen=True, eq=False)
class Classification:
    path: Path | None
    model: Any
    training_pixels: int
    counts: dict[int, int]
    """The number of map pixels in each class; empty if no map was written."""
    comparison: MapComparison | None
    scoring: str
    """Which pixels `comparison` scored, or why there is none."""


def classify(
    scene: Scene | str | Path | Sequence[str | Path] | np.ndarray,
    labels: str | Path | ArrayLike,
    output: str | Path | None = None,
    *,
    model: Any = None,
    score: bool = False,
    reference: str | Path | ArrayLike | None = None,
    buffer: int = BUFFER,
    max_pixels: int = TRAINING_PIXELS,
    random_state: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **parameters: Any,
) -> Classification:
    """Train on the labelled pixels of a scene, and write its map as a GeoTIFF or a PNG.

    Parameters
    ----------
    scene : a `Scene`, a raster file, one file for each band, or a rows × columns × bands array.
    labels : a raster file on any grid, or an array on the scene's. 0 and nodata mean unlabelled.
    output : the map's file. Without one, the model is only fitted and scored.
    model, parameters : an unfitted annealed classifier (QMSVM by default), and parameters to set on it.
    score : whether to compare methods on held-out patches of `labels`.
    reference : labels to compare methods on instead, more than `buffer` pixels from `labels`.
    max_pixels : train on a random sample of this size, plus enough to keep every rare class.
    jobs, scheduler : the number of processes, or the address of a Dask scheduler whose workers can
        read the scene's files. One process already uses every core.
    """
    if max_pixels < 2 or buffer < 0 or jobs == 0:
        raise ValueError(
            "max_pixels must be at least 2, buffer at least 0, and jobs at least 1 (or -1 for all)."
        )
    if not isinstance(model, AnnealedClassifier | None):
        raise ValueError(f"model must be a QMSVM, QSVC or QSVCEnsemble, not {type(model).__name__}.")
    scene = as_scene(scene)
    path = None if output is None else check_map_output(output, scene, labels, reference)
    model = clone(model or QMSVM()).set_params(**parameters)
    if model.random_state is None:
        model.set_params(random_state=random_state)
    painted = Pixels.from_raster(labels, scene, random_state)
    truth = None if reference is None else Pixels.from_raster(reference, scene, random_state + 1)
    sampled = len(painted) >= HELD_POSITIONS
    if sampled and truth is not None:
        truth = _away_from_file(truth, labels, scene, buffer)
    comparison, scoring = None, "Not scored: that was not asked for."
    if score and truth is None and sampled:
        scoring = "Not scored: there are too many labelled pixels to trace their patches. Give a reference."
    elif score or truth is not None:
        try:
            split = split_pixels(scene, painted, truth, buffer=buffer, most=max_pixels, seed=random_state)
            comparison, scoring = last(compare_methods(split, model)), split.protocol
        except TooLittleToScore as error:
            scoring = str(error)
    if comparison and truth is not None:
        # No label was held out, so the model that was scored is the one to map with.
        fit = comparison.own.fit
    else:
        fit = last(fit_stages(painted.read(scene, max_pixels, random_state), model))
    workers: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    counts = write_map(scene, fit.model, path, _own_colours(labels), **workers) if path else {}
    return Classification(path, fit.model, len(fit.pixels), counts, comparison, scoring)


def _away_from_file(pixels: Pixels, labels: Any, scene: Scene, buffer: int) -> Pixels:
    """Drop the pixels near any label, which `split_pixels` cannot do from a sample of the labels."""
    from scipy.ndimage import maximum_filter

    clear = np.ones(len(pixels), bool)
    for rows, columns in track(list(scene.windows()), "Buffering labels"):
        top, inside = max(rows.start - buffer, 0), (rows.start <= pixels.rows) & (pixels.rows < rows.stop)
        labelled = read_labels(labels, scene, (slice(top, rows.stop + buffer), columns)) != 0
        near = maximum_filter(labelled, 2 * min(buffer, max(scene.shape)) + 1)
        clear[inside] = ~near[pixels.rows[inside] - top, pixels.columns[inside]]
    return pixels[clear]


def _own_colours(labels: Any) -> dict[int, str]:
    """Return a label file's colour table, if it has one."""
    palette = Raster.inspect(labels, untrusted=False).palette if isinstance(labels, str | Path) else None
    return {value: f"#{bytes(colour[:3]).hex()}" for value, colour in (palette or {}).items()}
