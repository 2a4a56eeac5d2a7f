"""Why training gets harder with more data: the mean alignment's decay, and gradient ascent's success."""

from collections.abc import Sequence

import numpy as np

from qviz.alignment.figures.toy import ALIGNMENT_AXIS, GAMMA_TITLE
from qviz.alignment.scaling import Decay
from qviz.alignment.toy import period, toy_curve, toy_landscape
from qviz.alignment.training import Climb
from qviz.plotting.palette import BLUE, GREEN, ORANGE, PINK, RED
from qviz.plotting.style import GREY, Figure, axis, dots, figure, guide, line, plain, points, strands

GROWTHS = {
    None: ("All points at once", RED),
    "adjacent": ("Grown from adjacent points", GREEN),
    "random": ("Grown from random points", PINK),
}
_LOG = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
_MEAN_AXIS = axis("Mean alignment ⟨T⟩", **_LOG)


def scaling_figure(result: Decay) -> Figure:
    """Draw the mean alignment against N with its power law (the paper's Figure 2b).

    Parameters
    ----------
    result : named tuple
        What `mean_against_size` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.scaling_figure(alignment.mean_against_size())
    >>> figure["layout"]["meta"]["title"]
    'A random γ is worth 1/N (Figure 2b)'
    """
    exponent, constant = result.power_law
    sizes, means = result.sizes, result.means[0]
    ends = sizes[[0, -1]]
    return figure(
        [
            dots(sizes, means, "Mean over a period", BLUE, 6),
            line(ends, constant * ends**exponent, "Power law", GREY, "dash"),
        ],
        "A random γ is worth 1/N (Figure 2b)",
        f"From N = {ends[0]:,} to {ends[1]:,} the fitted exponent is {exponent:.3f}, and N·⟨T⟩ ends at "
        f"{ends[1] * means[-1]:.4f}.",
        table=lambda: {"n": sizes, "mean_alignment": means, "power_law": constant * sizes**exponent},
        xaxis=axis("Points N", **_LOG),
        yaxis=_MEAN_AXIS,
    )


def gradual_figure(results: Sequence[Decay], pool: int) -> Figure:
    """Draw each run of points introduced gradually (the paper's Figure 2c), for the toy and real data.

    Parameters
    ----------
    results : sequence
        One or two results of `gradual`.
    pool : int
        The `pool` that they were computed with.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.gradual_figure([alignment.gradual(pool=20)], pool=20)
    >>> figure["layout"]["meta"]["title"]
    'Points introduced gradually (Figure 2c)'
    """
    exponents = [f"{result.power_law[0]:.2f}" for result in results]
    traces = [
        line(*strands(result.sizes, result.means), f"{plain(result.name)}: {exponent}", colour, width=1)
        for result, exponent, colour in zip(results, exponents, (BLUE, ORANGE), strict=False)
    ]
    return figure(
        traces[::-1],  # the toy's runs lie closer together, so they go on top
        "Points introduced gradually (Figure 2c)",
        f"Each line is a run. With γ from 0 to {period(pool):,.0f}, the fitted exponents are "
        f"{' and '.join(exponents)}. The paper does not say which range of γ it used.",
        table=lambda: [
            {"data": result.name, "run": run, "points": size, "mean_alignment": mean}
            for result in results
            for run, means in enumerate(result.means, 1)
            for size, mean in zip(result.sizes, means, strict=True)
        ],
        xaxis=axis("Points introduced", **_LOG),
        legend={"traceorder": "reversed"},
        yaxis=_MEAN_AXIS,
    )


def climb_figure(result: Climb) -> Figure:
    """Draw where each start ends on the landscape, above the path that it took.

    Parameters
    ----------
    result : named tuple
        What `climb` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.climb_figure(alignment.climb(10))
    >>> figure["layout"]["meta"]["title"]
    'All points at once'
    """
    n, reached = result.n, result.reached
    name, colour = GROWTHS[result.grow]
    paths = result.ascent.gammas[..., 0].T
    steps = np.arange(paths.shape[1]) + 1
    # Show each path in the period where it ends.
    paths = paths - paths[:, -1:] // period(n) * period(n)
    ends = paths[:, -1]
    return figure(
        [
            line(*toy_curve(n, 0.0, period(n)), "T(γ)", BLUE, width=1.5),
            dots(ends[~reached], toy_landscape(n, ends[~reached]), "Stuck", GREY, 6),
            dots(ends[reached], toy_landscape(n, ends[reached]), "At the peak", colour, 11),
            guide(*strands(paths[~reached], steps), "Paths that stuck", GREY, opacity=0.5, yaxis="y2"),
            guide(*strands(paths[reached], steps), "Paths to the peak", colour, yaxis="y2"),
        ],
        name,
        f"{reached.sum()} of {len(reached)} starts reach the peak, each with a budget of "
        f"{result.ascent.costs[-1]:,} gradient evaluations.",
        table=lambda: {
            "start": np.repeat(np.arange(len(paths)) + 1, len(steps)),
            "step": np.tile(steps, len(paths)),
            "gamma": paths.ravel(),
            "alignment": toy_landscape(n, paths.ravel()),
            "reaches_peak": np.repeat(reached, len(steps)),
        },
        xaxis=axis(GAMMA_TITLE, range=[0, period(n)], anchor="y2"),
        yaxis={**ALIGNMENT_AXIS, "title": {"text": "T"}, "domain": [0.58, 1]},
        yaxis2=axis("Step", domain=[0, 0.54], type="log", dtick=1),
        showlegend=False,
    )


def success_figure(results: Sequence[Climb]) -> Figure:
    """Draw the share of starts that reach the peak against N, for each way of growing the set.

    Parameters
    ----------
    results : sequence
        Results of `climb`, for several N and every way of growing the set.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> results = [alignment.climb(n, grow) for n in (4, 8) for grow in (None, "adjacent", "random")]
    >>> figure = alignment.figures.success_figure(results)
    >>> figure["layout"]["meta"]["title"]
    'How many starts reach the peak'
    """
    traces, finals = [], []
    for grow, (name, colour) in GROWTHS.items():
        sizes, rates = np.array([(run.n, 100 * run.reached.mean()) for run in results if run.grow == grow]).T
        traces.append(line(sizes, rates, name, colour, mode="lines+markers"))
        finals.append(f"{name.lower()}, {rates[-1]:.0f}%")
    return figure(
        [line(sizes, 200 / sizes, "2/N", GREY, width=9, opacity=0.35), *traces],
        "How many starts reach the peak",
        f"At N = {results[-1].n:,} and equal cost: {'; '.join(finals)}. Plain ascent must start in the "
        "central hill, 2/N of the period. Adjacent points span little of x, so their peak is wide.",
        table=lambda: points(traces, "method", "n", "percent_at_peak"),
        xaxis=axis("Points N", type="log", tickvals=sizes),
        yaxis=axis("Success (%)", range=[-5, 105]),
    )
