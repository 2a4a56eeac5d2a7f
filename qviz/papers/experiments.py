"""The two papers' experiments. Each returns its figures, and our values beside the published ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from qviz.alignment.figures.qubit import bloch_figure
from qviz.alignment.figures.toy import overlay_figure, peak_figure
from qviz.alignment.figures.training import gradual_figure, scaling_figure
from qviz.alignment.samples import Samples
from qviz.alignment.scaling import gradual, mean_against_size
from qviz.alignment.toy import peak_fits, period, toy_landscape
from qviz.data.builtin_scenes import LabelledScene, load_scene
from qviz.data.datasets import load_curves
from qviz.mapping import figures as mapping
from qviz.mapping.experiments import SIZES, compare_maps, size_curve
from qviz.mapping.pixels import Pixels
from qviz.plotting.style import BLUE, GREEN, ORANGE, Figure
from qviz.regression import protocols
from qviz.regression.comparison import Comparison, reproduce
from qviz.regression.figures import comparison as regression
from qviz.regression.protocols import CONTROL
from qviz.runtime import last
from qviz.search.figures import curves_figure
from qviz.search.published import HYBRID, extrapolation
from qviz.search.workflow import replay_search
from qviz.svm.qmsvm import PUBLISHED, QMSVM
from qviz.svm.rules import NUMBERED_RULES, RULES

PICTURE = "picture only"
TABLE_1 = (8.3972, 10.9985, 10.8751, 11.0827, 11.3701, 10.6614, 11.4035)
"""The report's mean squared errors: SVR, then rules 1 to 6."""
LAND_COVER = {1: ORANGE, 5: GREEN, 6: BLUE}
"""Developed, forest and water, in the colours of the report's building, pervious surface and water."""


class Row(NamedTuple):
    quantity: str
    published: float | str
    ours: float
    random_bits: float = np.nan
    form: str = ".3f"


class Result(NamedTuple):
    figures: Sequence[Figure] = ()
    rows: Sequence[Row] = ()
    skipped: str = ""
    """Why nothing was computed."""


def find_best_gamma() -> Result:
    gammas = np.linspace(0, period(10), 10_001)
    best = gammas[toy_landscape(10, gammas).argmax()]
    return Result([bloch_figure(10, best)], [Row("Best γ for N = 10", f"π(N − 1) = {9 * np.pi:.3f}", best)])


def measure_peak(step: float = 0.01) -> Result:
    paper, _ = peak_fits(50)
    before, height, after = toy_landscape(50, paper.mu + np.array([-step, 0, step]))
    width = step * np.sqrt(height / (2 * height - before - after))
    rows = [
        Row("Height of the peak", f"1/√2 = {paper.height:.3f}", height),
        Row("Its width σ at N = 50, from the curvature", f"eq. 6: {paper.sigma:.3f}", width),
    ]
    return Result([overlay_figure([4, 10, 50]), peak_figure(50, paper.mu)], rows)


def fit_scaling() -> Result:
    means = mean_against_size()
    return Result([scaling_figure(means)], [Row("Fitted exponent", "close to −1", means.power_law[0])])


def add_points(pool: int = 1000) -> Result:
    runs = [gradual(pixels, pool=pool) for pixels in (None, Samples.from_scene("38-cloud"))]
    rows = [Row(f"Exponent: {run.name}", "about −1", run.power_law[0]) for run in runs]
    return Result([gradual_figure(runs, pool)], rows)


def _row(result: Comparison, quantity: str, published: float | str, method: str, *which: str) -> Row:
    """Return the mean of a measure under a rule, and the control's if `method` is a sampler."""
    control = result.mean(CONTROL, *which) if method in result.experiment.samplers else np.nan
    return Row(quantity, published, result.mean(method, *which), control)


def fit_chlorophyll() -> Result:
    result = reproduce("table1")
    rows = [_row(result, "Mean squared error: SVR", TABLE_1[0], "svr", "mse")] + [
        _row(result, f"Q-SVR, rule {RULES[rule]}", published, "emulator", "mse", rule)
        for rule, published in zip(NUMBERED_RULES[:6], TABLE_1[1:], strict=True)
    ]
    return Result([regression.rules(result, "mse")], rows)


def stop_runs_early() -> Result:
    search = replay_search(load_curves("curves"), fraction=0.25, random_state=1)
    early, final = search.curves.losses[:, [search.curves.column(search.seen), -1]].T
    agreement = spearmanr(early, final).statistic
    rows = [Row("Rank correlation of early and final accuracy", PICTURE, agreement)]
    return Result([curves_figure(search)], rows)


