"""Finding and upgrading the strokes in work of format 1, as saved files and browsers still hold it.

That format keyed strokes by a hash of a few rows, read just as the file declared them: the first page, never
turned, with any alpha band as a mask, no fill, and no sidecars for an upload.
"""

import hashlib
from dataclasses import replace
from math import prod

import numpy as np

from qviz.data.orientation import Turn
from qviz.data.rasters import Raster
from qviz.data.scenes import Scene, stack
from qviz.mapping.coverage import Coverage
from qviz.mapping.stroke_sources import runs_of
from qviz.mapping.strokes import Painting, Stroke


def digest(scene: Scene) -> str:
    """Return the key that format 1 gave to `scene`."""
    scene = _as_declared(scene)
    rows = 32 if prod(scene.shape) * len(scene.sources) < 4_000_000 else 4
    values, _ = scene.read(out_shape=(min(rows, scene.shape[0]), scene.shape[1]))
    place = repr((scene.shape, scene.transform and tuple(scene.transform)))
    return hashlib.sha256(place.encode() + values.tobytes()).hexdigest()[:32]


def upgrade(painting: Painting, scene: Scene) -> Painting:
    """Return a painting of format 1 with its strokes on the same things in `scene`, which may be turned."""
    source, _ = scene.sources[0]
    if not isinstance(source, Raster) or not any(source.turn):
        return painting
    strokes = (_turned(stroke, source.turn, scene.shape) for stroke in painting.strokes)
    return Painting(classes=painting.classes, strokes=tuple(filter(None, strokes)))


def _as_declared(scene: Scene) -> Scene:
    rasters = {id(each): each for each, _ in scene.all_sources if isinstance(each, Raster) and each.page == 1}
    if not rasters:
        return replace(scene, fill=None)
    declared = {
        key: Raster.inspect(each.copy_of or each.path, each.untrusted) for key, each in rasters.items()
    }
    whole = stack(list(declared.values()))
    sources = tuple(
        (declared[id(each)], band)
        for each, band in scene.sources
        if id(each) in declared and band != declared[id(each)].alpha
    )
    return replace(whole, sources=sources or whole.sources)


def _turned(stroke: Stroke, turn: Turn, shape: tuple[int, int]) -> Stroke | None:
    if stroke.kind == "runs":
        covered = Coverage.of([stroke.model_copy(update={"label": 1})], turn.shape(shape)).raster()
        points = runs_of(turn.upright(covered), 0)[:, 1:]
    else:
        x, y = np.reshape(stroke.points, (-1, 2)).T[:: -1 if turn.swap else 1]
        points = np.column_stack(
            [shape[1] - x if turn.flip_columns else x, shape[0] - y if turn.flip_rows else y]
        )
    if not points.size:
        return None
    return Stroke(kind=stroke.kind, label=stroke.label, radius=stroke.radius, points=points.ravel().tolist())
