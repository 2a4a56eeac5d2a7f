"""Cloud detection with a trained quantum kernel."""

import numpy as np
from PIL import ImageColor

from qviz.alignment.detection import FOLDS, SCALES, SCORED, Detection
from qviz.plotting import style
from qviz.plotting.pictures import encode_png, stretched
from qviz.plotting.style import BLUE, GREY, ORANGE, PINK, RED, SKY, Figure, axis, colour, dots, figure, line

KERNELS = {
    "trained": ("Quantum, trained", BLUE),
    "untrained": ("Untrained, γ = 1", GREY),
    "rbf": ("RBF", colour("classical")),
    "linear": ("Linear", PINK),
}


def mask_figure(result: Detection, scale: float = 1.0) -> Figure:
    """Draw a scene's reference labels, the predicted ones and their difference, each over the image.

    Parameters
    ----------
    result : Detection
        What `detect` returned.
    scale : float
        The factor by which every trained angle is multiplied.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> samples = alignment.Samples.from_scene("indian-pines").pair("woods", "hay")
    >>> result = alignment.detect(samples, size=20, steps=5)
    >>> figure = alignment.figures.mask_figure(result)
    >>> figure["layout"]["meta"]["title"]
    'Indian Pines...'
    """
    samples, predicted = result.samples, result.mask(scale)
    if samples.image is None or samples.positions is None:
        raise ValueError("A mask needs a scene, and these are rows of a table.")
    # The square root keeps the ground visible beside bright clouds.
    photo = 255 * np.nan_to_num(stretched(samples.image, samples.image.reshape(-1, 3), 2)) ** 0.5
    wrong = predicted != samples.y
    panels = {
        "Scene": {},
        "Reference": {SKY: samples.y < 0, ORANGE: samples.y > 0},
        "Predicted": {SKY: predicted < 0, ORANGE: predicted > 0},
        "Errors": {"#FF30C0": wrong},
    }
    traces = []
    for place, tints in enumerate(panels.values()):
        picture = photo.reshape(-1, 3) * (0.6 if tints else 1)
        for tint, rows in tints.items():
            at = samples.positions[rows]
            picture[at] = 0.6 * picture[at] + 0.64 * np.array(ImageColor.getrgb(tint))
        traces.append(style.picture(encode_png(picture.reshape(photo.shape)), place))
    return figure(
        traces,
        f"{samples.title}: “{samples.classes[0]}” in blue, “{samples.classes[1]}” in orange",
        f"{1 - wrong.mean():.1%} of {len(wrong):,} labelled pixels are right, each predicted by a model "
        "that never saw its block.",
        table=lambda: result.mask_table(scale),
        uirevision=samples.title,
        margin={"l": 0, "r": 0, "t": 4, "b": 26},
        **style.side_by_side(list(panels)),
    )


def accuracy_figure(result: Detection) -> Figure:
    """Draw each kernel's held-out accuracy: the folds and their mean.

    Parameters
    ----------
    result : Detection
        What `detect` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> samples = alignment.Samples.from_scene("indian-pines").pair("woods", "hay")
    >>> result = alignment.detect(samples, size=20, steps=5)
    >>> figure = alignment.figures.accuracy_figure(result)
    >>> figure["layout"]["meta"]["title"]
    'Four kernels, one SVM'
    """
    traces = []
    for kernel, (name, tint) in KERNELS.items():
        scores = 100 * result.accuracy[kernel]
        traces.append(dots(scores, [name] * len(scores), f"{name}: folds", tint, 6, opacity=0.5))
        label = {"mode": "markers+text", "text": [f"{scores.mean():.1f}"], "textposition": "top center"}
        traces.append(dots([scores.mean()], [name], f"{name}: mean", tint, 12, "diamond", **label))
    gap = 100 * (result.accuracy["trained"] - result.accuracy["rbf"]).mean()
    return figure(
        traces,
        "Four kernels, one SVM",
        f"The trained kernel is {abs(gap):.2f} points {'above' if gap >= 0 else 'below'} RBF, on average "
        f"over {len(result.folds)} of {FOLDS} folds, each tested on up to {SCORED:,} rows.",
        table=lambda: [
            {"kernel": name, "fold": fold, "accuracy": accuracy}
            for kernel, (name, _) in KERNELS.items()
            for fold, accuracy in enumerate(result.accuracy[kernel], 1)
        ],
        xaxis=axis("Held-out accuracy (%)"),
        yaxis=axis("Kernel", range=[len(KERNELS) - 0.6, -0.9]),
        showlegend=False,
    )


def ascent_figure(result: Detection) -> Figure:
    """Draw each fold's alignment as its angles, one for each input, are trained.

    Parameters
    ----------
    result : Detection
        What `detect` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> samples = alignment.Samples.from_scene("indian-pines").pair("woods", "hay")
    >>> result = alignment.detect(samples, size=20, steps=5)
    >>> figure = alignment.figures.ascent_figure(result)
    >>> figure["layout"]["meta"]["title"]
    'Training on 20 rows'
    """
    values, bands, angles = result.alignment, result.samples.bands, result.folds[0].gammas
    names = bands if len(bands) == len(angles) else [f"PC{index + 1}" for index in range(len(angles))]
    trained = ", ".join(f"{angle:.1f} ({name})" for name, angle in zip(names, angles, strict=True))
    traces = [
        line(np.arange(len(values)), fold.ascent.values[:, 0], f"Fold {index}", BLUE, width=1)
        for index, fold in enumerate(result.folds, 1)
    ]
    return figure(
        traces,
        f"Training on {len(result.folds[0].y):,} rows",
        f"T goes from {values[0]:.3f} to {values[-1]:.3f}. The first fold's angles γ: {trained}.",
        table=lambda: style.points(traces, "fold", "step", "alignment"),
        xaxis=axis("Step"),
        yaxis=axis("Alignment T", rangemode="tozero"),
        showlegend=False,
    )


def tradeoff_figure(result: Detection, scale: float = 1.0) -> Figure:
    """Draw accuracy against alignment as all the trained angles are scaled, with a marker at `scale`.

    Parameters
    ----------
    result : Detection
        What `detect` returned.
    scale : float
        The factor by which every trained angle is multiplied.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> samples = alignment.Samples.from_scene("indian-pines").pair("woods", "hay")
    >>> result = alignment.detect(samples, size=20, steps=5)
    >>> figure = alignment.figures.tradeoff_figure(result)
    >>> figure["layout"]["meta"]["title"]
    'Accuracy against alignment'
    """
    alignment, accuracy = result.trial(scale)
    alignments, accuracies = np.reshape(result.sweep, (-1, 2)).T
    names = [f"γ × {factor:.2g}" for factor in SCALES]
    ends: dict = {"mode": "lines+markers+text", "text": [names[0], *[""] * (len(names) - 2), names[-1]]}
    ends |= {"textposition": "bottom right", "cliponaxis": False, "hovertext": names}
    return figure(
        [
            line(alignments, 100 * accuracies, "As γ moves", BLUE, **ends),
            dots([alignment], [100 * accuracy], "Now", RED, 12),
        ],
        "Accuracy against alignment",
        f"With the trained angles × {scale:.2g}, T is {alignment:.3f} and accuracy {accuracy:.1%}.",
        table=lambda: {
            "angles_times": [*SCALES[: len(alignments)], scale],
            "alignment": [*alignments, alignment],
            "accuracy": [*accuracies, accuracy],
        },
        xaxis=axis("Alignment T on the training rows"),
        yaxis=axis("Accuracy (%)"),
        showlegend=False,
    )
