"""Q-SVR beside dwave-neal and scikit-learn, a knob's turn on the page, and the report's figures in full."""

import subprocess
import sys

import neal
import numpy as np
from sklearn import datasets
from sklearn.svm import SVR

import qviz
from benchmarks.harness import Row, best_time
from benchmarks.release import release
from qviz.data.datasets import load_table
from qviz.regression.comparison import reproduce
from qviz.regression.protocols import SECTION_3
from qviz.regression.splits import Splits
from qviz.runtime import thread_count
from qviz.svm.baselines import Standardised
from tests.driving import Visitor, chromium, serving

# Sets a knob, and returns the seconds until a frame shows its first result, and then its first ten splits.
TURN = """async (box, value) => {
  const graph = document.querySelector(".js-plotly-plot");
  const scores = (name) => graph.data.find((t) => t.name.startsWith(name)).x;
  const before = scores("qviz")[0], start = performance.now(), times = [];
  box.value = value;
  for (const type of ["input", "change"]) box.dispatchEvent(new Event(type));
  for (const ready of [() => scores("qviz")[0] !== before, () => scores("SVR, matching").length === 10]) {
    while (!ready() && performance.now() - start < 20_000) await new Promise(requestAnimationFrame);
    times.push((performance.now() - start) / 1000);
  }
  return times;
}"""


def run():
    yield from fit_and_predict()
    yield from knob()
    yield from command()
    yield from report_figures()
    yield from raw_tables()
    yield from many_rows()


class OneCall:
    """dwave-neal as its own users call it. With no `num_reads` declared, qviz makes no batches."""

    parameters = properties = {}  # noqa: RUF012

    def sample(self, bqm):
        return neal.SimulatedAnnealingSampler().sample(bqm, num_reads=SECTION_3["num_reads"], seed=0)


def fit_and_predict():
    table = load_table("mlpf")
    data = Splits.of(
        table.frame[table.features], table.frame[table.target], protocol="report", random_state=123
    )
    train, _, test = data[0]

    def score(sampler):
        model = qviz.QSVR(**SECTION_3, sampler=sampler, random_state=0).fit(data.X[train], data.y[train])
        return model.score(data.X[test], data.y[test])

    ours, our_score = best_time(lambda: score("anneal"), 5)
    theirs, their_score = best_time(lambda: score(OneCall()), 2)
    note = f"R² {our_score:.3f} and {their_score:.3f}; {thread_count()} threads for ours"
    yield Row("Q-SVR fit and prediction, the report's settings", ours, "dwave-neal", theirs, 20, note=note)
    threaded, _ = best_time(lambda: score("neal"), 2)
    yield Row("The same", ours, 'dwave-neal on qviz\'s threads (`sampler="neal"`)', threaded)


def knob():
    with serving(ready=True) as server, chromium() as browser:
        visitor = Visitor(browser, server.link).open("regression")
        times = [
            visitor.control(name).locator("[type=number]").evaluate(TURN, value)
            for name, value in (("xi", 0.03), ("B", 1.5), ("K", 4), ("K", 2), ("xi", 0.3), ("K", 3), ("B", 3))
        ]
        visitor.close()
    first, ten = np.median(times, axis=0).tolist()
    note = "median of seven turns, knob to pixels in Chromium, made while slower samplers still run"
    yield Row("Regression knob to first result", first, "the aim", 0.25, 1, note=note)
    yield Row("Regression knob to ten splits of annealer, random bits and SVR", ten, "the aim", 2, 1)


def command():
    call = [sys.executable, "-c", "from qviz.cli import main; main()", "compare", "curves"]

    def seconds(*arguments, **options):
        return best_time(
            lambda: subprocess.run([*call, *arguments], check=True, capture_output=True, **options)
        )[0]

    with release() as options:
        theirs = seconds(**options)
    yield Row("`qviz compare` on 300 rows", seconds(), "the release", theirs, 1.5)
    yield Row(
        "The same without dwave-neal", seconds("--samplers=anneal,emulator"), "the release, with it", theirs
    )


def report_figures():
    six = reproduce("figure6", rules=())
    note = (
        f"mean R² {six.mean('anneal'):.4f}; SVR {six.mean('svr'):.4f}; random bits {six.mean('random'):.4f}"
    )
    gap = abs(six.difference("anneal", "svr").mean)
    yield Row("Figure 6: distance from SVR with the matching C", gap, "the bound", 0.005, 1, "R²", note)
    eight = reproduce("figure8")
    score, members = eight.mean("anneal"), eight.mean("anneal", "members_r2")
    note = f"mean R² {score:.4f}; its members {members:.4f}; random bits {eight.mean('random'):.4f}"
    yield Row("Figure 8: the ensemble's 1 − R²", 1 - score, "the bound", 0.08, 1, "", note)


def raw_tables():
    """Tables that played no part in choosing the defaults."""
    cancer, iris, digits = (
        load().data for load in (datasets.load_breast_cancer, datasets.load_iris, datasets.load_digits)
    )
    tables = [
        (cancer[:, :23], cancer[:, 23]),
        (np.delete(cancer, 1, axis=1), cancer[:, 1]),
        (iris[:, :3], iris[:, 3]),
        (np.delete(digits, 36, axis=1), digits[:, 36]),
        datasets.make_sparse_uncorrelated(400, random_state=0),
    ]
    for rows, repeats in ((20, 10), (100, 2)):
        scores = np.zeros((len(tables), 2))
        for index, (X, y) in enumerate(tables):
            for seed in range(repeats):
                train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [rows])
                models = qviz.QSVR(random_state=seed), Standardised(SVR())
                scores[index] += [m.fit(X[train], y[train]).score(X[test], y[test]) / repeats for m in models]
        (ours, theirs), worst = scores.mean(axis=0).tolist(), (scores[:, 0] - scores[:, 1]).min()
        what = f"Default Q-SVR's 1 − R² on five raw tables, {rows} rows"
        note = f"SVR's R² {theirs:.3f}; ours minus SVR's on the worst table {worst:+.3f}"
        yield Row(what, 1 - ours, "standardised SVR, less 0.02", 1.02 - theirs, 1, "", note)


def many_rows():
    X, y = datasets.make_friedman1(12_000, 5, noise=1, random_state=0)

    def timed(model):
        return best_time(lambda: model.fit(X[:10_000], y[:10_000]).score(X[10_000:], y[10_000:]), 1)

    (ours, our_score), (theirs, their_score) = (
        timed(qviz.QSVREnsemble(random_state=0)),
        timed(Standardised(SVR())),
    )
    note = f"R² {our_score:.3f} and {their_score:.3f}: each member sees only 20 rows"
    yield Row("QSVREnsemble on 10,000 rows", ours, "scikit-learn's SVR", theirs, None, note=note)
