"""From labelled pixels to models, and from a model to a map."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from qviz import annealing
from qviz.data.labels import to_ids
from qviz.mapping.pixels import Pixels
from qviz.svm.classifier import AnnealedClassifier
from qviz.svm.one_versus_one import one_versus_one
from qviz.svm.qmsvm import PUBLISHED, QMSVM


@dataclass(frozen=True, eq=False)
class MapFit:
    """A fitted model with the pixels that trained it."""

    model: Any
    pixels: Pixels
    seconds: float

    @property
    def annealed(self) -> Pixels:
        """The pixels that reached the sampler."""
        return self.pixels[np.unique(self.model.support_)]

    @property
    def energy(self) -> float | None:
        """A QMSVM's lowest energy in its first round, whose problem is the same for every sampler."""
        return float(self.model.rounds_[0].energies[0]) if isinstance(self.model, QMSVM) else None


def fit_stages(pixels: Pixels, model: Any) -> Iterator[MapFit]:
    """Fit a copy of `model` on pixels that were read. A QMSVM of several rounds yields its first early."""
    if len(np.unique(pixels.labels)) < 2:
        found = f"only class {pixels.labels[0]} is" if len(pixels) else "nothing is"
        raise ValueError(
            f"A map needs two classes, but {found} labelled where the scene has data. Check that the labels "
            "overlap the scene, and which of their values count as unlabelled."
        )
    model = clone(model)
    start = time.perf_counter()
    if not isinstance(model, QMSVM):
        yield MapFit(model.fit(pixels.values, pixels.labels), pixels, time.perf_counter() - start)
        return
    for stage in model.staged_fit(pixels.values, pixels.labels):
        if stage.finished_ or len(stage.rounds_) == 1:
            seconds = time.perf_counter() - start
            yield MapFit(stage, pixels, seconds)
            start = time.perf_counter() - seconds


def methods(model: AnnealedClassifier | None, pixels: Pixels) -> dict[str, Any]:
    """Return `model` (by default a QMSVM) and then what it is judged against, all unfitted.

    A QMSVM gives "stacked" and "published", another model "annealed"; then come "random" and "classical".
    A model that samples random bits is its own control, so it has no "random".
    """
    model = clone(model or QMSVM())
    # With one seed, every sampler starts on the same problem.
    model.set_params(random_state=model.random_state or 0)
    if isinstance(model, QMSVM):
        # The control must not take a larger subset than the sampler could.
        size = model.subset_for(len(pixels), len(np.unique(pixels.labels)))
        model.set_params(subset_size=size)
        if model.combine == "stack":
            own = {"stacked": model, "published": clone(model).set_params(**PUBLISHED)}
        else:
            own = {"published": model, "stacked": clone(model).set_params(combine="stack")}
    else:
        own = {"annealed": model}
    if model.sampler == "random":
        return own | {"classical": one_versus_one()}
    reads = (model.sampler_options or {}).get("num_reads", model.num_reads)
    control = clone(model).set_params(sampler="random", num_reads=reads, sampler_options=None)
    if model.sampler == "leap-hybrid":
        # That solver returns one read, whatever was asked for.
        control.set_params(num_reads=1)
    return own | {"random": control, "classical": one_versus_one()}


def method_name(model: Any) -> str:
    """Return what to call one of `methods` in a table."""
    if not isinstance(model, AnnealedClassifier):
        return "One-versus-one SVC"
    name = type(model).__name__
    sampler = "" if model.sampler == "anneal" else f" on {annealing.describe(model.sampler).label}"
    if not isinstance(model, QMSVM):
        return name + sampler
    if model.combine == "stack":
        rule = " with classical stacking" + (" (one round)" if model.rounds == 1 else "")
    else:
        rule = ", published rule" + (f" ({model.rounds} rounds)" if model.rounds > 1 else "")
    return f"Random bits{rule}" if model.sampler == "random" else name + rule + sampler


def predict_block(model: Any, values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the class's id (0 where invalid) and the uncertainty of each pixel from `Scene.read`.

    Uncertainty runs from 0 to 1, a tie: it is 1 − (p₁ − p₂) / (p₁ + p₂) over the two likeliest classes.
    """
    labels, uncertainty = np.zeros(valid.shape, np.int32), np.zeros(valid.shape, np.float32)
    X = values.reshape(-1, values.shape[-1]) if valid.all() else values[valid]
    if len(X):
        probabilities = model.predict_proba(X)
        second, first = np.sort(probabilities)[:, -2:].T
        labels[valid] = to_ids(model.classes_[probabilities.argmax(axis=1)])
        uncertainty[valid] = 2 * second / (first + second)
    return labels, uncertainty
