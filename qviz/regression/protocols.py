"""What `qviz.compare` knows by name: baselines, kernels and the RAISE report's experiments.

Settings and commands read this module, so it imports nothing heavy.
"""

from typing import Any, NamedTuple

from qviz.kernels.quantum import MAPS, QuantumKernel
from qviz.svm.rules import NUMBERED_RULES

CONTROL = "random"
"""The sampler that joins every comparison."""
PRINTED_C = 67.61
"""The C in the report's captions. Its encoding holds 1.756."""

BASELINES = {
    "svr": "SVR, matching C",
    "rbf-svr": "SVR, matching C, RBF kernel",
    "tuned-svr": "SVR, tuned",
    "least-squares": "Least squares",
    "printed-svr": f"SVR, C = {PRINTED_C}",
}
USUAL_BASELINES = ("svr", "tuned-svr", "least-squares")
SEARCHED = (
    *("C", "K", "B", "P", "xi", "beta", "epsilon", "gamma", "percentage_used", "block_size"),
    *("chain_factor", "chain_strength", "chain_mult"),
)
"""The parameters that tuning decides."""


def named_kernel(name: str, qubits: int | None = None, **options: Any) -> Any:
    """Return "rbf", or a feature map's kernel. Entangling maps are simulated, so they get four qubits."""
    if name == "rbf":
        return name
    if name not in MAPS:
        raise ValueError(f"There is no kernel {name!r:.60}. Choose from rbf, {', '.join(MAPS)}.")
    return QuantumKernel(name, qubits=4 if qubits is None and name != "angle" else qubits, **options)


class Protocol(NamedTuple):
    title: str
    data: str
    options: dict[str, Any]
    remark: str
    """What the report found, and how our run differs from its."""


SECTION_3 = {
    **{"K": 3, "B": 0.5, "P": 0.005, "xi": 0.01, "beta": 0.0, "epsilon": 0.02, "gamma": 0.1, "scale": False},
    **{"num_reads": 1000, "percentage_used": 0.004, "combine": "mse", "chain_mult": 10, "anneal_time": 20},
}
"""The parameters of the report's Q-SVR on MLPF."""

FIGURE_4 = {"SVR": 0.73, "QPU": 0.65, "pQSVR": 0.68, "least squares": 0.69, "hybrid": 0.73}
FIGURE_4_REMARK = (
    "The report's mean R² on its ResNet18 curves, which we do not have: "
    f"{', '.join(f'{method} {r2}' for method, r2 in FIGURE_4.items())}. "
    "Our own curves and classical samplers stand in, so compare the order, not the values."
)
FIGURE_7 = (0.890, 0.886, 0.890, 0.891, 0.884, 0.836, 0.845)
"""The mean standard R² by rule, from the QPU runs that the report's authors stored."""

_MLPF = {**SECTION_3, "protocol": "report", "random_state": 123, "baselines": ("svr",)}

PROTOCOLS = {
    "table1": Protocol(
        "Six ways to combine reads (RAISE Table 1)",
        "chlorophyll",
        {"samplers": ("anneal", "emulator"), "baselines": ("svr",), "rules": NUMBERED_RULES[:6], "xi": 0.1},
        "The report's chlorophyll table is not public. NOMAD stands in, so the errors differ in value.",
    ),
    "figure4": Protocol(
        "Predicting a network's final accuracy (RAISE Figure 4)",
        "curves",
        {
            **{"K": 3, "B": 2.0, "P": 0.005, "xi": 0.1, "chain_strength": 4, "splits": 40, "test_size": 20},
            **{"samplers": ("anneal", "emulator"), "baselines": ("tuned-svr", "least-squares")},
            **{"rules": ("pqsvr",), "tune": "report"},
        },
        f"{FIGURE_4_REMARK} On the emulator, the report's chain strength of 4 breaks most chains. "
        "The search page adds the hybrid solver.",
    ),
    "figure5": Protocol(
        "The classical SVR alone (RAISE Figure 5)",
        "mlpf",
        {**_MLPF, "samplers": (), "baselines": ("printed-svr", "svr"), "splits": 1000},
        "The report's mean is 0.890427, with R²'s arguments swapped; the standard R² is 0.891567.",
    ),
    "figure6": Protocol(
        "Simulated annealing matches the SVR (RAISE Figure 6)",
        "mlpf",
        {**_MLPF, "samplers": ("anneal",), "rules": NUMBERED_RULES, "splits": 100},
        "The report's mean is 0.9007 with R²'s arguments swapped, or about 0.91. Its splits are not known.",
    ),
    "figure7": Protocol(
        "A noisy chip, emulated (RAISE Figure 7)",
        "mlpf",
        {**_MLPF, "samplers": ("anneal", "emulator"), "rules": NUMBERED_RULES},
        "On its own ten splits the real QPU's standard R² under rules 1 to 7 was "
        f"{', '.join(map('{:.3f}'.format, FIGURE_7))}. Ours is a classical simulation, on other splits.",
    ),
    "figure8": Protocol(
        "An ensemble beats its members (RAISE Figure 8)",
        "mlpf",
        {**_MLPF, "samplers": ("anneal",), "random_state": 202831532, "train_size": 80, "block_size": 20},
        "On the same splits the report's ensemble on a real QPU had a standard R² of 0.898.",
    ),
}
