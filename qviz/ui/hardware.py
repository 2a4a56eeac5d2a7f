"""The Submit button: the only way from a page to a paid sampler.

A page's own studies run under a budget of zero, so they can use paid reads that are on disk but never buy
any. Submit runs the same study once under a real budget, and the page then finds the reads on disk.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from qviz.annealing import Budget, describe
from qviz.annealing.budget import SharedBudget
from qviz.annealing.samplers.leap import job_seconds
from qviz.runtime import stages
from qviz.ui.server import is_served, server_folder
from qviz.ui.text import Box, Text, reveal
from qviz.ui.view import View

_RAISE_IT = "The host sets the budget with QVIZ_QPU_SECONDS."
_PRESS_AGAIN = "One press spends no more than its button showed. Check its price, and press it again."


@cache
def kernel_budget() -> Budget:
    """Return the paid time that this kernel's pages share, and under a server all of its kernels."""
    seconds = float(os.environ.get("QVIZ_QPU_SECONDS", 10))
    if folder := server_folder():
        return SharedBudget(folder / "qviz-budget.sqlite", seconds, _RAISE_IT)
    return Budget(seconds, _RAISE_IT)


class HardwarePanel(Box):
    """Hidden until `offer` names a paid sampler."""

    def __init__(self, view: View) -> None:
        self._view = view
        view.results.unpaid = partial(Budget, 0, "A page submits only when you press its Submit button.")
        self._study: Callable[[], Any] = lambda: None
        self._seconds = 0.0
        self.button = view.button(
            "Submit", self._submit, "Send the problems on show to D-Wave.", primary=True
        )
        self.note, self.outcome = Text(), Text(kind="warning")
        super().__init__("toolbar")

    def offer(
        self,
        samplers: Iterable[Any],
        study: Callable[[], Any],
        *,
        jobs: int,
        num_reads: int,
        anneal_time: float | None = None,
        variables: int = 0,
    ) -> None:
        """Price `study`: at most `jobs` problems of `variables` on each sampler. Call this in `update`."""
        paid = [sampler for sampler in samplers if describe(sampler).paid]
        self._study = study
        self._seconds = jobs * sum(
            job_seconds(sampler, num_reads, anneal_time, variables) for sampler in paid
        )
        self.children = (self.button, self.note, self.outcome) if paid else ()
        reveal(self, paid)
        if not paid:
            return
        self.button.description = f"Submit to D-Wave: about {self._seconds:.2g} s"
        self.button.disabled = bool(objection := self._objection())
        self.note.show(
            objection
            or f"Up to {jobs * len(paid):,} paid jobs; reads saved earlier are free. "
            f"{kernel_budget().spent:.2g} s of the {kernel_budget().seconds:g} s budget are spent."
        )

    def _objection(self) -> str:
        # Only in the user's own kernel is the account theirs to spend unasked.
        if os.environ.get("QVIZ_ALLOW_QPU", "0" if is_served() else "1") != "1":
            return (
                "This server does not submit to D-Wave. Its host can start qviz with --allow-qpu, "
                "or Voila with QVIZ_ALLOW_QPU=1."
            )
        budget = kernel_budget()
        if self._seconds > (left := max(budget.seconds - budget.spent, 0)):
            return f"Only {left:.2g} s of the budget are left. Ask for fewer jobs or reads. {_RAISE_IT}"
        return ""

    def _submit(self) -> None:
        # A browser can press a disabled button.
        if objection := self._objection():
            raise ValueError(objection)
        study = self._study
        shown = Budget(self._seconds, _PRESS_AGAIN)

        def buy() -> Iterator[None]:
            try:
                with kernel_budget().active():
                    yield from stages(study())
            finally:
                self.outcome.show(shown.failures[0] if shown.failures else "")
                self._view.page.recompute()

        self.outcome.show("")
        # The study's own results are not drawn, since the settings may have moved on.
        self._view.page.start(buy, budget=shown)
