"""Measure the built-in learning curves: `python scripts/learning_curves.py [OUTPUT.csv]`.

This is the report's experiment (section 2.3) at a size that one core trains in a few minutes: 300 networks
that differ in learning rate and initial weights, with the validation accuracy after each of 60 epochs.
A network has one hidden layer of 32 units and learns scikit-learn's digits by SGD with momentum.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from tqdm import tqdm

RUNS, EPOCHS = 300, 60
OUTPUT = Path(__file__).parents[1] / "qviz" / "data" / "learning_curves.csv"


def train(learning_rate: float, seed: int) -> list[float]:
    """Return one network's validation accuracy after each epoch."""
    X, y = load_digits(return_X_y=True)
    X_train, X_valid, y_train, y_valid = train_test_split(
        X / 16, y, train_size=1024, stratify=y, random_state=0
    )
    # An integer seed would restart at every partial_fit, and so shuffle every epoch alike.
    generator = np.random.RandomState(seed)
    network = MLPClassifier(
        (32,), solver="sgd", learning_rate_init=learning_rate, batch_size=128, random_state=generator
    )
    return [
        np.mean(network.partial_fit(X_train, y_train, classes=range(10)).predict(X_valid) == y_valid)
        for _ in range(EPOCHS)
    ]


def main(output: Path) -> None:
    rates = [float(f"{rate:.4g}") for rate in 10 ** np.random.default_rng(0).uniform(-4, 0, RUNS)]
    with threadpool_limits(1):
        curves = [train(rate, seed) for seed, rate in enumerate(tqdm(rates, disable=None))]
    frame = pd.DataFrame(curves, columns=[f"accuracy_{epoch + 1}" for epoch in range(EPOCHS)]).round(4)
    frame.insert(0, "learning_rate", rates)
    frame.to_csv(output, index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else OUTPUT)
