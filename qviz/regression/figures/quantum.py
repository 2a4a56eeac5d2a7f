"""Figures of an exact quantum anneal."""

import numpy as np

from qviz.plotting.style import BLUE, GREY, RED, Figure, axis, figure, line, strands
from qviz.regression.quantum import QuantumAnneal


def quantum_levels(anneal: QuantumAnneal) -> Figure:
    """Return the lowest energy levels through an anneal, measured from the lowest, with the gap marked.

    Parameters
    ----------
    anneal : QuantumAnneal
        From `quantum_anneal`.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> from qviz import annealing, regression
    >>> anneal = regression.quantum_anneal(annealing.Problem([[0]], [1], annealing.Encoding([1])), [1])
    >>> regression.figures.quantum_levels(anneal)["layout"]["meta"]["caption"]
    '... 1.41 at s = 0.50...'
    """
    s, above = anneal.progress, (anneal.levels - anneal.levels[:, :1]).T
    traces = [
        line(*strands(s, above[anneal.best_states :]), "Higher levels", GREY, width=1.2),
        line(*strands(s, above[: anneal.best_states]), "Ends in the best answer", BLUE, width=3),
        line([anneal.gap_at] * 2, [0, anneal.gap], "Gap", RED, width=4),
    ]
    return figure(
        traces,
        f"A quantum anneal of {anneal.states.bit_length() - 1} bits",
        "Solved exactly on this computer. The qubits start in the lowest energy level, and can jump out "
        f"of it where the next comes close. That gap is {anneal.gap:.3g} at s = {anneal.gap_at:.2f}.",
        table=lambda: (
            {"s": s, "gap": anneal.gap, "gap_at": anneal.gap_at}
            | {f"level_{number}": level for number, level in enumerate(above)}
        ),
        xaxis=axis("Progress of the anneal, s"),
        yaxis=axis("Above the lowest"),
    )


def quantum_chance(anneal: QuantumAnneal) -> Figure:
    """Return the chance of the best answer against the anneal time, beside that of random bits.

    Parameters
    ----------
    anneal : QuantumAnneal
        From `quantum_anneal`.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> from qviz import annealing, regression
    >>> anneal = regression.quantum_anneal(annealing.Problem([[0]], [1], annealing.Encoding([1])), [0.1, 50])
    >>> regression.figures.quantum_chance(anneal)["data"][0]["y"].round(2).tolist()
    [0.5, 1.0]
    """
    guess = anneal.best_states / anneal.states
    longest = np.argmax(anneal.times)
    traces = [
        line(anneal.times, anneal.chances, "Quantum anneal", BLUE, width=3, mode="lines+markers"),
        line(anneal.times, np.full(len(anneal.times), guess), "Random bits", GREY, "dash"),
    ]
    return figure(
        traces,
        "Slower is surer",
        f"A sudden anneal is a guess, right {guess:.1%} of the time. Success needs far longer than "
        f"1/gap² = {max(anneal.gap, 1e-9) ** -2:,.0f}: at time {anneal.times[longest]:g} the chance is "
        f"{anneal.chances[longest]:.0%}. This has no heat or noise, so it is no model of a real chip.",
        table=lambda: {"anneal_time": anneal.times, "chance": anneal.chances, "random_bits": guess},
        xaxis=axis("Anneal time, in natural units", type="log", dtick=1),
        yaxis=axis("Best answer", tickformat=".0%", range=[-0.05, 1.08]),
    )
