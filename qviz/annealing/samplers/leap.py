"""D-Wave's QPUs and hybrid solver, through dwave-system and the user's own Ocean configuration.

Every job takes the same steps: look on disk, stop if a budget is empty, connect, check the solver's limits,
charge its price, submit, save. The token is left to Ocean and removed from messages and logs.
"""

import configparser
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from qviz.annealing import saved
from qviz.annealing.budget import charge, noting_failures, refuse_if_spent
from qviz.annealing.catalogue import describe
from qviz.annealing.chains import auto_chain_strength, check_chip_settings
from qviz.annealing.embedding import Embedding, embed
from qviz.annealing.ising import columns
from qviz.annealing.problem import Problem
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers.ocean import collect, dimod_options

_PUBLIC_INFO = ("problem_id", "timing", "run_time", "charge_time", "qpu_access_time")
_LABEL = "qviz"
_quoted: dict[tuple[int, float], float] = {}
"""By reads and anneal time, the most that a solver has asked for a QPU job."""


def qpu_seconds(num_reads: int, anneal_time: float = 20.0) -> float:
    """Estimate a QPU job's access time before connecting, unless a solver has already asked for more.

    The figures are Ocean's for Advantage_system4.1's slowest readout.
    """
    programming, readout_and_delay = 15_073, 256
    typical = (programming + num_reads * (anneal_time + readout_and_delay)) / 1e6
    return max(typical, _quoted.get((num_reads, anneal_time), 0))


def hybrid_seconds(variables: int) -> float:
    """Return the least time that Leap's hybrid solver takes, by its property `minimum_time_limit`."""
    return float(np.interp(variables, [1024, 4096, 10_000], [3, 10, 40]))


def job_seconds(sampler: Any, num_reads: int, anneal_time: float | None = None, variables: int = 0) -> float:
    """Estimate what one job costs on any sampler, without connecting: nothing on a local one."""
    info = describe(sampler)
    if not info.paid:
        return 0.0
    if "qpu_reads" in info.settings:
        # Kerberos: each read is a workflow of up to 100 QPU jobs, by default of 100 reads.
        return num_reads * 100 * qpu_seconds(100)
    if "anneal_time" in info.settings:
        return qpu_seconds(num_reads, anneal_time or 20.0)
    return hybrid_seconds(variables)


def _quote(chip: Any, qubits: int, num_reads: int, anneal_time: float) -> float:
    """Return the access time by the solver's own timing model. Ocean's mock samplers have none."""
    if not chip.properties.get("problem_timing_data"):
        return qpu_seconds(num_reads, anneal_time)
    seconds = float(chip.solver.estimate_qpu_access_time(qubits, num_reads, anneal_time)) / 1e6
    _quoted[num_reads, anneal_time] = max(seconds, qpu_seconds(num_reads, anneal_time))
    return seconds


def qpu(
    problem: Problem,
    num_reads: int,
    chain_strength: float | None = None,
    anneal_time: float = 20.0,
    chain_break: str = "majority",
    prune: bool = False,
    repeat: int = 0,
    sampler: Any = None,
) -> RawReads:
    """Embed as the emulator does and submit. The qubits are saved, so another `chain_break` is free."""
    check_chip_settings(chain_strength, anneal_time, chain_break)
    strength = float(chain_strength or auto_chain_strength(problem))
    parameters = {"num_reads": int(num_reads), "annealing_time": float(anneal_time)}

    def prepare() -> saved.Purchase:
        chip = sampler or _connect("DWaveSampler")
        embedding = embed(problem.ising, _graph(chip), prune)
        seconds = _quote(chip, len(embedding.qubits), num_reads, anneal_time)
        _check_limits(chip, **parameters, problem_run_duration=seconds * 1e6)
        qubits = embedding.qubits.tolist()
        bqm = embedding.program(problem.ising, strength).to_bqm()
        bqm.relabel_variables(dict(enumerate(qubits)))
        charge(seconds)

        def purchase() -> saved.Record:
            found = chip.sample(bqm, **parameters, auto_scale=True, label=_LABEL)
            raw = RawReads(columns(found, qubits), found.record.num_occurrences, info=found.info)
            return _record(raw, chip) | vars(embedding)

        return purchase

    request = [problem.digest, "qpu", int(num_reads), f"{strength:.9g}", float(anneal_time), int(repeat)]
    raw, record = _job(request, sampler, qpu_seconds(num_reads, anneal_time), prepare)
    embedding = Embedding(*(record[name] for name in ("qubits", "starts", "variables", "couplers")))
    if not prune and embedding.dropped(problem.ising).any():
        raise ValueError(
            "The saved reads are of the pruned problem, since the whole did not fit. Ask to prune."
        )
    raw = raw._replace(info={**(raw.info or {}), "chain_strength": strength})
    return embedding.read(problem.ising, raw, chain_break, np.random.default_rng(0))


