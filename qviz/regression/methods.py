"""From what a caller names to the estimator, samplers and baselines of an experiment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from qviz.annealing import SAMPLERS, describe
from qviz.kernels.quantum import QuantumKernel
from qviz.regression.protocols import BASELINES, CONTROL, named_kernel
from qviz.svm.baselines import Standardised, matching_svr
from qviz.svm.qsvr import QSVR, AnnealedRegressor
from qviz.svm.qsvr_ensemble import QSVREnsemble

MOST_SVR_STEPS = 1_000_000
"""libsvm cannot be cancelled, and at the largest C that the controls allow it would run for hours."""
_PARAMETERS = QSVR().get_params().keys() - {"sampler", "random_state"}
_SAMPLER_OPTIONS = {name for info in SAMPLERS.values() for name in info.settings} - _PARAMETERS - {"seed"}


def configured(
    model: AnnealedRegressor | None = None, block_size: int | None = None, kernel: Any = None, **settings: Any
) -> AnnealedRegressor:
    """Return a copy of `model`, by default a `QSVR`, with other parameters or settings of its sampler.

    A `block_size` makes it an ensemble.
    """
    if model is None:
        model = QSVR() if block_size is None else QSVREnsemble()
    if not isinstance(model, AnnealedRegressor):
        raise ValueError(f"model must be a QSVR or a QSVREnsemble, not {model!r:.60}. Others are baselines.")
    if unknown := settings.keys() - _PARAMETERS - _SAMPLER_OPTIONS:
        known = ", ".join(sorted(_PARAMETERS | _SAMPLER_OPTIONS))
        raise ValueError(f"There is no setting {min(unknown)!r}. Choose from {known}.")
    if kernel is not None:
        settings["kernel"] = named_kernel(kernel) if isinstance(kernel, str) else kernel
    options = {name: settings.pop(name) for name in sorted(_SAMPLER_OPTIONS & settings.keys())}
    model = replace(model, **settings)
    if block_size is not None:
        model = QSVREnsemble(**model.get_params(deep=False) | {"block_size": block_size})
    model.sampler_options = (model.sampler_options or {}) | options or None
    model.check_parameters()
    return model


def bounded_svr(model: AnnealedRegressor) -> Standardised:
    """Return the SVR that `model` approximates, which gives up after `MOST_SVR_STEPS`."""
    svr = matching_svr(model)
    svr.regressor.max_iter = MOST_SVR_STEPS
    return svr


def kernel_note(model: AnnealedRegressor, X: Any, y: Any) -> str:
    """Return a sentence on the features of these rows if the model reduces them to its qubits."""
    if not isinstance(model.kernel, QuantumKernel):
        return ""
    return replace(model.kernel, align=False).fitted(replace(model).learn_rows(X, y)[0]).note


def as_baseline(regressor: Any, scale: bool, seed: int) -> Any:
    """Return a copy of a user's regressor that gets the rows as Q-SVR does, unless it is a pipeline."""
    regressor = clone(regressor)
    parameters = regressor.get_params().items()
    unseeded = [name for name, value in parameters if name.endswith("random_state") and value is None]
    regressor.set_params(**dict.fromkeys(unseeded, seed))
    if isinstance(regressor, Pipeline):
        return regressor
    return Standardised(regressor, scale and not get_tags(regressor).target_tags.positive_only)


def named_baselines(baselines: Any) -> dict[str, Any]:
    """Return names, scikit-learn regressors or a dictionary of them, by name."""
    if isinstance(baselines, str | BaseEstimator):
        baselines = [baselines]
    named = _by_name(baselines, lambda each: type(each).__name__)
    for name, each in named.items():
        if isinstance(each, BaseEstimator) and is_regressor(each):
            if name in (*BASELINES, *SAMPLERS):
                raise ValueError(f"The name {name!r} is taken. Choose another for this baseline.")
        elif name not in BASELINES or each != name:
            raise ValueError(
                f"There is no baseline {each!r:.60}. Give a scikit-learn regressor, or one of "
                f"{', '.join(BASELINES)} under its own name."
            )
    return named


def with_control(samplers: Any) -> dict[str, Any]:
    """Return names, dimod samplers or a dictionary of them by name, followed by the control."""
    if isinstance(samplers, str) or hasattr(samplers, "sample"):
        samplers = [samplers]
    named = _by_name(samplers, lambda each: describe(each).label)
    for name, each in named.items():
        describe(each)
        if name in BASELINES or (name == CONTROL and each != CONTROL):
            raise ValueError(f"The name {name!r} is taken. Choose another for this sampler.")
    others = {name: each for name, each in named.items() if name != CONTROL}
    return others | {CONTROL: CONTROL} if named else {}


def _by_name(methods: dict[str, Any] | Sequence[Any], name_of: Any) -> dict[str, Any]:
    if isinstance(methods, dict):
        return methods
    pairs = [(each if isinstance(each, str) else name_of(each), each) for each in methods]
    named = dict(pairs)
    for name, each in pairs:
        if named[name] != each:
            raise ValueError(f"Two methods have one name, {name}. Give a dictionary, with a name for each.")
    return named
