"""The angle kernel beside RBF, on tables that played no part in choosing its defaults.

Each score is a mean over random splits of 100 training rows and up to 300 test rows. A row gives the error:
1 − R² for a number, or the share of wrong classes.
"""

from dataclasses import replace

import numpy as np
from sklearn import datasets
from sklearn.base import is_regressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR

import qviz
from benchmarks.harness import Row
from qviz.data.datasets import load_table

SPLITS = 5
FACTORS = (0.125, 0.25, 0.5, 1, 2)
"""Both kernels are tuned over these multiples of their length scale's inverse, and over the same C."""


def tables():
    mlpf, pixels = load_table("mlpf"), qviz.alignment.Samples.from_scene("north-carolina")
    yield "diabetes", *datasets.load_diabetes(return_X_y=True), SVR
    yield "MLPF", mlpf.frame[mlpf.features].to_numpy(), mlpf.frame[mlpf.target].to_numpy(), SVR
    yield "iris", *datasets.load_iris(return_X_y=True), SVC
    yield "wine", *datasets.load_wine(return_X_y=True), SVC
    yield "breast cancer", *datasets.load_breast_cancer(return_X_y=True), SVC
    common = np.isin(pixels.codes, np.argsort(np.bincount(pixels.codes))[-3:])
    yield "North Carolina", pixels.X[common].astype(float), pixels.codes[common], SVC


def tuned(solver, grams, y, test_y):
    """Return the test score of the Gram matrix and the C that cross-validation prefers."""
    grid = {"C": [0.3, 3, 30]}
    fits = [(GridSearchCV(solver(kernel="precomputed"), grid, cv=3).fit(K, y), test) for K, test in grams]
    best, test = max(fits, key=lambda fit: fit[0].best_score_)
    return best.score(test, test_y)


def scores(X, y, solver, seed):
    is_number = is_regressor(solver())
    X, test_X, y, test_y = train_test_split(
        X,
        scale(y) if is_number else y,
        train_size=100,
        test_size=min(300, len(X) - 100),
        stratify=None if is_number else y,
        random_state=seed,
    )
    scaler, annealed = StandardScaler().fit(X), qviz.QSVR if is_number else qviz.QMSVM
    X, test_X = scaler.transform(X), scaler.transform(test_X)
    defaults = [
        annealed(kernel=kernel, random_state=seed).fit(X, y).score(test_X, test_y)
        for kernel in (qviz.QuantumKernel("angle"), "rbf")
    ]
    trained = qviz.QuantumKernel("angle").aligned(X, y, numeric=is_number)
    angles = [replace(trained, gamma=np.multiply(trained.gamma, factor)) for factor in FACTORS]
    widths = [factor**2 / X.shape[1] for factor in FACTORS]
    quantum = tuned(solver, [(kernel(X), kernel(test_X, X)) for kernel in angles], y, test_y)
    rbf = tuned(
        solver, [(rbf_kernel(X, X, width), rbf_kernel(test_X, X, width)) for width in widths], y, test_y
    )
    return *defaults, quantum, rbf


def run():
    for name, X, y, solver in tables():
        results = np.array([scores(X, y, solver, seed) for seed in range(SPLITS)])
        angle, rbf, trained, best_rbf = results.mean(axis=0).tolist()
        what, allowance = ("R²", 0.03) if solver is SVR else ("Accuracy", 0.02)
        note = f"{what} {angle:.3f} against {rbf:.3f}"
        peer = f"RBF's error + {allowance}"
        yield Row(
            f"Annealed, default angle kernel: {name}", 1 - angle, peer, 1 - rbf + allowance, 1, "", note
        )
        spread = np.std(results[:, 2] - results[:, 3], ddof=1)
        note = f"{what} {trained:.3f} against {best_rbf:.3f}; the difference has an SD of {spread:.3f}"
        yield Row(
            f"Trained and tuned angle kernel: {name}", 1 - trained, "tuned RBF", 1 - best_rbf, None, "", note
        )
