import json

import numpy as np
import pytest
from typer.testing import CliRunner

import qviz
from qviz.cli import app
from qviz.papers.report import PARTS
from qviz.regression.protocols import FIGURE_7
from tests.driving import Visitor

TOY = ["alignment1", "alignment2a", "alignment2b"]


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "papers.html"


def test_the_toy_models_values_are_the_papers(output):
    results = qviz.reproduce_papers(output, TOY)
    ours = [row.ours for result in results.values() for row in result.rows]
    assert ours[:3] == pytest.approx([9 * np.pi, 0.5**0.5, 2 * 3**0.5 * 49 / 2502**0.5], rel=1e-4)
    assert -1 < ours[3] < -0.98
    assert list(output.parent.iterdir()) == [output]


def test_the_file_draws_its_figures_and_values_with_no_request(output, browser):
    results = qviz.reproduce_papers(output, ["alignment2a", "figure3"])
    visitor, requests = Visitor(browser, ""), []
    visitor.page.on("request", lambda request: requests.append(request.url))
    visitor.page.goto(output.as_uri())
    visitor.page.locator("#figure3 .point").first.wait_for()
    assert visitor.page.locator(".js-plotly-plot").count() == 3
    assert visitor.page.locator("h2 .badge").all_inner_texts() == ["Same data", "Stand-in data"]
    row = results["figure3"].rows[1]
    cells = visitor.page.locator("#figure3 tr").last.locator("td").all_inner_texts()
    assert cells == ["R²: Q-SVR", "0.80", f"{row.ours:.3f}", f"{row.random_bits:.3f}"]
    assert (requests, visitor.problems) == ([output.as_uri()], [])
    visitor.close()


def test_a_missing_data_set_is_marked_as_skipped(output, tmp_path, monkeypatch):
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    skipped = ["alignment2c", "table1", *(f"figure{n}" for n in range(5, 11))]
    only = [f"--only={name}" for name in ("figure2", *skipped)]
    run = CliRunner().invoke(app, ["reproduce", "-o", str(output), *only])
    assert run.exit_code == 0 and "1 of 9 parts" in run.stdout
    assert [line.split(":")[0] for line in run.stderr.splitlines()] == [f"Skipped {name}" for name in skipped]
    sections = output.read_text("utf-8").split("<script>")[0].split("<section")[1:]
    marks = [("Skipped" in text, "QVIZ_DATA folder lacks" in text, "<table" in text) for text in sections]
    assert sorted(marks) == [(False, False, True)] + [(True, True, False)] * 8


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_run_leaves_the_earlier_file_and_nothing_else(output, monkeypatch, error):
    def fail():
        raise error

    monkeypatch.setitem(PARTS, "alignment2b", PARTS["alignment2b"]._replace(compute=fail))
    output.write_text("earlier")
    with pytest.raises(error):
        qviz.reproduce_papers(output, TOY)
    assert [path.read_text() for path in output.parent.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "only", "error", "message"),
    [
        ("a.html", "figure1", ValueError, "no part 'figure1'"),
        ("a.csv", None, ValueError, ".html or .htm file"),
        ("b/a.html", None, OSError, "exists"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(tmp_path, name, only, error, message):
    with pytest.raises(error, match=message):
        qviz.reproduce_papers(tmp_path / name, only)
    assert list(tmp_path.iterdir()) == []


def test_the_quoted_qpu_scores_are_the_means_of_the_stored_runs(shared):
    runs = json.loads((shared / "reference/qpu_figure7.json").read_text())
    means = np.mean([list(run["r2"].values())[:7] for run in runs], axis=0)
    assert means == pytest.approx(FIGURE_7, abs=6e-4)
