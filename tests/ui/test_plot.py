import io

import numpy as np
import pandas as pd

from qviz.plotting.style import figure
from qviz.ui.plot import Plot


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


def test_the_csv_holds_the_figures_table_and_no_formula():
    drawing = [{"x": [0, 1], "y": [2, 3]}]
    plot = Plot(figure(drawing, "", "", table=lambda: {"name": ["=A1<b>", "b"], "B": [0.25, 1 / 3]}))
    table = pd.read_csv(io.BytesIO(plot.to_csv()))
    assert table.to_dict("list") == {"name": ["'=A1<b>", "b"], "B": [0.25, 1 / 3]}


def test_an_unfinished_result_is_not_downloaded():
    plot, downloads = Plot(figure([], "", "", table=lambda: {"a": [1]})), []
    plot.download = lambda name, content: downloads.append(name)
    for unfinished in (True, False):
        plot.lock_downloads(unfinished)
        plot._on_csv(f"{unfinished}.csv")
    assert downloads == ["False.csv"]
