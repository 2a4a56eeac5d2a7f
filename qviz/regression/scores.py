"""The scores of a comparison: their paired differences, and their wording for a screen."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple, Self
from uuid import uuid4

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from qviz.regression.experiment import Experiment, Fit, Run
from qviz.regression.protocols import CONTROL


class Difference(NamedTuple):
    """A mean difference in R² and its 95% interval, from Student's t on the paired splits."""

    mean: float
    low: float
    high: float
    splits: int


_NO_DIFFERENCE = Difference(np.nan, np.nan, np.nan, 0)


class Origin(str):
    """Ties a DataFrame to the result that it came from, which figures need for labels and predictions.

    pandas hands `attrs` on to selections of rows by copying them, and writes them to files as text.
    """

    result: Any = None

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    @classmethod
    def mark(cls, frame: pd.DataFrame, result: Any) -> pd.DataFrame:
        frame.attrs["qviz"] = origin = cls(uuid4().hex)
        origin.result = result
        return frame

    @staticmethod
    def behind(frame: Any, kind: type, call: str) -> tuple[Any, list[Run]]:
        """Return the result behind a DataFrame, and the runs that its rows hold now."""
        result = getattr(getattr(frame, "attrs", {}).get("qviz"), "result", None)
        if not isinstance(result, kind) or set(Run._fields) - set(frame) or frame.empty:
            raise ValueError(
                f"Give the DataFrame that {call} returned, or some of its rows with every column."
            )
        return result, [Run(*row) for row in frame[list(Run._fields)].itertuples(index=False)]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The runs that have finished so far."""

    experiment: Experiment
    runs: tuple[Run, ...] = ()
    first: dict[str, Fit] = field(default_factory=dict)
    """Each method's model and predictions on the first split."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a sampler stopped."""

    @classmethod
    def of(cls, results: Self | pd.DataFrame) -> Self:
        """Return the comparison of the rows of a DataFrame from `compare`, or a comparison as it is."""
        if isinstance(results, cls):
            return results
        whole, runs = Origin.behind(results, cls, "qviz.compare")
        experiment = whole.experiment.only({run.sampler for run in runs})
        return replace(whole, experiment=experiment, runs=tuple(runs))

    def adding(self, fit: Fit) -> Self:
        """Return this comparison with one more result, unless its method failed on an earlier split."""
        method, note = fit.runs[0].sampler, fit.runs[0].note
        if method in self.failures:
            return self
        first = self.first if fit.model is None else self.first | {method: fit}
        failures = self.failures | {method: note} if note else self.failures
        return replace(self, runs=self.runs + fit.runs, first=first, failures=failures)

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each split, method and rule."""
        order = self.experiment.methods.index
        runs = sorted(self.runs, key=lambda run: (run.split, order(run.sampler)))
        return Origin.mark(pd.DataFrame(runs, columns=Run._fields), self)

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
            tested = [len(self.experiment.splits[split].test) for split in scores]
            row = {"sampler": method, "splits": len(scores), "test_rows": np.mean(tested or np.nan)}
            row["r2"] = self.mean(method)
            for other in self.experiment.references:
                gap = self.difference(method, other) if other != method else _NO_DIFFERENCE
                name = f"minus_{other}"
                row |= {name: gap.mean, f"{name}_low": gap.low, f"{name}_high": gap.high}
            row["max_r2"] = max(scores.values(), default=np.nan)
            row |= {name: self.mean(method, name) for name in ("mse", "energy", "chain_breaks", "seconds")}
            rows.append(row | {"note": self.failures.get(method, "")})
        return pd.DataFrame(rows)

    def readable(self) -> pd.DataFrame:
        """Return the heart of `summary` as text, for a screen."""
        rows, label = [], self.experiment.label
        for row in self.summary().to_dict("records"):
            text = {"Method": label(row["sampler"]), "Splits": str(row["splits"])}
            text |= {"Mean R²": shown_r2(row["r2"]), "Best": shown_r2(row["max_r2"])}
            text |= {f"vs {label(other)}": shown_gap(row, other) for other in self.experiment.references}
            text["Lowest energy"] = shown(row["energy"], "{:.2f}")
            text["Broken chains"] = shown(row["chain_breaks"], "{:.1%}")
            rows.append(text | {"Time": shown(1000 * row["seconds"], "{:,.1f} ms")})
        return pd.DataFrame(rows)

    def caption(self) -> str:
        """Return what a reader of `readable` needs to know."""
        experiment = self.experiment
        tested = np.mean([len(experiment.splits[split].test) for split in {run.split for run in self.runs}])
        sentences = [
            f"Means over splits of {experiment.splits.train_size:,} training rows and about "
            f"{tested:,.0f} test rows; ± is a 95% interval on the paired difference. Time is for one split."
        ]
        if poor := [experiment.label(method) for method in experiment.methods if self.mean(method) < -1]:
            sentences.append(f"Far worse than always predicting the mean, whose R² is 0: {'; '.join(poor)}.")
        return " ".join(sentences)

    def warnings(self) -> list[str]:
        """Say which samplers' reads are worse than no bits, and whether features were reduced."""
        worse = [
            f"{self.experiment.label(method)} {shown(energy, '{:+.1f}')}"
            for method in self.experiment.chosen_samplers
            if (energy := self.mean(method, "energy")) > 0
        ]
        sentences = []
        if worse:
            sentences.append(
                f"Some reads are worse than no bits at all, whose energy is 0: {', '.join(worse)} at best. "
                "A smaller C or more bits would help."
            )
        fitted = (fit.model for method, fit in self.first.items() if method in self.experiment.samplers)
        note = next((model.kernel_note_ for model in fitted), "")
        return [*sentences, note] if note else sentences


