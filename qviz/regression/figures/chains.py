"""Figures of the chain inspector: the embedding, the energies of reads, and a sweep of chain strength."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from qviz.annealing import Reads
from qviz.annealing.embedding import pegasus
from qviz.plotting.style import (
    BLUE,
    GREY,
    INK,
    RED,
    Figure,
    axis,
    colour,
    dots,
    figure,
    guide,
    line,
    plain,
    strands,
)
from qviz.regression.chains import ChainSweep, Inspection
from qviz.regression.figures.comparison import method_colour
from qviz.regression.protocols import CONTROL

_BINS = 70
_TITLES = {"mean_energy": "Mean energy", "chain_breaks": "Broken chains", "r2": "Validation R²"}


@cache
def _positions() -> np.ndarray:
    """Return each qubit's place, as two rows indexed by its label; NaN where a label has no qubit."""
    from dwave.graphs import pegasus_layout

    layout = pegasus_layout(pegasus(), crosses=True)
    positions = np.full((2, max(layout) + 1), np.nan, np.float32)
    positions[:, list(layout)] = np.transpose(list(layout.values()))
    return positions


def chip(result: Inspection, rank: int = 0) -> Figure:
    """Return the emulator's embedding, with the broken chains of one read marked.

    Parameters
    ----------
    result : Inspection
        From `inspect_chains`.
    rank : int
        Which read, counted from 0 in order of energy.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import regression
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> result = regression.inspect_chains(X, X[:, 0], samplers=["emulator"], train_size=6)
    >>> regression.figures.chip(result)["layout"]["meta"]["caption"]
    'Read 1 of 64 by energy ...'
    """
    x, y = _positions()
    traces = [dots(x, y, "Qubit", GREY, 1.5, opacity=0.5, hoverinfo="skip")]
    caption = result.failures.get("emulator", "")
    chains: dict[str, Any] = {"variable": [], "qubits": [], "broken": []}
    used: Any = slice(None)
    if reads := result.reads.get("emulator"):
        rank %= len(reads)
        row = np.argsort(reads.energies, kind="stable")[rank]
        broken, embedding = reads.info["broken_chains"][row], reads.info["embedding"]
        used = embedding.qubits
        lengths = np.bincount(embedding.owners)
        chains = {"variable": np.arange(len(broken)), "qubits": lengths, "broken": broken}
        traces += [
            _chains(reads, ~broken, "Whole chain", BLUE, 0.8),
            _chains(reads, broken, "Broken chain", RED, 1.4),
            guide([], [], "One chain", INK, 4, meta="picked"),
        ]
        caption = (
            f"Read {rank + 1:,} of {len(reads):,} by energy ({reads.energies[row]:.4g}): "
            f"{broken.sum()} of {len(broken)} chains are broken, on {len(used):,} "
            f"qubits. Over all reads, {reads.chain_break_fraction:.1%} break at a strength of "
            f"{result.strength:,.4g}. Point at a chain to pick it out. {reads.info.get('pruned', '')}"
        )
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False, "constrain": "domain"}
    # The view starts on the qubits in use.
    across, along = ([np.nanmin(at[used]) - 0.03, np.nanmax(at[used]) + 0.03] for at in (x, y))
    return figure(
        traces,
        "Chains on the Pegasus chip (simulated)",
        caption.strip(),
        table=lambda: chains,
        xaxis=axis("Across the chip", range=across, **bare),
        yaxis=axis("Along the chip", range=along, scaleanchor="x", **bare),
        legend={"itemsizing": "constant", "orientation": "v", "x": 1, "y": 1, "yanchor": "top"},
        margin={"l": 24, "t": 2, "b": 22},
    )


def _chains(reads: Reads, chosen: np.ndarray, name: str, ink: str, width: float) -> dict[str, Any]:
    embedding = reads.info["embedding"]
    first, second = embedding.owners[embedding.couplers]
    inside = (first == second) & chosen[first]
    links = embedding.qubits[embedding.couplers[:, inside]]
    x, y = _positions()[:, links.T]
    # Each link is two ends and a gap. The widget draws the links that share the hovered one's bit.
    bits = np.repeat(first[inside] + 1, 3)
    hover = f"{name} of bit %{{customdata}}<extra></extra>"
    return line(*strands(x, y), name, ink, width=width, customdata=bits, hovertemplate=hover)


