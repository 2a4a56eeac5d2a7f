import dimod
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.datasets import make_friedman1

import qviz
from qviz.annealing import catalogue
from qviz.annealing.budget import charge
from qviz.regression.experiment import Experiment
from qviz.regression.page.history import history_frame
from qviz.regression.page.settings import PRESETS, RegressionSettings
from qviz.regression.protocols import PROTOCOLS
from qviz.ui.plot import Plot

X, Y = make_friedman1(60, 5, noise=0.5, random_state=0)
TABLE = pd.DataFrame(X, columns=["a", "it's", "<b>c</b>", "d", "e"]).assign(y=Y)
QUICK = {"samplers": ("anneal",), "splits": 2, "train_size": 10}


@pytest.fixture
def opened():
    pages = []

    def open_page(*data, **settings):
        pages.append(qviz.regression_page(*data, **QUICK | settings))
        return pages[-1].wait()

    yield open_page
    for page in pages:
        page.close()


def run(code, **names):
    exec(code, names)
    return names["results"].drop(columns="seconds")


@pytest.mark.parametrize("view", ["compare", "rules", "qubo", "toy"])
def test_each_view_draws_valid_captioned_figures_of_a_fitted_qsvr(opened, view):
    page = opened(view=view, K=2)
    assert isinstance(page.model, qviz.QSVR)
    assert page.model.bqm_.num_variables == 40
    assert page.view.line.text.startswith("40 variables")
    assert "C = 3 " in page.view.line.text
    for plot in (widget for widget in page.view.results[page.view.main].parts if isinstance(widget, Plot)):
        figure = go.Figure(plot.figure)
        assert figure.data
        assert figure.layout.xaxis.title.text
        assert "nan" not in figure.layout.meta["caption"]


def test_the_rules_axis_is_not_stretched_by_the_controls_scores(opened):
    figure = go.Figure(opened(view="rules", B=4).view.plots[0].figure)
    assert min(figure.data[1].x) < -1
    assert figure.layout.xaxis.range == (-0.25, 1)


def test_changing_the_rule_or_the_fraction_does_not_anneal_again(opened):
    # Reads carry the time that they took, which a second anneal would not match to the nanosecond.
    page = opened()
    before = page.result
    page.update(combine="mean", percentage_used=0.9, view="rules")
    assert page.wait().result.mean("anneal") != before.mean("anneal")
    assert page.result.values("anneal", "seconds") == before.values("anneal", "seconds")
    page.update(xi=1)
    assert page.wait().result.values("anneal", "seconds") != before.values("anneal", "seconds")


