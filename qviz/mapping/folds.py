"""Which pixels train a model and which test it, so that a score says how good the map is.

A test pixel should lie about as far from the training pixels as the map's pixels do from the labels.
Scattered labels are therefore held out as whole strokes, patches or features, with a buffer. A raster that
covers the scene is held out in small squares, with none.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from qviz.data.scenes import Scene, shrink
from qviz.mapping.coverage import Coverage
from qviz.mapping.pixels import READ_VALUES, TRAINING_PIXELS, Pixels

BUFFER = 3
TEST_PIXELS = 10_000
"""A larger reference is sampled, and topped up to `RARE_TEST_PIXELS` of each class."""
RARE_TEST_PIXELS = 500
FEWEST_TEST_PIXELS = 30
FOLDS = 3
MOST_FOLDS = 10
SQUARE = 2
_NEVER_HELD = -1
_FLATTERS = " A score on painted labels flatters the map, because people paint where the class is plain."
_PICKED = " Unless the features were placed at random, this flatters the map."


class TooLittleToScore(ValueError):
    """No honest accuracy can be given. The message says why, and what would allow one."""

    def __str__(self) -> str:
        return f"Too little to score: {self.args[0]}"


class Fold(NamedTuple):
    training: Pixels
    held: np.ndarray
    """A mask of the split's test pixels: those that this fold's model predicts."""


class PixelSplit(NamedTuple):
    training: Pixels
    """With several folds, the smallest of their training sets."""
    test: Pixels
    protocol: str
    """Sentences that say which pixels are scored."""
    folds: tuple[Fold, ...]

    @classmethod
    def single(cls, training: Pixels, test: Pixels, protocol: str) -> "PixelSplit":
        """Return a split in which one model predicts every test pixel."""
        return cls(training, test, protocol, (Fold(training, np.ones(len(test), bool)),))

    def noting(self, sentence: str) -> "PixelSplit":
        return self._replace(protocol=self.protocol + sentence)


def most_fits(has_reference: bool) -> int:
    """Return how often a method may be fitted for a map and its scores, which a paid sampler must know."""
    return 1 if has_reference else 1 + MOST_FOLDS


def reference_test(
    scene: Scene,
    classes: list[int],
    reference: Pixels,
    paint: Iterable[Coverage] = (),
    buffer: int = 0,
    most: int | None = None,
    seed: int = 0,
) -> tuple[Pixels, str]:
    """Return the reference's pixels of these classes beyond the buffer, and sentences on what is left out."""
    known = reference[np.isin(reference.labels, classes)]
    if len(known.classes) < 2:
        raise TooLittleToScore(
            f"the labels have the classes {_listed(classes)}, and the reference has "
            f"{_listed(reference.classes)} on this scene. It takes two in common. Give each class the same "
            "number or name in both."
        )
    if len(known) < FEWEST_TEST_PIXELS:
        raise TooLittleToScore(
            f"the reference has {len(known)} pixels of the labelled classes. It takes {FEWEST_TEST_PIXELS}."
        )
    test = _sample(known.away_from(paint, buffer), scene, most or TEST_PIXELS, seed)
    source = f"reference pixels lie over {buffer} pixels from any training label"
    _check_enough(test, source, "Use a smaller buffer, or leave more of the reference out of the labels.")
    notes = _unscored(test, classes)
    if len(known) < len(reference):
        share = 1 - known.total / reference.total
        notes += f" Classes that were not painted ({share:.0%} of the labels) are left out."
    return test, notes


