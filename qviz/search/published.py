"""The RAISE report's Figure 4: `PROTOCOLS["figure4"]`, with pQSVR and the hybrid solver as methods.

The hybrid solver runs apart because it draws one read, as Leap's does. Each read is a whole search, so as
many as the other samplers draw would take minutes.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qviz.regression.comparison import Comparison, comparisons, protocol_experiment
from qviz.regression.protocols import CONTROL
from qviz.runtime import last, track

HYBRID = "Local hybrid, one read"


def extrapolation_study(**changes: Any) -> Iterator[Comparison]:
    """Yield the comparison after each run. `changes` are options of `qviz.compare`.

    Each sampler's pQSVR, which recombines its reads, is the method "pQSVR, <the sampler's label>".
    """
    main = protocol_experiment("figure4", **changes)
    hybrid = replace(main.changed(num_reads=1), samplers={HYBRID: "hybrid"}, baselines={}, rules=())
    pqsvr = {name: f"pQSVR, {main.label(name)}" for name in main.samplers if name != CONTROL}
    samplers = {key: main.samplers[name] for name in pqsvr for key in (name, pqsvr[name])}
    result = Comparison(replace(main, samplers=samplers | hybrid.samplers | {CONTROL: CONTROL}, rules=()))
    for experiment in track((main, hybrid), "Fitting splits"):
        done = result
        for part in comparisons(experiment):
            plain = [run for run in part.runs if run.rule != "pqsvr"]
            recombined = [run for run in part.runs if run.rule == "pqsvr" and run.sampler in pqsvr]
            renamed = [run._replace(sampler=pqsvr[run.sampler], rule="") for run in recombined]
            first, failures = done.first | part.first, done.failures | part.failures
            result = Comparison(done.experiment, (*done.runs, *plain, *renamed), first, failures)
            yield result


def extrapolation(**changes: Any) -> Comparison:
    """Run the RAISE report's own test of its predictors (its Figure 4) on the built-in curves.

    Parameters
    ----------
    **changes
        Options of `qviz.compare`, such as `splits` and `samplers`.

    Returns
    -------
    qviz.regression.Comparison
        Each sampler with and without recombining its reads (pQSVR), the hybrid solver, and the baselines.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.search.extrapolation(splits=1, samplers=["anneal"])
    >>> result.mean("anneal") > 0.5
    True
    """
    return last(extrapolation_study(**changes))
