"""Samplers, the random-bits control and classical baselines, compared on the same splits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from qviz.data.datasets import load_table
from qviz.regression.experiment import CONTROL, Experiment, Fit, NotConverged, Run
from qviz.regression.protocols import PROTOCOLS
from qviz.runtime import last, track

STAGES = (("anneal", CONTROL, "svr", "printed-svr"), ("emulator", "structured", "tuned-svr", "least-squares"))
"""Quick methods finish all their splits before slower ones start. Those not named come last."""


class Difference(NamedTuple):
    """A mean difference in R² and its 95% interval, from Student's t on the paired splits."""

    mean: float
    low: float
    high: float
    splits: int


@dataclass(frozen=True, eq=False)
class Comparison:
    """The runs that have finished so far."""

    experiment: Experiment
    runs: tuple[Run, ...] = ()
    first: dict[str, Fit] = field(default_factory=dict)
    """Each method's model and predictions on the first split."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a sampler stopped."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each split, method and rule."""
        order = self.experiment.methods.index
        return pd.DataFrame(
            sorted(self.runs, key=lambda run: (run.split, order(run.sampler))), columns=Run._fields
        )

    def values(self, method: str, measure: str = "r2", rule: str | None = None) -> dict[int, float]:
        """Return a field of `Run` by split, where it has a value. `rule` defaults to the model's own."""
        runs = self._grouped[method, rule or self.experiment.model.combine] or self._grouped[method, ""]
        return {run.split: value for run in runs if isfinite(value := getattr(run, measure))}

    @cached_property
    def _grouped(self) -> dict[tuple[str, str], list[Run]]:
        groups = defaultdict(list)
        for run in self.runs:
            groups[run.sampler, run.rule].append(run)
        return groups

    @property
    def model(self) -> Any:
        """The first sampler's fitted estimator on the first split, or None until there is one."""
        return self.first[self.main].model if self.main in self.experiment.samplers else None

    @property
    def main(self) -> str:
        """The first method that has a result and is not the control, or else an empty string."""
        return next((name for name in self.experiment.methods if name in self.first and name != CONTROL), "")

    def mean(self, method: str, measure: str = "r2", rule: str | None = None) -> float:
        values = self.values(method, measure, rule)
        return sum(values.values()) / len(values) if values else np.nan

    def difference(self, method: str, other: str) -> Difference:
        """Return `method`'s R² minus `other`'s, over the splits that both have finished."""
        ours, theirs = self.values(method), self.values(other)
        gaps = np.array([ours[split] - theirs[split] for split in ours if split in theirs])
        count = len(gaps)
        mean = gaps.mean() if count else np.nan
        margin = stdtrit(count - 1, 0.975) * gaps.std(ddof=1) / np.sqrt(count) if count > 1 else np.nan
        return Difference(float(mean), float(mean - margin), float(mean + margin), count)

    def summary(self) -> pd.DataFrame:
        """Return a row for each method: its means over splits, and its difference from each reference."""
        rows = []
        for method in self.experiment.methods:
            scores = self.values(method)
            row = {"sampler": method, "splits": len(scores), "r2": self.mean(method)}
            for other in self.experiment.references:
                gap = self.difference(method, other)[:3] if other != method else [np.nan] * 3
                row |= dict(zip((f"minus_{other}{end}" for end in ("", "_low", "_high")), gap, strict=True))
            row["max_r2"] = max(scores.values(), default=np.nan)
            row |= {name: self.mean(method, name) for name in ("mse", "energy", "chain_breaks", "seconds")}
            rows.append(row | {"note": self.failures.get(method, "")})
        return pd.DataFrame(rows)

    def readable(self) -> pd.DataFrame:
        """Return the heart of `summary` as text, for a screen."""
        rows, label = [], self.experiment.label
        for row in self.summary().to_dict("records"):
            text = {"Method": label(row["sampler"]), "Splits": str(row["splits"])}
            text |= {"Mean R²": shown(row["r2"]), "Best": shown(row["max_r2"])}
            text |= {f"vs {label(other)}": shown_gap(row, other) for other in self.experiment.references}
            text["Lowest energy"] = shown(row["energy"], "{:.2f}")
            text["Broken chains"] = shown(row["chain_breaks"], "{:.1%}")
            rows.append(text | {"Time": shown(1000 * row["seconds"], "{:,.1f} ms")})
        return pd.DataFrame(rows)


