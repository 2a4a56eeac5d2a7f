"""The map page: paint classes on a scene, and an annealed SVM maps the rest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qviz.data.builtin_scenes import SCENES
from qviz.data.labels import Labels, Unlabelled
from qviz.data.scenes import as_scene
from qviz.mapping.page.page import MapPage
from qviz.mapping.page.source import Imported, Reference, Source, add_strokes, by_id
from qviz.mapping.strokes import Painting
from qviz.mapping.study import open_reference

__all__ = ["MapPage", "map_page"]


def map_page(
    scene: Any = None,
    labels: Any = None,
    reference: Any = None,
    class_names: Mapping[int, str] | None = None,
    *,
    field: str | None = None,
    reference_field: str | None = None,
    unlabelled: Unlabelled = None,
    reference_unlabelled: Unlabelled = None,
    **settings: Any,
) -> MapPage:
    """Return the map page.

    Parameters
    ----------
    scene : Scene, path, list of paths, ndarray or str, optional
        A raster, a file for each band, a rows × columns × bands array, or the name of a built-in scene.
    labels : path or array, optional
        Labels to start painting from: polygons or points, a raster or an array.
    reference : path or array, optional
        Labels to score against. Without `labels`, starter strokes are computed from it.
    class_names : dict, optional
        The classes' names, by their values in `labels` and `reference`.
    field, reference_field : str, optional
        The class column of polygons or points, and the reference's if it differs.
    unlabelled : int, str or list, optional
        The values or colours in them that are no class, or "none". By default qviz infers them from each
        file or array, and raises an error if one is ambiguous.
    reference_unlabelled : int, str or list, optional
        The same for the reference alone, where it differs.
    **settings
        Starting values of the controls, under their names in the page's link.

    Returns
    -------
    MapPage
        A widget. After `wait()`, its `model`, `labels` and `painting` hold what it shows.

    Examples
    --------
    >>> import qviz
    >>> page = qviz.map_page("indian-pines", rounds=1).wait()
    >>> page.labels.shape
    (145, 145)
    >>> page.close()
    """
    if scene is None or (isinstance(scene, str) and scene in SCENES):
        own = labels, reference, class_names, field, reference_field, unlabelled, reference_unlabelled
        if any(each is not None for each in own):
            raise ValueError(
                "Labels, a reference and their options go with a scene of your own. Give that too."
            )
        return MapPage(**({"scene": scene} if scene else {}), **settings)
    source = Source.own(as_scene(scene))
    scene, names = source.scene, dict(class_names or {})
    known = known_names = None
    if labels is not None:
        given = Labels.open(labels, scene, field=field, unlabelled=unlabelled)
        imported, known, known_names = Imported.of(given, scene), given.classes, given.names
        opening = add_strokes(Painting(), imported.strokes, imported.names | by_id(names), imported.colours)
        source = replace(source, opening=opening, given=(labels, names))
    if reference is not None:
        background = unlabelled if reference_unlabelled is None else reference_unlabelled
        opened = open_reference(reference, scene, reference_field or field, background, known, known_names)
        truth = Reference.of(opened, scene, names)
        source = replace(source, reference=truth)
        if labels is None:
            source = source.with_starters(truth.names)
    page = MapPage({"image": source}, scene="own", **settings)
    if labels is not None:
        page.imported = imported
        page.refresh()
    return page
