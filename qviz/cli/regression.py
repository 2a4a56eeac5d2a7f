"""`qviz compare`, `qviz sweep` and `qviz tune`."""

import sys
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from qviz.cli.progress import progress_bar
from qviz.outputs import check_output, drafting
from qviz.runtime import last

if TYPE_CHECKING:
    import pandas as pd

    from qviz.data.columns import Rows
    from qviz.data.datasets import NamedTable

TableName = Annotated[
    str, Argument(metavar="TABLE", help="A CSV, TSV or xlsx file, or one of curves, mlpf and chlorophyll.")
]
Target = Annotated[str | None, Option(help="The column to predict.")]
Output = Annotated[Path | None, Option("--output", "-o", help="A CSV or xlsx file for every split's scores.")]
Features = Annotated[list[str] | None, Option(help="A column to predict from; repeat it. Default: all.")]
Groups = Annotated[list[str] | None, Option(help="Keep rows that agree in this column on one side.")]
Ungrouped = Annotated[bool, Option("--ungrouped", help="Let repeated rows fall on both sides of a split.")]
Samplers = Annotated[str, Option(help="Names, separated by commas. Random bits are always added.")]
Baselines = Annotated[str, Option(help="Any of svr, tuned-svr, least-squares and printed-svr, with commas.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="An argument of qviz.compare, such as K=4; repeat it."),
]
Kernel = Annotated[str, Option(help="rbf, or a simulated quantum feature map: angle, zz or reupload.")]
Qubits = Annotated[int | None, Option(help="Of a quantum kernel. Default: 4, or for angle all features.")]
SplitCount = Annotated[int, Option(help="How many splits to score on.")]
TrainSize = Annotated[int, Option(help="Training rows in each split.")]
Seed = Annotated[int, Option(help="Decides the splits and the reads.")]
PaidSeconds = Annotated[float, Option(help="Seconds of Leap time that paid samplers may spend.")]
_READING = "How to read the table (found from the file by default)"
Header = Annotated[int | None, Option(help="The row of names, counted from 0.", rich_help_panel=_READING)]
Separator = Annotated[str | None, Option(help='Between cells, such as ";" or tab.', rich_help_panel=_READING)]
Decimal = Annotated[str | None, Option(help='The decimal mark: "." or ",".', rich_help_panel=_READING)]
Encoding = Annotated[str | None, Option(help="Such as utf-8 or cp1251.", rich_help_panel=_READING)]
Sheet = Annotated[str | None, Option(help="The name of a workbook's sheet.", rich_help_panel=_READING)]
Missing = Annotated[
    list[str] | None, Option(help="A cell that means no value; repeat it.", rich_help_panel=_READING)
]
_SWITCHES = dict.fromkeys(("true", "yes", "on"), "True") | dict.fromkeys(("false", "no", "off"), "False")


def compare(
    table: TableName,
    target: Target = None,
    output: Output = None,
    feature: Features = None,
    group: Groups = None,
    ungrouped: Ungrouped = False,
    samplers: Samplers = "anneal,neal,emulator",
    baselines: Baselines = "svr,tuned-svr,least-squares",
    kernel: Kernel = "rbf",
    qubits: Qubits = None,
    settings: Settings = None,
    splits: SplitCount = 10,
    train_size: TrainSize = 20,
    seed: Seed = 0,
    budget: PaidSeconds = 0.0,
    header: Header = None,
    sep: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
) -> None:
    """Compare Q-SVR's R² across samplers, beside random bits and classical baselines."""
    from qviz.regression.comparison import whole_comparison
    from qviz.regression.experiment import Experiment

    _check_output(output, table)
    methods = {"samplers": _listed(samplers), "baselines": _listed(baselines)}
    splitting = {"splits": splits, "train_size": train_size, "random_state": seed}
    options: dict[str, Any] = methods | splitting | _options(settings, kernel, qubits)
    source = _table(
        table, header=header, sep=sep, decimal=decimal, encoding=encoding, sheet=sheet, missing=missing
    )
    rows = _rows(source, target, feature, [] if ungrouped else group)
    experiment = Experiment.of(rows.X, rows.y, rows.groups, **options)
    with _running(budget):
        result = whole_comparison(experiment)
    reasons = [result.failures.get(name, "") for name in experiment.chosen_samplers]
    if reasons and all(reasons) and result.model is None:
        raise ValueError(f"No sampler ran. {reasons[0]}")
    _report(result.readable(), result.frame, output)
    print(result.caption(), *result.warnings(), sep="\n")


def sweep(
    table: TableName,
    grid: Annotated[list[str], Option(metavar="NAME=A,B,…", help="A setting and its values; repeat it.")],
    output: Annotated[Path, Option("--output", "-o", help="The CSV or xlsx file to write.")],
    target: Target = None,
    feature: Features = None,
    group: Groups = None,
    ungrouped: Ungrouped = False,
    samplers: Samplers = "anneal",
    baselines: Baselines = "svr",
    kernel: Kernel = "rbf",
    qubits: Qubits = None,
    settings: Settings = None,
    splits: SplitCount = 10,
    train_size: TrainSize = 20,
    seed: Seed = 0,
    budget: PaidSeconds = 0.0,
    jobs: Annotated[int, Option(help="Local worker processes; -1 is one a core.")] = 1,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to run on.")] = None,
    header: Header = None,
    sep: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
) -> None:
    """Score a grid of Q-SVR settings on validation rows. Run it again to resume after an interruption."""
    from qviz.regression.experiment import Experiment
    from qviz.regression.sweeps import sweeps

    _check_output(output, table)
    methods = {"samplers": _listed(samplers), "baselines": _listed(baselines)}
    splitting = {"splits": splits, "train_size": train_size, "random_state": seed}
    options: dict[str, Any] = methods | splitting | _options(settings, kernel, qubits)
    source = _table(
        table, header=header, sep=sep, decimal=decimal, encoding=encoding, sheet=sheet, missing=missing
    )
    rows = _rows(source, target, feature, [] if ungrouped else group)
    experiment = Experiment.of(rows.X, rows.y, rows.groups, **options)
    axes = {name: [_value(each) for each in _listed(text)] for name, text in _pairs(grid).items()}
    journal = output.with_name(output.name + ".journal")
    with _running(budget):
        steps = sweeps(experiment, axes, jobs=jobs, scheduler=scheduler, journal=journal)
        start = next(steps)
        if start.cells:
            print(f"Resuming: {len(start.cells):,} cells are in {journal}.", file=sys.stderr)
        result = last(chain([start], steps))
    scores = result.frame.groupby([*axes, "sampler"], sort=False, dropna=False)["r2"]
    means = scores.mean(skipna=False).unstack(sort=False)
    print("Mean R² on validation rows:")
    _report(means.rename_axis(columns=None).reset_index(), result.frame, output)
    # A journal with cells of another grid is still someone's unfinished work.
    if len(result.cells) == prod(map(len, result.grid.values())):
        journal.unlink()
    if note := experiment.kernel_note:
        print(note)
    for method in experiment.chosen_samplers:
        if best := result.best(method):
            print(f"Best for {method}: " + " ".join(f"{name}={value}" for name, value in best.items()))


def tune(
    table: TableName,
    target: Target = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A CSV or xlsx file for the trials.")
    ] = None,
    feature: Features = None,
    group: Groups = None,
    ungrouped: Ungrouped = False,
    sampler: Annotated[str, Option(help="What to tune for. A paid one is never called.")] = "anneal",
    kernel: Kernel = "rbf",
    qubits: Qubits = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter to hold, such as K=3.")
    ] = None,
    seed: Annotated[int, Option(help="Decides the folds and the reads.")] = 0,
    header: Header = None,
    sep: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
) -> None:
    """Find good Q-SVR settings by cross-validation, beside a classical SVR that gets the same search."""
    from qviz.regression.tuning import search_of, tunings

    _check_output(output, table)
    options: dict[str, Any] = {"sampler": sampler, "random_state": seed} | _options(settings, kernel, qubits)
    source = _table(
        table, header=header, sep=sep, decimal=decimal, encoding=encoding, sheet=sheet, missing=missing
    )
    rows = _rows(source, target, feature, [] if ungrouped else group)
    with _running(0):
        result = last(tunings(search_of(rows.X, rows.y, rows.groups, **options)))
    annealed = result.trials[result.trials.method == "qsvr"].drop(columns="method")
    _report(annealed.dropna(axis=1, how="all"), result.trials, output)
    print(result.note, f"Cross-validated R²: {result.score:.3f}, and {result.svr_score:.3f} for a tuned SVR.")
    print("Best: " + ", ".join(f"{name}={value!r}" for name, value in result.settings.items()))