def hybrid(problem: Problem, time_limit: float | None = None, repeat: int = 0) -> RawReads:
    """Run Leap's hybrid solver, which returns one read. `time_limit` defaults to the least that it allows."""
    if time_limit is not None and not 0 < time_limit < np.inf:
        raise ValueError(f"time_limit must be a number of seconds above 0, not {time_limit}.")

    def prepare() -> saved.Purchase:
        solver = _connect("LeapHybridSampler")
        least = float(solver.min_time_limit(problem.bqm))
        if (seconds := float(time_limit or least)) < least:
            raise ValueError(
                f"time_limit is under the {least:g} s that Leap needs for this problem. Raise it."
            )
        charge(seconds)
        return partial(_sample, problem, solver, time_limit=seconds)

    request = [problem.digest, "hybrid", time_limit and float(time_limit), int(repeat)]
    return _job(request, None, time_limit or hybrid_seconds(problem.num_variables), prepare)[0]


def run_sampler(problem: Problem, sampler: Any, repeat: int = 0, **settings: Any) -> RawReads:
    """Run a caller's own paid sampler as one job."""
    options = dimod_options(problem, sampler, settings)
    num_reads, anneal_time = settings.get("num_reads", 1), settings.get("anneal_time") or 20.0
    seconds = settings.get("time_limit") or job_seconds(
        sampler, num_reads, anneal_time, problem.num_variables
    )

    def prepare() -> saved.Purchase:
        chip = sampler
        while hasattr(chip, "child"):
            chip = chip.child
        # A composite embeds by itself, so it may use every qubit.
        charge(
            _quote(chip, len(chip.nodelist), num_reads, anneal_time) if hasattr(chip, "nodelist") else seconds
        )
        return partial(_sample, problem, sampler, **options)

    return _job([problem.digest, "own", options, int(repeat)], sampler, seconds, prepare)[0]


def _sample(problem: Problem, sampler: Any, **options: Any) -> saved.Record:
    label = {"label": _LABEL} if "label" in sampler.parameters else {}
    return _record(collect(problem, [sampler.sample(problem.bqm, **label | options)]), sampler)


def _job(
    request: list[Any], sampler: Any, seconds: float, prepare: Callable[[], saved.Purchase]
) -> tuple[RawReads, saved.Record]:
    """Return a job's reads, saved or new. Its price is about `seconds`; `prepare` charges the exact one."""

    def order() -> saved.Purchase:
        refuse_if_spent(seconds)
        with _explained():
            purchase = prepare()
        # Used as a decorator, it explains the errors of the purchase too.
        return _explained()(purchase)

    if sampler is None:
        solver = [_config().get(name) for name in ("solver", "region", "endpoint")]
    else:
        solver = [type(sampler).__name__, repr(sampler.properties)]
    with noting_failures():
        record, reused = saved.once([*request, *solver], order)
    info = json.loads(record["info"].item()) | {"reused": reused}
    raw = RawReads(record["states"], record["counts"], record.get("breaks"), info, float(record["seconds"]))
    return raw, record


