"""From the page's state to the studies' arguments. Everything here runs on the worker."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from qviz.annealing import describe
from qviz.data.scenes import Scene
from qviz.mapping import export
from qviz.mapping.accuracy import MapComparison
from qviz.mapping.carrying import check_bands, range_warning
from qviz.mapping.coverage import Coverage
from qviz.mapping.experiments import SizeCurve, size_curve
from qviz.mapping.fitting import MapFit, named_kernel
from qviz.mapping.folds import TooLittleToScore
from qviz.mapping.mapper import Block, Mapper
from qviz.mapping.page.settings import MapSettings
from qviz.mapping.page.source import Reference, Source, preview_shape
from qviz.mapping.page.turns import in_turn
from qviz.mapping.report import Tally, class_table
from qviz.mapping.strokes import LabelClass, Painting, Stroke
from qviz.mapping.study import MapStudy, score_carried
from qviz.runtime import last, track
from qviz.svm.qmsvm import QMSVM
from qviz.svm.qsvc import QSVCEnsemble


class Recipe(NamedTuple):
    """An unfitted model in a form that compares by value, so that an unchanged one is not fitted again."""

    kind: Any
    parameters: dict[str, Any]

    @classmethod
    def of(cls, s: MapSettings, bands: int) -> "Recipe":
        chip = [name for name in ("chain_strength", "anneal_time") if name in describe(s.sampler).settings]
        chosen = {name: getattr(s, name) for name in ("sampler", "num_reads", "subset_size", "gamma", *chip)}
        chosen |= {"kernel": named_kernel(s.kernel, s.qubits, bands), "random_state": s.seed}
        if s.method == "qsvc":
            return cls(QSVCEnsemble, chosen | {"K": s.bits})
        chosen |= {name: getattr(s, name) for name in ("bits", "beta", "mu", "prune")}
        rounds = s.rounds or (1 if s.method == "softmax" else None)
        return cls(QMSVM, chosen | {"combine": s.method, "rounds": rounds})

    def build(self) -> Any:
        """Return the model. A parameter of None, shown as "auto", keeps the estimator's default."""
        return self.kind(**{name: value for name, value in self.parameters.items() if value is not None})


class Kept(NamedTuple):
    """A finished model, with what another scene needs to use it."""

    fit: MapFit
    classes: tuple[LabelClass, ...]
    key: str
    """The `Source.key` of the scene that trained it."""
    band_count: int
    """How many bands that scene has. The model uses those in `bands`."""
    bands: tuple[int, ...]


class Task(NamedTuple):
    """All that a fit depends on. Classes' names and colours are not part of it."""

    source: Source
    bands: tuple[int, ...]
    strokes: tuple[Stroke, ...]
    recipe: Recipe
    most: int
    seed: int
    kept: Kept | None = None
    """A model to apply instead of training one."""

    @classmethod
    def of(cls, source: Source, painting: Painting, s: MapSettings, kept: Kept | None = None) -> "Task":
        if kept:
            check_bands(source.scene, kept.band_count)
        if not (bands := kept.bands if kept else s.bands_used(len(source.scene.band_names))):
            raise ValueError("No band is left to train on. Widen the choice under “Bands used”.")
        return cls(source, bands, painting.strokes, Recipe.of(s, len(bands)), s.training_pixels, s.seed, kept)

    @property
    def scene(self) -> Scene:
        return self.source.scene.select(self.bands)

    @property
    def is_reduced(self) -> bool:
        """Whether the scene is too large for its preview to show every pixel."""
        return preview_shape(self.source.scene, len(self.bands)) != self.source.scene.shape

    def mapper(self, model: Any, smooth: int) -> Mapper:
        return Mapper(self.scene, model, self.source.smoothing(self.bands, smooth))

    def preview(self, model: Any, smooth: int) -> Block:
        """Return a model's map of the whole scene, which is reduced if it is large."""
        values, valid = self.source.preview(self.bands)
        return self.mapper(model, smooth).block(values, valid, len(valid) / self.source.scene.shape[0])


@dataclass(frozen=True, eq=False)
class Mapped:
    """The page's result. `fit` is None until two classes are painted where the scene has data."""

    task: Task
    coverage: Coverage
    study: MapStudy | None
    """None for a kept model."""
    fit: MapFit | None
    warning: str = ""

    @property
    def model(self) -> Any:
        return self.fit and self.fit.model

    @cached_property
    def ids(self) -> Callable[[int], np.ndarray]:
        """The preview's class ids for a smoothing radius. Its picture, scores and areas share them."""
        task, model = self.task, self.model
        return lru_cache(1)(lambda smooth: task.preview(model, smooth).ids)


