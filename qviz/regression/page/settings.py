"""The regression page's settings, and their translation to and from the arguments of `qviz.compare`."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field

from qviz import limits
from qviz.annealing import describe, sampler_name
from qviz.kernels.quantum import MAPS, QuantumKernel
from qviz.regression.protocols import PRINTED_C, PROTOCOLS, SEARCHED, USUAL_BASELINES, named_kernel
from qviz.svm.rules import RULES
from qviz.ui.settings import knob
from qviz.ui.tables import READING, TableSettings

Sampler = Annotated[
    str, Field(max_length=80), BeforeValidator(lambda it: it if isinstance(it, str) else sampler_name(it))
]
"""Any name, since a link or saved work can hold that of a dimod sampler which this process lacks."""
_OfTheQubo = Literal["K", "B", "xi", "C", "P", "beta", "epsilon", "gamma", "train_size"]
_OfTheReads = Literal["num_reads", "percentage_used", "combine"]
Swept = Literal[_OfTheQubo, _OfTheReads, "chain", "anneal_time", "noise", "temperature", "chain_break"]

CHAIN_UNITS = {
    "chain_factor": "the automatic strength",
    "chain_mult": "⌈max |Q|⌉ (chain_mult)",
    "chain_strength": "1 (absolute)",
}
CHAIN = ("chain", "chain_unit")
CHIP = (*CHAIN, "anneal_time", "noise", "temperature", "chain_break", "prune")
SWEEP = (
    "across",
    "across_from",
    "across_to",
    "up",
    "up_from",
    "up_to",
    "steps",
    "swept_sampler",
    "sweep_all",
)
COLUMNS = ("target", "group", "features")
TOY = ("toy_K", "toy_bits")
MOST_TOY_K = 3
QUANTUM_KERNEL = ("qubits", "angle", "align")
KERNEL = ("kernel", *QUANTUM_KERNEL)
KERNELS = {"rbf": "RBF (classical)"} | {name: f"{label} (quantum, simulated)" for name, label in MAPS.items()}
AUTOMATIC_XI = 0.1
"""The ξ of a `QSVR` that is given none. Only such a model finishes the balancing classically."""
UNGROUPED = "(nothing)"
OPENING = {"B": 2.0, "P": 0.0, "rebalance": False}
"""The built-in curves have little noise, and suit a larger C than `QSVR`'s default."""
DATA = {
    "curves": "Learning curves (built in)",
    "mlpf": "MLPF curves (download)",
    "chlorophyll": "Chlorophyll (download)",
    "own": "Your own table",
}

_QUBO: dict[str, Any] = {"group": "QUBO"}
_MODEL: dict[str, Any] = {"group": "More of the model", "folded": True}
_CHIP: dict[str, Any] = {"group": "Emulator and QPU", "folded": True}
_SPLITS: dict[str, Any] = {"group": "Splits", "folded": True}
_SWEEP: dict[str, Any] = {"group": "Sweep"}
_RANGE: dict[str, Any] = {"group": "Sweep ranges", "folded": True}


def is_present(sampler: str) -> bool:
    try:
        return bool(describe(sampler))
    except ValueError:
        return False


