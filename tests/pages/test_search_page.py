import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import qviz
from qviz.data.datasets import load_curves

LOSSES = np.linspace(0.1, 1, 40)[:, None] + 1 / np.arange(1, 11)
TABLE = pd.DataFrame(LOSSES).add_prefix("<b>loss</b> ")


@pytest.fixture
def open_page():
    pages = []
    yield lambda *data, **settings: pages.append(qviz.search_page(*data, **settings)) or pages[-1].wait()
    for page in pages:
        page.close()


def test_the_page_shows_what_one_call_computes(open_page):
    page = open_page(fraction=0.1, train=12, finish=5, seed=3)
    search = qviz.replay_search(load_curves("curves"), random_state=3, fraction=0.1, train=12, finish=5)
    np.testing.assert_array_equal(page.result.first.predicted, search.predicted)
    for plot in (page.view.curves, page.view.prediction, page.view.progress):
        assert go.Figure(plot.figure).layout.yaxis.title.text


def test_the_progress_axis_holds_the_predictors_line_while_it_waits(open_page):
    figure = open_page(LOSSES, train=2, seed=3).view.progress.figure
    ours, (low, high) = figure["data"][0], figure["layout"]["yaxis"]["range"]
    assert low < ours["y"][np.diff(ours["x"]).argmax()] < high


def test_every_preset_and_hint_gives_a_result(open_page, shared):
    page = open_page(seeds=2, splits=1, num_reads=8)
    for view in page.views:
        page.update(view=view)
        for name in [*page.presets, *page.view.hints]:
            page.choose(name)
            page.update(splits=1)
            assert len(page.wait().result.frame)
    go.Figure(page.view.splits.figure), go.Figure(page.view.split.figure)


def test_the_page_says_when_a_simple_rival_wins(open_page, shared):
    page = open_page(view="methods", dataset="mlpf", seeds=3)
    assert page.view.table.rows[0][0] == "Last value seen" and len(page.view.table.rows) == 8
    assert "a simple rival wins" in go.Figure(page.view.regret.figure).layout.meta["caption"]


def test_own_curves_keep_their_failures_and_early_ends_in_saved_work(open_page, tmp_path):
    runs = [[*LOSSES[0, :6], np.nan], LOSSES[1, :8], *LOSSES[2:]]
    expected = qviz.replay_search(runs, random_state=1, hyperparameters=np.tile(LOSSES, 2))
    open_page(runs, hyperparameters=np.tile(LOSSES, 2)).save(tmp_path / "work.qviz")
    page = open_page()
    page.load(tmp_path / "work.qviz")
    np.testing.assert_array_equal(page.wait().result.first.paid, expected.paid)
    assert page.result.first.best == expected.best != 0


def test_the_control_decides_whether_short_runs_from_python_are_complete(open_page):
    table = TABLE.copy()
    table.iloc[0, 8:] = np.nan
    table.iloc[0] -= 1
    page = open_page(table, ended_early=True)
    assert page.result.first.best == 0
    page.update(ended_early=False)
    assert page.wait().result.first.best == 1


def test_an_upload_with_no_clear_trend_waits_for_the_direction(open_page, tmp_path):
    page = open_page()
    pd.concat([TABLE, -TABLE]).to_csv(tmp_path / "runs.csv", index=False)
    page.attach("table", [tmp_path / "runs.csv"])
    with pytest.raises(ValueError, match="which way is better"):
        page.wait()
    assert "better" in page.view.controls
    page.update(better="higher")
    assert page.wait().result.first.best == 39


def test_a_bad_table_leaves_the_page_as_it_was(open_page, tmp_path):
    page = open_page()
    before = page.settings
    for frame, message in ((TABLE[:3], "at least 5 runs"), (TABLE.add_suffix("x"), "numbered as epochs")):
        frame.to_csv(tmp_path / "runs.csv", index=False)
        with pytest.raises(ValueError, match=message):
            page.attach("table", [tmp_path / "runs.csv"])
    assert (page.wait().settings, page.data) == (before, {})
    page.update(dataset="own")
    with pytest.raises(ValueError, match="Upload your table"):
        page.wait()


def test_a_missing_data_set_is_reported_and_the_page_goes_on(open_page, tmp_path, monkeypatch):
    from qviz.pages.search.inputs import _built_in

    _built_in.cache_clear()
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    page = open_page()
    page.update(dataset="mlpf")
    with pytest.raises(OSError, match="MLPF"):
        page.wait()
    page.update(dataset="curves", fraction=0.5)
    assert page.wait().result.first.seen == 30


def test_in_a_browser_the_cut_follows_the_slider_and_an_upload_replaces_the_curves(visitor, tmp_path):
    visitor.open("search").drag("fraction", 0.6)
    seen = int(visitor.value("fraction") * 60 + 1e-9)
    stopped = next(trace for trace in visitor.traces("Learning curves") if trace["name"] == "Stopped")
    assert max(filter(None, stopped["x"])) == seen > 25
    assert visitor.traces("Epochs spent")[0]["x"][-1] == 300 * seen + 60 * (60 - seen)

    TABLE.to_csv(tmp_path / "runs.csv", sep=";", decimal=",", index=False)
    visitor.upload("table", tmp_path / "runs.csv")
    assert visitor.traces("Learning curves")[-1]["y"][:10] == pytest.approx(LOSSES[0])
    assert "True final <b>loss</b>" in visitor.plot("Predicted").text_content()
    assert visitor.error() == ""
