import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import strategies as st

import qviz
from qviz.alignment import landscape, period, toy_data
from qviz.alignment.figures.detection import KERNELS
from qviz.ui.plot import Plot
from qviz.ui.tabs import descendants
from tests.ui import rules

QUICK = {"pixels": 40, "steps": 10, "pool": 20, "starts": 10, "passes": 5}


@pytest.fixture
def open_page():
    pages = []

    def opened(*data, **settings):
        pages.append(qviz.alignment_page(*data, **QUICK | settings))
        return pages[-1].wait()

    yield opened
    for page in pages:
        page.close()


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    kind = np.repeat(["<b>ice</b>", "rock", "sand"], [40, 30, 10])
    return pd.DataFrame({"kind": kind, "a": (kind == "rock") + rng.normal(0, 0.1, 80), "b": rng.random(80)})


@pytest.mark.parametrize("view", ["landscape", "qubit", "shots", "scaling", "training", "detection"])
def test_every_view_opens_on_valid_captioned_figures(open_page, view):
    page = open_page(view=view, dataset="indian-pines")
    plots = [widget for widget in descendants(page.view.body) if isinstance(widget, Plot)]
    assert len(plots) >= 2
    for plot in plots:
        assert go.Figure(plot.figure).layout.meta["caption"]
    for changes in (*page.view.hints.values(), *page.presets.values()):
        assert dict(page.settings.replace(**changes)).items() >= changes.items()


def test_the_opening_view_loads_no_heavy_library():
    heavy = {"numba", "scipy", "sklearn", "pandas", "pennylane", "rasterio"}
    script = f"import sys, qviz; qviz.alignment_page().update(n=99); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_gamma_keeps_its_place_in_the_period(open_page):
    page = open_page(n=10, gamma=period(10))
    for n in (10_000, 2, 77):
        page.update(n=n)
        assert page.settings.gamma == pytest.approx(2 * np.pi * (n - 1))


def test_an_odd_n_says_that_the_papers_width_does_not_apply(open_page):
    page = open_page(n=77)
    assert "does not apply" in page.view.peak.figure["layout"]["meta"]["caption"]


def test_the_states_are_the_circuits_and_the_kernel_their_overlap(open_page):
    view = open_page(view="qubit", n=6, gamma=4.0).view
    x, y = toy_data(6)
    zero, one = qviz.alignment.circuit_states(
        qviz.alignment.separable_map, x[np.argsort(-y, kind="stable")], 4.0
    ).T
    across, up = (np.concatenate([trace[key] for trace in view.bloch.figure["data"][2:]]) for key in "xy")
    assert across == pytest.approx(2 * (zero.conj() * one).imag)
    assert up == pytest.approx(abs(zero) ** 2 - abs(one) ** 2)
    kernel, ideal = (trace["z"] for trace in view.kernel.figure["data"])
    assert (kernel * ideal).sum() / (6 * np.linalg.norm(kernel)) == pytest.approx(landscape(x, y, 4.0))


def test_the_qubit_view_shows_64_points_of_many_and_says_so(open_page):
    view = open_page(view="qubit", n=127).view
    assert [len(trace["x"]) for trace in view.bloch.figure["data"][2:]] == [32, 32]
    for plot in (view.bloch, view.kernel):
        assert "64 of 127" in plot.figure["layout"]["meta"]["caption"]


def test_without_the_cloud_patch_the_page_says_so_and_uses_the_built_in_scene(
    open_page, monkeypatch, tmp_path
):
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    page = open_page(view="detection")
    assert page.settings.dataset == "indian-pines"
    assert "38-Cloud" in page.view.warning.text
    assert page.result.samples.classes == ("corn, no till", "soy, no till")
    page.update(view="scaling")
    assert "Indian Pines" in page.wait().view.warning.text


def test_a_link_reopens_the_same_numbers_or_none(shared, open_page, monkeypatch, tmp_path):
    page = open_page(view="detection", seed=3)
    linked = dict(type(page.settings)().with_query(page.settings.to_query()))
    assert linked["dataset"] == "38-cloud"
    assert open_page(**linked).result.alignment.tolist() == page.result.alignment.tolist()
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    with pytest.raises(OSError, match="38-Cloud"):
        open_page(**linked)


def test_one_named_class_is_kept(open_page):
    page = open_page(view="detection", dataset="indian-pines", second_class="woods")
    assert page.result.samples.classes == ("soy, min till", "woods")


def test_a_column_given_as_labels_is_no_feature(open_page, table):
    table = table.assign(kind=(table.kind == "rock").astype(int))
    assert open_page(table, table.kind).result.samples.bands == ("a", "b")


def test_columns_of_one_name_are_refused(open_page, table):
    with pytest.raises(ValueError, match="share a name"):
        open_page(table.rename(columns={"b": "a"}))


def test_a_click_on_the_shots_sets_the_place_in_the_period(open_page):
    page = open_page(view="shots", n=500)
    page.view.landscape._on_click(x=period(64) / 4)
    assert page.settings.gamma == pytest.approx(period(500) / 4)
    assert page.wait().view.landscape.figure["data"][-1]["x"] == pytest.approx([period(64) / 4])


