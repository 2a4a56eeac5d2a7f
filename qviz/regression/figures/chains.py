"""Figures of the chain inspector: the embedding, the energies of reads, and a sweep of chain strength."""

from functools import cache
from typing import Any

import numpy as np

from qviz.annealing import Reads
from qviz.annealing.embedding import pegasus
from qviz.plotting.style import BLUE, GREY, INK, RED, Figure, axis, colour, dots, figure, line, plain, strands
from qviz.regression.chains import ChainSweep, Inspection
from qviz.regression.experiment import CONTROL
from qviz.regression.figures.comparison import LOWEST_R2

_BINS = 70
_TITLES = {"chain_breaks": "Broken chains", "mean_energy": "Mean energy", "r2": "Validation R²"}


@cache
def _positions() -> np.ndarray:
    """Return each qubit's place, as two rows indexed by its label; NaN where a label has no qubit."""
    from dwave.graphs import pegasus_layout

    layout = pegasus_layout(pegasus(), crosses=True)
    positions = np.full((2, max(layout) + 1), np.nan, np.float32)
    positions[:, list(layout)] = np.transpose(list(layout.values()))
    return positions


def chip(result: Inspection, rank: int = 0) -> Figure:
    """Return the emulator's embedding, with the broken chains of its `rank`-th lowest read marked."""
    x, y = _positions()
    traces = [dots(x, y, "Qubit", GREY, 1.5, opacity=0.5, hoverinfo="skip")]
    caption = result.failures.get("emulator", "")
    chains: dict[str, Any] = {"variable": [], "qubits": [], "broken": []}
    if reads := result.reads.get("emulator"):
        row = np.argsort(reads.energies, kind="stable")[rank % len(reads)]
        broken = reads.info["broken_chains"][row]
        lengths = np.bincount(reads.info["embedding"].owners)
        chains = {"variable": np.arange(len(broken)), "qubits": lengths, "broken": broken}
        traces += [
            _chains(reads, ~broken, "Whole chain", BLUE, 0.8),
            _chains(reads, broken, "Broken chain", RED, 1.4),
        ]
        caption = (
            f"Read {rank % len(reads) + 1:,} of {len(reads):,} by energy ({reads.energies[row]:.4g}): "
            f"{broken.sum()} of {len(broken)} chains are broken, on {len(reads.info['embedding'].qubits):,} "
            f"qubits. Over all reads, {reads.chain_break_fraction:.1%} break at a strength of "
            f"{result.strength:,.4g}. {reads.info.get('pruned', '')}"
        )
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False, "constrain": "domain"}
    # The view starts on the qubits in use.
    used = reads.info["embedding"].qubits if reads else slice(None)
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
    links = embedding.qubits[embedding.couplers[:, (first == second) & chosen[first]]]
    x, y = _positions()[:, links.T]
    return line(*strands(x, y), name, ink, width=width, hoverinfo="skip")


def histograms(result: Inspection) -> Figure:
    """Return a histogram of each sampler's energies, each as tall as its row, beside the lower bound."""
    reads = {name: result.reads[name] for name in result.experiment.samplers if name in result.reads}
    # Random bits have a tail so long that it would squeeze every other sampler into one bin.
    top = max(np.quantile(each.energies, 0.25 if name == CONTROL else 0.8) for name, each in reads.items())
    edges = np.linspace(result.bound, result.bound + 1.05 * (top - result.bound or 1), _BINS + 1)
    traces, hidden, bins = [], 0, []
    for row, (name, each) in enumerate(reversed(reads.items())):
        counts = np.histogram(each.energies.clip(result.bound), edges, weights=each.counts)[0]
        beyond = each.counts.sum() - counts.sum()
        hidden += beyond
        bins += [
            {
                "sampler": name,
                "energy": (low + high) / 2,
                "energy_from": low,
                "energy_to": high,
                "reads": count,
            }
            for low, high, count in zip(edges, [*edges[1:], np.nan], [*counts, beyond], strict=True)
        ]
        traces.append(
            {"type": "bar", "name": plain(result.experiment.label(name)), "marker": {"color": colour(name)}}
            | {"x": (edges[1:] + edges[:-1]) / 2, "y": 0.85 * counts / max(counts.max(), 1), "base": row}
            | {"customdata": counts, "hovertemplate": "%{customdata} reads near %{x:.3g}"}
        )
    best = min(reads, key=lambda name: reads[name].energies.min())
    caption = (
        f"No read can go under {result.bound:.4g}, the minimum for continuous α. The lowest is "
        f"{reads[best].energies.min():.4g}, from {result.experiment.label(best)}."
    ) + f" {hidden:,} reads lie further right." * bool(hidden)
    for name, why in result.failures.items():
        caption += f" {result.experiment.label(name)}: {why.partition('. ')[0]}." * (name != "emulator")
    names = {"tickvals": np.arange(len(traces)) + 0.4, "ticktext": [trace["name"] for trace in traces]}
    return figure(
        traces,
        "Energies of the reads",
        caption,
        table=lambda: bins,
        xaxis=axis("Energy", range=[edges[0] - 2 * (edges[1] - edges[0]), edges[-1]], zeroline=False),
        yaxis=axis("Reads", range=[0, len(traces) + 0.25], showgrid=False, **names),
        shapes=[_marker(result.bound, "Lower bound", INK)],
        barmode="overlay",
        bargap=0,
        showlegend=False,
    )


