"""What chains do to a Q-SVR: one problem's reads on every sampler, and a sweep of chain strength."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qviz.annealing import NoReads, Reads, auto_chain_strength, chain_markers
from qviz.regression.experiment import Experiment, Run
from qviz.regression.protocols import CONTROL
from qviz.runtime import last, track
from qviz.svm.qsvr import QSVR
from qviz.svm.qsvr_ensemble import members_of

SWEEP_SPLITS = 5
_FACTORS = [10 ** (step / 5) for step in range(-7, 8)]


@dataclass(frozen=True, eq=False)
class Inspection:
    """Each sampler's reads of the first split's problem; for an ensemble, of its first member's."""

    experiment: Experiment
    model: Any
    """The control's fitted model, which has the same problem and chain strength as the others."""
    bound: float
    reads: dict[str, Reads]
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def strength(self) -> float | None:
        """The chain strength that the emulator used, in Ocean's units."""
        return self.reads["emulator"].info["chain_strength"] if "emulator" in self.reads else None


class SweepPoint(NamedTuple):
    """Means over the sweep's splits. R² is on validation rows, since a point may be picked by it."""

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
    result = Inspection(experiment, control, _first(control).relaxed()[1], {CONTROL: _first(control).reads_})
    for method in track([name for name in experiment.samplers if name != CONTROL], "Sampling"):
        try:
            reads = _first(experiment.run(method, 0).model).reads_
            result = replace(result, reads=result.reads | {method: reads})
        except (ValueError, OSError) as error:
            result = replace(result, failures=result.failures | {method: str(error)})
        yield result


def chain_sweeps(experiment: Experiment) -> Iterator[ChainSweep]:
    """Yield the emulator's results from 1/25 of the automatic strength to 25 times it."""
    experiment = _with_emulator(experiment)
    experiment.model.check_size(experiment.rows_annealed, "emulator")
    splits = range(min(len(experiment.splits), SWEEP_SPLITS))
    controls = [experiment.run(CONTROL, index, "validation") for index in splits]
    problem = _first(controls[0].model).problem_
    automatic = auto_chain_strength(problem)
    markers = {name: strength / automatic for name, strength in chain_markers(problem).items()}
    result = ChainSweep(automatic, markers, len(splits), _mean(1, [fit.runs[0] for fit in controls]))
    for factor in track(_FACTORS, "Sweeping"):
        varied = experiment.changed(chain_factor=factor, chain_strength=None, chain_mult=None)
        runs = []
        for index in track(splits, "Sweeping"):
            # Before every fit, so that a page can answer a slider in between.
            yield result
            try:
                runs.append(varied.run("emulator", index, "validation").runs[0])
            except NoReads:
                runs.append(Run(index, "emulator"))
        result = replace(result, points=(*result.points, _mean(factor, runs)))
    yield result


def inspect_chains(X: ArrayLike, y: ArrayLike, **options: Any) -> Inspection:
    """Return the reads of one Q-SVR problem from the emulator, random bits and any other samplers.

    Parameters
    ----------
    X, y : array-like
        The table and its target, as for `qviz.compare`.
    **options
        Any keyword of `qviz.compare`.

    Returns
    -------
    Inspection
        `reads` holds each sampler's reads of the first split's problem, and `failures` why any could not
        run. `bound` is an energy that no read can go under, and `strength` the emulator's chain strength.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import regression
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> weak = regression.inspect_chains(X, X[:, 0], samplers=["emulator"], chain_factor=0.05)
    >>> weak.reads["emulator"].chain_break_fraction > 0.5
    True
    """
    return last(inspections(Experiment.of(X, y, **options)))


def sweep_chains(X: ArrayLike, y: ArrayLike, **options: Any) -> ChainSweep:
    """Run the emulator at 15 chain strengths, from 1/25 of the automatic one to 25 times it.

    Parameters
    ----------
    X, y : array-like
        The table and its target, as for `qviz.compare`.
    **options
        Any keyword of `qviz.compare`.

    Returns
    -------
    ChainSweep
        `frame` has a row for each strength: its `factor`, the share of `chain_breaks`, the reads'
        `mean_energy`, their lowest `energy`, and `r2` on validation rows. These are means over up to five
        splits. `control` holds the same for random bits, and `automatic` is the strength at factor 1.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import regression
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> sweep = regression.sweep_chains(X, X[:, 0], splits=1, train_size=6)
    >>> float(sweep.frame.chain_breaks.iloc[-1])
    0.0
    """
    return last(chain_sweeps(Experiment.of(X, y, **options)))


def _mean(factor: float, runs: list[Run]) -> SweepPoint:
    means = (float(np.mean([getattr(run, name) for run in runs])) for name in SweepPoint._fields[1:])
    return SweepPoint(factor, *means)


def _with_emulator(experiment: Experiment) -> Experiment:
    samplers = {"emulator": "emulator", **experiment.samplers, CONTROL: CONTROL}
    return replace(experiment, samplers=samplers, rules=(), tune=False)


def _first(model: Any) -> QSVR:
    return members_of(model)[0]
