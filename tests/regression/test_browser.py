import numpy as np
import pandas as pd
import pytest


def row(visitor, method):
    return visitor.page.locator("tr:visible", has_text=method).first.locator("td").all_inner_texts()


def scores(visitor, method):
    return next(trace["x"] for trace in visitor.traces("paired splits") if trace["name"].startswith(method))


def test_the_four_sliders_move_the_results_as_the_mathematics_says(visitor, tmp_path):
    visitor.open("regression", samplers='["anneal","emulator"]', splits=3)
    facts = visitor.page.locator(".qviz-lead:visible").first
    assert np.mean(scores(visitor, "qviz")) > np.mean(scores(visitor, "Random")) + 0.1

    annealed, broken = scores(visitor, "qviz"), row(visitor, "QPU emulator")[-2]
    visitor.drag("chain", 0.1)
    assert float(row(visitor, "QPU emulator")[-2].strip("%")) > 20 > float(broken.strip("%"))
    assert scores(visitor, "qviz") == annealed

    # ξ adds ξ(Σd)² to the energy of the same random bits, and is no part of the classical SVR.
    classical, energies = scores(visitor, "SVR, matching"), visitor.traces("Lowest energy")[-1]["x"]
    visitor.drag("xi", 0.9)
    raised = np.subtract(visitor.traces("Lowest energy")[-1]["x"], energies)
    assert raised.min() > -1e-9
    assert raised.max() > 0
    assert scores(visitor, "SVR, matching") == classical

    visitor.drag("B", 0.4).drag("K", 4 / 7)
    C = sum(visitor.value("B") ** k for k in range(5))
    assert "200 variables" in facts.inner_text()
    assert f"C = {C:.4g}" in facts.inner_text()
    assert "limit of 180" in row(visitor, "QPU emulator")[1]
    assert scores(visitor, "SVR, matching") != classical

    x = np.linspace(0, 1, 60)
    pd.DataFrame({"x": x, "<img src=x>": 100 * x**2}).to_csv(tmp_path / "own.csv", index=False)
    visitor.upload("table", tmp_path / "own.csv")
    fitted = visitor.traces("Predicted")[-1]
    assert fitted["y"] == pytest.approx(fitted["x"], abs=20)
    assert "True <img src=x>" in visitor.plot("Predicted").locator(".xtitle").text_content()
    assert not visitor.error()


def test_the_tune_button_moves_the_sliders_to_what_its_figure_names(visitor):
    visitor.open("regression", samplers='["anneal"]', splits=2, num_reads=16).click("Tune")
    visitor.page.get_by_text("Tuned for qviz annealer. R²").wait_for()
    caption = visitor.settle().plot("Tuning").inner_text()
    assert f"γ = {visitor.value('gamma'):.3g}," in caption
    assert f"K = {visitor.value('K'):g}, B = {visitor.value('B'):g}," in caption


def test_a_double_click_pins_once_and_pins_outlive_a_reload(visitor):
    page = visitor.open("regression", view="history", samplers='["anneal"]', splits=2).page
    runs = page.locator("td:visible", has_text="Learning curves")
    page.get_by_role("button", name="Pin this run", exact=True).dblclick()
    visitor.settle().enter("K", 2).click("Pin this run")
    pinned = row(visitor, "K = 2")
    assert runs.count() == 2
    page.reload()
    runs.nth(1).wait_for()
    assert row(visitor.settle(), "K = 2") == pinned
    visitor.click("Unpin the last").page.reload()
    runs.first.wait_for()
    visitor.settle()
    assert runs.count() == 1


def test_a_reading_choice_settles_an_ambiguous_upload(visitor, tmp_path):
    lines = [f"1,{100 + 7 * row}\t2,{100 + 21 * row + row % 3}" for row in range(40)]
    (tmp_path / "marks.csv").write_text("\n".join(["x\ty", *lines]))
    visitor.open("regression", samplers='["anneal"]', splits=2).upload("table", tmp_path / "marks.csv")
    assert "decimal" in visitor.error()
    assert visitor.page.get_by_role("button", name="Copy as Python").is_disabled()
    visitor.control("decimal").locator("select").select_option(label="comma, as in 1,5")
    assert not visitor.settle().error()
    assert all(2 < true < 3 for true in visitor.traces("Predicted")[-1]["x"])
    assert (
        "'marks.csv', decimal=','" in visitor.click("Copy as Python").page.locator(".qviz-code").inner_text()
    )
