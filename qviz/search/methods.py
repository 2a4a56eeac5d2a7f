"""The search methods' names, labels and colours. The page's settings read them, so no estimator loads."""

from qviz.plotting import style

PREDICTORS = ("qsvr", "ensemble", "svr", "least-squares", "random-bits")
RIVALS = ("last-value", "halving", "random-search")
"""The searches that predict nothing."""
METHODS = {
    "qsvr": ("Q-SVR", style.BLUE),
    "ensemble": ("Q-SVR ensemble", style.SKY),
    "svr": ("Classical SVR", style.colour("classical")),
    "least-squares": ("Least squares", style.PALETTE[9]),
    "own": ("Your predictor", style.BLUE),
    "random-bits": ("Q-SVR on random bits", style.colour("random")),
    "last-value": ("Last value seen", style.RED),
    "halving": ("Successive halving", style.ORANGE),
    "random-search": ("Random search", style.PINK),
}


def label(method: str) -> str:
    return METHODS[method][0]
