"""The one way from a scene and its labels to a model and its scores, for `classify` and the map page."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any, Self

from qviz.data.labels import AmbiguousLabels, Labels
from qviz.data.scenes import Scene
from qviz.mapping.accuracy import MapComparison, compare_methods
from qviz.mapping.coverage import Coverage
from qviz.mapping.fitting import MapFit, fit_stages, methods
from qviz.mapping.folds import BUFFER, PixelSplit, counted, cross_split, reference_test
from qviz.mapping.pixels import TRAINING_PIXELS, Pixels, raster_coverage
from qviz.mapping.smoothing import Smoothing
from qviz.runtime import last

LARGE_SCENE = 2_000_000
SMOOTHED_TEST_PIXELS = 2_500
"""The sample on a large scene, where smoothing makes each test pixel cost over a thousand predictions."""


@dataclass(frozen=True, eq=False)
class MapStudy:
    """A scene, its labels and an unfitted model. Make one with `of`, then `fit` and `compare`."""

    scene: Scene
    labels: Coverage | Labels
    """Painted strokes, or labels from a file or an array."""
    labelled: Pixels
    """The labels' positions, or a sample of very many."""
    training: Pixels
    """The pixels that train the map, with their values."""
    model: Any
    most: int
    seed: int

    @classmethod
    def of(cls, scene: Scene, labels: Any, model: Any, *, most: int = TRAINING_PIXELS, seed: int = 0) -> Self:
        """Read the labels, and the scene at up to `most` of them.

        `labels` is a `Coverage`, or anything that `Labels.open` takes.
        """
        if isinstance(labels, Coverage):
            labelled = Pixels.from_paint(labels, seed)
        else:
            labels = Labels.open(labels, scene)
            labelled = Pixels.from_labels(labels, scene, seed)
        training = labelled.read(scene, most, seed)
        _check_no_band_is_the_answer(scene, training, "labels")
        return cls(scene, labels, labelled, training, model, most, seed)

    def fit(self) -> Iterator[MapFit]:
        """Yield ever better fits. The last is the map's model."""
        return fit_stages(self.training, self.model)

    def split(
        self, reference: Pixels | None = None, buffer: int | None = None, smoothing: Smoothing | None = None
    ) -> PixelSplit:
        """Choose what to score: the reference away from the labels, or else the labels themselves in folds.

        Raises `TooLittleToScore` if that leaves too few pixels.
        """
        scene, labels, seed = self.scene, self.labels, self.seed
        tested = _most_tested(scene, smoothing)
        if reference is None:
            features = isinstance(labels, Labels) and self.labelled.groups is not None
            return cross_split(scene, self.labelled, features, self.most, buffer, tested, seed)
        buffer = BUFFER if buffer is None else buffer
        # The buffer goes round every label, of which `labelled` may hold only a sample.
        paint = [labels] if isinstance(labels, Coverage) else raster_coverage(labels, scene)
        test, notes = reference_test(scene, self.training.classes, reference, paint, buffer, tested, seed)
        _check_no_band_is_the_answer(scene, test, "reference")
        scored = f"Scored on {counted(test)} reference pixels, over {buffer} pixels from any training label."
        return PixelSplit.single(self.training, test, scored + notes)

    def compare(
        self,
        fit: MapFit,
        reference: Pixels | None = None,
        buffer: int | None = None,
        smoothing: Smoothing | None = None,
    ) -> Iterator[MapComparison]:
        """Yield the scores of the model, and then of each rival too. `fit` is the last from `self.fit`."""
        split = self.split(reference, buffer, smoothing)
        # With a reference no label is held out, so the map's own model is the one to score.
        own = None if reference is None else fit
        return compare_methods(self.scene, split, methods(self.model, split.training), smoothing, own)


def open_reference(source: Any, scene: Scene, field: Any, unlabelled: Any, known: Any, names: Any) -> Labels:
    """Call `Labels.open`. If that has a question, its error names the reference's own keyword."""
    try:
        return Labels.open(source, scene, field=field, unlabelled=unlabelled, known=known, names=names)
    except AmbiguousLabels as error:
        keyword = error.keyword
        error.args = (f"{error} For the reference, that is reference_{keyword} (--reference-{keyword}).",)
        raise


def score_carried(
    scene: Scene, model: Any, reference: Pixels, smoothing: Smoothing | None, seed: int = 0
) -> MapComparison:
    """Score a model that was fitted elsewhere. With no training pixels here, it has no buffer or rivals."""
    most = _most_tested(scene, smoothing)
    test, notes = reference_test(scene, model.classes_.tolist(), reference, most=most, seed=seed)
    protocol = f"Scored on {counted(test)} reference pixels. Any that trained the model flatter it.{notes}"
    nothing = test[:0]
    split = PixelSplit.single(nothing, test, protocol)
    return last(compare_methods(scene, split, {"model": model}, smoothing, MapFit(model, nothing, 0.0)))


def _most_tested(scene: Scene, smoothing: Smoothing | None) -> int | None:
    return SMOOTHED_TEST_PIXELS if smoothing and prod(scene.shape) > LARGE_SCENE else None


def bands_note(scene: Scene) -> str:
    """Return a sentence that lists the scene's bands."""
    names = scene.band_names
    shown = names if len(names) <= 16 else (*names[:3], "…", names[-1])
    return f"Bands ({len(names)}): {', '.join(shown)}."


def _check_no_band_is_the_answer(scene: Scene, pixels: Pixels, what: str) -> None:
    copies = (pixels.values == pixels.labels[:, None]).all(axis=0)
    if len(pixels.classes) > 1 and copies.any():
        band = int(copies.argmax())
        raise ValueError(
            f"Band {band + 1} ({scene.band_names[band]}) is a copy of the {what}, so the model would be "
            "given the answer. Leave it out of the scene's bands."
        )
