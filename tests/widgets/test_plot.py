import io

import numpy as np
import pandas as pd

from qviz.figures.style import figure, plain
from qviz.widgets.plot import Plot


def test_only_what_changed_is_sent_and_arrays_go_as_bytes():
    sent = []
    x = np.arange(1000.0)
    plot = Plot(figure([{"x": x, "y": x}, {"x": [1], "y": [1]}], "A", "B"))
    plot.send = lambda message, buffers: sent.append((message["changed"], buffers))
    plot._on_hello()
    plot.show(figure([{"x": x.copy(), "y": x}, {"x": [float("nan")], "y": [1]}], "A", "B"))
    x[0] = 5
    plot.show(figure([{"x": x, "y": np.arange(1000.0)}, {"x": [float("nan")], "y": [1]}], "A", "B"))
    assert [len(buffer) for buffer in sent[0][1]] == [8000, 8000]
    assert sent[1] == ({"1/x": [None]}, [])
    assert list(sent[2][0]) == ["0/x"]
    assert np.array_equal(np.frombuffer(sent[2][1][0]), x)


def test_the_csv_holds_every_point_and_cell_and_no_formula():
    line = {"x": np.array([0.1, 1 / 3]), "y": [2, 3], "name": plain("=A1<b>")}
    cells = {"type": "heatmap", "z": np.array([[1, 2, 3], [4, 5, 6]]), "x": [10, 20, 30], "name": "grid"}
    table = pd.read_csv(io.BytesIO(Plot(figure([line, cells], "", "")).to_csv()))
    assert table.series[0] == "'=A1<b>"
    assert table.x[1] == 1 / 3
    grid = table[table.series == "grid"].pivot(index="y", columns="x", values="z")
    assert grid.to_numpy().tolist() == [[1, 2, 3], [4, 5, 6]]
    assert list(grid.columns) == [10, 20, 30]