def test_a_table_opens_on_its_two_largest_classes_and_survives_saving(open_page, table, tmp_path):
    page = open_page(table)
    assert page.result.samples.classes == ("<b>ice</b>", "rock")
    assert page.result.accuracy["trained"].mean() == 1
    page.update(first_class="rock")
    assert page.wait().result.samples.classes == ("rock", "<b>ice</b>")
    page.update(second_class="sand", features=("b",))
    page.wait().save(tmp_path / "work.qviz")
    other = open_page()
    other.load(tmp_path / "work.qviz")
    assert other.wait().result.samples.bands == ("b",)
    assert other.result.alignment == pytest.approx(page.result.alignment)


def test_arrays_and_scenes_are_taken_too(open_page):
    labels = np.indices((32, 32)).sum(axis=0) % 3
    bands = labels[..., None] + np.random.default_rng(0).normal(0, 0.05, (32, 32, 2))
    bands[0, 1] = np.nan
    scene = open_page(bands, labels).result
    assert len(scene.samples.X) == np.count_nonzero(labels) - 1
    assert (
        labels.ravel()[scene.samples.positions]
        == [int(scene.samples.classes[c][-1]) for c in scene.samples.codes]
    ).all()
    assert (scene.mask() == scene.samples.y).all()
    assert open_page(scene.samples.X, scene.samples.y).result.accuracy["trained"].mean() == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind,a\n" + "".join(f"ice,{i}\n" for i in range(20)), "No column can hold the class"),
        ("kind,a\nice,1\nrock,2\n", "at least 4 rows"),
        ("kind,a\n" + "ice,1\nrock,1\n" * 9, "constant"),
        ("kind,a\n" + "ice,x\nrock,y\n" * 9, "no numbers"),
    ],
    ids=["one class", "too few rows", "constant", "no numbers"],
)
def test_an_unusable_table_leaves_the_page_as_it_was(open_page, tmp_path, text, message):
    page, path = open_page(), tmp_path / "bad.csv"
    before = page.settings
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        page.attach("table", [path])
    assert (page.settings, page.data) == (before, {})


def test_a_link_to_uploaded_data_asks_for_it_again(open_page):
    with pytest.raises(ValueError, match="Upload it"):
        open_page(view="detection", dataset="own")


@pytest.mark.parametrize("view", ["landscape", "qubit", "shots", "scaling", "training", "detection"])
def test_every_export_holds_the_numbers_on_screen(open_page, view):
    guides = ("Sphere", "Equator", "2/N", *(f"{name}: mean" for name, _ in KERNELS.values()))
    guides += {"shots": ("γ",), "training": ("T(γ)",)}.get(view, ())
    for plot in rules.plots(open_page(view=view, dataset="indian-pines")):
        rules.assert_export_holds_the_drawing(plot, guides)


def test_the_exported_folds_average_to_the_accuracy_on_screen(open_page):
    plot = open_page(view="detection", dataset="indian-pines").view.accuracy
    means = rules.exported(plot).groupby("kernel").accuracy.mean()
    drawn = {trace["y"][0]: trace["x"][0] for trace in plot.figure["data"][1::2]}
    assert drawn == pytest.approx(dict(100 * means))


def test_the_table_that_a_link_asks_for_keeps_the_links_columns_and_classes(table, tmp_path):
    table.assign(site=np.arange(80) % 2).to_csv(tmp_path / "table.csv", index=False)
    linked = {"label": "kind", "features": ("a",), "first_class": "sand", "second_class": "rock"}
    with closing(qviz.alignment_page(view="detection", dataset="own", **QUICK, **linked)) as page:
        rules.upload(page, "table", tmp_path / "table.csv")
        assert linked.items() <= dict(page.wait().settings).items()


class AlignmentRules(rules.FourRules):
    changes = st.sampled_from(
        [
            *({"view": view} for view in ("detection", "landscape", "scaling")),
            *({"scale": 2.0}, {"seed": 1}, {"n": 20}, {"dataset": "own"}, {"features": ("b",)}),
            *({"label": "a"}, {"label": "kind"}, {"header": 3}, {"header": None}),
        ]
    )

    def open_page(self):
        return qviz.alignment_page(view="detection", dataset="own", largest=10, **QUICK | {"steps": 2})

    def files(self):
        rng = np.random.default_rng(0)
        for rows in (24, 40):
            frame = pd.DataFrame({"kind": ["ice", "rock"] * (rows // 2), "a": rng.random(rows)})
            frame.assign(b=rng.random(rows)).to_csv(self.folder / f"{rows}.csv", index=False)
        (self.folder / "bad.csv").write_text("a\n1\n")
        return [("table", path) for path in sorted(self.folder.glob("*.csv"))]


def test_the_page_keeps_the_four_rules():
    AlignmentRules.check(examples=5, steps=10)