def fit(task: Task) -> Iterator[Mapped]:
    """Yield a draft from the first round of annealing, and then the finished map."""
    coverage = Coverage.of(task.strokes, task.scene.shape)
    if task.kept:
        yield Mapped(task, coverage, None, task.kept.fit, range_warning(task.scene, task.kept.fit.model))
        return
    study = MapStudy.of(task.scene, coverage, task.recipe.build(), most=task.most, seed=task.seed)
    stages = study.fit() if len(study.training.classes) > 1 else iter([])
    draft = Mapped(task, coverage, study, next(stages, None))
    yield draft
    if not getattr(draft.model, "finished_", True):
        refined = yield from in_turn(stages)
        yield Mapped(task, coverage, study, refined)


def compare(
    mapped: Mapped, reference: Reference | None, buffer: int | None, smooth: int, most: int | None = None
) -> Iterator[MapComparison | str]:
    """Yield the scores of the model and then its rivals, `most` in all, or why there are none."""
    if not mapped.fit:
        yield ""
        return
    task, truth = mapped.task, reference.pixels if reference else None
    smoothing = task.source.smoothing(task.bands, smooth)
    try:
        if mapped.study:
            drawn = mapped.ids(smooth) if truth and smoothing and not task.is_reduced else None
            fitted = replace(mapped.fit, whole_map=drawn)
            comparisons = islice(mapped.study.compare(fitted, truth, buffer, smoothing), most)
            own = yield from in_turn(islice(comparisons, 1))
            # The rivals take no turn: whoever opens their view is waiting for them.
            yield from chain([own], comparisons)
        elif truth:
            yield score_carried(task.scene, mapped.model, truth, smoothing, task.seed)
        else:
            yield "To score the kept model here, upload a reference for this scene."
    except TooLittleToScore as error:
        yield str(error)


def fit_and_compare(task: Task, reference: Reference | None, buffer: int | None) -> None:
    """Anneal all that the page shows for a task. Smoothing changes no problem."""
    last(compare(last(fit(task)), reference, buffer, smooth=0))


def areas(mapped: Mapped, smooth: int) -> Tally:
    """Measure the map as previewed."""
    scene = mapped.task.scene
    tally = Tally(scene, mapped.model.classes_)
    tally.add(slice(0, scene.shape[0]), mapped.ids(smooth))
    return tally


def grow(
    task: Task, reference: Reference, classes: tuple[int, ...], buffer: int | None
) -> Iterator[SizeCurve]:
    """Yield the training-size curve for the reference's pixels of these classes."""
    pixels = reference.pixels[np.isin(reference.pixels.labels, classes)]
    return size_curve(task.scene, pixels, task.recipe.build(), buffer=buffer, seed=task.seed)


def export_map(
    name: str, mapped: Mapped, painting: Painting, s: MapSettings, reference: Reference | None, folder: Path
) -> bytes:
    """Return the file `name`: the map, its confidence or its report, at full resolution."""
    from qviz.data.tables import to_csv

    if mapped.model is None:
        raise ValueError("There is no map to export yet. Paint two classes first.")
    mapper, (colours, names) = mapped.task.mapper(mapped.model, s.smooth), painting.by_value
    if name == "report.csv":
        tally = export.write_map(mapper, None)
        scores = last(compare(mapped, reference, s.buffer, s.smooth, most=1))
        score = None if isinstance(scores, str) else scores.score
        return to_csv(class_table(tally.counts, names, tally.counts, tally.hectares, score))
    with TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, name)
        if name == "confidence.tif":
            export.write_map(mapper, None, confidence=path)
        else:
            export.write_map(mapper, path, colours, names)
        return _content(path)


def export_labels(name: str, scene: Scene, painting: Painting, folder: Path) -> bytes:
    """Return the strokes as the file `name`: a GeoTIFF, or polygons."""
    from qviz.data.vectors import write_polygons

    coverage, (colours, names) = painting.cover(scene.shape), painting.by_value
    if not coverage.counts():
        raise ValueError("There are no labels to export yet. Paint some first.")
    windows = track(list(scene.select([0]).windows()), "Writing labels")
    with TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, name)
        if path.suffix in export.GEOTIFF:
            with export.class_file(path, scene, colours, names) as write:
                for rows, _ in windows:
                    write(rows, coverage.raster(rows))
        else:
            write_polygons(path, scene, ((window, coverage.raster(window[0])) for window in windows), names)
        return _content(path)


def _content(path: Path) -> bytes:
    if Path(f"{path}.aux.xml").exists():
        raise ValueError(
            "A GeoTIFF alone cannot hold this scene's CRS. Call qviz.classify(scene, page.labels, path), "
            "which writes it beside the map."
        )
    return path.read_bytes()
