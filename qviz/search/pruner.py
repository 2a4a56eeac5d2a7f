"""The hybrid search as an Optuna pruner, for training that has not happened yet."""

from numbers import Integral
from typing import Any

import numpy as np

from qviz.search.predictor import FEWEST_EXAMPLES, CurvePredictor, curve_features, regressor
from qviz.svm.qsvr import QSVR

try:
    import optuna
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("The pruner needs Optuna. Install it with: pip install optuna") from error
from optuna.trial import FrozenTrial, TrialState

MOST_EXAMPLES = 30
"""What the largest clique of a QPU holds at three bits."""


class QSVRPruner(optuna.pruners.BasePruner):
    """Judge each trial once, at its `seen`-th report, and stop it unless it is predicted among the best.

    The first `train` trials to complete run unjudged and teach the predictor, as later ones do. After them,
    a trial goes on if it is predicted within the best share `keep` of all trials so far. A trial whose
    scores turn to NaN or infinity is stopped at once.

    Parameters
    ----------
    seen : int
        The number of reports after which a trial is judged.
    train : int
        The trials that run to their end first.
    keep : float
        The share of trials that go on.
    use_hyperparameters : bool
        Whether a trial's numeric parameters are features too.
    predictor, sampler, num_reads
        As for `replay_search`. With a paid sampler, each fit is a job.
    random_state : int or None
        The annealer's seed.

    Examples
    --------
    >>> import optuna, qviz
    >>> study = optuna.create_study(pruner=qviz.QSVRPruner(seen=4, train=5))
    >>> trial = study.ask()
    >>> trial.report(0.5, step=0)
    >>> trial.should_prune()
    False
    """

    def __init__(
        self,
        seen: int,
        *,
        train: int = 10,
        keep: float = 0.15,
        use_hyperparameters: bool = False,
        predictor: Any = "qsvr",
        sampler: Any = "anneal",
        num_reads: int = 64,
        random_state: int | None = 0,
    ) -> None:
        whole = isinstance(seen, Integral) and isinstance(train, Integral)
        if not (whole and seen >= 1 and train >= FEWEST_EXAMPLES and 0 < keep <= 1):
            raise ValueError(
                f"Give whole numbers seen ≥ 1 and train ≥ {FEWEST_EXAMPLES}, and 0 < keep ≤ 1, "
                f"not {seen!r}, {train!r} and {keep!r}."
            )
        self.seen, self.train, self.keep, self.use_hyperparameters = seen, train, keep, use_hyperparameters
        self.predictor = predictor
        self.settings = {"sampler": sampler, "num_reads": num_reads, "random_state": random_state}
        # A setting that cannot work should fail now, not after hours of training.
        regressor(predictor, train, **self.settings)
        if predictor == "qsvr":
            QSVR().check_size(max(train, MOST_EXAMPLES), sampler)
        self._verdicts: dict[tuple[Any, ...], bool] = {}
        self._fitted: tuple[Any, Any] = None, None

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        finite = np.isfinite(_scores(trial))
        # Some scores are undefined at first, so a trial that has had none gets until it is judged.
        if len(finite) < self.seen and not finite.any():
            return False
        if not finite[-1]:
            return True
        if len(finite) < self.seen:
            return False
        key = study.study_name, trial.number, trial.datetime_start
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(study, trial)
        return self._verdicts[key]

    def _judge(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        sign = 1 if study.direction == optuna.study.StudyDirection.MINIMIZE else -1
        others = (one for one in study.get_trials(deepcopy=False) if one.number != trial.number)
        trials = [*(one for one in others if len(one.intermediate_values) >= self.seen), trial]
        partial = np.array([_scores(one)[: self.seen] for one in trials])
        partial = np.where(np.isfinite(partial), sign * partial, np.inf)
        final = np.array([_final_loss(one, sign) for one in trials])
        known = np.flatnonzero(~np.isnan(final) & np.isfinite(partial[:, -1]))
        if np.isfinite(final[known]).sum() < self.train:
            return False
        # The first examples cover the whole range, and the latest the part that matters.
        examples = np.append(known[: self.train], known[self.train :][::-1])
        examples = np.sort(examples[: max(self.train, MOST_EXAMPLES)])
        parameters = _numeric_parameters(trials, examples) if self.use_hyperparameters else None
        features = curve_features(partial, parameters)

        # Annealing may be paid for, so it is repeated only when there is a new example.
        key = [(trials[row].number, trials[row].datetime_start) for row in examples]
        fitted_on, predictor = self._fitted
        if fitted_on != key:
            model = regressor(self.predictor, len(examples), **self.settings)
            predictor = CurvePredictor(model, features, examples, final[examples])
            self._fitted = key, predictor
        places = np.where(np.isfinite(partial[:, -1]), predictor.place(features), np.inf)
        return bool((places < places[-1]).mean() >= self.keep)


def _scores(trial: FrozenTrial) -> list[float]:
    return [score for _, score in sorted(trial.intermediate_values.items())]


def _numeric_parameters(trials: list[FrozenTrial], examples: np.ndarray) -> np.ndarray:
    """Return a row a trial, with the parameters that are numbers in any example."""
    numbers = [{k: v for k, v in trial.params.items() if isinstance(v, int | float)} for trial in trials]
    names = sorted({name for row in examples for name in numbers[row]})
    return np.array([[row.get(name, np.nan) for name in names] for row in numbers], float)


def _final_loss(trial: FrozenTrial, sign: int) -> float:
    """Return a trial's signed result: inf if it failed or diverged, and NaN if its end is unknown."""
    if trial.state == TrialState.COMPLETE and trial.value is not None:
        return sign * trial.value if np.isfinite(trial.value) else np.inf
    diverged = not np.isfinite(trial.intermediate_values[max(trial.intermediate_values)])
    return np.inf if diverged or trial.state == TrialState.FAIL else np.nan