def chessboard_split(
    scene: Scene, reference: Pixels, *, most: int = TRAINING_PIXELS, buffer: int | None = None, seed: int = 0
) -> PixelSplit:
    """Split a reference by squares: thousands of scattered pixels would leave none outside their buffers."""
    buffer = BUFFER if buffer is None else buffer
    side = max(max(scene.shape) // 16, 4 * buffer, 1)
    is_black = (reference.rows // side + reference.columns // side) % 2 == 0
    black, white = reference[is_black], reference[~is_black]
    training, paint = black.read(scene, most, seed), [black.coverage(scene.shape)]
    test, _ = reference_test(scene, training.classes, white, paint, buffer, seed=seed)
    protocol = (
        f"Trained in the black squares of a chessboard, each {side} pixels wide, and scored on "
        f"{counted(test)} pixels of the white squares, over {buffer} pixels from any that trained."
    )
    return PixelSplit.single(training, test, protocol)


def cross_split(
    scene: Scene,
    labelled: Pixels,
    features: bool,
    most: int,
    buffer: int | None,
    most_tested: int | None,
    seed: int,
) -> PixelSplit:
    """Deal the labels into folds by place. Each is tested once, on a model that saw nothing near it.

    Pixels within the buffer of a fold are dropped from that fold's training; none is dropped from the test.
    A class that is labelled in only one place cannot be held out, so it trains every fold and is not tested.
    With `features`, the labels' groups are polygons or points, which are never cut.
    """
    is_full = not features and _cover_the_scene(labelled, scene)
    if buffer is None:
        buffer = 0 if is_full else BUFFER
    if features:
        groups, count = labelled.patches(), FOLDS
        places, caveat = "features", _PICKED
    elif is_full:
        side = max(SQUARE, 8 * buffer)
        # A fold must train on nearly as many pixels as the map does.
        plenty = labelled.total * (FOLDS - 1) / FOLDS >= most
        groups, count = _squares(labelled, side), FOLDS if plenty else MOST_FOLDS
        places, caveat = f"squares {side} pixels wide", ""
    else:
        groups, count = _patches(labelled, scene), FOLDS
        places, caveat = "patches" if labelled.groups is None else "strokes", _FLATTERS
    labelled = replace(labelled, folds=_deal(labelled, groups, count, seed))
    scored = most_tested or max(READ_VALUES // len(scene.band_names), TEST_PIXELS)
    test = _sample(labelled[labelled.folds != _NEVER_HELD], scene, scored, seed)
    source = "labelled pixels can be held out for a test, leaving others of their class to train on"
    _check_enough(test, source, "Give each class at least two separate strokes or features.")

    folds, tested = [], np.zeros(len(test), bool)
    for number in np.unique(test.folds):
        inside = labelled.folds == number
        training = labelled[~inside].away_from([labelled[inside].coverage(scene.shape)], buffer)
        training = training.read(scene, most, seed)
        held = (test.folds == number) & np.isin(test.labels, training.classes)
        if held.any() and len(training.classes) > 1:
            folds.append(Fold(training, held))
            tested |= held
    test = test[tested]
    source = f"labelled pixels have others of their class to train on, over {buffer} pixels away"
    _check_enough(test, source, "Use a smaller buffer, or paint separate strokes further apart.")

    gap = f"nothing within {buffer} pixels of it" if buffer else "the other folds"
    protocol = (
        f"Scored on {counted(test)} labelled pixels, each once, in {len(folds)} folds of held-out {places}. "
        f"Each fold's model trained on {gap}.{_unscored(test, labelled.classes)}{caveat}"
    )
    smallest = min((fold.training for fold in folds), key=len)
    return PixelSplit(smallest, test, protocol, tuple(Fold(part, held[tested]) for part, held in folds))


def _cover_the_scene(labelled: Pixels, scene: Scene) -> bool:
    """Return whether a third of the scene is labelled, and three quarters of it lie close to a label."""
    _, valid = scene.read(out_shape=shrink(scene.shape, 32), bands=[0])
    if labelled.total < valid.mean() * prod(scene.shape) / 3:
        return False
    probes = Pixels.from_grid(valid, scene.shape)
    far = probes.away_from([labelled.coverage(scene.shape)], max(scene.shape) // 24)
    return len(far) < len(probes) / 4


def _squares(pixels: Pixels, side: int) -> np.ndarray:
    return pixels.rows // side * (pixels.columns.max() // side + 1) + pixels.columns // side


def _patches(labelled: Pixels, scene: Scene) -> np.ndarray:
    """Return each pixel's stroke or patch. One that is too large to hold out whole is cut into squares."""
    side = max(max(scene.shape) // 8, 32)
    if labelled.groups is None and labelled.is_sample:
        # A sample's pixels do not touch, so their patches cannot be traced.
        return _squares(labelled, side)
    patches = labelled.patches()
    large = np.bincount(patches, labelled.weights)[patches] > side**2
    return np.where(large, patches.max() + 1 + _squares(labelled, side), patches)


def _deal(labelled: Pixels, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return each pixel's fold. A class's groups go round the folds, largest first, to share it evenly."""
    rng, folds = np.random.default_rng(seed), np.full(len(labelled), _NEVER_HELD)
    for label in labelled.classes:
        members = labelled.labels == label
        _, group, sizes = np.unique(groups[members], return_inverse=True, return_counts=True)
        if len(sizes) > 1:
            largest_first = np.lexsort((rng.random(len(sizes)), -sizes))
            folds[members] = np.argsort(largest_first)[group] % count
    return folds


def _sample(test: Pixels, scene: Scene, most: int, seed: int) -> Pixels:
    return test.read(scene, most, seed, min(RARE_TEST_PIXELS, most // 20))


def _check_enough(test: Pixels, source: str, advice: str) -> None:
    if len(test) < FEWEST_TEST_PIXELS or len(test.classes) < 2:
        needed = f"A score needs {FEWEST_TEST_PIXELS}, from at least two classes."
        raise TooLittleToScore(f"{len(test):,} {source}. {needed} {advice}")


def counted(test: Pixels) -> str:
    if test.is_sample:
        return f"a stratified, weighted sample of {len(test):,} of about {test.total:,}"
    return f"{len(test):,}"


def _unscored(test: Pixels, classes: list[int]) -> str:
    scored = len(test.classes)
    return f" Only {scored} of the {len(classes)} classes could be scored." if scored < len(classes) else ""


def _listed(classes: list[int]) -> str:
    return ", ".join(map(str, classes)) or "none"
