"""What chains do to a Q-SVR: one problem's reads on every sampler, and a sweep of chain strength."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qviz.annealing import NoReads, Reads, auto_chain_strength, chain_markers
from qviz.runtime import last, track
from qviz.studies.experiment import CONTROL, Experiment

SWEEP_SPLITS = 5
_STEPS_A_DECADE = 5


@dataclass(frozen=True, eq=False)
class Inspection:
    """Each sampler's reads of the first split's problem; for an ensemble, of its first member's."""

    experiment: Experiment
    model: Any
    """The control's fitted model, which has the same problem and chain strength as the others."""
    bound: float
    reads: dict[str, Reads]
    failures: dict[str, str] = field(default_factory=dict)


class SweepPoint(NamedTuple):
    """Means over the sweep's splits."""

    factor: float
    """The chain strength as a multiple of the automatic one."""
    chain_breaks: float
    mean_energy: float
    energy: float
    r2: float


@dataclass(frozen=True, eq=False)
class ChainSweep:
    automatic: float
    """The first split's automatic strength, in Ocean's units."""
    markers: dict[str, float]
    """Other rules' strengths for the first split, as multiples of the automatic one."""
    splits: int
    control: SweepPoint
    points: tuple[SweepPoint, ...] = ()

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.points, columns=SweepPoint._fields)


def inspections(experiment: Experiment) -> Iterator[Inspection]:
    """Yield the inspection as the emulator, the control and the experiment's own samplers finish."""
    experiment = _with_emulator(experiment)
    control = experiment.run(CONTROL, 0).model
    reads = _first_reads(control)
    result = Inspection(experiment, control, reads.problem.relaxed()[1], {CONTROL: reads})
    for method in track([name for name in experiment.samplers if name != CONTROL], "Sampling"):
        try:
            reads = _first_reads(experiment.run(method, 0).model)
            result = replace(result, reads=result.reads | {method: reads})
        except (ValueError, OSError) as error:
            result = replace(result, failures=result.failures | {method: str(error)})
        yield result


def chain_sweeps(experiment: Experiment) -> Iterator[ChainSweep]:
    """Yield the emulator's results from 1/25 of the automatic strength to 25 times it."""
    experiment = _with_emulator(experiment)
    experiment.model.check_size(experiment.rows_annealed, "emulator")
    problem = _first_reads(experiment.run(CONTROL, 0).model).problem
    automatic, splits = auto_chain_strength(problem), min(len(experiment.splits), SWEEP_SPLITS)
    markers = {name: strength / automatic for name, strength in chain_markers(problem).items()}

    def point(method: str, factor: float) -> SweepPoint:
        varied = experiment.changed(chain_factor=factor, chain_strength=None, chain_mult=None)
        runs = [varied.run(method, index).runs[0] for index in track(range(splits), "Sweeping")]
        means = (float(np.mean([getattr(run, name) for run in runs])) for name in SweepPoint._fields[1:])
        return SweepPoint(factor, *means)

    result = ChainSweep(automatic, markers, splits, point(CONTROL, 1))
    for step in track(range(-7, 8), "Sweeping"):
        factor = 10 ** (step / _STEPS_A_DECADE)
        try:
            found = point("emulator", factor)
        except NoReads:
            found = SweepPoint(factor, *[np.nan] * 4)
        result = replace(result, points=(*result.points, found))
        yield result


def inspect_chains(X: ArrayLike, y: ArrayLike, **options: Any) -> Inspection:
    """Return every sampler's reads of one Q-SVR problem. The options are those of `qviz.compare`."""
    return last(inspections(Experiment.of(X, y, **options)))


def sweep_chains(X: ArrayLike, y: ArrayLike, **options: Any) -> ChainSweep:
    """Return the emulator's breaks, energy and R² by chain strength. The options are `qviz.compare`'s."""
    return last(chain_sweeps(Experiment.of(X, y, **options)))


def _with_emulator(experiment: Experiment) -> Experiment:
    samplers = {"emulator": "emulator", **experiment.samplers, CONTROL: CONTROL}
    return replace(experiment, samplers=samplers, rules=(), tune=False)


def _first_reads(model: Any) -> Reads:
    return getattr(model, "estimators_", [model])[0].reads_
