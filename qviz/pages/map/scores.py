"""The views that measure the map: its accuracy, its reads, and how both change with more training."""

from typing import Any, ClassVar

from qviz.figures import mapping as figures
from qviz.figures.style import Figure
from qviz.pages.map import fitting
from qviz.pages.map.base import MapView
from qviz.pages.map.fitting import Mapped, Task
from qviz.pages.map.settings import MapSettings
from qviz.studies.accuracy import MapComparison, SizeCurve
from qviz.widgets.plot import Plot
from qviz.widgets.text import Table, Text, column, dim, reveal, row


class AccuracyView(MapView):
    hints: ClassVar = {
        "Score right up to the strokes, and see accuracy flattered": {"buffer": 0},
        "Score only far from them": {"buffer": 12},
    }

    def parts(self) -> list[Any]:
        self.table, self.why_not = Table(), Text(kind="warning")
        self.confusion, self.f1 = Plot(height=320), Plot(height=320)
        self.scores = column(self.table, row(self.confusion, self.f1))
        self.comparison: MapComparison | None = None
        return [self.why_not, self.scores]

    def present(self, s: MapSettings, task: Task) -> None:
        self.run(self._scored, fitting.compare, self.final, s.buffer)
        comparison = self.comparison if self.mapped and self.mapped.fit else None
        reveal(self.scores, comparison)
        if comparison:
            rows = [
                (
                    name,
                    f"{score.overall:.1%}",
                    f"{score.balanced:.1%}",
                    "" if fit.energy is None else f"{fit.energy:.1f}",
                )
                for name, fit, score in comparison.entries.values()
            ]
            header = ("Method", "Overall accuracy", "Balanced accuracy", "Lowest energy, round 1")
            title = f"Trained on the same {len(comparison.split.training):,} pixels"
            self.table.show(header, rows, title=title, caption=comparison.split.protocol + self.pruning)
            self.confusion.show(figures.confusion_matrix(comparison.score, self.page.painting.names))
            self.f1.show(figures.class_f1(comparison, self.page.painting.names))

    def _scored(self, scores: MapComparison | str | None) -> None:
        dim(not scores, self.scores)
        self.why_not.show(scores if isinstance(scores, str) else "")
        if scores:
            self.comparison = None if isinstance(scores, str) else scores
            self.page.refresh()


class ReadsView(MapView):
    hints: ClassVar = {
        "Weight the reads by the published rule": {"method": "softmax"},
        "Stack random bits instead": {"method": "stack", "sampler": "random"},
    }

    def parts(self) -> list[Any]:
        self.plot, self.note = Plot(height=440), Text()
        self.holder = column(self.plot)
        self.dimmed = [self.holder]
        return [self.holder, self.note]

    def present(self, s: MapSettings, task: Task) -> None:
        weighted = s.method != "qsvc"
        reveal(self.holder, weighted and self.mapped and self.mapped.fit)
        self.note.show(self.pruning.strip() if weighted else "A Q-SVM gives its 20 best reads equal weights.")
        if weighted and self.final:
            self.run(self.plot.show, _read_weights, self.final, dim=[self.plot])


def _read_weights(mapped: Mapped) -> Figure:
    assert mapped.fit
    return figures.read_weights(mapped.fit.read_scores())


class SizeView(MapView):
    """The report's Figure 10. It trains on the reference, which has more pixels than anyone paints."""

    submits = False
    hints: ClassVar = {"Use North Carolina, which has 20,000 pixels to train on": {"scene": "north-carolina"}}

    def parts(self) -> list[Any]:
        self.accuracy, self.time, self.note = Plot(height=440), Plot(height=440), Text()
        self.plots = row(self.accuracy, self.time)
        return [self.plots, self.note]

    def present(self, s: MapSettings, task: Task) -> None:
        classes = tuple(value for value in self.page.painting.names if value in task.source.names)
        reveal(self.plots, len(classes) > 1)
        if len(classes) < 2:
            return self.note.show("This needs a reference map, and two of its classes in the class list.")
        self.note.show(
            "These models train on the reference's pixels in the listed classes, not on the strokes."
        )
        self.run(
            self._grown, fitting.grow, task._replace(strokes=(), most=0), classes, s.buffer, dim=[self.plots]
        )

    def _grown(self, curve: SizeCurve) -> None:
        self.accuracy.show(figures.accuracy_by_size(curve))
        self.time.show(figures.time_by_size(curve))
