"""What the regression views share: the side panel, its notes, and the line of facts about the QUBO."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from qviz.annealing import SAMPLERS, TooLarge, chain_markers, describe, qubits_needed
from qviz.pages.regression.settings import CHIP, RegressionSettings, is_present
from qviz.pages.regression.source import UNGROUPED
from qviz.pages.view import View
from qviz.studies.columns import numeric_columns
from qviz.studies.experiment import CONTROL
from qviz.svm.qsvr_ensemble import members_of

if TYPE_CHECKING:
    from qviz.pages.regression import RegressionPage

QUBO = ("K", "B", "xi", "chain")
MODEL = ("P", "beta", "epsilon", "gamma", "num_reads", "percentage_used", "combine", "train_size")
SPLITS = ("splits", "test_size", "protocol", "tune", "printed_c", "seed")


class Facts(NamedTuple):
    line: str
    chain_note: str
    chain_marks: dict[str, float]


def facts(model: Any, settings: RegressionSettings) -> Facts:
    """Describe the QUBO of a fitted Q-SVR, or of an ensemble's first member."""
    members = members_of(model)
    problem = members[0].problem_
    try:
        qubits = f"{qubits_needed(problem.num_variables):,} qubits"
        strength = members[0].chain_strength_ or 1.0
        note = f"Absolute: {strength:,.4g}. "
        marks = {name: at * settings.chain / strength for name, at in chain_markers(problem).items()}
    except TooLarge as error:
        qubits, note, marks = f"too many for a chip ({error.largest})", "", {}
    blocks = f" in each of {len(members)} blocks" * (len(members) > 1)
    line = f"{problem.num_variables:,} variables{blocks} · {qubits} · C = {model.C_:.4g}"
    marks = {name: float(f"{at:.3g}") for name, at in marks.items() if 0.01 <= at <= 100}
    return Facts(f"{line} · {model.num_reads:,} reads per sampler", note, marks)


class LabView(View):
    page: RegressionPage
    front: tuple[str, ...] = ()
    """Controls that come first."""
    _described: Any = None

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        own = self.page.settings.data == "own" and "table" in self.page.data
        data = ("data", "table", *("target", "group", "features") * own)
        samplers = () if {"shown_sampler", "swept_sampler"} & set(self.front) else ("samplers",)
        model = (*MODEL, "block_size", "scale")
        return (*self.front, *QUBO, *data, *samplers, *model, *CHIP[1:], *SPLITS)

    def annotate(self, samplers: tuple[str, ...], found: Facts | None = None) -> None:
        """Give the controls their notes and choices, for a view that runs `samplers`."""
        page = self.page
        used = {name for sampler in filter(is_present, samplers) for name in describe(sampler).settings}
        names = (*SAMPLERS, *page.settings.samplers, page.settings.shown_sampler, page.settings.swept_sampler)
        labels = {name: describe(name).label if is_present(name) else f"{name} (missing)" for name in names}
        free = {
            name: label for name, label in labels.items() if not (is_present(name) and describe(name).paid)
        }
        page.describe("samplers", choices={name: label for name, label in labels.items() if name != CONTROL})
        page.describe("shown_sampler", choices=labels)
        page.describe("swept_sampler", choices=free)
        for name in CHIP:
            idle = ("chain_strength" if name in ("chain", "chain_unit") else name) not in used
            absolute = found.chain_note if found and name == "chain" else ""
            page.describe(name, note=absolute + "No effect on the chosen samplers." * idle)
        if found:
            page.describe("chain", marks=found.chain_marks)
        for name in ("epsilon", "gamma"):
            page.describe(name, note="Picked on validation rows." * page.settings.tune)
        page.describe("combine", note="Each member picks its own." * bool(page.settings.block_size))
        if (table := page.data.get("table")) is not None and table is not self._described:
            self._described, numeric = table, {name: name for name in numeric_columns(table)}
            groups = {"": "Rows with equal features", UNGROUPED: "Nothing"}
            page.describe("target", choices=numeric)
            page.describe("features", choices=numeric)
            page.describe("group", choices=groups | {name: f"Equal {name}" for name in table})
