"""The views that measure the map: its accuracy, its reads, and how both change with more training."""

from typing import Any, ClassVar

from qviz.mapping import figures
from qviz.mapping.experiments import SizeCurve
from qviz.mapping.page import fitting
from qviz.mapping.page.base import MapView
from qviz.mapping.page.fitting import Task
from qviz.mapping.page.settings import MapSettings
from qviz.ui.plot import Plot
from qviz.ui.text import Table, Text, column, reveal, row


class AccuracyView(MapView):
    hints: ClassVar = {
        "Score right up to the strokes, and see accuracy flattered": {"buffer": 0},
        "Score only far from them": {"buffer": 12},
    }

    def parts(self) -> list[Any]:
        self.table, self.why_not = Table(), Text(kind="warning")
        self.confusion, self.f1 = Plot(height=320), Plot(height=320)
        self.shown = column(self.table, row(self.confusion, self.f1))
        self.scores = self.results.add("scores", None, self.why_not, self.shown)
        return [self.why_not, self.shown]

    def present(self, s: MapSettings, task: Task) -> None:
        scores = self.score(self.scores, s)
        reveal(self.shown, self.scores.last and not isinstance(self.scores.last, str))
        if scores is None:
            return
        self.why_not.show(scores if isinstance(scores, str) else "")
        if isinstance(scores, str):
            return
        rows = [
            (
                name,
                f"{score.overall:.1%}",
                f"{score.balanced:.1%}",
                "" if fit.energy is None else f"{fit.energy:.1f}",
            )
            for name, fit, score in scores.entries.values()
        ]
        header = ("Method", "Overall accuracy", "Balanced accuracy", "Lowest energy, round 1")
        title = f"Trained on the same {len(scores.split.training):,} pixels"
        more = "" if self.scores.complete else " More methods are to come."
        self.table.show(header, rows, title=title, caption=scores.split.protocol + self.pruning + more)
        _, names = self.page.canvas.painting.legend
        self.confusion.show(figures.confusion_matrix(scores.score, names))
        self.f1.show(figures.class_f1(scores, names))


class ReadsView(MapView):
    hints: ClassVar = {
        "Weight the reads by the published rule": {"method": "softmax"},
        "Stack random bits instead": {"method": "stack", "sampler": "random"},
    }

    def parts(self) -> list[Any]:
        self.plot, self.note = Plot(height=440), Text()
        self.holder = column(self.plot)
        self.map.parts += (self.note,)
        self.weights = self.results.add("weights", self.plot.show, self.holder)
        return [self.holder, self.note]

    def present(self, s: MapSettings, task: Task) -> None:
        weighted = s.method != "qsvc"
        reveal(self.holder, weighted and self.map.last and self.map.last.fit)
        self.note.show(self.pruning.strip() if weighted else "A Q-SVM gives its 20 best reads equal weights.")
        if weighted and self.map.complete and self.map.value.fit:
            pixels = self.map.value.fit.pixels
            self.weights.ask(figures.read_weights, self.map.value.model, pixels.values, pixels.labels)


class SizeView(MapView):
    """The report's Figure 10. It trains on the reference, which has more pixels than anyone paints."""

    submits = False
    hints: ClassVar = {"Use North Carolina, which has 20,000 pixels to train on": {"scene": "north-carolina"}}

    def parts(self) -> list[Any]:
        self.accuracy, self.time, self.note = Plot(height=440), Plot(height=440), Text()
        self.plots = row(self.accuracy, self.time)
        self.curve = self.results.add("curve", self._grown, self.plots)
        return [self.plots, self.note]

    def present(self, s: MapSettings, task: Task) -> None:
        reference, listed = self.page.reference, self.page.canvas.painting.classes
        classes = tuple(entry.value for entry in listed if reference and entry.id in reference.names)
        reveal(self.plots, len(classes) > 1)
        if self.page.reference_pending:
            return self.note.show("")
        if len(classes) < 2:
            return self.note.show("This needs a reference map, and two of its classes in the class list.")
        self.note.show(
            "These models train on the reference's pixels in the listed classes, not on the strokes."
        )
        self.curve.ask(fitting.grow, task._replace(strokes=(), most=0), reference, classes, s.buffer)

    def _grown(self, curve: SizeCurve) -> None:
        self.accuracy.show(figures.accuracy_by_size(curve))
        self.time.show(figures.time_by_size(curve))