class RegressionSettings(TableSettings):
    model_config = ConfigDict(str_strip_whitespace=True)  # as a table's column names are
    before: ClassVar = {"tune_as": "report", "rebalance": False}

    K: int = knob(
        3,
        "Bits per α, K",
        "Each training row has two weights, α and α̂, each written in K bits.",
        **_QUBO,
        low=1,
        high=8,
    )
    B: float = knob(
        0.5,
        "Base, B",
        "Each bit is worth B times the last. Their sum, C, limits how closely it fits.",
        **_QUBO,
        low=0.1,
        high=10,
        log=True,
    )
    xi: float = knob(
        0.1,
        "Balance penalty, ξ",
        "Keeps the upward and downward bumps of the fit in balance.",
        **_QUBO,
        low=1e-4,
        high=100,
        log=True,
    )
    chain: float = knob(
        1.0, "Chain strength, ×", "Binds the qubits of one variable.", **_QUBO, low=0.01, high=100, log=True
    )
    samplers: tuple[Sampler, ...] = knob(
        ("anneal", "neal", "emulator"), "Samplers to set beside random bits", group="Samplers", folded=True
    )

    kernel: Literal["rbf", "angle", "zz", "reupload"] = knob(
        "rbf", "Kernel", "How the model measures the likeness of two rows.", group="Kernel", choices=KERNELS
    )
    qubits: int | None = knob(
        None,
        "Qubits",
        "Empty is four, or for the angle map at least one a feature.",
        group="Kernel",
        low=1,
        high=12,
    )
    angle: float | None = knob(
        None, "Rotation angle", "Empty is automatic.", group="Kernel", low=1e-3, high=10, log=True
    )
    align: bool = knob(False, "Train the angles by alignment", group="Kernel")

    data: Literal["curves", "mlpf", "chlorophyll", "own"] = knob(
        "curves", "Table", group="Data", choices=DATA
    )
    target: str = knob("", "Predict", group="Data")
    features: tuple[str, ...] = knob((), "From", "With none ticked, the usable columns.", group="Data")
    group: str = knob("", "Keep together", "Rows that stay on one side of a split.", group="Data")

    P: float = knob(
        -0.75,
        "Exponent shift, P",
        "Bit k is worth B^(k − P). P is the RAISE report's k₀.",
        **_MODEL,
        low=-12,
        high=12,
        step=0.005,
    )
    beta: float = knob(
        0.0, "Overlap penalty, β", "Keeps α and α̂ from both being on.", **_MODEL, low=0, high=5
    )
    epsilon: float = knob(0.1, "Tube, ε", "Smaller errors are free.", **_MODEL, low=0, high=1, step=0.005)
    gamma: float | None = knob(
        None,
        "RBF width, γ",
        "Larger is more wiggly. Empty is automatic.",
        **_MODEL,
        low=1e-6,
        high=100,
        log=True,
    )
    num_reads: int = knob(64, "Reads per sampler", **_MODEL, low=1, high=limits.READS, log=True)
    percentage_used: float = knob(0.25, "Fraction of reads used", **_MODEL, low=0.001, high=1, log=True)
    combine: Literal[*RULES] = knob("mse", "Rule for combining reads", **_MODEL, choices=RULES)  # type: ignore[valid-type]
    train_size: int = knob(20, "Training rows", **_MODEL, low=4, high=2000, log=True)
    block_size: int | None = knob(
        None,
        "Ensemble block size",
        "Rows in one anneal. Empty is all of them.",
        **_MODEL,
        low=2,
        high=1000,
        log=True,
    )
    rebalance: bool = knob(
        True, "Finish the balancing classically", "As QSVR does by default, on fewer than 40 rows.", **_MODEL
    )
    scale: bool = knob(True, "Standardise on training rows", **_MODEL)

    chain_unit: Literal["chain_factor", "chain_mult", "chain_strength"] = knob(
        "chain_factor", "Chain strength is a multiple of", **_CHIP, choices=CHAIN_UNITS
    )
    anneal_time: float = knob(20.0, "Anneal time, µs", **_CHIP, low=0.5, high=2000, log=True)
    noise: float = knob(
        0.01, "Chip noise", "A random error in each number that the chip is given.", **_CHIP, low=0, high=0.1
    )
    temperature: float = knob(0.2, "Temperature", **_CHIP, low=0.02, high=1)
    chain_break: Literal["majority", "weighted", "minimize-energy", "discard"] = knob(
        "majority", "Broken chains", **_CHIP
    )
    prune: bool = knob(False, "Drop weak couplers to fit", **_CHIP)

    splits: int = knob(10, "Splits", **_SPLITS, low=1, high=1000, log=True)
    test_size: int = knob(1000, "Test rows, at most", **_SPLITS, low=5, high=5000, log=True)
    protocol: Literal["fair", "report"] = knob(
        "fair", "Protocol", **_SPLITS, choices={"fair": "Fair", "report": "The RAISE report's (leaks)"}
    )
    tune: bool = knob(False, "Tune on every split", "Slow: each split gets settings of its own.", **_SPLITS)
    tune_as: Literal["fair", "report"] = knob(
        "fair", "How to tune", **_SPLITS, choices={"fair": "Fairly", "report": "As the RAISE report did"}
    )
    printed_c: bool = knob(
        False, f"Add an SVR with C = {PRINTED_C}", "As in the report's captions.", **_SPLITS
    )
    seed: int = knob(0, "Seed", **_SPLITS, low=0, high=2**31, slider=False)

    measure: Literal["r2", "mse"] = knob(
        "r2", "Score", group="Rules", choices={"r2": "R²", "mse": "Squared error"}
    )
    shown_sampler: Sampler = knob("anneal", "Sampler", **_QUBO)

    toy_K: int = knob(2, "Bits per α, K", "Of the three points.", **_QUBO, low=1, high=MOST_TOY_K)
    toy_bits: int = knob(1, "Bits that are on", low=0, high=2 ** (6 * MOST_TOY_K) - 1)

    across: Swept = knob("B", "Across", **_SWEEP)
    up: Literal["", Swept] = knob("K", "Up", **_SWEEP)
    swept_sampler: Sampler = knob("anneal", "Sampler", **_SWEEP)
    sweep_all: bool = knob(False, "Map every chosen sampler", "Each against the SVR.", **_SWEEP)
    across_from: float | None = knob(None, "Across, from", **_RANGE)
    across_to: float | None = knob(None, "Across, to", **_RANGE)
    up_from: float | None = knob(None, "Up, from", **_RANGE)
    up_to: float | None = knob(None, "Up, to", **_RANGE)
    steps: int = knob(5, "Values of each", **_RANGE, low=2, high=int(limits.SWEEP_CELLS**0.5))

    def follow(self, changes: dict[str, Any]) -> dict[str, Any]:
        further: dict[str, Any] = {}
        for side in changes.keys() & {"across", "up"}:
            further |= {f"{side}_from": None, f"{side}_to": None}
            if changes[side] in CHIP:
                further["swept_sampler"] = "emulator"
        if taken := {changes[name] for name in changes.keys() & {"target", "group"}}:
            further["features"] = tuple(name for name in self.features if name not in taken)
        return further

    @property
    def present(self) -> tuple[str, ...]:
        """The chosen samplers that this process has."""
        return tuple(filter(is_present, self.samplers))

    @property
    def baselines(self) -> tuple[str, ...]:
        printed = ("printed-svr",) if self.printed_c else ()
        return (*printed, *USUAL_BASELINES, *(() if self.kernel == "rbf" else ("rbf-svr",)))

    @property
    def tuning(self) -> bool | str:
        """`qviz.compare`'s `tune`."""
        return "report" if self.tune and self.tune_as == "report" else self.tune

    def unused(self) -> tuple[str, ...]:
        """Return the names of the settings that no comparison of this data depends on."""
        names: tuple[str, ...] = ("view", "measure", "shown_sampler", *TOY, *SWEEP)
        if not self.tune:
            names += ("tune_as",)
        if self.kernel == "rbf":
            names += QUANTUM_KERNEL
        return names if self.data == "own" else (*names, *COLUMNS, *READING)

    def without_unused(self) -> Self:
        """Return these settings with the `unused` ones at their defaults."""
        return self.model_copy(update={name: type(self).model_fields[name].default for name in self.unused()})

    def columns(self) -> dict[str, Any]:
        """Return the arguments of `choose_columns`. A built-in table brings its own."""
        if self.data != "own":
            return {}
        group = {"": None, UNGROUPED: []}.get(self.group, [self.group])
        return {"target": self.target or None, "features": list(self.features), "group": group}

    def parameters(self) -> dict[str, Any]:
        """Return the arguments of a `QSVR` with the RBF kernel."""
        same = ("K", "B", "P", "beta", "epsilon", "scale", "num_reads", "percentage_used", "combine")
        chip = {name: getattr(self, name) for name in ("noise", "temperature", "chain_break", "prune")}
        others = {
            "xi": None if self.rebalance and self.xi == AUTOMATIC_XI and not self.block_size else self.xi,
            "gamma": self.gamma or "scale",
            self.chain_unit: self.chain,
            "anneal_time": self.anneal_time,
        }
        return {name: getattr(self, name) for name in same} | others | {"sampler_options": chip}

    def model_options(self) -> dict[str, Any]:
        """Return the arguments of `qviz.compare` that make the model, without those that tuning decides."""
        options = self.parameters() | {"block_size": self.block_size}
        searched = SEARCHED if self.tuning is True else ()
        if self.kernel != "rbf":
            angle = None if searched else self.angle
            options["kernel"] = named_kernel(self.kernel, self.qubits, gamma=angle, align=self.align)
        return {name: value for name, value in options.items() if name not in searched}

    def split_options(self) -> dict[str, Any]:
        """Return the arguments of `Splits`."""
        same = ("splits", "train_size", "test_size", "protocol")
        return {name: getattr(self, name) for name in same} | {"random_state": self.seed}

    def options(self) -> dict[str, Any]:
        """Return the arguments of `qviz.compare`, apart from the data and `split_options`."""
        methods = {"samplers": self.present or ("random",), "baselines": self.baselines}
        return methods | self.model_options() | {"tune": self.tuning}


