"""The RAISE report's two experiments on a fully labelled scene: its Figures 9 and 10."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from qviz.annealing import ReadCache
from qviz.data.scenes import Scene
from qviz.mapping.accuracy import MapComparison, compare_methods
from qviz.mapping.fitting import method_name, methods
from qviz.mapping.folds import chessboard_split
from qviz.mapping.mapper import Block
from qviz.mapping.pixels import TRAINING_PIXELS, Pixels
from qviz.runtime import last, track
from qviz.svm.qmsvm import QMSVM

SIZES = (100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000)


def _reported(model: Any, training: Pixels) -> dict[str, Any]:
    """Return the methods that these figures have room for."""
    left_out = ("forest", "random published", "random stacked")
    return {key: method for key, method in methods(model, training).items() if key not in left_out}


def compare_maps(
    scene: Scene, reference: np.ndarray, model: Any = None, *, most: int = TRAINING_PIXELS, seed: int = 0
) -> tuple[dict[str, np.ndarray], MapComparison]:
    """Map a scene with an annealed model and with an SVC, pixel by pixel (the RAISE report's Figure 9).

    Both train in the black squares of a chessboard, and are scored in the white.

    Parameters
    ----------
    scene : Scene
        The bands.
    reference : ndarray
        Each pixel's class, or 0 for none. It covers the scene at any resolution.
    model : classifier, optional
        Unfitted. The default is `QMSVM()`.
    most : int
        The most training pixels.
    seed : int
        Seeds the samples of pixels.

    Returns
    -------
    maps : dict
        The reference, the SVC's map and the model's, by title. Each is 0 where the reference is.
    comparison : MapComparison
        Their scores.

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> scene = qviz.data.Scene.from_array(bands)
    >>> maps, comparison = qviz.mapping.compare_maps(scene, truth, qviz.QMSVM(rounds=2), most=100)
    >>> list(maps)
    ['Reference', 'One-versus-one SVC', 'QMSVM with classical stacking']
    """
    split = chessboard_split(scene, Pixels.from_grid(reference, scene.shape), most=most, seed=seed)
    comparison = last(compare_methods(scene, split, _reported(model, split.training)))
    values, valid = scene.read(out_shape=reference.shape)
    valid &= reference != 0
    shown = comparison.entries["classical"], comparison.own
    maps = {name: Block(fit.model, values, valid).ids for name, fit, _ in shown}
    return {"Reference": reference * valid} | maps, comparison


class SizePoint(NamedTuple):
    method: str
    name: str
    size: int
    accuracy: float
    seconds: float


@dataclass(frozen=True)
class SizeCurve:
    """What `size_curve` measured.

    Attributes
    ----------
    protocol : str
        Which pixels trained and tested the models.
    test_pixels : int
        How many tested them.
    points : tuple
        One for each fit, with its `method` (a key of `MapComparison.entries`), `name`, training `size`,
        `accuracy`, and the `seconds` taken to fit and to classify the test pixels.

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> scene, reference = qviz.data.Scene.from_array(bands), qviz.mapping.Pixels.from_grid(truth)
    >>> curve = next(qviz.mapping.size_curve(scene, reference, qviz.QMSVM(rounds=2), sizes=[20]))
    >>> curve.points[0].method, curve.points[0].accuracy
    ('stacked', 1.0)
    """

    protocol: str
    test_pixels: int
    points: tuple[SizePoint, ...] = ()


def size_curve(
    scene: Scene,
    reference: Pixels,
    model: Any = None,
    *,
    sizes: Sequence[int] = SIZES,
    buffer: int | None = None,
    seed: int = 0,
) -> Iterator[SizeCurve]:
    """Measure accuracy and time against the number of training pixels (the RAISE report's Figure 10).

    Models train in the black squares of a chessboard, and are scored in the white, pixel by pixel.

    Parameters
    ----------
    scene : Scene
        The bands.
    reference : Pixels
        The labelled pixels.
    model : classifier, optional
        Unfitted. The default is `QMSVM()`.
    sizes : sequence of int
        The numbers of training pixels. They stop at the number in the black squares.
    buffer : int, optional
        No test pixel is this near to a black square's labels. The default is 3.
    seed : int
        Seeds the samples of pixels.

    Yields
    ------
    SizeCurve
        The curve so far, after each size. `qviz.runtime.last` gives the whole one.

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> scene, reference = qviz.data.Scene.from_array(bands), qviz.mapping.Pixels.from_grid(truth)
    >>> curves = qviz.mapping.size_curve(scene, reference, qviz.QMSVM(rounds=2), sizes=[20, 40])
    >>> sorted({point.size for point in qviz.runtime.last(curves).points})
    [20, 40]
    """
    pool, test, protocol, _ = chessboard_split(scene, reference, most=max(sizes), buffer=buffer, seed=seed)
    curve = SizeCurve(protocol, len(test))
    # Loading the compiled loops would otherwise count against the first point.
    with ReadCache().active():
        QMSVM(rounds=1, num_reads=1).fit([[0], [1]], [1, 2]).predict([[0]])
    for size in track(sorted({min(size, len(pool)) for size in sizes}), "Growing the training set"):
        training = pool.read(scene, size, seed, rare=1)
        for key, method in track(_reported(model, training).items(), "Fitting"):
            start = time.perf_counter()
            # An empty cache: with reads from an earlier fit, the anneal would seem to take no time.
            with ReadCache().active():
                method.fit(training.values, training.labels)
                accuracy = method.score(test.values, test.labels, test.weights)
            point = SizePoint(key, method_name(method, key), size, accuracy, time.perf_counter() - start)
            curve = replace(curve, points=(*curve.points, point))
        yield curve
