"""`classify`: from a scene, and labels or a fitted model, to a map on disk in one call."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from qviz.data.labels import Labels, Unlabelled
from qviz.data.rasters import Raster
from qviz.data.scenes import Scene, as_scene
from qviz.mapping.accuracy import MapComparison
from qviz.mapping.carrying import FarFromTraining, check_carried, range_warning
from qviz.mapping.export import GEOTIFF, check_raster_output, write_map
from qviz.mapping.folds import TooLittleToScore
from qviz.mapping.mapper import Mapper
from qviz.mapping.pixels import TRAINING_PIXELS, Pixels
from qviz.mapping.report import class_table
from qviz.mapping.smoothing import LARGEST_RADIUS, RADIUS, Smoothing
from qviz.mapping.study import MapStudy, bands_note, open_reference, score_carried
from qviz.outputs import check_output
from qviz.runtime import last
from qviz.svm.qmsvm import QMSVM

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Classification:
    """What `classify` did.

    Attributes
    ----------
    path : Path or None
        The map's file.
    model : classifier
        Fitted. It remembers its classes' names and colours and its training range, for the next scene.
    training_pixels : int
        How many of this scene's pixels trained it.
    counts : dict
        The number of map pixels in each class. It is empty if nothing was written.
    hectares : dict
        Each class's mapped area on the ground. It is also empty if the scene has no CRS and transform.
    names : dict
        The classes' names by value, if the labels gave any.
    comparison : MapComparison or None
        The scores.
    scoring : str
        Which pixels were scored, or why none were.
    inputs : str
        Which bands and classes were used, and what was taken as unlabelled.
    warning : str
        Says that the scene's values lie far from a fitted model's training range, if they do.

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
    hectares: dict[int, float]
    names: dict[int, str]
    comparison: MapComparison | None
    scoring: str
    inputs: str
    warning: str

    def table(self) -> "pd.DataFrame":
        """Return each class's area, user's and producer's accuracy, and row of the confusion matrix."""
        score = self.comparison.score if self.comparison else None
        return class_table(self.model.classes_, self.names, self.counts, self.hectares, score)


