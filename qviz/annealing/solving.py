"""`solve`: the one way from a problem to its reads."""

import threading
from collections.abc import Callable
from copy import copy
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np

from qviz import limits, runtime
from qviz.annealing.cache import current_cache
from qviz.annealing.catalogue import SAMPLERS, check_size, describe, resolve
from qviz.annealing.problem import Encoding, Problem
from qviz.annealing.reads import NoReads, RawReads, Reads

_SETTINGS = {name for info in SAMPLERS.values() for name in info.settings}
_loading = threading.Lock()
"""Ocean's modules import each other, so two threads that import them at once can fail."""


def solve(
    problem: Problem,
    sampler: Any = "anneal",
    *,
    num_reads: int = 64,
    seed: int | None = None,
    chain_strength: float | None = None,
    anneal_time: float | None = None,
    **options: Any,
) -> Reads:
    """Sample `problem` with a sampler from `SAMPLERS`, given by name, or with any dimod sampler.

    One set of settings can go to every sampler: each takes those that its `settings` name, and None
    means its default. A setting that no sampler knows is an error.

    Parameters
    ----------
    problem : Problem
        What to minimise.
    sampler : str or dimod.Sampler
        "anneal" (ours), "structured", "emulator", "neal", "tabu", "path-integral", "hybrid", "exact" or
        "random"; the paid "qpu" or "leap-hybrid"; or any dimod sampler.
    num_reads : int
        The number of samples to draw.
    seed : int or None
        A number makes a local sampler's reads repeatable.
    chain_strength : float or None
        In Ocean's absolute units, for samplers that embed. None is automatic.
    anneal_time : float or None
        In microseconds, for the QPU and its emulator.
    **options
        `num_sweeps` and `beta_range` for simulated annealing; `chain_break` and `prune` for a chip; `noise`
        and `temperature` for the emulator; `time_limit` for Leap's hybrid solver; `repeat`, a new number
        of which pays for new reads of a saved job; or a dimod sampler's own parameters.

    Returns
    -------
    Reads
        The samples, decoded and scored.

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem, solve
    >>> problem = Problem(H=[[1, 0.5], [0.5, 1]], g=[-2, -2], encoding=Encoding([0.5, 1]))
    >>> float(solve(problem, "anneal", num_reads=10, seed=0).energies.min())
    -1.25
    """
    info = describe(sampler)
    sampler = resolve(sampler)
    if unknown := options.keys() - _SETTINGS - set(info.settings):
        raise ValueError(f"Unknown setting {min(unknown)!r}. {info.label} takes: {', '.join(info.settings)}.")
    check_size(sampler, problem.num_variables, options.get("prune"))
    options |= {
        "num_reads": num_reads,
        "seed": seed,
        "chain_strength": chain_strength,
        "anneal_time": anneal_time,
    }
    settings = {name: options[name] for name in info.settings if options.get(name) is not None}
    checked: dict[str, Any] = settings | {"num_reads": num_reads, "seed": seed}
    check_settings(**checked)
    limits.check(num_reads, limits.READS, "reads", "Ask for fewer.")
    if not isinstance(sampler, str):
        settings["sampler"] = sampler

    def compute() -> Reads:
        runtime.checkpoint()
        run = _load(info.runner, rehearse=isinstance(sampler, str) and not info.paid)
        start = runtime.clock()
        raw = run(problem, **settings) if problem.num_variables else RawReads(np.zeros((num_reads, 0)))
        if not len(raw.states):
            raise NoReads("No read is left. Raise the chain strength, or mend broken chains by majority.")
        bits = (raw.states > 0).astype(np.int8)
        counts = np.ones(len(bits), int) if raw.counts is None else raw.counts
        seconds = raw.seconds or runtime.clock() - start
        # The copy shares H but not the derived forms, so that stored reads stay small.
        return Reads(copy(problem), bits, counts, seconds, raw.breaks, raw.info or {})

    memo = current_cache.get()
    if memo is None or seed is None or info.paid or not isinstance(sampler, str):
        return compute()
    return memo.get(problem, (sampler, repr(settings)), compute)


@cache
def _load(runner: str, rehearse: bool) -> Callable[..., RawReads]:
    """Import a sampler's function. A rehearsal keeps its imports and compilation out of `Reads.seconds`."""
    module, function = runner.split(".")
    with _loading:
        run = getattr(import_module(f"qviz.annealing.samplers.{module}"), function)
        if rehearse:
            run(Problem([[1]], [-2], Encoding([1, 2])), num_reads=1)
    return run


def check_settings(
    num_reads: int, seed: int | None = None, num_sweeps: int = 0, beta_range: Any = (1, 1), **_: Any
) -> None:
    """Refuse values that no sampler could use, before one of them allocates or loops."""
    if not isinstance(num_sweeps, Integral) or not 0 <= num_sweeps <= limits.SWEEPS:
        raise ValueError(
            f"num_sweeps must be a whole number from 0 to {limits.SWEEPS:,}, not {num_sweeps!r}."
        )
    if np.shape(beta_range) != (2,) or not all(0 < beta < np.inf for beta in beta_range):
        raise ValueError(f"beta_range must be two positive numbers, hot then cold, not {beta_range!r}.")
    if not isinstance(num_reads, Integral) or num_reads < 1:
        raise ValueError(f"num_reads must be a whole number from 1, not {num_reads!r}.")
    if seed is not None and (not isinstance(seed, Integral) or seed < 0):
        raise ValueError(f"seed must be None or a whole number from 0, not {seed!r}.")