def sweep_breaks(result: ChainSweep, current: float | None = None, whole: bool = True) -> Figure:
    """Return the share of broken chains.

    Each sweep figure marks the `current` absolute strength, and draws conclusions only from a `whole` sweep.
    """
    holding = [point.factor for point in result.points if point.chain_breaks < 0.05]
    caption = f"Under 5% break from {holding[0]:.2g}×. " if holding and whole else ""
    splits = f"Means over {result.splits} splits" if result.splits > 1 else "One split"
    caption += f"{splits}; 1× is {result.automatic:,.4g}." + ("" if whole else " Unfinished.")
    return _sweep(result, current, "chain_breaks", caption, tickformat=".0%", range=[-0.04, 1.1])


def sweep_energy(result: ChainSweep, current: float | None = None, whole: bool = True) -> Figure:
    found = [(point.mean_energy, point.factor) for point in result.points if np.isfinite(point.mean_energy)]
    caption = f"Lowest at {min(found)[1]:.2g}×. " if found and whole else ""
    caption += "Stronger chains shrink the problem into the chip's noise."
    return _sweep(result, current, "mean_energy", caption)


def sweep_scores(result: ChainSweep, current: float | None = None, whole: bool = True) -> Figure:
    caption = f"Random bits score {result.control.r2:.2g} with the same post-processing"
    scores = [point.r2 for point in result.points if np.isfinite(point.r2)]
    if scores and whole:
        caption += f"; the emulator, {min(scores):.2g} to {max(scores):.2g}"
    low = max(min([*scores, result.control.r2]), LOWEST_R2)
    return _sweep(result, current, "r2", f"{caption}.", range=[low - 0.05, 1.1])


SWEEP = (sweep_breaks, sweep_energy, sweep_scores)


def _sweep(result: ChainSweep, current: float | None, measure: str, caption: str, **y_options: Any) -> Figure:
    factors, values = (np.array([getattr(p, name) for p in result.points]) for name in ("factor", measure))
    traces = [line(factors, values, "Emulator", colour("emulator"), mode="lines+markers")]
    if np.isfinite(level := getattr(result.control, measure)):
        traces.append(line([0.03, 33], [level] * 2, "Random bits", GREY, "dash"))
    marks = [(at, name, GREY) for name, at in result.markers.items()]
    marks += [(current / result.automatic, "Now", INK)] if current else []
    # The markers are named once, each a line lower than the last so that the names cannot collide.
    named = measure == "chain_breaks"
    ticks = {"tickvals": [0.1, 1, 10], "ticktext": ["0.1×", "1×", "10×"]}
    return figure(
        traces,
        _TITLES[measure],
        caption,
        table=lambda: (
            {"chain_factor": factors, measure: values}
            | ({f"random_bits_{measure}": level} if np.isfinite(level) else {})
        ),
        xaxis=axis("Chain strength ÷ automatic", type="log", range=[-1.5, 1.5], **ticks),
        yaxis=axis(_TITLES[measure], **y_options),
        shapes=[
            _marker(at, ("<br>" * i + name) * named, ink, at > 3) for i, (at, name, ink) in enumerate(marks)
        ],
        showlegend=True,
    )


def _marker(x: float, name: str, ink: str, to_the_left: bool = False) -> dict[str, Any]:
    side = "right" if to_the_left else "left"
    label = {"text": name, "textposition": "end", "textangle": 0, "xanchor": side, "yanchor": "top"}
    shape = {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    return shape | {
        "line": {"color": ink, "width": 1, "dash": "dot"},
        "label": label | {"font": {"size": 10}},
    }
