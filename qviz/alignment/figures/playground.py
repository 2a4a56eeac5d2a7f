"""A kernel at work: its boundary, Gram matrix, circuit and training, and what more qubits do to it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.playground import VARIANTS, Boundary, Concentration
from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.simulator import Gate
from qviz.plotting import style
from qviz.plotting.palette import BLUE, GREEN, ORANGE, PINK, RED
from qviz.plotting.style import GREY, INK, Figure, axis, dots, figure, guide, line, plain, strands

_BARE: dict[str, Any] = {"showgrid": False, "zeroline": False, "fixedrange": True, "constrain": "domain"}
_SIDES = [[0, "rgba(0,114,178,0.45)"], [0.5, "rgba(160,160,160,0.05)"], [1, "rgba(230,159,0,0.45)"]]
_CLICKS = 101
"""Places along each side of the picture that a click can fall on."""
_SIZES = {"test": 5, "training": 6, "added": 11}
_MARGIN = {"l": 36, "r": 4, "t": 4, "b": 34}
_SYMBOLS = {"Hadamard": "H", "PhaseShift": "P", "CZ": "•", "CNOT": "X", "Toffoli": "X"}
_KINDS = {"Turns with the data": BLUE, "Same angle for all points": GREEN, "Fixed": "#555A63"}


def boundary_figure(result: Boundary) -> Figure:
    """Draw the points over the SVM's output, with a line where it changes class.

    Parameters
    ----------
    result : named tuple
        What `boundary` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.boundary_figure(alignment.boundary(alignment.plane(), "rbf"))
    >>> figure["layout"]["meta"]["title"]
    'Untuned RBF'
    """
    points, reach = result.plane, result.plane.reach
    ticks, places = (np.linspace(-reach, reach, count) for count in (len(result.decision), _CLICKS))
    shading: dict = {"type": "contour", "name": "SVM output", "x": ticks, "y": ticks, "z": result.decision}
    shading |= {"zmin": -1.5, "zmax": 1.5, "colorscale": _SIDES, "showscale": False, "hoverinfo": "skip"}
    shading |= {"contours": {"start": 0, "end": 0, "size": 1, "coloring": "heatmap"}, "line": {"color": INK}}
    # Plotly reports clicks only on a trace, so an invisible one covers the picture.
    clicks: dict = {"type": "heatmap", "name": "Clicks", "x": places, "y": places, "showscale": False}
    clicks |= {"z": np.zeros((_CLICKS, _CLICKS), "u1"), "opacity": 0, "zsmooth": "fast", "hoverinfo": "none"}
    traces = [shading, clicks]
    counts = {"training": len(points.y) - points.added, "added": points.added, "test": len(points.test_y)}
    roles = np.repeat(list(counts), list(counts.values()))
    across, up = points.axes @ np.vstack([points.X, points.test_X]).T
    y = np.r_[points.y, points.test_y]
    for code, (tint, shape) in enumerate([(BLUE, "circle"), (ORANGE, "diamond")]):
        for role, size in _SIZES.items():
            rows = (y == code) & (roles == role)
            name = f"{plain(points.classes[code])}, {role}"
            symbol = f"{shape}-open" if role == "test" else shape
            traces.append(dots(across[rows], up[rows], name, tint, size, symbol, hoverinfo="skip"))

    def table() -> list[dict[str, Any]]:
        rows = zip(roles, np.take(points.classes, y), across, up, strict=True)
        return [dict(zip(("kind", "class", "across", "up"), row, strict=True)) for row in rows] + [
            {"kind": "grid", "across": ticks[column], "up": ticks[row], "svm_output": output}
            for (row, column), output in np.ndenumerate(result.decision)
        ]

    tested = f", and {result.test_accuracy:.0%} on test points (hollow)" if len(points.test_y) else ""
    caption = f"Accuracy is {result.training_accuracy:.0%} on training points{tested}."
    if points.X.shape[1] > 2:
        caption += f" The picture is a flat slice through {points.X.shape[1]} dimensions."
    return figure(
        traces,
        "Quantum kernel" if result.kernel else "Untuned RBF",
        caption if points.has_both_classes else "Click to add points of both classes.",
        table=table,
        xaxis=axis(plain(points.names[0]), range=[-reach, reach], **_BARE),
        yaxis=axis(plain(points.names[1]), range=[-reach, reach], scaleanchor="x", **_BARE),
        margin=_MARGIN,
        hoverdistance=-1,
        showlegend=False,
    )


def gram_figure(result: Boundary) -> Figure:
    """Draw the kernel value of each pair of training points, sorted by class.

    Parameters
    ----------
    result : named tuple
        What `boundary` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.gram_figure(alignment.boundary(alignment.plane(), "rbf"))
    >>> figure["data"][0]["z"].shape
    (100, 100)
    """
    points = result.plane
    if not points.has_both_classes:
        return figure([], "Gram matrix", "It will show how alike each pair of points is.")
    order = np.lexsort((points.X @ points.axes[0], points.y))
    matrix, first = result.gram[np.ix_(order, order)], np.sum(points.y == 0)
    middles = [(first - 1) / 2, (first + len(order) - 1) / 2]
    sides = {"tickvals": middles, "ticktext": list(map(plain, points.classes)), **_BARE}
    colours = {"zmin": 0, "zmax": 1, "colorscale": "Viridis"}
    bar = {"thickness": 8, "outlinewidth": 0, "xpad": 2}
    return figure(
        [{"type": "heatmap", "name": "Kernel value", "z": matrix, "colorbar": bar, **colours}],
        "Gram matrix",
        f"Centred alignment: {result.alignment:.3f}. Ideally each class is one bright square.",
        table=lambda: [
            {"point": order[row] + 1, "other_point": order[column] + 1, "kernel": value}
            for (row, column), value in np.ndenumerate(matrix)
        ],
        xaxis=axis("Training points, by class", **sides),
        yaxis=axis("The same points", autorange="reversed", scaleanchor="x", tickangle=-90, **sides),
        margin=_MARGIN,
    )


def circuit_figure(kernel: QuantumKernel, X: ArrayLike) -> Figure:
    """Draw the circuit that makes a point's state, as rotations and fixed gates.

    Parameters
    ----------
    kernel : QuantumKernel
        The kernel whose feature map is drawn.
    X : array_like
        Some points. They show which gates depend on the data, and the first gives the angles on hover.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> figure = qviz.alignment.figures.circuit_figure(qviz.QuantumKernel("zz"), [[0, 1], [2, 3]])
    >>> figure["layout"]["meta"]["caption"]
    '10 gates, of which 2 join qubits and so can entangle them.'
    """
    circuit = kernel.circuits(kernel.inputs(X)[:10])[0]
    gates, count = [gate for gate in circuit.gates if gate.qubits], len(circuit.wires)
    free, boxes, links = np.ones(count, int), [], []
    for gate in gates:
        span = slice(min(gate.qubits), max(gate.qubits) + 1)
        column = free[span].max()
        free[span] = column + 1
        boxes += _boxes(gate, column)
        if len(gate.qubits) > 1:
            links.append((column, span.start, span.stop - 1))
    end = free.max()
    size = float(np.clip(min(115 / count, 400 / end), 6, 26))
    columns, *ends = np.reshape(links, (-1, 3)).T
    traces = [
        guide(*strands([0.3, end - 0.3], np.arange(count)[:, None]), "Qubits", GREY),
        guide(*strands(columns[:, None], np.transpose(ends)), "Links", PINK, width=3),
    ]
    font = {"color": "white", "size": size / 2}
    for kind, tint in _KINDS.items():
        chosen = [box for box in boxes if box["kind"] == kind]
        x, y, symbols, about = ([box[key] for box in chosen] for key in ("column", "qubit", "symbol", "gate"))
        words = {"mode": "markers+text", "text": symbols, "textfont": font}
        traces.append(dots(x, y, kind, tint, size, "square", hovertext=about, hoverinfo="text") | words)
    joined = f"of which {len(links)} join qubits and so can entangle them" if links else "each on one qubit"
    return figure(
        traces,
        "The simulated circuit",
        f"{len(gates)} gates, {joined}.",
        table=lambda: boxes,
        xaxis=axis("Order of the gates", range=[0.2, end - 0.2], visible=False, fixedrange=True),
        yaxis=axis("Qubit", range=[count - 0.4, -0.6], tickvals=list(range(count)), **_BARE),
        margin=_MARGIN | {"b": 4},
        showlegend=True,
    )


def _boxes(gate: Gate, column: int) -> list[dict[str, Any]]:
    """Return a gate's box on each of its qubits. A control's box holds a dot."""
    symbol = _SYMBOLS.get(gate.name, gate.name.removeprefix("Ising").removeprefix("Pauli").lstrip("C")[:3])
    with_data, same, fixed = _KINDS
    kind, about = fixed, gate.name
    if gate.angle is not None:
        kind = with_data if np.ptp(gate.angle) else same
        about += f"({np.ravel(gate.angle)[0]:.2f})"
    controls = gate.qubits[:-1] if gate.name.startswith(("C", "Toffoli")) else ()
    symbols = {qubit: "•" if qubit in controls else symbol for qubit in gate.qubits}
    return [
        {"column": column, "qubit": qubit, "symbol": symbols[qubit], "gate": about, "kind": kind}
        for qubit in gate.qubits
    ]


def training_figure(result: Boundary, steps: int = 30) -> Figure:
    """Draw the centred alignment against the steps of training.

    Parameters
    ----------
    result : named tuple
        What `boundary` returned.
    steps : int
        The least extent of the horizontal axis.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.alignment.boundary(qviz.alignment.plane(), qviz.QuantumKernel(), steps=5)
    >>> len(qviz.alignment.figures.training_figure(result)["data"][0]["y"])
    6
    """
    values = np.array(result.climb or [result.alignment])
    done = np.arange(len(values))
    climbed = f"{done[-1]} steps took the exact alignment from {values[0]:.3f} to {values[-1]:.3f}."
    return figure(
        [line(done, values, "Centred alignment", BLUE, mode="lines+markers", cliponaxis=False)],
        "Training the angles",
        climbed if result.climb else "Untrained. Train gives each qubit its own angle, and climbs.",
        table=lambda: {"step": done, "centred_alignment": values},
        xaxis=axis("Step", range=[0, max(steps, done[-1])]),
        yaxis=axis("Alignment", range=[0, min(1, 0.1 + 1.2 * values[-1])]),
    )


def concentration_figure(result: Concentration) -> Figure:
    """Draw the typical kernel value of two different points against the qubits, over the shots' floor.

    Parameters
    ----------
    result : named tuple
        What `concentration` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.alignment.concentration(qviz.alignment.plane(), qviz.QuantumKernel(shots=100), most=3)
    >>> qviz.alignment.figures.concentration_figure(result)["data"][-1]["name"]
    'Floor of 100 shots'
    """
    qubits, typical = result.qubits, result.typical
    traces = [*_variants(qubits, typical), line(qubits, 0.5**qubits, "2^−qubits", GREY, "dot")]
    caption = f"At {qubits[-1]} qubits, two points typically have a kernel value of {typical[-1, 0]:.2g}."
    if shots := result.shots:
        traces.append(line(qubits, np.full(len(qubits), 1 / shots), f"Floor of {shots:,} shots", INK, "dash"))
        caption += f" With {shots:,} shots, an overlap under {1 / shots:.2g} mostly comes out as 0."
    return figure(
        traces,
        "More qubits make all points look unrelated",
        caption,
        table=lambda: style.points(traces, "series", "qubits", "kernel_value"),
        xaxis=axis("Qubits", dtick=1),
        yaxis=axis("Median off-diagonal kernel value", type="log", exponentformat="power", dtick=1),
    )


def qubit_accuracy_figure(result: Concentration) -> Figure:
    """Draw the test accuracy against the qubits.

    Parameters
    ----------
    result : named tuple
        What `concentration` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.alignment.concentration(qviz.alignment.plane(), qviz.QuantumKernel(), most=3)
    >>> len(qviz.alignment.figures.qubit_accuracy_figure(result)["data"])
    3
    """
    traces = _variants(result.qubits, 100 * result.accuracy)
    as_set, smaller, projected = result.accuracy[-1]
    return figure(
        traces,
        "What that does to the SVM",
        f"At {result.qubits[-1]} qubits, test accuracy is {as_set:.0%} as set, {smaller:.0%} with the "
        f"smaller angle, and {projected:.0%} with the projected kernel.",
        table=lambda: style.points(traces, "series", "qubits", "percent_right"),
        xaxis=axis("Qubits", dtick=1),
        yaxis=axis("Test accuracy (%)", range=[min(40, 100 * result.accuracy.min() - 2), 102]),
    )


def _variants(qubits: np.ndarray, values: np.ndarray) -> list[dict[str, Any]]:
    return [
        line(qubits, column, name, tint, mode="lines+markers")
        for column, name, tint in zip(values.T, VARIANTS, (RED, BLUE, GREEN), strict=True)
    ]
