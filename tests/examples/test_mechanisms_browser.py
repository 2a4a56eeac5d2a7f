import re

SMALL = {"train_size": 4, "splits": 1, "num_reads": 4, "samplers": '["anneal"]'}


def test_pressing_a_bit_changes_its_alpha_the_curve_the_lit_cells_and_the_energy(visitor):
    sketch = visitor.open("regression", view="qubo", **SMALL).plot("From a fit")
    curve = sketch.locator("polyline[stroke=currentColor]").first
    before = curve.get_attribute("points")
    sketch.get_by_role("button", name="Bit 2 of α̂₂").press("Enter")
    sketch.get_by_text("α̂₂ = 2").wait_for()
    assert curve.get_attribute("points") != before
    lit = [float(text.replace("−", "-")) for text in sketch.locator("rect[stroke] title").all_text_contents()]
    shown = re.search(r"Your energy−([\d.]+)", sketch.text_content())[1]
    assert len(lit) == 3
    assert abs(sum(lit) + float(shown)) < 0.02
    assert visitor.page.evaluate("document.activeElement.ariaLabel") == "Bit 2 of α̂₂"


def test_an_anneal_plays_into_the_histogram_without_a_word_to_the_kernel(visitor):
    sent = []
    visitor.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    sketch = visitor.open("regression", view="toy", **SMALL).plot("Watch it anneal")
    assert sent
    sent.clear()
    visitor.click("Step").click("Step")
    assert "sweep 1 of 90" in sketch.text_content()
    sketch.get_by_role("slider").fill("70")
    assert sketch.locator(".qviz-read").count() == 1
    visitor.click("Play")
    sketch.get_by_text("2 slow").wait_for()
    visitor.click("Quench")
    sketch.get_by_text("1 quenched").wait_for()
    assert sketch.locator(".qviz-read").count() == 3
    assert [frame for frame in sent if b'"ping"' not in frame] == []  # every page has that heartbeat


def test_pointing_at_the_chip_picks_out_one_whole_chain(visitor):
    chip = visitor.open("regression", view="chains", **SMALL).plot("Pegasus")
    chip.scroll_into_view_if_needed()
    x, y = chip.locator(".js-plotly-plot").evaluate(
        """graph => {
            const { xaxis, yaxis } = graph._fullLayout;
            const { left, top } = graph.querySelector(".nsewdrag").getBoundingClientRect();
            return [left + xaxis.d2p(graph.data[1].x[30]), top + yaxis.d2p(graph.data[1].y[30])];
        }"""
    )
    visitor.page.mouse.move(x, y)
    _, whole, _, picked = visitor.settle().traces("Pegasus")
    bit = int(picked["name"])
    assert picked["x"] == [
        at for at, owner in zip(whole["x"], whole["customdata"], strict=True) if owner == bit
    ]
    assert 0 < len(picked["x"]) < len(whole["x"]) / 10
