"""The samplers that go by a name: what each is, what affects it and how much it can take."""

from dataclasses import dataclass
from typing import Any

from .. import limits

LARGEST_CLIQUE = 180
"""The most fully connected variables that the emulator's Pegasus chip holds."""


@dataclass(frozen=True)
class SamplerInfo:
    label: str
    settings: tuple[str, ...]
    """The arguments of `solve` that affect this sampler."""
    runner: str
    """The module and function that draw its reads, imported on first use."""
    paid: bool = False
    largest: int = limits.QUBO_VARIABLES


_READS = ("num_reads", "seed")
_SWEEPS = (*_READS, "num_sweeps", "beta_range")
_CHIP = (*_READS, "chain_strength", "anneal_time", "chain_break", "prune")

SAMPLERS = {
    "anneal": SamplerInfo("qviz annealer", _SWEEPS, "metropolis.draw"),
    "structured": SamplerInfo("Structured (sees the model)", _READS, "structured.draw"),
    "emulator": SamplerInfo(
        "QPU emulator (simulated)", (*_CHIP, "noise", "temperature"), "chip.draw", largest=LARGEST_CLIQUE
    ),
    "neal": SamplerInfo("dwave-neal", _SWEEPS, "ocean.neal"),
    "tabu": SamplerInfo("Tabu search", _READS, "ocean.tabu"),
    "path-integral": SamplerInfo("Path-integral (simulated)", _SWEEPS, "ocean.path_integral"),
    "hybrid": SamplerInfo("dwave-hybrid (local)", _READS, "ocean.hybrid"),
    "exact": SamplerInfo("Exhaustive search", ("num_reads",), "ocean.exact", largest=20),
    "random": SamplerInfo("Random bits", _READS, "ocean.random"),
    "qpu": SamplerInfo("D-Wave QPU", _CHIP, "leap.qpu", paid=True, largest=LARGEST_CLIQUE),
    "leap-hybrid": SamplerInfo("Leap hybrid solver", ("seed", "time_limit"), "leap.hybrid", paid=True),
}


class TooLarge(ValueError):
    """A problem has more variables than a sampler can take. `largest` is how many would fit."""

    def __init__(self, message: str, largest: int = 0) -> None:
        super().__init__(message)
        self.largest = largest


def describe(sampler: Any) -> SamplerInfo:
    """Return the catalogue's entry for a name, or make one for a dimod sampler."""
    if isinstance(sampler, str) and sampler in SAMPLERS:
        return SAMPLERS[sampler]
    if not callable(getattr(sampler, "sample", None)) or isinstance(sampler, type):
        raise ValueError(f"{sampler!r} is no sampler. Give a dimod sampler or one of: {', '.join(SAMPLERS)}.")
    name = type(sampler).__name__
    settings = [key.replace("annealing_time", "anneal_time") for key in sampler.parameters]
    largest = {"ExactSolver": SAMPLERS["exact"].largest, "QPUEmulator": LARGEST_CLIQUE}
    return SamplerInfo(
        name, tuple(settings), "ocean.draw", _is_paid(sampler), largest.get(name, limits.QUBO_VARIABLES)
    )


def _is_paid(sampler: Any) -> bool:
    """Whether a dimod sampler is, or holds, one that submits to Leap. Kerberos does so by default."""
    homes = ("dwave.system.samplers", "hybrid.reference.kerberos")
    seen, waiting = set(), [sampler]
    while waiting:
        each = waiting.pop()
        if id(each) in seen or not hasattr(each, "sample"):
            continue
        seen.add(id(each))
        if any(base.__module__.startswith(homes) for base in type(each).__mro__):
            return True
        if (getattr(each, "properties", None) or {}).get("category") in ("qpu", "hybrid"):
            return True
        waiting += [*getattr(each, "children", ()), *getattr(each, "__dict__", {}).values()]
    return False


def check_size(sampler: Any, num_variables: int, prune: float | bool | None = None) -> None:
    """Raise `TooLarge` if `sampler` cannot take that many fully connected variables.

    With `prune`, a chip's limit depends on which couplers are left, so only `solve` can tell.
    """
    info = describe(sampler)
    prunes = "prune" in info.settings
    if num_variables > info.largest and not (prune and prunes):
        what = "the chip's largest clique" if prunes else f"{info.label}'s limit"
        raise TooLarge(
            f"{num_variables:,} variables do not fit {what} ({info.largest:,}). "
            f"Use fewer rows or bits{', or prune the couplers' if prunes else ''}.",
            info.largest,
        )
