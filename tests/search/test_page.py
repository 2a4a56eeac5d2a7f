from contextlib import closing
from itertools import pairwise
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import strategies as st

import qviz
from qviz.data.datasets import load_curves
from qviz.ui import link
from tests.data.test_curves import column_a_run, row_a_measurement, row_a_run
from tests.ui.rules import FourRules, assert_export_holds_the_drawing, exported, plots, upload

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
    for plot in (page.view.curves, page.view.prediction):
        assert go.Figure(plot.figure).layout.yaxis.title.text


def test_each_method_has_a_strip_of_its_own_on_one_scale(open_page):
    figure = go.Figure(open_page(view="methods", seeds=2).view.regret.figure)
    axes = [figure.layout[trace.yaxis.replace("y", "yaxis")] for trace in figure.data]
    assert [note.text for note in figure.layout.annotations] == [trace.name for trace in figure.data]
    assert (len(axes), len({axis.range for axis in axes})) == (8, 1)
    assert all(upper.domain[0] > lower.domain[1] for upper, lower in pairwise(axes))


def test_controls_without_effect_are_hidden(visitor):
    assert visitor.open("search", predictor="svr").control("sampler").count() == 0
    assert visitor.open("search", predictor="qsvr").control("sampler").count() == 1


def test_every_preset_and_hint_gives_a_result(open_page, shared):
    page = open_page(seeds=2, splits=1, num_reads=8)
    for view in page.views:
        page.update(view=view)
        for name in [*page.presets, *page.view.hints]:
            page.choose(name)
            page.update(splits=1)
            assert page.wait().result is not None, name
            assert all(go.Figure(plot.figure).data for plot in plots(page)), name


def test_the_page_says_when_a_simple_rival_wins(open_page, shared):
    page = open_page(view="methods", dataset="mlpf", seeds=3)
    assert page.view.table.rows[0][0] == "Last value seen" and len(page.view.table.rows) == 8
    assert "a simple rival wins" in go.Figure(page.view.regret.figure).layout.meta["caption"]


def test_own_curves_keep_their_failures_and_early_ends_in_saved_work(open_page, tmp_path):
    runs = [[*LOSSES[0, :6], np.nan], LOSSES[1, :8], *LOSSES[2:]]
    expected = qviz.replay_search(runs, hyperparameters=np.tile(LOSSES, 2))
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
    with pytest.raises(ValueError, match="Upload it"):
        page.wait()


def test_a_missing_data_set_is_reported_and_the_page_goes_on(open_page, tmp_path, monkeypatch):
    from qviz.search.page.views import _built_in

    _built_in.cache_clear()
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    page = open_page()
    page.update(dataset="mlpf")
    with pytest.raises(OSError, match="MLPF"):
        page.wait()
    page.update(dataset="curves", fraction=0.5)
    assert page.wait().result.first.seen == 30


def test_the_page_names_the_chosen_run_on_the_same_seed_as_python(open_page):
    table = row_a_run(range(5, 101, 5))
    page = open_page(table)
    np.testing.assert_array_equal(page.result.first.paid, qviz.replay_search(table).paid)
    assert f"exp-11 (lr = {table.lr[11]}). Its final loss is {table.loss_100[11]}" in page.view.chosen.text


def test_the_upload_that_a_link_asks_for_keeps_the_links_settings(open_page, tmp_path, monkeypatch):
    long = row_a_measurement(range(10), value="loss")
    long.assign(error=2 * long.loss).to_csv(tmp_path / "runs.csv", index=False)
    chosen = {"score": "error", "better": "higher", "ended_early": True, "use_hyperparameters": True}
    settings = open_page().settings.replace(dataset="own", train=20, finish=40, **chosen)
    monkeypatch.setenv("VOILA_KERNEL_ID", "1")
    monkeypatch.setenv("QUERY_STRING", urlencode(link.write("search", settings.to_query())))
    with closing(qviz.search_page()) as page:
        upload(page, "table", tmp_path / "runs.csv")
        assert page.wait().settings == settings
        assert page.result.first.score == 2 * long.loss[long.step == 9].max()


def test_a_second_table_is_not_judged_by_the_first_ones_direction_or_size(open_page, tmp_path):
    (-TABLE).to_csv(tmp_path / "rising.csv", index=False)
    TABLE[:6].to_csv(tmp_path / "falling.csv", index=False)
    page = open_page()
    upload(page, "table", tmp_path / "rising.csv")
    page.update(better="higher", train=30)
    upload(page, "table", tmp_path / "falling.csv")
    assert page.wait().result.first.curves.minimize


