import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

from qviz.data.datasets import load_curves
from qviz.studies.pruner import QSVRPruner, replay_pruner

optuna.logging.set_verbosity(optuna.logging.ERROR)


def optimise(pruner, sign=1, fate=lambda number: None):
    def objective(trial):
        floor = trial.suggest_float("floor", 0, 1)
        trial.suggest_categorical("kind", ["a", "b"])
        for epoch in range(12):
            loss = floor + 1 / (epoch + 1)
            if epoch == 6 and fate(trial.number) == "crashes":
                raise RuntimeError
            if epoch == 2 and fate(trial.number) == "converges":
                break
            trial.report(np.nan if epoch and fate(trial.number) == "diverges" else sign * loss, 10 * epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return sign * loss

    direction = "minimize" if sign == 1 else "maximize"
    study = optuna.create_study(direction=direction, pruner=pruner, sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective, n_trials=50, catch=[RuntimeError])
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


def test_the_pruner_saves_most_epochs_on_real_curves():
    curves = load_curves("curves")
    search = replay_pruner(curves, QSVRPruner(12))
    assert set(search.paid) == {12, 60}
    assert search.saved > 0.6 and curves.scores[search.best, -1] >= np.sort(curves.scores[:, -1])[-3]
