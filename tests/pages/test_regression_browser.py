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
    assert "takes 180" in row(visitor, "QPU emulator")[1]
    assert scores(visitor, "SVR, matching") != classical

    x = np.linspace(0, 1, 60)
    pd.DataFrame({"x": x, "<img src=x>": 100 * x**2}).to_csv(tmp_path / "own.csv", index=False)
    visitor.upload("table", tmp_path / "own.csv")
    fitted = visitor.traces("Predicted")[-1]
    assert fitted["y"] == pytest.approx(fitted["x"], abs=20)
    assert "True <img src=x>" in visitor.plot("Predicted").locator(".xtitle").text_content()
    assert not visitor.error()
