"""Cloud detection with a trained quantum kernel."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from PIL import Image, ImageColor

from qviz.figures.alignment_toy import BARE_AXIS, dots, line
from qviz.figures.style import BLUE, GREY, ORANGE, RED, SKY, Figure, axis, colour, figure
from qviz.studies.alignment_detection import SCORED, Detection

KERNELS = {
    "trained": ("Quantum, trained", BLUE),
    "untrained": ("Quantum, γ = 1", GREY),
    "rbf": ("RBF", colour("classical")),
    "linear": ("Linear", colour("classical")),
}
_ACCURACY = "Held-out accuracy (%)"


def mask_figure(result: Detection, scale: float = 1.0) -> Figure:
    """Draw a scene's reference labels, the predicted ones and their difference, each over the image."""
    pixels, predicted = result.pixels, result.mask(scale)
    if pixels.image is None or pixels.positions is None:
        raise ValueError("A mask needs a scene, and these are rows of a table.")
    low, high = np.nanpercentile(pixels.image, (2, 98), axis=(0, 1))
    # The square root keeps the ground visible beside bright clouds.
    photo = 255 * np.nan_to_num((pixels.image - low) / np.where(high > low, high - low, 1)).clip(0, 1) ** 0.5
    wrong = predicted != pixels.y
    panels = {
        "Scene": {},
        "Reference": {SKY: pixels.y < 0, ORANGE: pixels.y > 0},
        "Quantum-kernel SVM": {SKY: predicted < 0, ORANGE: predicted > 0},
        "Errors": {"#FF30C0": wrong},
    }
    traces, layout = [], {}
    for index, (name, tints) in enumerate(panels.items()):
        picture = photo.reshape(-1, 3) * (0.6 if tints else 1)
        for tint, rows in tints.items():
            at = pixels.positions[rows]
            picture[at] = 0.6 * picture[at] + 0.64 * np.array(ImageColor.getrgb(tint))
        suffix = index + 1 if index else ""
        source = _data_url(picture.reshape(photo.shape))
        traces.append(
            {
                "type": "image",
                "source": source,
                "xaxis": f"x{suffix}",
                "yaxis": f"y{suffix}",
                "hoverinfo": "skip",
            }
        )
        place = {"domain": [index / 4, index / 4 + 0.24], "anchor": f"y{suffix}"}
        layout[f"xaxis{suffix}"] = axis(name, matches="x" if index else None, **place, **BARE_AXIS)
        layout[f"yaxis{suffix}"] = {"matches": "y" if index else None, "anchor": f"x{suffix}", **BARE_AXIS}
    return figure(
        traces,
        f"{pixels.title}: “{pixels.classes[0]}” in blue, “{pixels.classes[1]}” in orange",
        f"{1 - wrong.mean():.1%} of {len(wrong):,} labelled pixels are right, each predicted by a model "
        "that never saw its block.",
        uirevision=pixels.title,
        margin={"l": 0, "r": 0, "t": 4, "b": 26},
        **layout,
    )


def _data_url(picture: np.ndarray) -> str:
    file = BytesIO()
    Image.fromarray(picture.astype(np.uint8)).save(file, "PNG", compress_level=1)
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"


def accuracy_figure(result: Detection) -> Figure:
    """Draw each kernel's held-out accuracy: the folds and their mean."""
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
        f"over {len(result.folds)} folds of up to {SCORED:,} rows.",
        xaxis=axis(_ACCURACY),
        yaxis=axis("Kernel", range=[len(KERNELS) - 0.6, -0.9]),
        showlegend=False,
    )


def ascent_figure(result: Detection) -> Figure:
    """Draw each fold's alignment during training."""
    values, bands, angles = result.alignment, result.pixels.bands, result.folds[0].gammas
    names = bands if len(bands) == len(angles) else [f"PC{index + 1}" for index in range(len(angles))]
    return figure(
        [
            line(
                np.arange(len(values)),
                fold.ascent.values[:, 0],
                f"Fold {index}",
                BLUE,
                width=1.5,
                opacity=0.7,
            )
            for index, fold in enumerate(result.folds, 1)
        ],
        "One qubit for each input",
        f"T rises from {values[0]:.3f} to {values[-1]:.3f}. First fold's γ: "
        + ", ".join(f"{angle:.1f} ({name})" for name, angle in zip(names, angles, strict=True))
        + ".",
        xaxis=axis("Step"),
        yaxis=axis("Alignment T", rangemode="tozero"),
        showlegend=False,
    )


def tradeoff_figure(result: Detection, scale: float = 1.0) -> Figure:
    """Draw accuracy against alignment as all the trained angles are scaled, with a marker at `scale`."""
    trial = result.trial(scale)
    scales, alignments, accuracies = np.array(result.sweep).reshape(-1, 3).T
    names = [f"γ × {factor:.2g}" for factor in scales]
    text = [name if index in (0, len(names) - 1) else "" for index, name in enumerate(names)]
    ends: dict = {
        "mode": "lines+markers+text",
        "text": text,
        "textposition": "bottom right",
        "hovertext": names,
    }
    return figure(
        [
            line(alignments, 100 * accuracies, "As γ moves", BLUE, cliponaxis=False, **ends),
            dots([trial.alignment], [100 * trial.accuracy], "Now", RED, 12),
        ],
        "Accuracy against alignment",
        f"With the trained angles × {trial.scale:.2g}, T is {trial.alignment:.3f} and "
        f"accuracy {trial.accuracy:.1%}.",
        xaxis=axis("Alignment T on the training rows"),
        yaxis=axis("Accuracy (%)"),
        showlegend=False,
    )
