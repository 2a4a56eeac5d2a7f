"""A sweep's finished cells on disk, from which it resumes after an interruption."""

import json
import os
from os import PathLike
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib

from qviz.annealing.catalogue import resolve
from qviz.regression.experiment import Experiment, Run
from qviz.regression.splits import Splits

Cell = tuple[Any, ...]
"""A value for each swept setting."""
JOURNAL_VERSION = 1
SCORES_VERSION = "0.1.0"
"""Part of a journal's digest. Change it only when the same call no longer gives the same scores."""
_FIRST_DEFAULTS = {"K": 3, "xi": 0.1, "beta": 0.0}
_FIRST_PARAMETERS = {
    *("B", "K", "P", "anneal_time", "beta", "block_size", "chain_factor", "chain_mult", "chain_strength"),
    *("combine", "epsilon", "gamma", "num_reads", "percentage_used", "random_state", "sampler"),
    *("sampler_options", "scale", "shuffle", "xi"),
}
"""Always in a digest. Any other parameter is in it only when set, so that adding one spoils no journal."""


class Journal:
    """A file of finished cells.

    Each line is JSON: the format, its version, the sweep's digest and one entry. Since every line names its
    sweep, two that write to one file at once cannot be taken for each other.
    """

    def __init__(self, path: str | PathLike[str], digest: str) -> None:
        self.path = Path(path)
        self._start = f'["qviz journal", {JOURNAL_VERSION}, "{digest}", '.encode()
        content = self.path.read_bytes() if self.path.exists() else b""
        # A line without its end was being written when the sweep stopped.
        *lines, unfinished = content.split(b"\n")
        ours = all(line.startswith(self._start) for line in lines)
        if not ours or not self._start.startswith(unfinished[: len(self._start)]):
            raise ValueError(
                f"{self.path} is not the journal of this data and these settings. "
                "Repeat the earlier call to resume it, delete it, or choose another name."
            )
        try:
            entries = [json.loads(line)[-1] for line in lines]
        except ValueError as error:
            raise ValueError(f"{self.path} is damaged. Delete it to start again.") from error
        self.cells = {_as_cell(values): [Run(*run) for run in runs] for values, runs in entries}
        if unfinished:
            os.truncate(self.path, len(content) - len(unfinished))

    def add(self, cell: Cell, runs: list[Run]) -> None:
        with self.path.open("ab") as file:
            file.write(self._start + json.dumps([cell, runs]).encode() + b"]\n")


def _as_cell(values: list[Any]) -> Cell:
    """JSON has made lists of the cell, and of any tuple in it."""
    return tuple(tuple(value) if isinstance(value, list) else value for value in values)


def resumed(
    path: str | PathLike[str], experiment: Experiment, names: list[str]
) -> tuple[Journal, Experiment]:
    """Return the journal and the experiment that it records. One from release 0.1.0 keeps its defaults."""
    try:
        return Journal(path, _digest(experiment, names)), experiment
    except ValueError:
        unset = {
            name: old for name, old in _FIRST_DEFAULTS.items() if getattr(experiment.model, name) is None
        }
        former = experiment.changed(**unset)
        return Journal(path, _digest(former, names)), former


def _digest(experiment: Experiment, names: list[str]) -> str:
    """Return a name for everything but the grid's values that a cell's scores depend on."""
    splits = experiment.splits
    options = [getattr(splits, name) for name in (*Splits.OPTIONS, "room_for")]
    data = splits.values, splits.y, splits.groups, options
    samplers = {name: resolve(each) for name, each in experiment.samplers.items()}
    parameters = experiment.model.get_params(deep=False)
    defaults = type(experiment.model)().get_params(deep=False)
    first = {name: value for name, value in parameters.items() if name in _FIRST_PARAMETERS}
    added = [
        (name, value) for name, value in parameters.items() if name not in first and value != defaults[name]
    ]
    settings = repr((SCORES_VERSION, names, first, tuple(experiment.baselines)))
    try:
        return joblib.hash((settings, samplers, data, *added, *experiment.regressors.items()), "sha1")
    except (PicklingError, AttributeError) as error:
        raise ValueError("A journal cannot record a sampler that does not pickle. Leave it out.") from error
