"""The samplers that go by a name: what each is, what affects it and how much it can take."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from qviz import limits

LARGEST_CLIQUE = 180
"""The most fully connected variables that the emulator's Pegasus chip holds."""
LARGEST_PRUNED = 720
"""The most that it holds in several cliques."""
SHRINK = "Use fewer rows or bits."


@dataclass(frozen=True)
class SamplerInfo:
    """What a sampler is, what affects it and how much it can take.

    Attributes
    ----------
    label : str
        Its name on pages and in tables.
    settings : tuple of str
        The arguments of `solve` that affect it.
    runner : str
        The module and function that give its reads, imported on first use.
    paid : bool
        Whether it submits to D-Wave's cloud.
    largest : int
        The most fully connected variables that it takes.

    Examples
    --------
    >>> from qviz.annealing import SAMPLERS
    >>> SAMPLERS["emulator"].largest, SAMPLERS["emulator"].paid
    (180, False)
    """

    label: str
    settings: tuple[str, ...]
    runner: str
    paid: bool = False
    largest: int = limits.QUBO_VARIABLES

    def capacity(self, prune: bool | None = False) -> int:
        """Return the most variables that it takes, which pruning raises for a chip."""
        return LARGEST_PRUNED if prune and "prune" in self.settings else self.largest


_READS = ("num_reads", "seed")
_SWEEPS = (*_READS, "num_sweeps", "beta_range")
_CHIP = ("num_reads", "chain_strength", "anneal_time", "chain_break", "prune")

SAMPLERS = {
    "anneal": SamplerInfo("qviz annealer", _SWEEPS, "metropolis.anneal_problem"),
    "structured": SamplerInfo("Structured (sees the model)", _READS, "structured.anneal_problem"),
    "emulator": SamplerInfo(
        "QPU emulator (simulated)",
        (*_CHIP, "seed", "noise", "temperature"),
        "chip.anneal_problem",
        largest=LARGEST_CLIQUE,
    ),
    "neal": SamplerInfo("dwave-neal", _SWEEPS, "ocean.neal"),
    "tabu": SamplerInfo("Tabu search", _READS, "ocean.tabu"),
    "path-integral": SamplerInfo("Path-integral (simulated)", _SWEEPS, "ocean.path_integral"),
    "hybrid": SamplerInfo("dwave-hybrid (local)", _READS, "ocean.hybrid"),
    "exact": SamplerInfo("Exhaustive search", ("num_reads",), "ocean.exact", largest=20),
    "random": SamplerInfo("Random bits", _READS, "ocean.random"),
    "qpu": SamplerInfo("D-Wave QPU", (*_CHIP, "repeat"), "leap.qpu", paid=True, largest=LARGEST_CLIQUE),
    "leap-hybrid": SamplerInfo("Leap hybrid solver", ("time_limit", "repeat"), "leap.hybrid", paid=True),
}
_named: dict[str, Any] = {}


class TooLarge(ValueError):
    """A problem has more variables than a sampler can take.

    Parameters
    ----------
    message : str
        The cause and the way out.
    largest : int
        How many variables would fit. It is kept as an attribute.

    Examples
    --------
    >>> from qviz.annealing import TooLarge, check_size
    >>> try:
    ...     check_size("emulator", 360)
    ... except TooLarge as error:
    ...     print(error.largest)
    180
    """

    def __init__(self, message: str, largest: int = 0) -> None:
        super().__init__(message)
        self.largest = largest

    @classmethod
    def for_chip(cls, num_variables: int, largest: int, advice: str = SHRINK) -> "TooLarge":
        if num_variables <= LARGEST_PRUNED:
            advice += ' Or prune the couplers: "Drop weak couplers to fit" on a page, or the sampler option'
            advice += " prune=True."
        whose = "the chip's largest clique"
        return cls(limits.refusal(num_variables, largest, "variables", advice, whose), largest)


def sampler_name(sampler: Any) -> str:
    """Return a name that stands for a sampler in this process, for settings that hold only text.

    Parameters
    ----------
    sampler : str or dimod.Sampler
        A name in `SAMPLERS`, or any dimod sampler.

    Returns
    -------
    str
        A name that works wherever a built-in one does.

    Examples
    --------
    >>> import dimod
    >>> from qviz.annealing import sampler_name
    >>> sampler_name(dimod.NullSampler())
    'NullSampler...'
    """
    label = describe(sampler).label
    if isinstance(sampler, str):
        return sampler
    names = (f"{label} {number}" if number > 1 else label for number in count(1))
    return next(name for name in names if _named.setdefault(name, sampler) is sampler)


def resolve(sampler: Any) -> Any:
    """Return the dimod sampler behind a name from `sampler_name`, and anything else as it is."""
    return _named.get(sampler, sampler) if isinstance(sampler, str) else sampler


def describe(sampler: Any) -> SamplerInfo:
    """Return the catalogue's entry for a name, or make one for a dimod sampler.

    Parameters
    ----------
    sampler : str or dimod.Sampler
        A name in `SAMPLERS` or from `sampler_name`, or any dimod sampler.

    Returns
    -------
    SamplerInfo
        Its label, settings and size, and whether it is paid.

    Examples
    --------
    >>> from qviz.annealing import describe
    >>> describe("tabu").settings
    ('num_reads', 'seed')
    """
    if isinstance(sampler, str) and sampler in _named:
        return replace(describe(_named[sampler]), label=sampler)
    if isinstance(sampler, str) and sampler in SAMPLERS:
        return SAMPLERS[sampler]
    if not callable(getattr(sampler, "sample", None)) or isinstance(sampler, type):
        raise ValueError(
            f"{sampler!r:.60} is no sampler. Give a dimod sampler or one of: {', '.join(SAMPLERS)}."
        )
    name = type(sampler).__name__
    settings = tuple(key.replace("annealing_time", "anneal_time") for key in sampler.parameters)
    if not _is_paid(sampler):
        largest = {"ExactSolver": SAMPLERS["exact"].largest, "QPUEmulator": LARGEST_CLIQUE}
        return SamplerInfo(
            name, settings, "ocean.run_sampler", largest=largest.get(name, limits.QUBO_VARIABLES)
        )
    if hasattr(sampler, "edgelist") and "topology" in sampler.properties:
        return replace(SAMPLERS["qpu"], label=name)
    return SamplerInfo(name, (*settings, "repeat"), "leap.run_sampler", paid=True)


def suits_threads(sampler: Any) -> bool:
    """Say whether several threads may call a sampler at once, as is known only of the local ones here."""
    return isinstance(sampler, str) and sampler in SAMPLERS and not SAMPLERS[sampler].paid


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


def check_size(sampler: Any, num_variables: int, prune: bool | None = None, advice: str = SHRINK) -> None:
    """Raise `TooLarge` if a sampler cannot take a problem.

    Parameters
    ----------
    sampler : str or dimod.Sampler
        A name in `SAMPLERS`, or any dimod sampler.
    num_variables : int
        The problem's bits, taken to be fully connected.
    prune : bool or None
        Whether a chip may drop weak couplers.
    advice : str
        The way out that a refusal gives.

    Examples
    --------
    >>> from qviz.annealing import check_size
    >>> check_size("emulator", 360, prune=True)
    """
    info = describe(sampler)
    largest = info.capacity(prune)
    if num_variables > largest:
        if "prune" in info.settings and not prune:
            raise TooLarge.for_chip(num_variables, largest, advice)
        raise TooLarge(limits.refusal(num_variables, largest, "variables", advice, info.label), largest)
