"""The views that measure the map: its accuracy, its reads, and how both change with more training."""

from collections.abc import Mapping
from math import isnan, nan
from typing import Any, ClassVar

from qviz.mapping import figures
from qviz.mapping.accuracy import Entry, Score
from qviz.mapping.experiments import SizeCurve
from qviz.mapping.page import fitting
from qviz.mapping.page.base import DATA, DETAILS, MODEL, MapView
from qviz.mapping.page.fitting import Task
from qviz.mapping.page.settings import MapSettings
from qviz.mapping.report import Tally
from qviz.svm.qmsvm import QMSVM
from qviz.ui.plot import Plot
from qviz.ui.text import Table, Text, column, reveal, row


class AccuracyView(MapView):
    controls = ("smooth", *DATA, *MODEL, *DETAILS)
    leading = ("smooth", "buffer", *MapView.leading)
    hints: ClassVar = {
        "Score right up to the strokes, and see accuracy flattered": {"buffer": 0},
        "Score only far from them": {"buffer": 12},
        "Go back to the usual buffer": {"buffer": None},
        "Score each pixel on its own": {"smooth": 0},
    }

    def parts(self) -> list[Any]:
        self.table, self.why_not = Table(), Text(kind="warning")
        self.confusion, self.f1 = Plot(height=380), Plot(height=380)
        self.verdict, self.classes = Text(kind="lead"), Table()
        self.shown = column(self.verdict, self.table, row(self.confusion, self.f1), self.classes)
        self.areas = self.results.add("areas", None, self.classes)
        self.scores = self.results.add("scores", None, self.why_not, self.shown)
        return [self.why_not, self.shown]

    def present(self, s: MapSettings, task: Task) -> None:
        if self.map.complete and self.map.value.fit:
            self.areas.ask(fitting.areas, self.map.value, s.smooth)
        scores = self.score(self.scores, s)
        reveal(self.shown, self.scores.last and not isinstance(self.scores.last, str))
        if scores is None:
            return
        self.why_not.show(scores if isinstance(scores, str) else "")
        if isinstance(scores, str):
            return
        rows = []
        for name, fit, score in scores.entries.values():
            energy = "" if fit.energy is None else f"{fit.energy:.1f}"
            rows.append((name, f"{score.overall:.1%}", f"{score.balanced:.1%}", energy))
        header = ("Method", "Overall accuracy", "Balanced accuracy", "Lowest energy, first QUBO")
        trained = f"Each method trained on the same {len(scores.split.training):,} pixels"
        title = "The last scene's model" if task.kept else trained
        more = "" if self.scores.complete else " More methods are to come."
        self.table.show(header, rows, title=title, caption=scores.split.protocol + self.caveats + more)
        self.verdict.show(_verdict(scores.entries) if self.scores.complete else "")
        _, names = self.page.legend.by_value
        self.confusion.show(figures.confusion_matrix(scores.score, names))
        self.f1.show(figures.class_f1(scores, names))
        if self.areas.value:
            self._show_classes(scores.score, self.areas.value, names, task.is_reduced)

    def _show_classes(self, score: Score, tally: Tally, names: Any, reduced: bool) -> None:
        shares = {n: pair for n, *pair in zip(score.classes, score.users, score.producers, strict=True)}
        total, rows = sum(tally.counts.values()) or 1, []
        for value, count in tally.counts.items():
            area = f"{tally.hectares[value]:,.1f} ha" if tally.hectares else f"{count / total:.1%} of the map"
            cells = ["" if isnan(share) else f"{share:.1%}" for share in shares.get(value, (nan, nan))]
            rows.append((names[value], f"about {area}" if reduced else area, *cells))
        caption = (
            "User's accuracy is how often a class on the map is right. Producer's accuracy is how much of "
            "the true class the map finds. The Paint tab exports this table, with areas from every pixel."
        )
        header = ("Class", "Mapped area", "User's accuracy", "Producer's accuracy")
        self.classes.show(header, rows, title="Each class", caption=caption)

    def headline(self) -> str:
        return self.verdict.text if self.scores.complete else ""


def _verdict(entries: Mapping[str, Entry]) -> str:
    """Say how each way of combining reads does on the sampler's and on random bits."""
    scores = {key: f"{entry.score.overall:.1%}" for key, entry in entries.items()}
    if "random" not in scores:
        return f"The map's accuracy is {next(iter(scores.values()))}."
    ways = {"stacked": "With stacking", "published": "Under the published rule", "annealed": "In the Q-SVMs"}
    return " ".join(
        f"{ways[key]}, the sampler's reads score {score} and random bits "
        f"{scores.get(f'random {key}', scores['random'])}."
        for key, score in scores.items()
        if key in ways
    )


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
        weighted = isinstance(task.kept.fit.model, QMSVM) if task.kept else s.method != "qsvc"
        reveal(self.holder, weighted and self.map.last and self.map.last.fit)
        self.note.show(self.caveats.strip() if weighted else "A Q-SVM gives its 20 best reads equal weights.")
        if weighted and self.map.complete and self.map.value.fit:
            pixels = self.map.value.fit.pixels
            self.weights.ask(figures.read_weights, self.map.value.model, pixels.values, pixels.labels)


class SizeView(MapView):
    """The RAISE report's Figure 10. It trains on the reference, which has more pixels than anyone paints."""

    follows_strokes = False
    controls = tuple(name for name in MapView.controls if name not in ("keep_model", "training_pixels"))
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
            "As in the RAISE report's Figure 10, these models train on the reference's pixels in the listed "
            "classes, not on the strokes, and nothing is smoothed."
        )
        # Blanking what the curve does not use keeps a new stroke from starting it again.
        self.curve.ask(fitting.grow, task._replace(strokes=(), most=0), reference, classes, s.buffer)

    def _grown(self, curve: SizeCurve) -> None:
        self.accuracy.show(figures.accuracy_by_size(curve))
        self.time.show(figures.time_by_size(curve))