def as_settings(keywords: dict[str, Any]) -> dict[str, Any]:
    """Return keywords of `qviz.compare` or `qviz.QSVR` as the page's settings. Those pass unchanged."""
    settings = dict(keywords)
    settings |= settings.pop("sampler_options", None) or {}
    for unit in CHAIN_UNITS:
        if (strength := settings.pop(unit, None)) is not None:
            settings |= {"chain": strength, "chain_unit": unit}
    if "random_state" in settings:
        settings["seed"] = settings.pop("random_state")
    if "xi" in settings:
        settings.setdefault("rebalance", settings["xi"] is None)
        settings["xi"] = AUTOMATIC_XI if settings["xi"] is None else settings["xi"]
    if settings.get("gamma") == "scale":
        settings["gamma"] = None
    if settings.get("tune") == "report":
        settings |= {"tune": True, "tune_as": "report"}
    if (C := settings.pop("C", None)) is not None:
        settings |= _encoding_for(C, {name: settings[name] for name in settings.keys() & {"K", "B", "beta"}})
    if callable(kernel := settings.get("kernel")):
        settings |= _kernel_settings(kernel)
    return settings


def _encoding_for(C: float, given: dict[str, Any]) -> dict[str, Any]:
    from qviz.svm.qsvr import QSVR

    model = QSVR(C=C, **given).resolved()
    if model.C:
        raise ValueError(f"With B = {model.B:g}, no P makes C = {C:g}. Choose a B further from 1.")
    return {"K": model.K, "B": model.B, "beta": model.beta, "P": round(model.P, 6)}


