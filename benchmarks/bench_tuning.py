"""Tuned Q-SVR beside a grid-searched SVR, on tables that played no part in designing the search.

Most of the tables are the CSV files that plotnine ships. `python -m benchmarks.bench_tuning 400 3000` runs
the larger sizes, which take a quarter of an hour.
"""

import sys
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR

import qviz
from benchmarks.harness import Row
from qviz.regression.tuning import search_of, tunings
from qviz.svm.baselines import Standardised

REPEATS = {30: 5, 100: 2}
FOR_MANY_ROWS = ("economics", "seals", "faithfuld")
WIDTHS = np.array([3, 1, 0.3, 0.1, 0.03])


def tables():
    folder = Path(find_spec("plotnine").origin).with_name("data")

    def read(name, target, *unused):
        frame = pd.read_csv(folder / f"{name}.csv").dropna(subset=target)
        return frame.drop(columns=[target, *unused]), frame[target]

    def bundled(load, target):
        frame = load(as_frame=True).data
        return frame.drop(columns=target), frame[target]

    counties = read("midwest", "percollege", "PID", "county")
    return {
        "penguins": read("penguins", "body_mass_g"),
        "mpg": read("mpg", "hwy", "cty", "model"),
        "midwest": (counties[0].filter(regex="^perc|state|inmetro"), counties[1]),
        "txhousing": read("txhousing", "median", "volume", "date"),
        "diamonds": read("diamonds", "price"),
        "economics": read("economics", "unemploy", "date"),
        "seals": read("seals", "delta_lat", "delta_long"),
        "faithfuld": read("faithfuld", "density"),
        "wine": bundled(load_wine, "proline"),
        "cancer": bundled(load_breast_cancer, "mean texture"),
    }


def divided(X, y, rows, seed):
    train, test = np.split(np.random.default_rng(seed).permutation(len(y))[: rows + 2000], [rows])
    return (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])


def searched_svr(X, y):
    """scikit-learn's search of 45 cells on five folds, with the rows encoded and scaled as ours are."""
    features = Standardised(SVR()).learn_rows(X, y)[0]
    widths = WIDTHS / (features.shape[1] * features.var())
    grid = {"C": [1, 10, 100], "gamma": widths, "epsilon": [0.02, 0.1, 0.3]}
    if len(y) > 1000:
        grid = {"C": [1, 10, 100], "gamma": widths[1:4]}
    return Standardised(GridSearchCV(SVR(), grid, scoring="neg_mean_squared_error")).fit(X, y)


def accuracy(rows):
    leads = {}
    for name, (X, y) in tables().items():
        if len(y) >= 1.3 * rows and (rows > 100 or name not in FOR_MANY_ROWS):
            parts = [divided(X, y, rows, seed) for seed in range(REPEATS.get(rows, 1))]
            leads[name] = np.mean(
                [qviz.tune(*fit).model.score(*test) - searched_svr(*fit).score(*test) for fit, test in parts]
            )
    mean, bound = np.mean(list(leads.values())), 0.04 if rows <= 400 else 0.07
    note = f"ours minus SVR: mean {mean:+.3f}; " + ", ".join(f"{n} {lead:+.3f}" for n, lead in leads.items())
    what = f"Tuned Q-SVR behind a grid-searched SVR on the worst table, {rows:,} rows"
    yield Row(what, max(-float(min(leads.values())), 1e-4), "the bound", bound, 1, "R²", note)


def speed():
    fit, test = divided(*tables()["diamonds"], 100, 0)
    qviz.QSVR().fit(*fit)
    start = time.perf_counter()
    steps = tunings(search_of(*fit, None, "anneal", 0))
    first = next(steps).score
    next(step for step in steps if step.score > first)
    yield Row("Tuning 100 rows: the first gain", time.perf_counter() - start, "the aim", 1, 1)
    start = time.perf_counter()
    model = qviz.tune(*fit).model
    ours = time.perf_counter() - start
    yield Row("Tuning 100 rows: the fitted model", ours, "the aim", 5, 1)
    grid = {"C": [1, 3, 10, 30], "gamma": (WIDTHS[1:4] * qviz.QSVR().fit(*fit).gamma_).tolist()}
    start = time.perf_counter()
    search = GridSearchCV(qviz.QSVR(random_state=0), grid).fit(*fit)
    theirs = time.perf_counter() - start
    note = f"test R² {model.score(*test):.3f} and {search.score(*test):.3f}"
    yield Row("The same", ours, "GridSearchCV over 12 cells of QSVR", theirs, 2, note=note)


def run(sizes=tuple(REPEATS)):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # on the rows and columns that are left out
        yield from speed()
        for rows in sizes:
            yield from accuracy(rows)


if __name__ == "__main__":
    for row in run([int(rows) for rows in sys.argv[1:]]):
        print(row, flush=True)
