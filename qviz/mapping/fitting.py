"""From labelled pixels to a model, and the methods that it is judged against."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from qviz import annealing
from qviz.kernels.quantum import QuantumKernel
from qviz.mapping.carrying import usual_range
from qviz.mapping.pixels import Pixels
from qviz.svm.classifier import AnnealedClassifier
from qviz.svm.qmsvm import PUBLISHED, QMSVM

SIMULATED_QUBITS = 4
"""The default number for a feature map that entangles. Each further qubit doubles the work."""
_NAMES = {"QSVC": "Q-SVM", "QSVCEnsemble": "Q-SVM ensemble"}
_BASELINES = {
    "classical": "One-versus-one SVC",
    "same kernel": "One-versus-one SVC on the same kernel",
    "forest": "Random forest",
}


@dataclass(frozen=True, eq=False)
class MapFit:
    """A fitted model with the pixels that trained it."""

    model: Any
    pixels: Pixels
    seconds: float
    whole_map: np.ndarray | None = None
    """Its class ids over the scene, if they are at hand. Scoring then need not map the scene again."""

    @property
    def annealed(self) -> Pixels:
        """The pixels that reached the sampler."""
        return self.pixels[np.unique(self.model.support_)]

    @property
    def energy(self) -> float | None:
        """A QMSVM's lowest energy in its first round, whose problem is the same for every sampler."""
        rounds = getattr(self.model, "rounds_", None)
        return float(rounds[0].energies[0]) if rounds else None


def fit_stages(pixels: Pixels, model: Any) -> Iterator[MapFit]:
    """Fit a copy of `model` on pixels that were read. A QMSVM of several rounds yields its first early."""
    if len(np.unique(pixels.labels)) < 2:
        found = f"only class {pixels.labels[0]} is" if len(pixels) else "nothing is"
        raise ValueError(
            f"A map needs two classes, but {found} labelled where the scene has data. Check that the labels "
            "overlap the scene, and which of their values count as unlabelled."
        )
    model = clone(model)
    model.training_range_ = usual_range(pixels.values)
    start = time.perf_counter()
    if not isinstance(model, QMSVM):
        yield MapFit(model.fit(pixels.values, pixels.labels), pixels, time.perf_counter() - start)
        return
    for stage in model.staged_fit(pixels.values, pixels.labels):
        if stage.finished_ or len(stage.rounds_) == 1:
            seconds = time.perf_counter() - start
            yield MapFit(stage, pixels, seconds)
            start = time.perf_counter() - seconds  # The caller's time with a stage does not count.


def named_kernel(name: str, qubits: int | None, bands: int) -> Any:
    """Return a model's `kernel` for "rbf" or a feature map's name."""
    if name == "rbf":
        return name
    if name == "angle" and qubits is None:
        return QuantumKernel(name)
    return QuantumKernel(name, qubits=min(qubits or SIMULATED_QUBITS, bands))


def methods(model: Any, pixels: Pixels) -> dict[str, Any]:
    """Return `model` (by default a QMSVM) and what it is judged against, all unfitted.

    `MapComparison` explains the keys. Each annealed method is followed by its control, which is the same
    model with random bits in place of the sampler's reads.
    """
    from sklearn.ensemble import RandomForestClassifier

    from qviz.svm.one_versus_one import OneVersusOne

    model = clone(QMSVM() if model is None else model)
    # With one seed, every sampler starts on the same problem.
    seed = getattr(model, "random_state", None) or 0
    baselines = {"classical": OneVersusOne(), "forest": RandomForestClassifier(random_state=seed)}
    if not isinstance(model, AnnealedClassifier):
        return {"model": model} | baselines
    if model.kernel != "rbf":
        baselines = {"same kernel": OneVersusOne(model.kernel)} | baselines
    model.set_params(random_state=seed)
    if isinstance(model, QMSVM):
        # The control must not take a larger subset than the sampler could.
        model.set_params(subset_size=model.subset_for(len(pixels), len(pixels.classes)))
        if model.combine == "stack":
            own = {"stacked": model, "published": clone(model).set_params(**PUBLISHED)}
        else:
            own = {"published": model, "stacked": clone(model).set_params(combine="stack")}
    else:
        own = {"annealed": model}
    if model.sampler == "random":
        return own | baselines
    # Leap's hybrid solver returns one read, whatever was asked for.
    asked = (model.sampler_options or {}).get("num_reads", model.num_reads)
    random_bits = {"sampler": "random", "num_reads": 1 if model.sampler == "leap-hybrid" else asked}
    paired: dict[str, Any] = {}
    for key, method in own.items():
        control = clone(method).set_params(**random_bits, sampler_options=None)
        paired |= {key: method, "random" if method is model else f"random {key}": control}
    return paired | baselines


def method_name(model: Any, key: str = "") -> str:
    """Return what to call a model in a table. A baseline is known by its `key` in `methods`."""
    if key in _BASELINES:
        return _BASELINES[key]
    name = type(model[-1] if hasattr(model, "named_steps") else model).__name__  # a pipeline's last step
    if not isinstance(model, AnnealedClassifier):
        return name
    name = _NAMES.get(name, name)
    sampler = "" if model.sampler == "anneal" else f" on {annealing.describe(model.sampler).label}"
    kernel = "" if model.kernel == "rbf" else f" ({_kernel_name(model.kernel)})"
    if not isinstance(model, QMSVM):
        return name + sampler + kernel
    if model.combine == "stack":
        rule = " with classical stacking" + (" (one round)" if model.rounds == 1 else "")
    else:
        rule = ", published rule" + (f" ({model.rounds} rounds)" if model.rounds > 1 else "")
    return (f"Random bits{rule}" if model.sampler == "random" else name + rule + sampler) + kernel


def _kernel_name(kernel: Any) -> str:
    if not isinstance(kernel, QuantumKernel):
        return "your kernel"
    name = kernel.feature_map if isinstance(kernel.feature_map, str) else "own"
    return f"{'projected ' if kernel.projected else ''}{name} kernel, simulated"
