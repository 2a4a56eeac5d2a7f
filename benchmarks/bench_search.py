"""The search against its rivals, and the table reader against pandas.

`python -m benchmarks.bench_search` prints the accuracy tables of docs/search.md instead.
"""

import tempfile
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.neural_network import MLPRegressor

import qviz
from benchmarks.harness import Row, best_time
from qviz.data.curves import as_curves
from qviz.data.datasets import load_curves
from qviz.search.methods import METHODS
from qviz.search.pruner import QSVRPruner
from qviz.search.published import extrapolation
from qviz.search.replay import Ledger
from qviz.search.workflow import SearchComparison, compare_searches, run_order

optuna.logging.set_verbosity(optuna.logging.ERROR)
SEEDS = 20
SHARES = (0.04, 0.08, 0.15, 0.25, 0.36)


def replay_pruner(curves, pruner, seed=0):
    """Return what any Optuna pruner finds when recorded runs are its trials, one after another."""
    # Hyperband deals trials into brackets by the study's name.
    study = optuna.create_study(pruner=pruner, study_name=f"replay {seed}")
    ledger = Ledger(curves)
    for row in run_order(curves, seed):
        trial = study.ask()
        for epoch in range(1, ledger.epochs + 1):
            ledger.train([row], epoch)
            trial.report(loss := ledger.losses(row, epoch)[-1], epoch)
            if ledger.over(row):
                study.tell(trial, loss)
                break
            if trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
    return ledger.result()


def hyperband(curves, seed):
    return replay_pruner(curves, optuna.pruners.HyperbandPruner(1, curves.scores.shape[1]), seed)


def unseen_curves(runs=120, epochs=40):
    """Train networks of a kind that played no part in choosing the defaults: Adam, a regression loss."""
    X, y = make_friedman1(900, noise=1, random_state=0)
    rng, curves = np.random.RandomState(0), []
    for _ in range(runs):
        rate, penalty, units = 10 ** rng.uniform(-3.5, -0.5), 10 ** rng.uniform(-6, 0), 2 ** rng.randint(3, 7)
        net = MLPRegressor(
            hidden_layer_sizes=(units,),
            learning_rate_init=rate,
            alpha=penalty,
            batch_size=50,
            random_state=rng,
        )
        errors = [net.partial_fit(X[:500], y[:500]).predict(X[500:]) - y[500:] for _ in range(epochs)]
        curves.append(np.mean(np.square(errors), axis=1))
    return as_curves(curves, minimize=True)


def run():
    mlpf = load_curves("mlpf")
    frame = compare_searches(mlpf, seeds=50, predictor="qsvr", fraction=0.05, train=10, finish=20).frame
    near = (frame.regret <= 0.001 * mlpf.scores[:, -1].min()).groupby(frame.method).mean()
    note = "Within 0.1% of the best loss in {qsvr:.0%} of 50 seeds; random search {random-search:.0%}".format(
        **near
    )
    yield Row(
        "Search of MLPF",
        int(frame.epochs.max()),
        "finishing every run",
        mlpf.scores.size,
        1 / 0.15,
        "epochs",
        note,
    )

    unseen = unseen_curves()
    frame = compare_searches(unseen, seeds=50, predictor="qsvr").frame.query("method == 'qsvr'")
    note = f"Among the best three in {(frame['rank'] <= 3).mean():.0%} of 50 seeds"
    yield Row(
        "Default search of unseen curves",
        int(frame.epochs.max()),
        "finishing every run",
        unseen.scores.size,
        2.5,
        "epochs",
        note,
    )

    ours, _ = best_time(lambda: qviz.replay_search(mlpf))
    yield Row(
        "Replay of 296 runs", ours, "Optuna's Hyperband", best_time(lambda: hyperband(mlpf, 0))[0], None
    )

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 10))).add_prefix("x")
        table.assign(site="Köln").to_csv(path, sep=";", decimal=",", encoding="cp1252", index=False)
        ours, _ = best_time(lambda: qviz.read_table(path))
        theirs, _ = best_time(lambda: pd.read_csv(path, sep=";", decimal=",", encoding="cp1252"))
    yield Row("Read 200,000 rows of German CSV", ours, "pandas, told the format", theirs, None)


def regret_table(curves):
    """Return median regret at each share of all epochs.

    Each predictor and rival is planned for that share: half on the brief training, half on finishing runs.
    The pruners have no budget, so they are read off where their one study passes it.
    """
    runs, epochs = curves.scores.shape
    columns = {}
    for share in SHARES:
        seen = max(round(share / 2 * epochs), 1)
        finished = int(runs * (share * epochs - seen) / (epochs - seen))
        train = min(finished // 2, 20)
        plan = {"fraction": seen / epochs, "train": train, "finish": finished - train}
        columns[share] = compare_searches(curves, seeds=SEEDS, **plan).standings.median_regret
    table = pd.DataFrame(columns).reindex([name for name in METHODS if name in columns[share]])
    pruned = {
        "Optuna's Hyperband": [hyperband(curves, seed) for seed in range(SEEDS)],
        "`QSVRPruner`": [replay_pruner(curves, QSVRPruner(epochs // 5), seed) for seed in range(SEEDS)],
    }
    for name, regrets in SearchComparison(pruned).median_regret(np.multiply(SHARES, runs * epochs)).items():
        table.loc[name] = regrets
    return table.rename(index=lambda name: METHODS.get(name, [name])[0], columns="{:.0%}".format)


def show(title, table, form):
    print(f"\n| {title} | {' | '.join(table)} |\n|---|{'--:|' * table.shape[1]}")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join('' if np.isnan(value) else format(value, form) for value in row)} |")


if __name__ == "__main__":
    show("Built-in curves, points of accuracy", 100 * regret_table(load_curves("curves")), ".2f")
    show("MLPF, loss", regret_table(load_curves("mlpf")), ".2f")
    standings = compare_searches(unseen_curves(), seeds=50).standings
    show("Unseen curves", standings[["top_three", "mean_regret"]], ".2f")
    show("R²", extrapolation().summary().set_index("sampler")[["r2", "max_r2", "energy"]], ".2f")