def _record(raw: RawReads, sampler: Any) -> saved.Record:
    info = {name: value for name, value in (raw.info or {}).items() if name in _PUBLIC_INFO}
    info |= {name: sampler.properties.get(name) for name in ("chip_id", "topology")}
    arrays = {**raw._asdict(), "info": json.dumps(info, default=str)}
    return {name: np.asarray(value) for name, value in arrays.items() if value is not None}


def _config() -> dict[str, Any]:
    from dwave.cloud.config import load_config
    from dwave.cloud.config.exceptions import ConfigFileError

    try:
        with _tokenless_logs():
            return load_config()
    except (ConfigFileError, configparser.Error):
        # The parser's own message quotes the faulty line, which may hold the token.
        raise ValueError("Ocean's configuration file cannot be read. Run `dwave config create`.") from None


@contextmanager
def _tokenless_logs() -> Iterator[None]:
    """Drop Ocean's log records that mention a token: they hold its configuration and request headers."""

    # Each call has a filter of its own, so that one job's end leaves another's in place.
    def is_tokenless(record: logging.LogRecord) -> bool:
        return "token" not in record.getMessage().lower()

    names = [name for name in list(logging.root.manager.loggerDict) if name.startswith("dwave.cloud")]
    with ExitStack() as filters:
        for logger in map(logging.getLogger, names):
            logger.addFilter(is_tokenless)
            filters.callback(logger.removeFilter, is_tokenless)
        yield


def _connect(kind: str) -> Any:
    """Return one of dwave-system's samplers, which is kept until the configuration changes."""
    if not (config := _config()).get("token"):
        raise ValueError("No D-Wave token is set. Run `dwave config create`, or use the emulator.")
    return _connection(kind, config.get("solver"), repr(config))


@cache
def _connection(kind: str, solver: str | None, config: str) -> Any:
    import dwave.system

    make, is_hybrid = getattr(dwave.system, kind), kind == "LeapHybridSampler"
    # Ocean has one `solver` key for both kinds. It applies to the kind that it names, and the other kind
    # chooses as it would without one. Every hybrid solver has that word in its name and as its category.
    if solver and ("hybrid" in solver.lower()) != is_hybrid:
        return make(solver=make.default_solver if is_hybrid else {"order_by": "-num_active_qubits"})
    return make()


@lru_cache(maxsize=4)
def _graph(chip: Any) -> Any:
    # Embeddings are cached by graph object, so each chip must keep its own.
    return chip.to_networkx_graph()


def _check_limits(chip: Any, **values: float) -> None:
    for name, value in values.items():
        low, high = chip.properties[f"{name}_range"]
        if not low <= value <= high:
            raise ValueError(
                f"{name} = {value:,.10g} is outside this QPU's limit of {low:,.10g} to {high:,.10g}. "
                "Change the number of reads or the anneal time."
            )


@contextmanager
def _explained() -> Iterator[None]:
    """Turn Ocean's errors into ones that name the way out, without the originals, which hold requests."""
    from dwave.cloud import exceptions as cloud
    from dwave.cloud.api import exceptions as api
    from dwave.system.exceptions import FailoverCondition

    refusals = (api.ResourceLimitsExceededError, api.ResourceBadRequestError, cloud.SolverError)
    try:
        with _tokenless_logs():
            yield
    except (OSError, cloud.PollingTimeout, cloud.ProblemUploadError, FailoverCondition) as error:
        _connection.cache_clear()
        # A token pasted with a line break is quoted in requests' complaint, with the break escaped.
        said = str(error).replace(_config().get("token", "").strip() or "\0", "…")
        if isinstance(error, api.ResourceAuthenticationError | api.ResourceAccessForbiddenError):
            message = "D-Wave rejected the token. Check it with `dwave ping`."
        elif isinstance(error, cloud.SolverOfflineError | cloud.SolverNotFoundError):
            message = "The solver is offline or not open to this account. See `dwave solvers`, or try later."
        elif isinstance(error, refusals):
            message = f"D-Wave refused the job ({said}). Check the account's time left and the job's size."
        else:
            message = f"D-Wave could not be reached ({said}). Check the connection, or use the emulator."
        raise OSError(message) from None
