"""Samplers, the random-bits control and classical baselines, compared on the same splits."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from qviz.annealing.catalogue import suits_threads
from qviz.data.datasets import load_table
from qviz.regression.experiment import Experiment, Fit, NotConverged, Run
from qviz.regression.protocols import BASELINES, CONTROL, PROTOCOLS, USUAL_BASELINES
from qviz.regression.scores import Comparison
from qviz.runtime import last, run_blocks, thread_count, track
from qviz.svm.qsvr import AnnealedRegressor

STAGES = (
    ("anneal", CONTROL, "svr", "rbf-svr", "printed-svr"),
    ("emulator", "structured", "tuned-svr", "least-squares"),
)
"""Quick methods finish all their splits before slower ones start. Those not named come last."""
_FEW_ROWS = 100
"""A fit to more takes much memory, and keeps every thread busy by itself."""


class Turn(NamedTuple):
    split: int
    method: str


def comparisons(experiment: Experiment) -> Iterator[Comparison]:
    """Yield the comparison after each run. A sampler that fails says why, and the others go on."""
    result = Comparison(experiment)
    for turn in track(_turns(experiment), "Comparing"):
        if turn.method not in result.failures:
            result = result.adding(_attempt(experiment, turn))
            yield result


def whole_comparison(experiment: Experiment) -> Comparison:
    """Return the last of `comparisons`. Where it is safe, each run gets a thread, which is quicker."""
    if not _can_run_side_by_side(experiment):
        return last(comparisons(experiment))
    turns = _turns(experiment)
    # Slow runs go first, so that the threads finish together. The first split leads, so that each
    # sampler's libraries load while another sampler works.
    slowest_first = turns[::-1]
    order = sorted(slowest_first, key=lambda turn: turn.split > 0)
    fits = dict(zip(order, run_blocks(partial(_attempt, experiment), order, "Comparing"), strict=True))
    return reduce(Comparison.adding, (fits[turn] for turn in turns), Comparison(experiment))


def _turns(experiment: Experiment) -> list[Turn]:
    """Return every run in the order of `STAGES`, or refuse a model that is too large for any sampler."""
    if experiment.samplers and not experiment.searches:
        experiment.model.check_size(experiment.rows_annealed)
    stages = [[method for method in experiment.methods if method in stage] for stage in STAGES]
    stages.append([method for method in experiment.methods if not any(method in stage for stage in STAGES)])
    splits = range(len(experiment.splits))
    return [Turn(split, method) for stage in stages for split in splits for method in stage]


def _can_run_side_by_side(experiment: Experiment) -> bool:
    """A user's own objects may not be safe on two threads, and tuning shares its work between runs."""
    built_in = all(map(suits_threads, experiment.samplers.values())) and not experiment.regressors
    plain = experiment.model.kernel == "rbf" and not experiment.searches
    small = experiment.splits.train_size <= _FEW_ROWS
    return built_in and plain and small and len(experiment.splits) >= thread_count()


def _attempt(experiment: Experiment, turn: Turn) -> Fit:
    """Run a method on a split. Only the first split's model is kept, and a failure becomes a note."""
    split, method = turn
    try:
        fit = experiment.run(method, split)
    except (ValueError, OSError) as error:
        # The control and our baselines take any problem, so the fault is in the data or the settings.
        if method in (CONTROL, *BASELINES) and not isinstance(error, NotConverged):
            raise
        return Fit((Run(split, method, note=str(error) or repr(error)),))
    return fit if split == 0 else Fit(fit.runs)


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
    experiment = Experiment.of(
        X,
        y,
        groups,
        model=model,
        kernel=kernel,
        samplers=samplers,
        baselines=baselines,
        rules=rules,
        tune=tune,
        splits=splits,
        train_size=train_size,
        test_size=test_size,
        protocol=protocol,
        random_state=random_state,
        **parameters,
    )
    return whole_comparison(experiment).frame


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
    return whole_comparison(protocol_experiment(name, **changes))