@pytest.mark.parametrize("source", ["built in", "python", "upload"])
def test_copied_code_reproduces_the_numbers(opened, source, tmp_path, monkeypatch):
    page = opened(
        *(X, Y, np.arange(60) // 2) * (source == "python"), samplers=("emulator",), chain=0.3, noise=0.05
    )
    if source == "python":
        page.update(view="rules", tune=True, tune_as="report", num_reads=8)
    if source == "upload":
        monkeypatch.chdir(tmp_path)
        TABLE.to_csv("my table.csv", index=False)
        page.attach("table", [tmp_path / "my table.csv"])
        page.update(target="it's", features=("a", "<b>c</b>", "y"), train_size=12, block_size=6)
    expected = page.wait().result.frame.drop(columns="seconds")
    assert expected.r2.notna().all()
    pd.testing.assert_frame_equal(run(page.view.copy.code, page=page), expected)


def test_a_sampler_that_cannot_take_the_problem_says_why_in_its_row(opened):
    rows = opened(samplers=("anneal", "emulator"), K=5, train_size=20).view.table.rows
    assert "200 variables" in rows[1][1]
    assert [row[1] for row in rows if row is not rows[1]] == ["2"] * 5


def test_a_dimod_sampler_gets_a_row_of_its_own(opened):
    page = opened(samplers=[dimod.RandomSampler()])
    assert page.view.table.rows[0][0].startswith("RandomSampler")
    assert page.view.table.rows[0][1] == "2"


def test_work_that_names_a_missing_sampler_opens_whole_and_says_so(opened, tmp_path, monkeypatch):
    page = opened(TABLE, target="y", samplers=["anneal", dimod.RandomSampler()])
    page.view.pin()
    page.save(tmp_path / "work.qviz")
    monkeypatch.setattr(catalogue, "_named", {})
    other, name = opened(splits=1), page.settings.samplers[1]
    assert other.settings.with_query(page.settings.to_query()) == page.settings
    other.load(tmp_path / "work.qviz")
    assert other.wait().result.mean("anneal") == pytest.approx(page.result.mean("anneal"))
    assert f"Not run: {name}" in other.view.remark.text
    assert (other.settings, other.work) == (page.settings, page.work)
    with pytest.raises(ValueError, match="no sampler"):
        qviz.regression_page(samplers=["nael"])


def test_the_page_scores_as_compare_does_and_any_frame_reopens_from_saved_work(opened, tmp_path):
    frame = pd.DataFrame({"id": range(60), "a ": X[:, 0], "b": X[:, 1] > 0.5, "c": X[:, 3].astype("f4")})
    groups = [f"{number // 2}a" if number % 7 == 0 else number // 2 for number in range(60)]
    page = opened(frame, Y, groups)
    expected = qviz.compare(frame, Y, groups=groups, **QUICK).r2.tolist()
    assert page.result.frame.r2.tolist() == expected
    page.save(tmp_path / "work.qviz")
    page.load(tmp_path / "work.qviz")
    assert page.wait().result.frame.r2.tolist() == pytest.approx(expected, abs=1e-5)


def test_an_upload_leaves_out_what_would_leak_and_warns_if_it_is_ticked(opened, tmp_path):
    page = opened(splits=1, protocol="report", target="y")
    table = TABLE.assign(who="me", log_y=np.log(Y), rare=pd.Series([1.5, 2]), sample_id=np.arange(60) * 3)
    table.to_csv(tmp_path / "table.csv")
    page.attach("table", [tmp_path / "table.csv"])
    assert (page.settings.target, page.settings.protocol) == ("log_y", "fair")
    assert page.wait().settings.features == tuple(TABLE.columns[:5])
    for text in (": who.", "empty: rare.", "ids: column 1, sample_id.", "another form: y."):
        assert text in page.preview.note.text
    assert not page.preview.warning.text
    page.update(features=("a", "y"))
    assert "y looks like the target" in page.wait().preview.warning.text


def test_pins_of_two_uploads_with_equal_settings_are_told_apart(opened, tmp_path):
    page = opened(splits=1, view="history")
    for name, table in (("one.csv", TABLE), ("two.csv", TABLE[:50])):
        table.to_csv(tmp_path / name, index=False)
        page.attach("table", [tmp_path / name])
        page.wait().view.pin()
    first, second = (row[1] for row in page.view.history.rows if len(row) == 2)
    assert first.startswith("one.csv (")
    assert second.startswith("two.csv (")
    assert first[-10:] != second[-10:]


def test_a_paid_sampler_is_not_submitted_by_choosing_it(opened):
    page = opened(samplers=("anneal", "qpu"))
    assert "Not submitted" in page.result.failures["qpu"]
    assert page.view.hardware.children


def test_a_sweep_outlives_a_slider_and_a_click_adopts_its_cell(opened):
    page = opened(view="sweep", across="xi", up="K", steps=2, up_to=2)
    page.update(epsilon=0.2)
    assert "changed" in page.view.note.text
    page.view.begin()
    page.update(epsilon=0.3)
    assert page.wait().result is None
    page.update(epsilon=0.2)
    result = page.result
    assert result.experiment.model.epsilon == 0.2
    heat = go.Figure(page.view.plot.figure).data[0]
    assert heat.z[0][1] == pytest.approx(
        result.frame.query("K == 1 and xi == 10 and sampler == 'anneal'").r2.mean()
    )
    page.view.adopt({"x": 1, "y": 0})
    assert (page.settings.xi, page.settings.K) == (10, 1)
    pd.testing.assert_frame_equal(run(page.view.copy.code), result.frame.drop(columns="seconds"))


def test_sweeping_the_chain_strength_uses_the_emulator_and_shows_broken_chains(opened):
    page = opened(view="sweep", steps=2, up="")
    page.choose("Find the best chain strength")
    page.wait()
    breaks = page.result.frame.query("sampler == 'emulator'").groupby("chain_factor").chain_breaks.mean()
    assert breaks.iloc[0] > 0.1 > breaks.iloc[1]
    assert len(go.Figure(page.view.plot.figure).data) == 3


def test_pins_and_the_table_survive_saving(opened, tmp_path):
    page, scores = opened(TABLE, target="y"), []
    for K in (1, 4):
        page.update(K=K)
        scores.append(page.wait().result.mean("anneal"))
        page.view.pin()
    page.save(tmp_path / "work.qviz")
    other = opened()
    other.load(tmp_path / "work.qviz")
    other.update(view="history")
    history = history_frame(other.work.pins).query("sampler == 'anneal'")
    assert (history.setting_K.tolist(), history.r2.tolist()) == ([1, 4], scores)
    assert other.view.history.rows[0][1].endswith(") · K = 1")
    other.view.back.value = 1
    assert other.wait().result.mean("anneal") == pytest.approx(scores[0])


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_preset_asks_for_what_its_protocol_does(name):
    protocol = PROTOCOLS[name]
    settings = RegressionSettings(K=1, gamma=9).replace(**PRESETS[protocol.title])
    rows = make_friedman1(300, random_state=0)
    ours, theirs = (
        Experiment.of(*rows, **settings.split_options() | settings.options()),
        Experiment.of(*rows, **protocol.options),
    )
    for name in (
        "K",
        "B",
        "P",
        "epsilon",
        "gamma",
        "scale",
        "num_reads",
        "chain_mult",
        "chain_strength",
    ):
        assert getattr(ours.model, name) == getattr(theirs.model.resolved(), name)
    assert ours.model.xi == theirs.model.xi
    assert (type(ours.model), ours.tune) == (type(theirs.model), theirs.tune)
    assert len(ours.splits) == len(theirs.splits)
    assert set(theirs.methods) <= set(ours.methods)
    assert np.array_equal(ours.splits[1].test, theirs.splits[1].test)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[:6], "too few"),
        (TABLE[["y"]].assign(name="x"), "no numbers to predict y from"),
        (TABLE * 0, "nothing to predict"),
    ],
)
def test_an_unusable_table_is_refused_and_leaves_the_page_as_it_was(opened, tmp_path, table, message):
    page = opened(splits=1)
    before = page.settings, page.result
    table.to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(ValueError, match=message):
        page.attach("table", [tmp_path / "table.csv"])
    assert (page.settings, page.wait().result) == before