def shown(value: Any, form: str = "{:.3f}") -> str:
    """Return a number as text, short however large it is, and anything else as nothing."""
    if not isinstance(value, float) or np.isnan(value):
        return ""
    return (form if abs(value) < 1e5 else re.sub(r"\.\df", ".1e", form)).format(value)


def shown_gap(row: dict[str, Any], other: str) -> str:
    """Return the difference from `other` in a row of `Comparison.summary`, as "+0.012 ± 0.003"."""
    mean, high = row.get(f"minus_{other}"), row.get(f"minus_{other}_high")
    margin = high - mean if isinstance(mean, float) and isinstance(high, float) else None
    return shown(mean, "{:+.3f}") + shown(margin, " ± {:.3f}")


def comparisons(experiment: Experiment) -> Iterator[Comparison]:
    """Yield the comparison after each run. A sampler that fails says why, and the others go on."""
    if experiment.samplers:
        experiment.model.check_size(experiment.rows_annealed)
    methods, indices = experiment.methods, range(len(experiment.splits))
    stages = [[m for m in methods if m in stage] for stage in STAGES]
    stages.append([m for m in methods if not any(m in stage for stage in STAGES)])
    result = Comparison(experiment)
    for index, method in track([(i, m) for stage in stages for i in indices for m in stage], "Comparing"):
        if method in result.failures:
            continue
        try:
            fit = experiment.run(method, index)
        except (ValueError, OSError) as error:
            # The control and the baselines take any problem, so the fault is in the data or the settings.
            if method in (CONTROL, *experiment.baselines) and not isinstance(error, NotConverged):
                raise
            failed = Run(index, method, note=str(error))
            failures = result.failures | {method: failed.note}
            result = replace(result, runs=(*result.runs, failed), failures=failures)
        else:
            first = result.first if index else result.first | {method: fit}
            result = replace(result, runs=result.runs + fit.runs, first=first)
        yield result


def compare(
    X: ArrayLike, y: ArrayLike, samplers: Any = ("anneal", "neal", "emulator"), **options: Any
) -> pd.DataFrame:
    """Score Q-SVR on each sampler, on random bits and against classical baselines, over paired splits.

    Returns a row for each split and method. A sampler that could not run has its reason in `note`.

    Parameters
    ----------
    X, y : arrays of finite numbers, or a DataFrame and its target. A DataFrame may hold categories, booleans
        and gaps. What `choose_columns` leaves out of it, such as a row of totals, is named in a warning.
    samplers : names or dimod samplers, or a dictionary of them. The random-bits control is always added.
    baselines : any of "svr" (the matching C), "tuned-svr", "least-squares" and "printed-svr".
    groups : a label for each row; equal labels stay on one side of a split. Default: equal features do.
    splits, train_size, test_size, protocol, random_state : see `qviz.regression.splits.Splits`.
    rules : further combination rules to score from the same reads, each in rows of its own.
    block_size : use `QSVREnsemble` with blocks of this many rows.
    tune : let each split's validation rows pick ε and the RBF width, and the tuned SVR's C.
    others : parameters of `QSVR`, such as K, B, xi and num_reads, and samplers' settings, such as noise.
    """
    return last(comparisons(Experiment.of(X, y, samplers=samplers, **options))).frame


def protocol_experiment(name: str, **changes: Any) -> Experiment:
    """Return one of the report's experiments in `PROTOCOLS`, with any `changes` to its options."""
    if name not in PROTOCOLS:
        raise ValueError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    table = load_table(PROTOCOLS[name].data)
    X, y = table.frame[table.features], table.frame[table.target]
    return Experiment.of(X, y, table.groups, **PROTOCOLS[name].options | changes)


def reproduce(name: str, **changes: Any) -> Comparison:
    """Run `protocol_experiment` to its end."""
    return last(comparisons(protocol_experiment(name, **changes)))
