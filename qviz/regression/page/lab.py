"""What the regression views share: the side panel, its notes, and the line of facts about the QUBO."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from qviz.annealing import SAMPLERS, TooLarge, chain_markers, describe, qubits_needed
from qviz.regression.page import source
from qviz.regression.page.settings import (
    AUTOMATIC_XI,
    CHAIN,
    CHIP,
    COLUMNS,
    KERNEL,
    QUANTUM_KERNEL,
    UNGROUPED,
    RegressionSettings,
    is_present,
)
from qviz.regression.protocols import CONTROL, SEARCHED
from qviz.svm.qsvr import FEW_ROWS
from qviz.svm.qsvr_ensemble import members_of
from qviz.ui.text import Text
from qviz.ui.view import View

if TYPE_CHECKING:
    from qviz.regression.page import RegressionPage

QUBO = ("K", "B", "xi", "chain")
MODEL = ("P", "beta", "epsilon", "gamma", "num_reads", "percentage_used", "combine", "train_size")
SPLITS = ("splits", "test_size", "protocol", "tune", "tune_as", "printed_c", "seed")


class Facts(NamedTuple):
    line: str
    chain_note: str
    chain_marks: dict[str, float]


def facts(model: Any, settings: RegressionSettings) -> Facts:
    """Describe the QUBO of a fitted Q-SVR, or of an ensemble's first member."""
    members = members_of(model)
    problem = members[0].problem_
    try:
        qubits = f"{qubits_needed(problem.num_variables):,} qubits on a chip"
        strength = members[0].chain_strength_ or 1.0
        note = f"Absolute: {strength:,.4g}."
        marks = {name: at * settings.chain / strength for name, at in chain_markers(problem).items()}
    except TooLarge as error:
        qubits, note, marks = f"more than the {error.largest} that a chip holds", "", {}
    blocks = f" in each of {len(members)} blocks" if len(members) > 1 else ""
    line = f"{problem.num_variables:,} variables{blocks} · {qubits} · C = {model.C_:.4g}"
    marks = {name: float(f"{at:.3g}") for name, at in marks.items() if 0.01 <= at <= 100}
    return Facts(f"{line} · {model.num_reads:,} reads per sampler", note, marks)


class LabView(View):
    page: RegressionPage
    front: tuple[str, ...] = ()
    """Controls that come first."""
    tunes = True
    """Whether the view tunes on each split when the settings say so."""

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        has_columns = self.page.uses_own and hasattr(self.page.data.get("table"), "columns")
        data = ("data", "table", *(COLUMNS if has_columns else ()))
        samplers = () if "shown_sampler" in self.front else ("samplers",)
        model = (*MODEL, "block_size", "rebalance", "scale")
        chip = (name for name in CHIP if name not in QUBO)
        return (*self.front, *QUBO, *KERNEL, *data, *samplers, *model, *chip, *SPLITS)

    def chosen_table(self) -> Any:
        """Return the user's table or the name of a built-in one, or raise if the user's is missing."""
        return self.page.table if self.page.uses_own else self.page.settings.data

    def annotate(self, samplers: tuple[str, ...]) -> None:
        """Give the controls their notes and choices, for a view that runs `samplers`. For `update`."""
        page, settings = self.page, self.page.settings
        used = {name for sampler in filter(is_present, samplers) for name in describe(sampler).settings}
        names = (*SAMPLERS, *settings.samplers, settings.shown_sampler, settings.swept_sampler)
        labels = {name: describe(name).label if is_present(name) else f"{name} (missing)" for name in names}
        free = {
            name: label for name, label in labels.items() if not (is_present(name) and describe(name).paid)
        }
        page.describe("samplers", choices={name: label for name, label in labels.items() if name != CONTROL})
        page.describe("shown_sampler", choices=labels)
        page.describe("swept_sampler", choices=free)
        for name in self._without_effect(used):
            page.describe(name, hidden=True)
        if settings.kernel != "rbf":
            page.describe("qubits", folded=False)
        if page.uses_own:
            page.describe("target", folded=False)
        if hasattr(table := page.data.get("table"), "columns"):
            self._offer_columns(table)

    def _without_effect(self, used: set[str]) -> list[str]:
        """Return the controls that change nothing, given the settings that the samplers use."""
        settings = self.page.settings
        idle = [name for name in CHIP if ("chain_strength" if name in CHAIN else name) not in used]
        if "kernel" in self.controls:
            idle += QUANTUM_KERNEL if settings.kernel == "rbf" else ["gamma"]
        if settings.xi != AUTOMATIC_XI or settings.block_size or settings.train_size >= FEW_ROWS:
            idle += ["rebalance"]
        if not self.tunes:
            idle += ["tune", "tune_as"]
        elif not settings.tune:
            idle += ["tune_as"]
        elif settings.tune_as == "report":
            idle += ["epsilon", "gamma"]
        else:
            idle += [*SEARCHED, *CHAIN, "angle", "rebalance"]
            self.page.describe("tune", folded=False)
        return [*idle, "combine"] if settings.block_size and "block_size" in self.controls else idle

    def _offer_columns(self, table: Any) -> None:
        settings = self.page.settings
        groups = {"": "Rows with equal features", UNGROUPED: "Nothing"}
        self.page.describe("target", choices={name: name for name in source.targets(table)})
        self.page.describe("features", choices={name: name for name in table if name != settings.target})
        self.page.describe("group", choices=groups | {name: f"Equal {name}" for name in table})

    def show_facts(self, line: Text, model: Any) -> None:
        """Describe a model's QUBO in `line` and under the chain slider. For a result's `draw`."""
        found = facts(model, self.page.settings)
        self.page.describe("qubits", note=model.kernel_note_)
        line.show(found.line)
        self.page.describe("chain", note=found.chain_note, marks=found.chain_marks)