def classify(
    scene: Scene | str | Path | Sequence[str | Path] | np.ndarray,
    labels: str | Path | ArrayLike | None = None,
    output: str | Path | None = None,
    *,
    field: str | None = None,
    model: Any = None,
    kernel: Any = None,
    smooth: int = RADIUS,
    confidence: str | Path | None = None,
    report: str | Path | None = None,
    score: bool = False,
    reference: str | Path | ArrayLike | None = None,
    reference_field: str | None = None,
    unlabelled: Unlabelled = None,
    reference_unlabelled: Unlabelled = None,
    buffer: int | None = None,
    max_pixels: int = TRAINING_PIXELS,
    random_state: Any = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **parameters: Any,
) -> Classification:
    """Map a scene from its labelled pixels or with a fitted model, as a GeoTIFF or a PNG.

    Parameters
    ----------
    scene : Scene, path, list of paths or ndarray
        A raster, one file for each band, or a rows × columns × bands array.
    labels : path or array, optional
        Polygons or points (GeoJSON, GeoPackage or a shapefile) in any CRS, a raster of class numbers or
        colours on any grid, or an array on the scene's. Without labels, a fitted `model` is applied.
    output : path, optional
        The map's file, .tif or .png. Without one, the model is only fitted and scored.
    field : str, optional
        The column of the polygons or points that holds their class, as numbers or text.
    model : classifier, optional
        Any scikit-learn classifier: unfitted with `labels`, and fitted without. The default is `QMSVM()`.
    kernel : QuantumKernel or callable, optional
        The model's kernel, in place of RBF. An SVC on the same kernel then joins the baselines.
    smooth : int
        The radius in pixels, up to 30, over which class probabilities are averaged within the scene's edges.
        This is classical work, and every compared method gets the same. 0 gives the map pixel by pixel.
    confidence : path, optional
        A GeoTIFF to write the probability of each pixel's class to.
    report : path, optional
        A .csv or .xlsx file to write the result's `table()` to.
    score : bool
        Whether to compare methods on `labels`. Parts of the labels are held out for testing in turn.
    reference : path or array, optional
        Labels to compare methods on instead.
    reference_field : str, optional
        The reference's `field`, if it differs.
    unlabelled : int, str or list, optional
        The values or "#rrggbb" colours in `labels` that are no class, or "none". By default qviz infers them
        from the labels, which usually gives 0 and nodata. If the labels are unclear, an error asks for this.
    reference_unlabelled : int, str or list, optional
        The same for `reference`, if it differs.
    buffer : int, optional
        A pixel is only scored by a model that trained on nothing within this many pixels of it. The default
        is 3, or 0 if there is no reference and the labels cover the scene.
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
        The fitted `model`, the map's `path`, each class's area and accuracy in `table()`, and every method's
        scores in `comparison`.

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
    if smooth is True or smooth not in range(LARGEST_RADIUS + 1):
        raise ValueError(f"smooth is a radius: a whole number from 0 to {LARGEST_RADIUS}, not {smooth!r}.")
    seed, scene = _seed(random_state), as_scene(scene)
    if kernel is not None:
        parameters["kernel"] = kernel
    _check_model(model, trains=labels is not None)
    _check_not_bands(scene, labels, reference)
    notes, inputs = [bands_note(scene)], list(scene.files)
    if labels is None:
        if parameters or (score and reference is None):
            option = next(iter(parameters), "score")
            raise ValueError(f"{option} needs labels: without them nothing is trained.")
        check_carried(scene, model)
        colours, names = getattr(model, "class_colours_", {}), getattr(model, "class_names_", {})
        known = {int(value): colours.get(value) for value in model.classes_}
    else:
        model = _seeded(clone(QMSVM() if model is None else model).set_params(**parameters), seed)
        given = Labels.open(labels, scene, field=field, unlabelled=unlabelled)
        known, colours, names = given.classes, given.colours, given.names
        notes.append(f"Labels from {given.name}. {given.note}")
        inputs += given.files
    if confidence and not hasattr(model, "predict_proba"):
        raise ValueError("This model gives no probabilities for a confidence raster. Choose one that does.")
    truth = None
    if reference is not None:
        background = unlabelled if reference_unlabelled is None else reference_unlabelled
        opened = open_reference(reference, scene, reference_field or field, background, known, names)
        truth = Pixels.from_labels(opened, scene, seed + 1)
        notes.append(f"Reference from {opened.name}. {opened.note}")
        if names and not opened.names:
            notes.append("The reference has no class names, so its classes are matched by number.")
        inputs += opened.files
        names = opened.names | names
    path, confidence, report = check_outputs(inputs, output, confidence, report)

    smoothing, study, warning = Smoothing.of(scene, int(smooth)), None, ""
    if labels is not None:
        study = MapStudy.of(scene, given, model, most=max_pixels, seed=seed)
        fit = last(study.fit())
        model = fit.model
        model.class_colours_, model.class_names_ = colours, names
    elif warning := range_warning(scene, model):
        warnings.warn(warning, FarFromTraining, stacklevel=2)
    if lost := [str(value) for value in known if value not in model.classes_]:
        notes.append(f"Left out, having no label where the scene has data: class {', '.join(lost)}.")
    notes.append(getattr(model, "kernel_note_", ""))

    comparison, scoring = None, "Not scored: that was not asked for."
    try:
        if study and (score or truth is not None):
            comparison = last(study.compare(fit, truth, buffer, smoothing))
        elif truth is not None:
            comparison = score_carried(scene, model, truth, smoothing, seed)
    except TooLittleToScore as error:
        scoring = str(error)
    counts, hectares = {}, {}
    if path or confidence or report:
        mapper = Mapper(scene, model, smoothing)
        tally = write_map(mapper, path, colours, names, confidence=confidence, jobs=jobs, scheduler=scheduler)
        counts, hectares = tally.counts, tally.hectares
    result = Classification(
        path=path,
        model=model,
        training_pixels=len(study.training) if study else 0,
        counts=counts,
        hectares=hectares,
        names=names,
        comparison=comparison,
        scoring=comparison.split.protocol if comparison else scoring,
        inputs="\n".join(filter(None, notes)),
        warning=warning,
    )
    if report:
        from qviz.data.tables import write_table

        write_table(result.table(), report)
    return result


def check_outputs(inputs: list[str], output: Any, confidence: Any, report: Any) -> list[Path | None]:
    """Return the three paths. One that cannot be written, or would replace another file, is refused."""
    paths = [
        None if output is None else check_raster_output(output, inputs),
        None if confidence is None else check_raster_output(confidence, inputs, GEOTIFF),
        None if report is None else check_output(report, (".csv", ".xlsx"), inputs),
    ]
    if paths[0] and paths[1] and paths[0].resolve() == paths[1].resolve():
        raise ValueError(f"The map and its confidence are both {output}. Give each a name of its own.")
    return paths


def _seed(random_state: Any) -> int:
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else generator.randint(2**31))


def _check_model(model: Any, trains: bool) -> None:
    if model is not None and not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise ValueError(f"model must be a classifier, such as qviz.QMSVM(), not {type(model).__name__}.")
    try:
        check_is_fitted(QMSVM() if model is None else model)
    except NotFittedError:
        if trains:
            return
        raise ValueError("Give labels to train on, or a fitted model, such as an earlier result's.") from None
    if trains:
        raise ValueError(
            "This model is already fitted. To apply it, leave out the labels. To train a new one with the "
            "same parameters, pass sklearn.base.clone(model)."
        )


def _seeded(model: Any, seed: int) -> Any:
    """Seed whichever parts of the model have no seed."""
    unset = (name for name, value in model.get_params().items() if value is None)
    return model.set_params(**{name: seed for name in unset if name.split("__")[-1] == "random_state"})


def _check_not_bands(scene: Scene, *answers: Any) -> None:
    """Refuse a file of labels that is also a band in use, as a pattern such as *.tif makes it."""
    bands = {Path(source.path) for source, _ in scene.sources if isinstance(source, Raster)}
    for file in answers:
        if isinstance(file, str | Path) and Path(file).resolve() in bands:
            raise ValueError(
                f"{Path(file).name} holds labels, but is also one of the scene's bands, so the model would "
                "be given the answer. Leave it out of the scene's files."
            )
