import numpy as np
import pytest

from qviz.alignment import landscape, period, toy_data


def point(visitor, title, fraction):
    """Return the screen position that is a fraction of the way along a plot's x axis."""
    box = visitor.plot(title).locator(".nsewdrag").bounding_box()
    return box["x"] + fraction * box["width"], box["y"] + box["height"] / 2


def drawn(visitor, n):
    """Check the landscape and its marker against the data's own alignment; return their γ."""
    curve, marker = visitor.traces("The landscape")
    for trace in (curve, marker):
        assert trace["y"] == pytest.approx(landscape(*toy_data(n), trace["x"]), abs=1e-9)
    return np.array(curve["x"]), marker["x"][0]


def test_the_toy_follows_its_sliders(visitor):
    n = 10
    visitor.open("alignment").drag("gamma", 0.25)
    assert drawn(visitor, n)[1] == pytest.approx(period(n) / 4, rel=0.03)

    place = visitor.value("gamma") / period(n)
    n = int(visitor.drag("n", 0.8).value("n"))
    assert n > 1000
    assert drawn(visitor, n)[1] == pytest.approx(place * period(n))
    gaussian = visitor.traces("The peak")[1]
    sigma = 2 * np.sqrt(3) * (n - 1) / np.sqrt(n**2 + 2)
    assert gaussian["y"] == pytest.approx(np.exp(-0.5 * (np.array(gaussian["x"]) / sigma) ** 2) / np.sqrt(2))

    visitor.click("Jump to the optimum")
    assert visitor.traces("The peak")[-1]["y"] == pytest.approx([0.5**0.5])
    visitor.drag("gamma:fine", 0.75)
    assert drawn(visitor, n)[1] - period(n) / 2 == pytest.approx(7.5, abs=0.5)


def test_the_landscape_follows_clicks_and_zoom(visitor):
    n, mouse = 2000, visitor.page.mouse
    visitor.open("alignment", n=n)
    mouse.click(*point(visitor, "The landscape", 0.8))
    assert visitor.settle().value("gamma") == pytest.approx(0.8 * period(n), rel=0.01)

    mouse.move(*point(visitor, "The landscape", 0.45))
    mouse.down()
    mouse.move(*point(visitor, "The landscape", 0.55), steps=3)
    mouse.up()
    visitor.settle()
    assert drawn(visitor, n)[0][[0, -1]] / period(n) == pytest.approx([0.45, 0.55], abs=0.005)
    gamma = visitor.value("gamma")
    mouse.dblclick(*point(visitor, "The landscape", 0.3))
    visitor.page.wait_for_timeout(600)
    assert visitor.settle().value("gamma") == gamma
    for _ in range(2):
        mouse.dblclick(*point(visitor, "The landscape", 0.3))
        shown = (
            visitor.settle()
            .plot("The landscape")
            .locator(".js-plotly-plot")
            .evaluate("g => g.layout.xaxis.range")
        )
        assert shown == pytest.approx([0, period(n)])
    assert drawn(visitor, n)[0][[0, -1]] == pytest.approx([0, period(n)])


def test_another_n_ends_the_zoom(visitor):
    mouse = visitor.open("alignment").page.mouse
    mouse.move(*point(visitor, "The landscape", 0.1))
    mouse.down()
    mouse.move(*point(visitor, "The landscape", 0.3), steps=3)
    mouse.up()
    graph = visitor.settle().plot("The landscape").locator(".js-plotly-plot")
    assert graph.evaluate("g => g.layout.xaxis.range[1]") == pytest.approx(0.3 * period(10), rel=0.02)
    for n in (30, 4):
        visitor.enter("n", n)
        assert graph.evaluate("g => g.layout.xaxis.range") == pytest.approx([0, period(n)])


def test_an_uploaded_table_is_classified_and_its_class_names_stay_text(visitor, tmp_path):
    rows = (f"{'<i>ice</i>' if i % 2 else 'rock'};{i % 2},{i:03}" for i in range(60))
    (tmp_path / "samples.csv").write_text("\n".join(["kind;albedo", *rows]))
    visitor.open("alignment", view="detection", dataset="indian-pines", pixels=40, steps=10)
    assert len(visitor.traces("Indian Pines")) == 4
    visitor.upload("table", tmp_path / "samples.csv")
    assert visitor.error() == ""
    assert visitor.plot("Indian Pines").count() == 0
    assert visitor.control("label").locator("select").input_value() == "kind"
    assert visitor.control("first_class").locator("option").all_inner_texts() == ["<i>ice</i>", "rock"]
    assert visitor.traces("Four kernels")[1]["x"] == [100]


def test_dragging_the_marker_moves_gamma_and_does_not_zoom(visitor):
    mouse = visitor.open("alignment").page.mouse
    visitor.plot("The landscape").locator(".scatterlayer .point").hover(force=True)
    mouse.down()
    mouse.move(*point(visitor, "The landscape", 0.8), steps=4)
    mouse.up()
    assert visitor.settle().value("gamma") == pytest.approx(0.8 * period(10), rel=0.01)
    assert drawn(visitor, 10)[0][[0, -1]] == pytest.approx([0, period(10)])
