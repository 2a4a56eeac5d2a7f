"""The whole of `qviz reproduce`, on the real data."""

import numpy as np
import plotly.graph_objects as go
import pytest

import qviz
from tests.driving import Visitor


@pytest.fixture(scope="module")
def report(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "papers.html"
    return path, qviz.reproduce_papers(path)


def test_every_table_and_figure_is_computed(report):
    _, results = report
    alignment = [f"alignment{n}" for n in ("1", "2a", "2b", "2c")]
    assert list(results) == [*alignment, "table1", *(f"figure{n}" for n in range(2, 11))]
    for result in results.values():
        assert result.rows and np.isfinite([row.ours for row in result.rows]).all()
        assert [go.Figure(figure) for figure in result.figures]


@pytest.mark.parametrize(
    ("name", "gap"), [("figure5", 1e-6), ("figure6", 0.01), ("figure7", 0.03), ("figure8", 0.04)]
)
def test_on_the_same_data_the_first_score_is_near_the_published_one(report, name, gap):
    row = report[1][name].rows[0]
    assert row.ours == pytest.approx(float(row.published), abs=gap)


def test_every_figure_is_drawn_without_a_network(report, browser):
    path, results = report
    visitor = Visitor(browser, "", offline=True)
    visitor.page.goto(path.as_uri())
    visitor.page.locator("#figure10 .point").first.wait_for()
    for name, result in results.items():
        drawn = visitor.page.locator(f"#{name} .graph:has(.trace, image)")
        assert drawn.count() == len(result.figures), name
    assert visitor.problems == []
    visitor.close()