def test_a_link_to_an_own_table_asks_for_it_and_then_keeps_its_settings(opened, tmp_path):
    page = opened(splits=1)
    page.update(data="own", target="a", features=("d", "y"), K=2)
    with pytest.raises(ValueError, match="Upload it"):
        page.wait()
    TABLE.mask(TABLE.y.nlargest(4).min() < TABLE).to_csv(tmp_path / "table.csv", index=False)
    page.attach("table", [tmp_path / "table.csv"])
    assert (page.wait().model.K, page.model.n_features_in_) == (2, 2)
    assert "Gaps filled from the training rows: 3" in page.preview.note.text


def test_tune_moves_the_sliders_to_the_winner_which_every_chosen_sampler_holds(opened):
    page = opened(samplers=("anneal", "emulator"), splits=1, train_size=20, num_reads=8)
    tuner = page.view.tuner
    tuner.begin()
    found = page.wait().view.tuner.result.finished()
    assert (page.model.C_, page.model.gamma) == pytest.approx(
        (found.settings["C"], found.settings["gamma"]), 1e-5
    )
    assert not page.result.failures
    assert page.result.mean("anneal", "energy") < 0
    assert f"{found.score:.3f}" in tuner.note.text


def test_a_cancelled_tuning_moves_no_slider(opened):
    page = opened(splits=1)
    before = page.settings
    with page.lock:
        page.view.tuner.begin()
        page.cancel()
    assert page.wait().settings == before


def test_the_page_says_when_reads_are_worse_than_no_bits(opened):
    page = opened(splits=1, train_size=60, B=0.5, P=7)
    assert page.model.reads_.energies.min() > 0
    assert "worse than no bits" in page.view.warning.text
    page.update(P=0)
    assert not page.wait().view.warning.text


def test_a_quantum_kernel_names_its_reduction_and_its_code_reproduces_it(opened):
    page = opened(kernel="angle", qubits=3)
    assert "16 features were reduced to 3" in page.view.warning.text
    pd.testing.assert_frame_equal(run(page.view.copy.code), page.result.frame.drop(columns="seconds"))


def test_copied_code_that_names_the_qpu_sets_a_budget(opened, monkeypatch):
    page = opened(samplers=("anneal", "qpu"))

    def overspend(*data, **options):
        charge(0.01)
        charge(5)

    monkeypatch.setattr(qviz, "compare", overspend)
    with pytest.raises(qviz.annealing.NotSubmitted, match="about 5 s"):
        run(page.view.copy.code)


def test_the_samplers_preset_maps_each_sampler_and_a_click_sets_c(opened):
    page = opened(**PRESETS["When does the sampler matter?"] | {"steps": 2, "splits": 1, "across_to": 40})
    annealer, emulator, control = (trace["z"] for trace in page.view.plot.figure["data"])
    assert np.isnan(emulator[:, 1]).all()
    assert control[1, 1] < annealer[1, 1] - 0.5
    page.view.adopt({"x": 0, "y": 1})
    assert "Now set: train_size = 10 and C = 30" in page.view.note.text


def test_an_earlier_link_that_tunes_keeps_the_reports_way():
    assert RegressionSettings().with_query({"tune": "true"}).tuning == "report"
    assert RegressionSettings(tune=True).tuning is True
