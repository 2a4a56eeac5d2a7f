import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

from benchmarks.bench_search import replay_pruner
from qviz.data.datasets import load_curves
from qviz.search.pruner import QSVRPruner

optuna.logging.set_verbosity(optuna.logging.ERROR)


def optimise(pruner, sign=1, fate=lambda number: None, jobs=1, **study):
    def objective(trial):
        floor = trial.suggest_float("floor", 0, 1)
        trial.suggest_categorical("kind", ["a", "b"])
        for epoch in range(12):
            loss = floor + 1 / (epoch + 1)
            if epoch == 6 and fate(trial.number) == "crashes":
                raise RuntimeError
            if epoch == 2 and fate(trial.number) == "converges":
                break
            undefined = fate(trial.number) == ("diverges" if epoch else "warms up")
            trial.report(np.nan if undefined else sign * loss, 10 * epoch + 1)
            if trial.should_prune():
                raise optuna.TrialPruned
        return sign * loss

    direction = "minimize" if sign == 1 else "maximize"
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(direction=direction, pruner=pruner, sampler=sampler, **study)
    study.optimize(objective, n_trials=50, n_jobs=jobs, catch=[RuntimeError])
    return study


@pytest.mark.parametrize(("sign", "use_hyperparameters"), [(1, False), (-1, True)])
def test_the_pruner_stops_most_trials_at_the_report_named_and_keeps_the_best(sign, use_hyperparameters):
    study = optimise(QSVRPruner(3, train=5, use_hyperparameters=use_hyperparameters), sign)
    pruned = study.get_trials(states=[TrialState.PRUNED])
    assert len(pruned) >= 30 and pruned[0].number >= 5
    assert {len(trial.intermediate_values) for trial in pruned} == {3}
    assert study.best_params["floor"] == min(trial.params["floor"] for trial in study.trials)


def test_trials_that_diverge_crash_or_end_early_do_not_derail_it():
    fates = ["diverges", "crashes", "converges", None, None]
    study = optimise(QSVRPruner(3, train=5), fate=lambda number: fates[number % 5])
    assert {(len(trial.intermediate_values), trial.state) for trial in study.trials[::5]} == {
        (2, TrialState.PRUNED)
    }
    sound = [trial for trial in study.trials if fates[trial.number % 5] is None]
    assert min(sound, key=lambda trial: trial.params["floor"]).state == TrialState.COMPLETE
    assert sum(trial.state == TrialState.PRUNED for trial in sound) >= 8


def test_a_score_that_is_undefined_at_first_does_not_stop_a_trial():
    study = optimise(QSVRPruner(np.int64(3), train=5), fate=lambda number: "warms up")
    assert study.best_params["floor"] == min(trial.params["floor"] for trial in study.trials)


def test_a_new_pruner_resumes_a_study_from_its_trials_on_two_threads():
    stored = {"storage": optuna.storages.InMemoryStorage(), "study_name": "one", "load_if_exists": True}
    first = optimise(QSVRPruner(3, train=50), **stored)
    assert not first.get_trials(states=[TrialState.PRUNED])
    resumed = optimise(QSVRPruner(3, train=50), jobs=2, **stored)
    assert len(resumed.get_trials(states=[TrialState.PRUNED])) >= 25


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"sampler": "oracle"}, "no sampler"), ({"sampler": "exact"}, "limit of 20"), ({"train": 2.5}, "whole")],
)
def test_settings_that_cannot_work_fail_before_any_training(settings, message):
    with pytest.raises(ValueError, match=message):
        QSVRPruner(3, **settings)


def test_the_pruner_saves_most_epochs_on_real_curves():
    curves = load_curves("curves")
    search = replay_pruner(curves, QSVRPruner(12))
    assert set(search.paid) == {12, 60}
    assert search.saved > 0.6 and curves.scores[search.best, -1] >= np.sort(curves.scores[:, -1])[-3]