def histograms(result: Inspection) -> Figure:
    """Return a histogram of each sampler's energies, each as tall as its row, beside the lower bound.

    Parameters
    ----------
    result : Inspection
        From `inspect_chains`.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import regression
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> result = regression.inspect_chains(X, X[:, 0], samplers=["emulator"], train_size=6)
    >>> len(regression.figures.histograms(result)["data"])  # the emulator and random bits
    2
    """
    reads = {name: result.reads[name] for name in result.experiment.samplers if name in result.reads}
    label = result.experiment.label
    # Random bits have a tail so long that it would squeeze every other sampler into one bin.
    top = max(np.quantile(each.energies, 0.25 if name == CONTROL else 0.8) for name, each in reads.items())
    edges = np.linspace(result.bound, result.bound + 1.05 * (top - result.bound or 1), _BINS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    # The table's last bin is open to the right.
    spans = {"energy": np.r_[middles, np.nan], "energy_from": edges, "energy_to": np.r_[edges[1:], np.nan]}
    traces, bins = [], []
    for row, (name, each) in enumerate(reversed(reads.items())):
        counts = np.histogram(each.energies.clip(result.bound), edges, weights=each.counts)[0]
        beyond = each.counts.sum() - counts.sum()
        bins.append(pd.DataFrame({"sampler": name, **spans, "reads": np.r_[counts, beyond]}))
        traces.append(
            {"type": "bar", "name": plain(label(name)), "marker": {"color": method_colour(name)}}
            | {"x": middles, "y": 0.85 * counts / max(counts.max(), 1), "base": row}
            | {"customdata": counts, "hovertemplate": "%{customdata} reads near %{x:.3g}"}
        )
    best = min(reads, key=lambda name: reads[name].energies.min())
    caption = (
        f"No read can go under {result.bound:.4g}, the minimum for continuous α. The lowest is "
        f"{reads[best].energies.min():.4g}, from {label(best)}."
    )
    if hidden := sum(table.reads.iloc[-1] for table in bins):
        caption += f" {hidden:,} reads lie further right."
    for name, why in result.failures.items():
        if name != "emulator":  # whose failure is the chip's caption
            caption += f" {label(name)}: {why.partition('. ')[0]}."
    names = {"tickvals": np.arange(len(traces)) + 0.4, "ticktext": [trace["name"] for trace in traces]}
    return figure(
        traces,
        "Energies of the reads",
        caption,
        table=lambda: pd.concat(bins),
        xaxis=axis("Energy", range=[edges[0] - 2 * (edges[1] - edges[0]), edges[-1]], zeroline=False),
        yaxis=axis("Reads", range=[0, len(traces) + 0.25], showgrid=False, **names),
        shapes=[_marker(result.bound, "Lower bound", INK)],
        barmode="overlay",
        bargap=0,
        showlegend=False,
    )


def chain_sweep(
    result: ChainSweep, measure: str = "mean_energy", current: float | None = None, whole: bool = True
) -> Figure:
    """Return one measure of the emulator against chain strength. Energy makes a U.

    Parameters
    ----------
    result : ChainSweep
        From `sweep_chains`.
    measure : {"mean_energy", "chain_breaks", "r2"}
        What to draw. Hovering over a point gives all three.
    current : float, optional
        An absolute chain strength to mark as "Now".
    whole : bool
        Whether the sweep has finished. The caption draws no conclusion from a part of it.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import regression
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> sweep = regression.sweep_chains(X, X[:, 0], splits=1, train_size=6)
    >>> regression.figures.chain_sweep(sweep, "chain_breaks")["layout"]["meta"]["title"]
    'Broken chains against chain strength'
    """
    if measure not in _TITLES:
        raise ValueError(f"There is no measure {measure!r}. Choose from {', '.join(_TITLES)}.")
    frame = result.frame.astype(float)
    hover = "%{x:.2g}×: energy %{customdata[0]:.3g}, %{customdata[1]:.0%} broken, R² %{customdata[2]:.2f}"
    hover += "<extra></extra>"
    factors, measures = frame.factor.to_numpy(), frame[list(_TITLES)].to_numpy()
    curve = line(factors, frame[measure].to_numpy(), "Emulator", colour("emulator"), width=3)
    traces = [curve | {"mode": "lines+markers", "customdata": measures, "hovertemplate": hover}]
    if np.isfinite(level := getattr(result.control, measure)):
        named = {"mode": "lines+text", "text": ["<br>Random bits", ""], "textposition": "bottom right"}
        traces.append(line([0.035, 29], [level] * 2, "Random bits", GREY, "dash") | named)
        frame[f"random_bits_{measure}"] = level
    marks = [(at, name, GREY) for name, at in result.markers.items()]
    if current:
        marks.append((current / result.automatic, "Now", INK))
    # Each name is a line lower than the last, so that they cannot collide.
    shapes = [_marker(at, "<br>" * row + name, ink, at > 3) for row, (at, name, ink) in enumerate(marks, 1)]
    ticks = {"tickvals": [0.1, 1, 10], "ticktext": ["0.1×", "1×", "10×"]}
    return figure(
        traces,
        f"{_TITLES[measure]} against chain strength",
        _sweep_caption(result) if whole else "Unfinished.",
        table=lambda: frame.rename(columns={"factor": "chain_factor"}),
        xaxis=axis("Chain strength ÷ automatic", type="log", range=[-1.5, 1.5], **ticks),
        yaxis=axis(_TITLES[measure], tickformat=".0%" if measure == "chain_breaks" else ""),
        shapes=shapes,
        annotations=[_side("← Weak: chains break", 0), _side("Strong: noise wins →", 1)],
        margin={"t": 24},
        showlegend=False,
    )


def _sweep_caption(result: ChainSweep) -> str:
    splits = f"Means over {result.splits} splits" if result.splits > 1 else "One split"
    scored = result.frame.dropna()
    if scored.empty:
        return "Every read had a broken chain, and was discarded."
    best = scored.loc[scored.mean_energy.idxmin()]
    return (
        f"Energy is lowest at {best.factor:.2g}×, where {best.chain_breaks:.0%} of the chains break and R² "
        f"is {best.r2:.2f}. Random bits score {result.control.r2:.2f} with the same post-processing. "
        f"{splits}; 1× is {result.automatic:,.4g}."
    )


def _side(text: str, x: int) -> dict[str, Any]:
    """Return a label above the left (0) or the right (1) end of the plot."""
    place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
    return place | {"text": f"<b>{text}</b>", "showarrow": False}


def _marker(x: float, name: str, ink: str, to_the_left: bool = False) -> dict[str, Any]:
    side = "right" if to_the_left else "left"
    label = {"text": name, "textposition": "end", "textangle": 0, "xanchor": side, "yanchor": "top"}
    shape = {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    stroke = {"color": ink, "width": 1, "dash": "dot"}
    return shape | {"line": stroke, "label": label | {"font": {"size": 10}}}