def summary(results: pd.DataFrame | Comparison, text: bool = False) -> pd.DataFrame:
    """Return the page's table of paired differences, with a row for each method.

    Parameters
    ----------
    results : DataFrame
        What `qviz.compare` returned, or some of its rows.
    text : bool
        Whether to give the cells as the page words them, such as "+0.012 ± 0.003".

    Returns
    -------
    pandas.DataFrame
        The number of `splits`, and the means of `test_rows`, `r2` and the other scores. `minus_svr` is the
        mean lead in R² over the first baseline, here "svr", and `minus_svr_low` and `minus_svr_high` end its
        95% Student's t interval. `minus_random` is the same for random bits.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> results = qviz.compare(*load_diabetes(return_X_y=True), "anneal", baselines=["svr"], splits=3)
    >>> qviz.regression.summary(results)[["sampler", "splits", "test_rows"]].to_numpy().tolist()[0]
    ['anneal', 3, 166.0]
    """
    result = Comparison.of(results)
    if not text:
        return result.summary()
    table = result.readable()
    table.insert(2, "Test rows", [shown(count, "{:,.0f}") for count in result.summary().test_rows])
    return table


def shown_r2(value: Any) -> str:
    return shown(value, "{:.1f}" if isinstance(value, float) and value < -1 else "{:.3f}")


def shown(value: Any, form: str = "{:.3f}") -> str:
    """Return a number as text, short however large it is, and anything else as nothing."""
    if not isinstance(value, float) or np.isnan(value):
        return ""
    return (form if abs(value) < 1e5 else re.sub(r"\.\df", ".1e", form)).format(value)


def shown_gap(row: dict[str, Any], other: str) -> str:
    """Return the difference from `other` in a row of `Comparison.summary`, as "+0.012 ± 0.003"."""
    mean, high = row.get(f"minus_{other}"), row.get(f"minus_{other}_high")
    if isinstance(mean, float) and abs(mean) > 1:
        return "far above" if mean > 0 else "far below"
    margin = high - mean if isinstance(mean, float) and isinstance(high, float) else None
    return shown(mean, "{:+.3f}") + shown(margin, " ± {:.3f}")