def predict_one_split() -> Result:
    result = reproduce("figure4", splits=1, samplers=("anneal",))
    rows = [_row(result, "R²: SVR", 0.83, "tuned-svr"), _row(result, "R²: Q-SVR", "0.80", "anneal")]
    return Result([regression.predicted(result, "final accuracy")], rows)


def predict_forty_splits() -> Result:
    result, published = extrapolation(), protocols.FIGURE_4
    rows = [_row(result, "Mean R²: SVR", published["SVR"], "tuned-svr")]
    for method in ("emulator", "anneal"):
        label = result.experiment.label(method)
        rows.append(_row(result, f"Q-SVR, {label}", published["QPU"], method))
        rows.append(Row(f"pQSVR, {label}", published["pQSVR"], result.mean(f"pQSVR, {label}")))
    rows.append(_row(result, "Least squares", published["least squares"], "least-squares"))
    rows.append(Row(HYBRID, published["hybrid"], result.mean(HYBRID)))
    for method in ("tuned-svr", "emulator", "anneal", HYBRID):
        said = PICTURE if method == "tuned-svr" else "slightly above SVR"
        best = max(result.values(method).values())
        rows.append(Row(f"Best R²: {result.experiment.label(method)}", said, best))
    return Result([regression.scores(result)], rows)


def _means(result: Comparison, method: str, swapped: float, standard: float | str) -> list[Row]:
    return [
        _row(result, "Mean R², arguments swapped as the authors did", swapped, method, "r2_swapped"),
        _row(result, "Mean standard R²", standard, method),
    ]


def fit_classically() -> Result:
    result = reproduce("figure5")
    rows = [row._replace(form=".6f") for row in _means(result, "printed-svr", 0.890427, 0.891567)]
    return Result([regression.scores(result)], rows)


def fit_by_annealing() -> Result:
    result = reproduce("figure6")
    rows = _means(result, "anneal", 0.9007, "about 0.91")
    return Result([regression.rules(result), regression.energies(result)], rows)


def fit_on_emulator() -> Result:
    result = reproduce("figure7")
    rows = [
        _row(result, f"Mean standard R², rule {RULES[rule]}", f"{published:.3f}", "emulator", "r2", rule)
        for rule, published in zip(NUMBERED_RULES, protocols.FIGURE_7, strict=True)
    ]
    rows.append(_row(result, "Mean lowest energy", -0.28, "emulator", "energy"))
    return Result([regression.rules(result), regression.energies(result)], rows)


def fit_ensemble() -> Result:
    result = reproduce("figure8")
    alone = _row(result, "Mean standard R² of the members alone", "not given", "anneal", "members_r2")
    return Result([regression.scores(result)], [*_means(result, "anneal", 0.8992, 0.8977), alone])


def _land_cover() -> tuple[LabelledScene, np.ndarray, QMSVM]:
    data = load_scene("north-carolina")
    return data, data.reference * np.isin(data.reference, list(LAND_COVER)), QMSVM(**PUBLISHED)


def map_land_cover() -> Result:
    data, reference, model = _land_cover()
    drawn, result = compare_maps(data.scene, reference, model, most=max(SIZES))
    own, control, svc = (result.entries[key].score.overall for key in ("published", CONTROL, "classical"))
    rows = [Row("Accuracy: one-versus-one SVC", PICTURE, svc), Row("Accuracy: QMSVM", PICTURE, own, control)]
    return Result([mapping.side_by_side(drawn, result, data.class_names, LAND_COVER)], rows)


def grow_training_set() -> Result:
    data, reference, model = _land_cover()
    curve = last(size_curve(data.scene, Pixels.from_grid(reference), model))
    ends = {point.method: point for point in curve.points}
    own, svc = ends["published"], ends["classical"]
    rows = [
        Row(f"Accuracy at {svc.size:,} pixels: one-versus-one SVC", PICTURE, svc.accuracy),
        Row("Accuracy: QMSVM", "slightly lower", own.accuracy, ends[CONTROL].accuracy),
        Row("Seconds: one-versus-one SVC", "grow with the size", svc.seconds, form=".2f"),
        Row("Seconds: QMSVM", "about 100 at any size", own.seconds, form=".2f"),
    ]
    return Result([mapping.accuracy_by_size(curve), mapping.time_by_size(curve)], rows)
