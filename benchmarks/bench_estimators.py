"""The estimators with the angle kernel, their probabilities, a large C, the defaults and a saved model."""

import pickle

import numpy as np
from sklearn import datasets
from sklearn.svm import SVR

import qviz
from benchmarks.harness import Row, best_time
from qviz.data import load_curves
from qviz.svm.baselines import Standardised, matching_svr
from qviz.svm.one_versus_one import OneVersusOne

ANGLE = qviz.QuantumKernel("angle")


def numeric_tables():
    """None of these played a part in choosing the angle kernel's use in the estimators."""
    cancer, wine, digits = (
        load().data for load in (datasets.load_breast_cancer, datasets.load_wine, datasets.load_digits)
    )
    return {
        "cancer": (np.delete(cancer, 1, axis=1), cancer[:, 1]),
        "wine": (wine[:, :-1], wine[:, -1]),
        "digits": (np.delete(digits, 36, axis=1), digits[:, 36]),
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "friedman2": datasets.make_friedman2(400, noise=50, random_state=3),
        "s-curve": datasets.make_s_curve(400, noise=0.1, random_state=3),
    }


def labelled_tables():
    return {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(n_class=5, return_X_y=True),
        "moons": datasets.make_moons(600, noise=0.25, random_state=3),
        "quantiles": datasets.make_gaussian_quantiles(n_samples=600, n_features=3, random_state=3),
    }


def mean_score(model, X, y, rows, repeats):
    scores = []
    for seed in range(repeats):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [rows])
        scores.append(model.fit(X[train], y[train]).score(X[test], y[test]))
    return float(np.mean(scores))


def angle_row(kind, tables, allowed):
    scores = np.array(
        [
            [mean_score(kind(kernel=kernel, random_state=0), *table, 100, 3) for kernel in (ANGLE, "rbf")]
            for table in tables.values()
        ]
    )
    gaps = scores[:, 0] - scores[:, 1]
    note = "angle minus RBF: " + ", ".join(
        f"{name} {gap:+.3f}" for name, gap in zip(tables, gaps, strict=True)
    )
    ours, theirs = (1 - scores[gaps.argmin()]).tolist()
    what = f"{kind.__name__} with the angle kernel: 1 − score on its worst table"
    return Row(what, ours, f"RBF, less {allowed}", theirs + allowed, 1, "", note)


def prediction_rows():
    rng = np.random.default_rng(0)
    for pixels, bands in ((2**20, 6), (21_000, 200)):
        X = rng.normal(size=(pixels, bands)).astype(np.float32)
        y = X[:600, :6].argmax(axis=1)
        for name, kernel in (("RBF", "rbf"), ("angle", ANGLE)):
            for model in (qviz.QMSVM(kernel=kernel, tol=0, random_state=0), OneVersusOne(kernel)):
                model.fit(X[:600], y)
                ours, theirs = (
                    best_time(lambda work=work, X=X: work(X), 2)[0]
                    for work in (model.predict_proba, model.predict)
                )
                what = f"{type(model).__name__}.predict_proba, {name}, {pixels:,} pixels of {bands} bands"
                yield Row(what, ours, "predict", theirs, note=f"{len(model.support_)} points")


def large_c_row():
    X, y = datasets.load_diabetes(return_X_y=True)
    plain, chosen = (qviz.QSVR(random_state=0, **way).fit(X[:100], y[:100]) for way in ({"P": 4}, {"C": 28}))
    ours, theirs = (float(model.reads_.energies.min()) - chosen.relaxed()[1] for model in (chosen, plain))
    scores = [model.score(X[100:], y[100:]) for model in (chosen, matching_svr(chosen).fit(X[:100], y[:100]))]
    note = f"bound {chosen.relaxed()[1]:.0f}; R² {scores[0]:.3f}, and the SVR's {scores[1]:.3f}"
    return Row("Lowest energy above the bound, C=28 on 100 rows", ours, "P=4", theirs, 2, "", note)


def curves_row():
    scores = load_curves("curves").scores
    models = qviz.QSVR(random_state=0), Standardised(SVR())
    ours, theirs = (mean_score(model, scores[:, :-1], scores[:, -1], 20, 30) for model in models)
    what, note = "Default Q-SVR's 1 − R² on 20 learning curves", f"R² {ours:.3f} against {theirs:.3f}"
    return Row(what, 1 - ours, "standardised SVR, less 0.02", 1.02 - theirs, 1, "", note)


def saved_row():
    model = qviz.QSVR(random_state=0).fit(*datasets.make_friedman1(400, random_state=0))
    dense = (model.problem_.H.nbytes + model.problem_.rows.gram.nbytes) / 1e6
    return Row("A saved Q-SVR of 400 rows", len(pickle.dumps(model)) / 1e6, "Its matrices", dense, 10, "MB")


def run():
    for kind in (qviz.QSVR, qviz.QSVREnsemble):
        yield angle_row(kind, numeric_tables(), 0.03)
    yield angle_row(qviz.QMSVM, labelled_tables(), 0.02)
    two_classes = {name: (X, y == 1) for name, (X, y) in labelled_tables().items()}
    for kind in (qviz.QSVC, qviz.QSVCEnsemble):
        yield angle_row(kind, two_classes, 0.02)
    yield from prediction_rows()
    yield large_c_row()
    yield curves_row()
    yield saved_row()
