"""From the page's state to the studies' arguments. Everything here runs on the worker."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from qviz.annealing import describe
from qviz.data.scenes import Scene
from qviz.mapping.accuracy import MapComparison
from qviz.mapping.experiments import SizeCurve, size_curve
from qviz.mapping.fitting import MapFit
from qviz.mapping.folds import TooLittleToScore
from qviz.mapping.page.settings import MapSettings
from qviz.mapping.page.source import Reference, Source
from qviz.mapping.strokes import Coverage, Painting, Stroke
from qviz.mapping.study import MapStudy
from qviz.runtime import last, track
from qviz.svm.qmsvm import QMSVM
from qviz.svm.qsvc import QSVCEnsemble


class Recipe(NamedTuple):
    """An unfitted model in a form that compares by value."""

    kind: Any
    parameters: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, s: MapSettings) -> "Recipe":
        chip = [name for name in ("chain_strength", "anneal_time") if name in describe(s.sampler).settings]
        chosen = {name: getattr(s, name) for name in ("sampler", "num_reads", "subset_size", "gamma", *chip)}
        if s.method == "qsvc":
            chosen |= {"K": s.bits}
        else:
            rounds = s.rounds or (1 if s.method == "softmax" else None)
            chosen |= {"combine": s.method, "rounds": rounds, "bits": s.bits, "beta": s.beta, "mu": s.mu}
            chosen |= {"prune": s.prune or None}
        parameters = {name: value for name, value in chosen.items() if value is not None}
        return cls(
            QSVCEnsemble if s.method == "qsvc" else QMSVM, (*parameters.items(), ("random_state", s.seed))
        )

    def build(self) -> Any:
        return self.kind(**dict(self.parameters))


class Task(NamedTuple):
    """All that a fit depends on. Classes' names and colours are not part of it."""

    source: Source
    bands: tuple[int, ...]
    strokes: tuple[Stroke, ...]
    recipe: Recipe
    most: int
    seed: int

    @classmethod
    def of(cls, source: Source, painting: Painting, s: MapSettings) -> "Task":
        if not (bands := s.bands_used(len(source.scene.band_names))):
            raise ValueError("No band is left to train on. Widen the choice under “Bands used”.")
        return cls(source, bands, painting.strokes, Recipe.of(s), s.training_pixels, s.seed)

    @property
    def scene(self) -> Scene:
        return self.source.scene.select(self.bands)


@dataclass(frozen=True, eq=False)
class Mapped:
    """The page's result. `fit` is None until two classes are painted where the scene has data."""

    task: Task
    coverage: Coverage
    study: MapStudy
    fit: MapFit | None

    @property
    def trained(self) -> tuple[int, ...]:
        """The classes that have valid pixels."""
        return tuple(self.study.training.classes)

    @property
    def model(self) -> Any:
        return self.fit and self.fit.model


def fit(task: Task) -> Iterator[Mapped]:
    coverage = Coverage.of(task.strokes, task.scene.shape)
    study = MapStudy.of(task.scene, coverage, task.recipe.build(), most=task.most, seed=task.seed)
    for stage in study.fit() if len(study.training.classes) > 1 else [None]:
        yield Mapped(task, coverage, study, stage)


def compare(
    mapped: Mapped, reference: Reference | None, buffer: int | None, most: int | None = None
) -> Iterator[MapComparison | str]:
    """Yield the scores of the model and then its rivals, `most` in all, or why there are none."""
    if not mapped.fit:
        yield ""
        return
    try:
        yield from islice(
            mapped.study.compare(mapped.fit, reference.pixels if reference else None, buffer), most
        )
    except TooLittleToScore as error:
        yield str(error)


def fit_and_compare(task: Task, reference: Reference | None, buffer: int | None) -> None:
    """Anneal all that the page shows for a task."""
    last(compare(last(fit(task)), reference, buffer))


def grow(
    task: Task, reference: Reference, classes: tuple[int, ...], buffer: int | None
) -> Iterator[SizeCurve]:
    pixels = reference.pixels[np.isin(reference.pixels.labels, classes)]
    return size_curve(task.scene, pixels, task.recipe.build(), buffer=buffer, seed=task.seed)


def export_map(mapped: Mapped, painting: Painting, name: str, folder: Path) -> bytes:
    from qviz.mapping.export import write_map

    if mapped.model is None:
        raise ValueError("There is no map to export yet. Paint two classes first.")
    return _written(partial(write_map, mapped.task.scene, mapped.model), painting, name, folder)


def export_labels(scene: Scene, painting: Painting, folder: Path) -> bytes:
    from qviz.mapping.export import write_blocks

    coverage = painting.cover(scene.shape)
    if not coverage.counts():
        raise ValueError("There are no labels to export yet. Paint some first.")
    windows = track(list(scene.select([0]).windows()), "Writing labels")
    blocks = ((window, coverage.raster(window[0])) for window in windows)
    return _written(partial(write_blocks, scene, blocks), painting, "labels.tif", folder)


def _written(write: Callable[..., object], painting: Painting, name: str, folder: Path) -> bytes:
    with TemporaryDirectory(dir=folder) as scratch:
        write(Path(scratch, name), *painting.legend)
        if Path(scratch, f"{name}.aux.xml").exists():
            raise ValueError(
                "A GeoTIFF alone cannot hold this scene's CRS. Call qviz.classify(scene, page.labels, path), "
                "which writes it beside the map."
            )
        return Path(scratch, name).read_bytes()
