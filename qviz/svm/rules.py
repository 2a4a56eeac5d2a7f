"""The names of the rules that combine a Q-SVR's reads.

They are not in `combining`, so that settings and commands can list them without loading NumPy.
"""

RULES = {
    "mse": "1 · 1/MSE",
    "mse-softmax": "2 · softmax of 1/MSE",
    "logcosh": "3 · 1/log cosh",
    "logcosh-softmax": "4 · softmax of 1/log cosh",
    "best": "5 · best fit",
    "mean": "6 · plain mean",
    "lowest": "7 · lowest energy",
    "pqsvr": "pQSVR",
}
"""Each rule's name and label, numbered as in the RAISE report."""

NUMBERED_RULES = tuple(RULES)[:7]