def _kernel_settings(kernel: Any) -> dict[str, Any]:
    if isinstance(kernel, QuantumKernel) and kernel.feature_map in MAPS:
        name, qubits = str(kernel.feature_map), kernel.qubits
        if named_kernel(name, qubits, gamma=kernel.gamma, align=kernel.align) == kernel:
            return {"kernel": name, "qubits": qubits, "angle": kernel.gamma, "align": kernel.align}
    raise ValueError(
        'The page takes a map\'s name, such as kernel="zz", with qubits, angle and align. '
        "Give any other kernel to qviz.compare."
    )


def _preset(name: str) -> dict[str, Any]:
    """Return every setting that decides the numbers of one of the report's experiments."""
    options = as_settings(PROTOCOLS[name].options)
    rules, baselines = options.pop("rules", ()), options.pop("baselines")
    options["printed_c"] = "printed-svr" in baselines
    kept = (*TOY, *SWEEP, *COLUMNS, *READING, "shown_sampler")
    defaults = {key: value for key, value in RegressionSettings() if key not in kept}
    look = {"view": "rules" if rules else "compare", "measure": "mse" if name == "table1" else "r2"}
    return defaults | options | look | {"data": PROTOCOLS[name].data}


_SAMPLER_MAP = {"view": "sweep", "across": "train_size", "across_to": 150, "up": "C", "steps": 4, "splits": 3}
_SAMPLER_MAP |= {"sweep_all": True, "samplers": ("anneal", "emulator"), "K": 3, "B": 2.0}
PRESETS = {"When does the sampler matter?": _SAMPLER_MAP}
PRESETS |= {protocol.title: _preset(name) for name, protocol in PROTOCOLS.items()}