def _check_output(output: Path | None, table: str) -> None:
    from qviz.data.tables import check_table_name

    if output:
        check_table_name(output)
        check_output(output, inputs=[table])


def _table(source: str, **choices: Any) -> "NamedTable | pd.DataFrame":
    from qviz.data.datasets import TABLES, load_table
    from qviz.data.tables import read_table

    given = {name: value for name, value in choices.items() if value is not None}
    if source not in TABLES or Path(source).is_file():
        return read_table(source, **given)
    if given:
        raise ValueError(f"--{min(given)} is for a file, and {source} is a built-in table. Leave it out.")
    return load_table(source)


def _rows(table: "NamedTable | pd.DataFrame", *columns: Any) -> "Rows":
    from qviz.data.columns import choose_columns

    rows = choose_columns(table, *columns)
    print(rows.description, rows.warning, file=sys.stderr)
    return rows


def _options(settings: list[str] | None, kernel: str, qubits: int | None) -> dict[str, Any]:
    from qviz.regression.protocols import named_kernel

    texts, lists = _pairs(settings or []), ("samplers", "baselines", "rules")
    if clash := texts.keys() & {"X", "y", "groups", "model", "sampler_options"}:
        raise ValueError(f"--set cannot give {min(clash)}. Use the column options, or a setting's own name.")
    options = {name: _listed(text) if name in lists else _value(text) for name, text in texts.items()}
    if qubits is not None and kernel == "rbf":
        raise ValueError("--qubits is for a quantum kernel. Add --kernel angle, zz or reupload.")
    return {"kernel": named_kernel(kernel, qubits)} | options


def _pairs(texts: list[str]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in pairs:
            raise ValueError(f"Cannot use {text!r}. Write NAME=VALUE, as in K=3, once for each name.")
        pairs[name] = value
    return pairs


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _value(text: str) -> Any:
    try:
        return literal_eval(_SWITCHES.get(text.lower(), text))
    except (ValueError, SyntaxError):
        return text


@contextmanager
def _running(seconds: float) -> Iterator[None]:
    from qviz.annealing import Budget

    with Budget(seconds, "Allow it with --budget SECONDS.").active(), progress_bar():
        yield


def _report(summary: "pd.DataFrame", frame: "pd.DataFrame", output: Path | None) -> None:
    from qviz.data.tables import write_table

    print(summary.to_string(index=False, na_rep="", float_format="{:.4g}".format))
    for note in dict.fromkeys(frame.get("note", ())):
        if note:
            print(note, file=sys.stderr)
    if output:
        with drafting(output.resolve()) as draft:
            write_table(frame, draft)