def test_every_preset_saves_epochs_on_twelve_uploaded_runs(open_page, tmp_path):
    TABLE[:12].to_csv(tmp_path / "runs.csv", index=False)
    page = open_page()
    upload(page, "table", tmp_path / "runs.csv")
    for name in (*list(page.presets)[:2], "Reset"):
        page.choose(name)
        search = page.wait().result.first
        assert len(search.paid) == 12 and search.saved > 0.5


def test_arguments_about_curves_are_kept_or_refused_without_them(tmp_path):
    for arguments in ({"minimize": True}, {"hyperparameters": LOSSES}):
        with pytest.raises(ValueError, match=r"Pass (your own|their) curves"):
            qviz.search_page(**arguments)
    (-TABLE).to_csv(tmp_path / "runs.csv", index=False)
    with closing(qviz.search_page(minimize=True, dataset="own")) as page:
        upload(page, "table", tmp_path / "runs.csv")
        assert page.wait().result.first.best == 39


def test_the_preview_gives_each_columns_role_and_warns_of_short_runs(open_page, tmp_path):
    row_a_measurement(range(10, 101, 10))[:-2].to_csv(tmp_path / "runs.csv", index=False)
    page = open_page()
    upload(page, "table", tmp_path / "runs.csv")
    roles = ("step", "run&#x27;s name", "score", "hyperparameter")
    assert "".join(f"<td>{role}</td>" for role in roles) in page.wait().preview.rows.value
    assert page.preview.note.text == "30 runs, with a score after 10, 20, …, 90, 100 steps."
    assert "1 of 30 runs stop before step 100" in page.preview.warning.text
    page.update(ended_early=True)
    assert page.wait().preview.warning.text == ""


@pytest.mark.parametrize(("view", "count"), [("replay", 3), ("methods", 1), ("report", 2)])
def test_each_export_holds_the_numbers_on_screen(open_page, view, count):
    page = open_page(row_a_run(range(5, 101, 5)), view=view, seeds=2, splits=1, num_reads=8)
    assert len(plots(page)) == count
    for plot in plots(page):
        if plot is not getattr(page.view, "curves", None):  # Its epochs are in the names; see below.
            assert_export_holds_the_drawing(plot, guides=["Perfect"])


def test_the_curves_export_is_the_table_with_each_runs_outcome(open_page):
    table = row_a_run(range(5, 101, 5))
    page = open_page(table)
    export, drawn = exported(page.view.curves), page.view.curves.figure["data"][-1]
    pd.testing.assert_frame_equal(export[table.columns], table)
    [chosen] = export[export.outcome == "Chosen"].to_dict("records")
    assert [chosen[f"loss_{epoch:.0f}"] for epoch in drawn["x"][:-1]] == pytest.approx(drawn["y"][:-1])
    assert export["epochs spent"].sum() == page.result.first.epochs


class SearchRules(FourRules):
    changes = st.sampled_from(
        [
            *({"dataset": name} for name in ("curves", "own")),
            *({"view": name} for name in ("replay", "methods")),
            *({"better": way} for way in ("auto", "higher")),
            {"train": 4, "finish": 50, "fraction": 0.5},
            {"ended_early": True, "use_hyperparameters": True},
            {"sampler": "random", "predictor": "qsvr", "seed": 5},
            {"sep": "semicolon"},
            {"sep": ""},
        ]
    )

    def open_page(self):
        return qviz.search_page(train=3, finish=3, seeds=1, num_reads=4, predictor="least-squares")

    def files(self):
        tables = {
            "long": row_a_measurement(range(6))[:-2],
            "columns": column_a_run([5, 10, 50]).iloc[:, :13],
            "unclear": pd.concat([TABLE[:5], -TABLE[:5]]),
            "few": TABLE[:3],
        }
        for name, table in tables.items():
            table.to_csv(self.folder / f"{name}.csv", index=False)
        return [("table", self.folder / f"{name}.csv") for name in tables]


def test_the_search_page_keeps_the_four_rules():
    SearchRules.check(examples=4, steps=8)


def test_in_a_browser_the_cut_follows_the_slider_and_an_upload_replaces_the_curves(visitor, tmp_path):
    visitor.open("search").drag("fraction", 0.6)
    seen = int(visitor.value("fraction") * 60 + 1e-9)
    stopped = next(trace for trace in visitor.traces("Learning curves") if trace["name"] == "Stopped")
    assert max(filter(None, stopped["x"])) == seen > 25
    assert visitor.traces("How far")[0]["x"][-1] == 300 * seen + 60 * (60 - seen)

    TABLE.to_csv(tmp_path / "runs.csv", sep=";", decimal=",", index=False)
    visitor.upload("table", tmp_path / "runs.csv")
    assert visitor.traces("Learning curves")[-1]["y"][:10] == pytest.approx(LOSSES[0])
    assert "True final <b>loss</b>" in visitor.plot("Predicted").text_content()
    assert visitor.error() == ""
