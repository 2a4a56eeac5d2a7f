"""Strokes that are computed from a label raster instead of being painted."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from qviz.data.labels import Labels
from qviz.data.sampling import lowest_in_turn
from qviz.data.scenes import Scene
from qviz.mapping.strokes import Stroke
from qviz.runtime import track

MAX_RUNS = 40_000
"""About 1 MB as text, which a browser can keep."""

_PARTS = 6
"""The most strokes for one class of a raster."""
_MOST_FEATURES = 60
"""Beyond this many in a class, features share strokes."""
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def starter_strokes(reference: np.ndarray, classes: Iterable[int], shape: tuple[int, int]) -> list[Stroke]:
    """Return a few straight strokes well inside each class of `reference`, spread over the scene.

    `reference` may be a reduced copy of a scene of `shape`.
    """
    from scipy.ndimage import distance_transform_edt

    scale = np.divide(shape, reference.shape)
    side = max(reference.shape)
    strokes, labelled = [], np.count_nonzero(reference) or 1
    for label in classes:
        depth = distance_transform_edt(np.pad(reference == label, 1))[1:-1, 1:-1]
        radius = float(np.clip(depth.max() / 2, 0.75, max(1.4, side / 140)))
        inside = depth > radius + 0.2
        spots = np.argwhere(inside)
        for centre in _spread(spots, int(np.clip(24 * np.count_nonzero(depth) / labelled, 3, 8))):
            spot = spots[np.argmin(np.hypot(*(spots - centre).T) - 2 * np.minimum(depth[inside], 2 * radius))]
            lines = (_line_through(inside, spot, np.array(step), side // 20) for step in _DIRECTIONS)
            ends = max(lines, key=lambda line: np.abs(line[1] - line[0]).max())
            points = ((ends + 0.5) * scale)[:, ::-1].round(1).ravel()
            strokes.append(Stroke(label=label, radius=round(radius * scale.min(), 2), points=tuple(points)))
    return strokes


def _spread(spots: np.ndarray, count: int) -> np.ndarray:
    """Return the centres of up to `count` clusters, so that most spots are near a stroke."""
    from scipy.cluster.vq import kmeans

    sample = spots[:: len(spots) // 2000 + 1].astype(float)
    return kmeans(sample, count, iter=2, seed=0)[0] if len(sample) > count else sample


def _line_through(inside: np.ndarray, spot: np.ndarray, step: np.ndarray, reach: int) -> np.ndarray:
    def fits(point: np.ndarray) -> bool:
        return bool((point >= 0).all() and (point < inside.shape).all() and inside[tuple(point)])

    walks = (takewhile(fits, (spot + sign * n * step for n in range(reach + 1))) for sign in (-1, 1))
    return np.array([list(walk)[-1] for walk in walks])


def reference_patches(
    reference: np.ndarray, classes: Iterable[int], shape: tuple[int, int], share: float, seed: int
) -> list[Stroke]:
    """Return strokes that copy about `share` of each class of `reference`, in random square patches."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices(reference.shape) // max(2, max(reference.shape) // 24)
    patches = rows * (columns.max() + 1) + columns
    copied = np.zeros_like(reference)
    for label in classes:
        present = np.unique(patches[reference == label])
        chosen = random.choice(present, int(np.ceil(share * len(present))), replace=False)
        copied[(reference == label) & np.isin(patches, chosen)] = label
    runs = runs_of(copied, 0)
    if reference.shape != shape:
        # A cell of a reduced reference was read at its centre, which is all that is known of it.
        cells = (2 * np.argwhere(copied) + 1) * shape // (2 * np.array(reference.shape))
        runs = np.column_stack([copied[copied != 0], cells, cells[:, 1] + 1])
    return _as_strokes(runs[_fair_share(runs[:, 0], random.random(len(runs)))])


def import_strokes(labels: Labels, scene: Scene) -> tuple[list[Stroke], float]:
    """Return strokes that paint a label raster, and the share of its labelled pixels that they cover.

    The share is below 1 only for labels of more than `MAX_RUNS` runs, whose commonest classes are thinned.
    """
    random, total = np.random.default_rng(0), 0
    # The columns are those of `runs_of`, and then the number of the run's feature, or 0.
    kept, keys = np.zeros((0, 5), np.int64), np.zeros(0)
    for window in track(list(scene.select([0]).windows()), "Reading labels"):
        runs = runs_of(labels.read(window), window[0].start)
        features = labels.features(window)
        rows, columns = runs[:, 1] - window[0].start, runs[:, 2]
        numbers = np.zeros_like(rows) if features is None else features[rows, columns]
        runs = np.column_stack([runs, numbers])
        total += int((runs[:, 3] - runs[:, 2]).sum())
        kept, keys = np.vstack([kept, runs]), np.r_[keys, random.random(len(runs))]
        chosen = _fair_share(kept[:, 0], keys)
        kept, keys = kept[chosen], keys[chosen]
    if not total:
        raise ValueError(f"No labelled pixel lies on the scene. {labels.note}")
    covered = int((kept[:, 3] - kept[:, 2]).sum())
    return _as_strokes(kept[:, :4], kept[:, 4] if kept[:, 4].any() else None), covered / total


def runs_of(labels: np.ndarray, top: int) -> np.ndarray:
    """Return the class, row, first column and end column of each labelled run."""
    rows, columns = np.nonzero(np.diff(labels, axis=1, prepend=0, append=0))
    values = np.pad(labels, ((0, 0), (0, 1)))[rows, columns]
    return np.column_stack([values, rows + top, columns, np.roll(columns, -1)])[values != 0]


def _fair_share(labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the indices of at most `MAX_RUNS` runs, taking each class's lowest keys in turn.

    The keys let a scene be sampled strip by strip. Stored strokes are found by a hash of this very choice.
    """
    return np.sort(lowest_in_turn(labels, keys)[:MAX_RUNS])


def _as_strokes(runs: np.ndarray, features: np.ndarray | None = None) -> list[Stroke]:
    """Cut each class into strokes, so that some can be held out: by feature, or else between its patches."""
    strokes = []
    for label in np.unique(runs[:, 0]):
        chosen = runs[:, 0] == label
        own = runs[chosen, 1:]
        if features is None:
            steps = np.diff(own[:, 0])
            cuts = np.flatnonzero(steps > (1 if (steps > 1).any() else 0)) + 1
            spread = len(cuts) * np.arange(1, _PARTS) // _PARTS
            parts = np.split(own, np.unique(cuts[spread]) if len(cuts) else cuts)
        else:
            numbers = np.unique(features[chosen], return_inverse=True)[1] % _MOST_FEATURES
            parts = [own[numbers == number] for number in range(numbers.max() + 1)]
        strokes += [Stroke(kind="runs", label=int(label), points=part.ravel().tolist()) for part in parts]
    return strokes
