"""Samplers, the random-bits control and classical baselines, compared on the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from qviz.data.datasets import load_table
from qviz.regression.experiment import CONTROL, Experiment, NotConverged, Run
from qviz.regression.protocols import BASELINES, PROTOCOLS, USUAL_BASELINES
from qviz.regression.scores import Comparison
from qviz.regression.splits import Splits
from qviz.runtime import last, track
from qviz.svm.qsvr import AnnealedRegressor

STAGES = (
    ("anneal", CONTROL, "svr", "rbf-svr", "printed-svr"),
    ("emulator", "structured", "tuned-svr", "least-squares"),
)
"""Quick methods finish all their splits before slower ones start. Those not named come last."""


def comparisons(experiment: Experiment) -> Iterator[Comparison]:
    """Yield the comparison after each run. A sampler that fails says why, and the others go on."""
    if experiment.samplers and not experiment.searches:
        experiment.model.check_size(experiment.rows_annealed)
    methods, indices = experiment.methods, range(len(experiment.splits))
    stages = [[m for m in methods if m in stage] for stage in STAGES]
    stages.append([m for m in methods if not any(m in stage for stage in STAGES)])
    result = Comparison(experiment)
    for index, method in track([(i, m) for stage in stages for i in indices for m in stage], "Comparing"):
        if method in result.failures:
            continue
        try:
            fit = experiment.run(method, index)
        except (ValueError, OSError) as error:
            # The control and our baselines take any problem, so the fault is in the data or the settings.
            if method in (CONTROL, *BASELINES) and not isinstance(error, NotConverged):
                raise
            failed = Run(index, method, note=str(error))
            failures = result.failures | {method: failed.note}
            result = replace(result, runs=(*result.runs, failed), failures=failures)
        else:
            first = result.first if index else result.first | {method: fit}
            result = replace(result, runs=result.runs + fit.runs, first=first)
        yield result


def compare(
    X: ArrayLike,
    y: ArrayLike,
    samplers: Any = ("anneal", "neal", "emulator"),
    *,
    model: AnnealedRegressor | None = None,
    kernel: Any = None,
    baselines: Any = USUAL_BASELINES,
    groups: ArrayLike | None = None,
    splits: int = 10,
    train_size: int = 20,
    test_size: int = 1_000,
    protocol: str = "fair",
    random_state: int = 0,
    rules: Sequence[str] = (),
    tune: bool | str = False,
    **parameters: Any,
) -> pd.DataFrame:
    """Score Q-SVR on each sampler, on random bits and against classical baselines, over paired splits.

    Parameters
    ----------
    X : array-like or DataFrame
        The features. A DataFrame may hold categories, booleans and gaps. What a model cannot use of it,
        such as a row of totals, is left out and named in a warning.
    y : array-like
        The target.
    samplers : str, dimod sampler, or a list or dict of them
        What anneals the model. A dict gives each a label. The random-bits control is always added.
    model : QSVR or QSVREnsemble, optional
        The estimator to score, by default ``QSVR()``. Each run gives it a sampler and a seed.
    kernel : str, QuantumKernel or callable, optional
        The model's kernel: "rbf", "angle", "zz", "reupload" or a kernel object. With any but "rbf", the
        baselines include "svr" on that kernel, and "rbf-svr".
    baselines : list or dict of str and scikit-learn regressors
        The names are "svr" (the model's C, ε and kernel), "rbf-svr" (the same with RBF), "tuned-svr",
        "least-squares" and "printed-svr" (the C in the RAISE report's captions). A regressor gets the rows
        encoded and scaled as Q-SVR does, and a `Pipeline` gets them as they are. A dict gives each a label.
    groups : array-like, optional
        A label for each row. Equal labels stay on one side of a split; by default, equal features do.
    splits : int
        How many times to divide the rows.
    train_size : int
        The training rows of each split.
    test_size : int
        The most rows to score on.
    protocol : {"fair", "report"}
        "report" repeats the RAISE report's splits and quantile scaling, which leak.
    random_state : int
        Decides the splits and the reads.
    rules : sequence of str
        Further rules for combining the same reads, each scored in rows of its own.
    tune : bool or "report"
        True runs `qviz.tune` within each split's training rows, for each sampler and for "tuned-svr".
        Parameters that you set are held. "report" is the RAISE report's way, which favours the SVR:
        validation rows pick ε and the RBF width for all, and C for "tuned-svr" alone.
    **parameters
        Changes to `model`: ``K=4`` is short for ``model=QSVR(K=4)``, and `block_size` makes it an ensemble.
        A sampler's setting, such as `noise` or `num_sweeps`, goes into its `sampler_options`.

    Returns
    -------
    pandas.DataFrame
        A row for each `split`, method (`sampler`) and `rule`. `r2` and `mse` are on the test rows;
        `r2_swapped` is R² as the report computed it, and `members_r2` the mean of an ensemble's members.
        `energy` is the lowest read's, `mean_energy` the mean read's, and `chain_breaks` a fraction.
        `seconds` is the sampler's time, or a baseline's time to fit. `note` says why a method has no score.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> results = qviz.compare(X, y, "anneal", model=qviz.QSVR(K=2), baselines=["svr"], splits=2)
    >>> results.groupby("sampler").energy.mean().idxmin()
    'anneal'
    """
    methods: dict[str, Any] = {
        "samplers": samplers,
        "baselines": baselines,
        "kernel": kernel,
        "rules": rules,
        "tune": tune,
    }
    split_options: dict[str, Any] = dict(
        zip(Splits.OPTIONS, (splits, train_size, test_size, protocol, random_state), strict=True)
    )
    experiment = Experiment.of(X, y, groups, model=model, **methods, **split_options, **parameters)
    return last(comparisons(experiment)).frame


def protocol_experiment(name: str, **changes: Any) -> Experiment:
    """Return one of the report's experiments in `PROTOCOLS`, with any `changes` to its options."""
    if name not in PROTOCOLS:
        raise ValueError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    table = load_table(PROTOCOLS[name].data)
    X, y = table.frame[table.features], table.frame[table.target]
    return Experiment.of(X, y, table.groups, **PROTOCOLS[name].options | changes)


def reproduce(name: str, **changes: Any) -> Comparison:
    """Run one of the RAISE report's experiments, with classical samplers in place of its QPU.

    Parameters
    ----------
    name : {"table1", "figure4", "figure5", "figure6", "figure7", "figure8"}
        The experiment. All but "figure4" download their table.
    **changes
        Arguments of `qviz.compare` that replace the report's.

    Returns
    -------
    Comparison
        Its `frame` is what `qviz.compare` returns, and ``mean(method)`` a method's mean R².

    Examples
    --------
    >>> from qviz.regression import reproduce
    >>> result = reproduce("figure4", splits=1, samplers="anneal")
    >>> result.frame.sampler.unique().tolist()
    ['anneal', 'random', 'tuned-svr', 'least-squares']
    """
    return last(comparisons(protocol_experiment(name, **changes)))
