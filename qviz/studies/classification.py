"""`classify`: from a scene and a label raster to a map on disk, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from qviz.data.rasters import Raster
from qviz.data.scenes import Scene, as_scene
from qviz.runtime import last
from qviz.studies.accuracy import MapComparison
from qviz.studies.export import check_map_output, write_map
from qviz.studies.folds import TooLittleToScore
from qviz.studies.map_study import MapStudy
from qviz.studies.pixels import TRAINING_PIXELS, Pixels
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
    buffer: int | None = None,
    max_pixels: int = TRAINING_PIXELS,
    random_state: Any = 0,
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
    if max_pixels < 2 or (buffer or 0) < 0 or jobs == 0:
        raise ValueError(
            "max_pixels must be at least 2, buffer at least 0, and jobs at least 1 (or -1 for all)."
        )
    seed = _seed(random_state)
    model = _unfitted(model, parameters, seed)
    scene = as_scene(scene)
    _check_not_bands(scene, labels, reference)
    path = None if output is None else check_map_output(output, scene, labels, reference)
    study = MapStudy.of(scene, labels, model, most=max_pixels, seed=seed)
    truth = None if reference is None else Pixels.from_raster(reference, scene, seed + 1)
    fit = last(study.fit())
    comparison, scoring = None, "Not scored: that was not asked for."
    if score or truth is not None:
        try:
            comparison = last(study.compare(fit, truth, buffer))
            scoring = comparison.split.protocol
        except TooLittleToScore as error:
            scoring = str(error)
    workers: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    counts = write_map(scene, fit.model, path, _own_colours(labels), **workers) if path else {}
    return Classification(path, fit.model, len(fit.pixels), counts, comparison, scoring)


def _seed(random_state: Any) -> int:
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else generator.randint(2**31))


def _unfitted(model: Any, parameters: dict[str, Any], seed: int) -> AnnealedClassifier:
    """Return a seeded copy of the model to train."""
    if not isinstance(model, AnnealedClassifier | None):
        raise ValueError(f"model must be a QMSVM, QSVC or QSVCEnsemble, not {type(model).__name__}.")
    if model is not None and model.__sklearn_is_fitted__():
        raise ValueError(
            "This model is already fitted, and classify would train a new one on the labels. To train one "
            "with the same parameters, pass sklearn.base.clone(model)."
        )
    model = clone(model or QMSVM()).set_params(**parameters)
    return model.set_params(random_state=seed) if model.random_state is None else model


def _check_not_bands(scene: Scene, *answers: Any) -> None:
    """Refuse a file of labels that is also a band in use, as a pattern such as *.tif makes it."""
    bands = {Path(source.path) for source, _ in scene.sources if isinstance(source, Raster)}
    for file in answers:
        if isinstance(file, str | Path) and Path(file).resolve() in bands:
            raise ValueError(
                f"{Path(file).name} holds labels, but is also one of the scene's bands, so the model would "
                "be given the answer. Leave it out of the scene's files."
            )


def _own_colours(labels: Any) -> dict[int, str]:
    """Return a label file's colour table, if it has one."""
    palette = Raster.inspect(labels, untrusted=False).palette if isinstance(labels, str | Path) else None
    return {value: f"#{bytes(colour[:3]).hex()}" for value, colour in (palette or {}).items()}
