"""Carrying a fitted model to another scene."""

from typing import Any

import numpy as np

from qviz.data.scenes import Scene, shrink
from qviz.svm.classifier import AnnealedClassifier

FAR_SHARE = 0.25
"""A band lies far from the training if more than this share of the scene is outside the training's range."""


class FarFromTraining(UserWarning):
    """A scene's values are unlike those that trained its model."""


def check_carried(scene: Scene, model: Any) -> None:
    """Refuse a fitted model that cannot map this scene."""
    classes = np.asarray(model.classes_)
    if classes.dtype.kind not in "biuf" or not np.array_equal(classes, classes.astype(np.int32)):
        raise ValueError("A map's classes must be whole numbers. Fit the model on class numbers.")
    check_bands(scene, model.n_features_in_)


def check_bands(scene: Scene, expected: int, name: str = "This scene") -> None:
    """Refuse a scene with another number of bands."""
    if len(scene.band_names) != expected:
        raise ValueError(
            f"{name} has {len(scene.band_names)} bands, but the model is trained on {expected}. Give it the "
            "same bands in the same order, or train a model on this scene."
        )


def usual_range(rows: np.ndarray) -> np.ndarray:
    """Return each band's 1st and 99th percentile: a few saturated pixels would make any scene fit."""
    return np.percentile(rows, [1, 99], axis=0)


def _training_range(model: Any) -> np.ndarray | None:
    if hasattr(model, "training_range_"):
        return model.training_range_
    if isinstance(model, AnnealedClassifier):
        return usual_range(model.scaling_.undo(model.expansion_.points))
    return None


def range_warning(scene: Scene, model: Any) -> str:
    """Return a warning if the scene's values lie far from those that trained the model, or else nothing."""
    values, valid = scene.read(out_shape=shrink(scene.shape, 128))
    if (trained := _training_range(model)) is None or not valid.any():
        return ""
    sample, (low, high) = values[valid], trained
    slack = 0.05 * (high - low)
    outside = np.mean((sample < low - slack) | (sample > high + slack), axis=0)
    if outside.max() <= FAR_SHARE:
        return ""
    band = outside.argmax()
    return (
        f"This scene's values lie far from the training range in {np.sum(outside > FAR_SHARE)} of its "
        f"{len(outside)} bands. In {scene.band_names[band]}, {outside[band]:.0%} of the pixels lie outside "
        f"{low[band]:.4g} to {high[band]:.4g}. Expect a poor map: bring both scenes to the same units, such "
        "as surface reflectance, or train on this one."
    )
