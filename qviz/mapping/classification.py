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

from qviz.data.labels import AmbiguousLabels, Labels, Unlabelled
from qviz.data.rasters import Raster
from qviz.data.scenes import Scene, as_scene
from qviz.mapping.accuracy import MapComparison
from qviz.mapping.export import check_map_output, write_map
from qviz.mapping.folds import TooLittleToScore
from qviz.mapping.pixels import TRAINING_PIXELS, Pixels
from qviz.mapping.study import MapStudy, bands_note
from qviz.runtime import last
from qviz.svm.classifier import AnnealedClassifier
from qviz.svm.qmsvm import QMSVM


@dataclass(frozen=True, eq=False)
class Classification:
    """What `classify` did.

    Attributes
    ----------
    path : Path or None
        The map's file.
    model : classifier
        Fitted.
    training_pixels : int
        How many pixels trained it.
    counts : dict
        The number of map pixels in each class. It is empty if no map was written.
    comparison : MapComparison or None
        The scores.
    scoring : str
        Which pixels were scored, or why none were.
    inputs : str
        Which bands and classes were used, and what was taken as unlabelled.

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> result = qviz.classify(np.array([[0.1, 0.2, 0.8, 0.9]]), [[1, 0, 0, 2]], "map.tif")
    >>> result.training_pixels, result.counts
    (2, {1: 2, 2: 2})
    """

    path: Path | None
    model: Any
    training_pixels: int
    counts: dict[int, int]
    comparison: MapComparison | None
    scoring: str
    inputs: str


def classify(
    scene: Scene | str | Path | Sequence[str | Path] | np.ndarray,
    labels: str | Path | ArrayLike,
    output: str | Path | None = None,
    *,
    model: Any = None,
    score: bool = False,
    reference: str | Path | ArrayLike | None = None,
    unlabelled: Unlabelled = None,
    reference_unlabelled: Unlabelled = None,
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
    scene : Scene, path, list of paths or ndarray
        A raster, one file for each band, or a rows × columns × bands array.
    labels : path or array
        Class numbers or colours: a raster on any grid, or an array on the scene's.
    output : path, optional
        The map's file, .tif or .png. Without one, the model is only fitted and scored.
    model : classifier, optional
        An unfitted annealed classifier. The default is `QMSVM()`.
    score : bool
        Whether to compare methods on `labels`, held out by place in folds.
    reference : path or array, optional
        Labels to compare methods on instead.
    unlabelled : int, str or list, optional
        The values or "#rrggbb" colours in `labels` that are no class, or "none". By default the labels
        decide, which usually means 0 and nodata, and an error asks if they are unclear.
    reference_unlabelled : int, str or list, optional
        The same for `reference`, if it differs.
    buffer : int, optional
        No scored pixel is this near to its model's training pixels. The default is 3, or 0 for folds of
        labels that cover the scene.
    max_pixels : int
        Train on a random sample of this size, topped up to 50 pixels of each rare class.
    random_state : int, RandomState or None
        Seeds the samples, the folds and a model that has no seed.
    jobs : int
        The number of processes that classify windows. One already uses every core.
    scheduler : str, optional
        The address of a Dask scheduler to use instead. Its workers must see the scene at the same path.
    **parameters
        Set on the model, as in `rounds=3`.

    Returns
    -------
    Classification
        The fitted `model`, the map's `path` and `counts`, and the scores in `comparison`.

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> scene = np.array([[0.1, 0.2, 0.8, 0.9]])
    >>> result = qviz.classify(scene, [[0, 255, 255, 1]], unlabelled=255)
    >>> result.model.predict([[0.2], [0.8]]).tolist()
    [0, 1]
    """
    if max_pixels < 2 or (buffer or 0) < 0 or jobs == 0:
        raise ValueError(
            "max_pixels must be at least 2, buffer at least 0, and jobs at least 1 (or -1 for all)."
        )
    seed = _seed(random_state)
    model = _unfitted(model, parameters, seed)
    scene = as_scene(scene)
    _check_not_bands(scene, labels, reference)
    opened = {"Labels": Labels.open(labels, scene, unlabelled=unlabelled)}
    truth = None
    if reference is not None:
        background = unlabelled if reference_unlabelled is None else reference_unlabelled
        opened["Reference"] = _open_reference(reference, scene, background, opened["Labels"])
        truth = Pixels.from_raster(opened["Reference"], scene, seed + 1)
    files = [file for each in opened.values() for file in each.files]
    path = None if output is None else check_map_output(output, scene, *files)

    study = MapStudy.of(scene, opened["Labels"], model, most=max_pixels, seed=seed)
    fit = last(study.fit())
    comparison, scoring = None, "Not scored: that was not asked for."
    if score or truth is not None:
        try:
            comparison = last(study.compare(fit, truth, buffer))
            scoring = comparison.split.protocol
        except TooLittleToScore as error:
            scoring = str(error)
    workers: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    counts = write_map(scene, fit.model, path, opened["Labels"].colours, **workers) if path else {}
    return Classification(path, fit.model, len(fit.pixels), counts, comparison, scoring, _used(study, opened))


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


def _open_reference(reference: Any, scene: Scene, unlabelled: Unlabelled, labels: Labels) -> Labels:
    try:
        return Labels.open(reference, scene, unlabelled=unlabelled, known=labels.classes)
    except AmbiguousLabels as error:
        error.args = (f"{error} For the reference, that is reference_unlabelled (--reference-unlabelled).",)
        raise


def _used(study: MapStudy, opened: dict[str, Labels]) -> str:
    lines = [bands_note(study.scene)]
    lines += [f"{role} from {labels.name}. {labels.note}" for role, labels in opened.items()]
    if lost := [str(value) for value in opened["Labels"].classes if value not in study.training.classes]:
        lines.append(f"Left out, having no label where the scene has data: class {', '.join(lost)}.")
    return "\n".join(lines)
