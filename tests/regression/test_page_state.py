"""The regression page under the four rules of `tests.ui.rules`."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

import qviz
from qviz.regression.page import sweep
from qviz.regression.page.history import history_frame
from qviz.regression.scores import shown
from tests.regression.test_page import QUICK, TABLE, opened, run  # noqa: F401
from tests.ui.rules import (
    FourRules,
    assert_export_holds_the_drawing,
    connect,
    exported,
    plots,
    settle,
    upload,
)

# ruff: noqa: F811 (the fixture is imported)

SWEEP = {"view": "sweep", "steps": 2, "up_to": 2}


def written(folder, name, table, **options):
    table.to_csv(folder / name, index=False, **options)
    return folder / name


def downloaded(page, press):
    files = []
    page.panel.download = lambda name, data: files.append(data)
    press()
    page.wait()
    return pd.read_csv(io.BytesIO(files[0]))


class RegressionRules(FourRules):
    changes = st.sampled_from(
        [{"view": view} for view in ("compare", "rules", "qubo", "toy", "sweep", "sweep", "history")]
        + [{"K": 1}, {"xi": 1}, {"measure": "mse"}, {"data": "own"}, {"data": "curves"}]
        + [{"view": "sweep", "across_to": 99}, {"across_to": None}]
        + [{"kernel": "angle", "qubits": 2}, {"kernel": "rbf"}, {"view": "sweep", "sweep_all": True}]
    )

    def open_page(self):
        return qviz.regression_page(**QUICK | {"splits": 1, "num_reads": 4, "steps": 2, "up_to": 2})

    def files(self):
        mixed = TABLE[:40].assign(kind=["p", "q"] * 20, a=TABLE.a.mask(TABLE.a > 0.8))
        tables = {"one.csv": TABLE, "two.csv": mixed, "small.csv": TABLE[:14], "bad.csv": TABLE[:3]}
        return [("table", written(self.folder, name, table)) for name, table in tables.items()]

    def made(self):
        return {pin.model_dump_json() for pin in self.page.work.pins}

    def masked(self, text):
        # A fresh page has no earlier sweep to speak of.
        return "" if text in (sweep.STALE, sweep.UNFINISHED) else super().masked(text)

    @rule(twice=st.booleans())
    def pin(self, twice):
        self.act(lambda: self.page.update(view="history"))
        before, result = len(self.page.work.pins), self.page.result
        self.act(lambda: [self.page.view.pin() for _ in range(1 + twice)])
        assert len(self.page.work.pins) - before in ((0, 1) if result else (0,))
        assert not result or result.mean("anneal") in [pin.summary[0]["r2"] for pin in self.page.work.pins]

    @precondition(lambda self: self.page.work.pins)
    @rule(data=st.data())
    def go_back(self, data):
        self.page.update(view="history")
        number = data.draw(st.integers(1, len(self.page.work.pins)))
        self.act(lambda: self.page.view.go_back(number))
        if "action" not in self.page.status.errors:
            pinned = self.page.work.pins[number - 1].summary[0]["r2"]
            assert self.page.result.mean("anneal") == pytest.approx(pinned)

    @precondition(lambda self: self.page.work.pins)
    @rule()
    def unpin(self):
        self.page.update(view="history")
        self.kept.remove(self.page.work.pins[-1].model_dump_json())
        self.act(self.page.view.unpin)

    @rule(again=st.booleans(), then_cancel=st.booleans())
    def sweep_and_adopt(self, again, then_cancel):
        self.page.update(view="sweep")
        view = self.page.view
        self.act(view.begin if again else lambda: None, then_cancel)
        before, whole = self.page.settings, self.page.result is not None
        named = "Best for" in view.plot.figure["layout"].get("meta", {}).get("caption", "")
        assert named == (whole and not before.sweep_all)
        self.act(lambda: view.adopt({"x": 1, "y": 0}))
        assert self.page.settings == (before.replace(B=4, K=1) if whole else before)

    @rule()
    def reload(self):
        if self.page.settings.view == "sweep":
            self.act(self.page.view.begin)  # as a fresh page does by itself
        super().reload()


def test_the_regression_page_keeps_the_four_rules():
    RegressionRules.check(examples=4, steps=9)


def test_two_tabs_keep_each_others_pins_in_order_and_unpinning_frees_the_slot(opened):
    storage = {"qviz-pin-1:damaged": "{", "qviz-other": "1"}
    one, two = (connect(opened(view="history", K=K), storage) for K in (1, 2))
    one.view.pin()
    two.view.pin()
    one.update(K=4)
    one.wait().view.pin()
    assert [pin.settings.K for pin in connect(opened(), storage).work.pins] == [1, 2, 4]
    two.view.unpin()
    assert [pin.settings.K for pin in connect(opened(), storage).work.pins] == [1, 4]


def test_the_releases_pins_open_whole_and_once_beside_newer_ones(opened):
    path = Path(__file__).parents[1] / "dashboard/stored" / "regression-1.qviz"
    with zipfile.ZipFile(path) as archive:
        stored = json.loads(archive.read("qviz.json"))["work"]["pins"]
    storage = {}
    page = connect(opened(xi=3), storage)
    page.view.pin()
    page.load(path)
    page.load(path)
    *old, own = connect(opened(), storage).work.model_dump(mode="json")["pins"]
    assert own["settings"]["xi"] == 3
    for pin, theirs in zip(old, stored, strict=True):
        assert (pin["summary"], pin["rows"]) == (theirs["summary"], theirs["rows"])
        assert theirs["settings"].items() <= pin["settings"].items()
    page.update(view="history")
    page.view.go_back(1)
    scores = page.wait().result.summary().set_index("sampler").r2.to_dict()
    pinned = {row["sampler"]: row["r2"] for row in stored[0]["summary"]}
    # The pin was made with AVX-512. Other processors round differently, which changes a few of the reads.
    assert scores.pop("anneal") == pytest.approx(pinned.pop("anneal"), abs=1e-3)
    assert "random" in scores and scores == pytest.approx(pinned)


def test_going_back_waits_for_the_pins_own_table(opened, tmp_path):
    page, first = opened(view="history"), written(tmp_path, "first.csv", TABLE)
    upload(page, "table", first)
    score = page.wait().result.mean("anneal")
    page.view.pin()
    upload(page, "table", written(tmp_path, "second.csv", TABLE.assign(y=TABLE.y[::-1].to_numpy())))
    page.update(K=1)
    with pytest.raises(ValueError, match=r"made on first\.csv"):
        page.view.go_back(1)
    assert page.settings.K == 1
    upload(page, "table", first)
    page.view.go_back(1)
    assert page.wait().result.mean("anneal") == score


def test_an_unfinished_run_is_neither_pinned_nor_downloaded(opened):
    page = opened()
    with page.lock:
        page.update(K=2)
        page.cancel()
    for press in (page.view.pin, page.view.download):
        with pytest.raises(ValueError, match="stopped"):
            press()
    assert page.work.pins == ()


@pytest.mark.parametrize("link_first", [True, False])
def test_a_link_and_its_file_give_the_same_numbers_in_either_order(opened, tmp_path, link_first):
    chosen = {"target": "a", "features": ("d", "y"), "K": 2, "B": 2, "gamma": 0.3, "train_size": 40}
    python = opened(TABLE, **chosen)
    page, path = opened(), written(tmp_path, "table.csv", TABLE)
    steps = [lambda: setattr(page, "settings", python.settings), lambda: upload(page, "table", path)]
    for step in steps if link_first else steps[::-1]:
        step()
    assert page.settings == python.settings
    assert page.wait().result.mean("anneal") == pytest.approx(python.result.mean("anneal"))


def test_a_second_smaller_table_keeps_what_fits_and_takes_the_rest_as_a_fresh_page_does(opened, tmp_path):
    page, fresh = opened(), opened()
    upload(page, "table", written(tmp_path, "large.csv", TABLE.drop(columns="e")))
    page.update(train_size=40, K=2)
    for each in (page, fresh):
        upload(each, "table", written(tmp_path, "small.csv", TABLE[:16]))
    assert page.wait().settings == fresh.settings.replace(K=2)
    assert "e" in page.settings.features


@pytest.mark.parametrize("view", ["chains", "sweep", "qubo"])
def test_every_view_gives_the_account_of_the_present_table(opened, tmp_path, view):
    page = opened(**SWEEP | {"view": view, "splits": 1, "num_reads": 2, "K": 1})
    for gaps in (2, 5):
        with page.lock:
            page.attach("table", [written(tmp_path, "t.csv", TABLE.assign(y=TABLE.y[gaps:]))])
        assert f"value: {gaps}." in page.wait().preview.note.text


def test_a_stale_or_cancelled_sweep_names_no_best_cell_and_cannot_leave_the_page(opened):
    page = opened(**SWEEP)
    view, whole = page.view, page.result
    assert "Best for" in view.plot.figure["layout"]["meta"]["caption"]
    for cancelled in (False, True):
        with page.lock:
            page.update(epsilon=0.2)
            if cancelled:
                view.begin()
                page.cancel()
        assert "Best for" not in view.plot.figure["layout"]["meta"]["caption"]
        for press in (view.download, lambda: view.adopt({"x": 0, "y": 0})):
            with pytest.raises(ValueError, match=r"changed|no result|stopped|complete"):
                press()
    part = type(whole)(whole.experiment, whole.grid, dict(list(whole.cells.items())[:3]))
    caption = sweep.swept(part)["layout"]["meta"]["caption"]
    assert "Unfinished: 3 of 4" in caption
    assert "Best for" not in caption


def test_an_adopted_cell_takes_effect_although_validation_was_picking(opened):
    page = opened(**SWEEP | {"across": "gamma", "up": "epsilon", "up_to": 0.4}, tune=True, samplers=("neal",))
    page.view.adopt({"x": 0, "y": 1})
    assert "Now set: gamma = 0.001 and epsilon = 0.4" in page.view.note.text
    page.update(view="compare")
    model = page.wait().result.first["anneal"].model
    assert (model.gamma, model.epsilon) == (0.001, 0.4)


GUIDES = {
    "Predicted against true": ["Perfect"],
    "What K and B can encode": ["Can be encoded"],
    "Chains on the Pegasus chip (simulated)": ["Qubit", "Whole chain", "Broken chain"],
    "Mean energy": ["Random bits"],
    "Validation R²": ["Random bits"],
}


@pytest.mark.parametrize("view", ["compare", "rules", "qubo", "toy"])
def test_each_plots_export_holds_its_numbers(opened, view):
    page = opened(view=view)
    assert plots(page)
    for plot in plots(page):
        assert_export_holds_the_drawing(plot, GUIDES.get(plot.figure["layout"]["meta"]["title"], ()))


def test_the_chain_views_exports_hold_energies_counts_and_broken_chains(opened):
    page = opened(view="chains", splits=1, chain=0.3, num_reads=16, train_size=6)
    view, reads = page.view, page.result.reads
    assert_export_holds_the_drawing(view.curve, ["Random bits"])
    chains = exported(view.chip)
    assert f"{chains.broken.sum()} of {len(chains)} chains are broken, on {chains.qubits.sum()} " in str(
        view.chip.figure["layout"]["meta"]
    )
    bins = exported(view.energies)
    for trace, name in zip(view.energies.figure["data"][::-1], page.result.experiment.samplers, strict=True):
        ours = bins[bins.sampler == name]
        assert ours.reads.sum() == 16
        assert ours.reads[:-1].tolist() == trace["customdata"].tolist()
        assert ours.energy[:-1].tolist() == pytest.approx(trace["x"])
        lowest = ours[ours.reads > 0].iloc[0]
        assert lowest.energy_from <= reads[name].energies.min()
        assert not lowest.energy_to < reads[name].energies.min()


def test_the_export_of_the_trials_holds_its_numbers(opened):
    page = opened(splits=1, num_reads=4)
    page.view.tuner.begin()
    assert_export_holds_the_drawing(page.wait().view.tuner.plot, ())


def test_a_tuning_of_other_rows_is_neither_shown_nor_adopted(opened):
    page = opened(splits=1, num_reads=4)
    with page.lock:
        page.view.tuner.begin()
        page.update(seed=1)
        before = page.settings
    assert (page.wait().settings, page.view.tuner.note.text) == (before, "")


def test_the_export_of_the_gaps_holds_each_samplers_cells(opened):
    plot = opened(**SWEEP, sweep_all=True).view.plot
    drawn = np.concatenate([trace["z"].T.ravel() for trace in plot.figure["data"]])
    assert exported(plot).r2_minus_svr.tolist() == pytest.approx(drawn)


@pytest.mark.parametrize("up", ["K", ""])
def test_the_sweeps_exports_hold_the_settings_values_and_the_means_on_screen(opened, up):
    page = opened(**SWEEP, up=up)
    table, trace = exported(page.view.plot).query("sampler == 'anneal'"), page.view.plot.figure["data"][0]
    axes = ["B", "K"] if up else ["B"]
    assert table[axes].to_numpy().tolist() == (
        [[0.25, 1], [0.25, 2], [4, 1], [4, 2]] if up else [[0.25], [4]]
    )
    drawn = trace["z"].T.ravel() if up else trace["y"]
    assert table.mean_validation_r2.tolist() == pytest.approx(drawn)
    runs = downloaded(page, page.view.download).query("sampler == 'anneal'")
    assert runs.groupby(axes).r2.mean().tolist() == pytest.approx(drawn)


def test_the_scores_and_the_history_export_the_tables_on_screen(opened):
    page = opened(view="history")
    means = downloaded(page, page.view.download).groupby("sampler", sort=False).r2.mean()
    assert [row[2] for row in page.view.table.rows] == list(map(shown, means))
    page.view.pin()
    history = downloaded(page, page.view.export_pins)
    assert [row[2] for row in page.view.history.rows[1:]] == list(map(shown, history.r2[:2]))
    assert history.table[0] == page.view.history.rows[0][1] == history_frame(page.work.pins).table[0]


def test_copied_code_names_the_users_file_and_how_to_read_it(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = TABLE.assign(y=TABLE.y.mask(TABLE.index < 3, -77), soil=["clay", "sand", None] * 20)
    page = opened()
    upload(page, "table", written(tmp_path, "Ernte (März) #2, it's.csv", table, sep=";"))
    page.update(missing="-77", sep="semicolon")
    expected = page.wait().result
    assert (len(expected.experiment.splits.y), "soil" in page.settings.features) == (57, True)
    pd.testing.assert_frame_equal(run(page.view.copy.code), expected.frame.drop(columns="seconds"))


def test_facts_and_code_are_dimmed_beside_an_error(opened):
    page = opened()
    page.update(train_size=2000)
    assert settle(page).status.errors
    for part in (page.view.line, page.view.copy, page.view.about, page.view.table):
        assert "qviz-stale" in part._dom_classes


def test_the_model_picks_columns_by_name_and_the_target_is_no_feature(opened):
    frame = TABLE.rename(columns={"d": "d "}).assign(soil=["clay", "sand", None] * 20)
    model = opened(frame, frame.y).model
    features = frame.drop(columns="y")
    assert list(model.feature_names_in_) == ["a", "it's", "<b>c</b>", "d", "e", "soil"]
    assert np.array_equal(model.predict(features.iloc[:, ::-1]), model.predict(features))


def test_the_model_of_arrays_takes_arrays(opened):
    X = TABLE.to_numpy()[:, :5]
    page = opened(X, TABLE.y.to_numpy())
    test = page.result.experiment.splits[0].test
    assert page.model.predict(X[test]) == pytest.approx(page.result.first["anneal"].predicted)


def test_y_without_x_is_refused():
    with pytest.raises(ValueError, match="without X"):
        qviz.regression_page(y=TABLE.y)
