import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import qviz
from qviz.alignment.detection import detections
from qviz.alignment.samples import Samples
from qviz.cli import app
from qviz.data.columns import choose_columns, default_target
from qviz.runtime import last

QUICK = {"splits": 2, "train_size": 15, "baselines": ["svr"]}


def clean(seed=0, rows=40):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(10, 2, rows), rng.normal(5, 1, rows)
    frame = pd.DataFrame({"a": a, "b": b, "y": a + 2 * b + rng.normal(0, 0.3, rows)}).round(2)
    return frame.assign(site=[f"s{row}" for row in range(rows)])[["site", "a", "b", "y"]]


def with_rows(frame, place, *rows):
    added = pd.DataFrame(rows, columns=frame.columns)
    return pd.concat([frame[:place], added, frame[place:]], ignore_index=True)


def summary(label, statistic, frame):
    return [label, *frame[["a", "b", "y"]].agg(statistic).round(2)]


def changed(frame, row, column, cell):
    frame = frame.astype({column: object})
    frame.loc[row, column] = cell
    return frame


CLEAN = clean()
TOTAL, MEAN, SD = (summary(*each, CLEAN) for each in (("Total", "sum"), ("Mean", "mean"), ("SD", "std")))
SAME_CASES = {
    "total and note": (with_rows(CLEAN, 40, TOTAL, ["Source: a survey", None, None, None]), "1 (Total)"),
    "total on top": (with_rows(CLEAN, 0, TOTAL), "1 (Total)"),
    "mean and SD": (with_rows(CLEAN, 40, MEAN, SD), "2 (Mean, SD)"),
    "mean in the middle": (with_rows(CLEAN, 17, MEAN), "1 (Mean)"),
    "no labels": (with_rows(CLEAN, 40, MEAN, SD).drop(columns="site"), "2 (row 41, row 42)"),
    "unlabelled total": (with_rows(CLEAN, 9, TOTAL).drop(columns="site"), "1 (row 10)"),
    "label among numbers": (changed(with_rows(CLEAN, 40, SD), 40, "a", "SD").drop(columns="site"), "1 (SD)"),
    "subtotals": (
        with_rows(
            with_rows(CLEAN, 40, summary("South total", "sum", CLEAN[25:]), TOTAL),
            25,
            summary("North total", "sum", CLEAN[:25]),
        ),
        "3 (North total, South total, Total)",
    ),
    "extremes": (with_rows(CLEAN, 0, summary("min", "min", CLEAN), summary("max", "max", CLEAN)), "2 (min"),
    "range and CV": (
        with_rows(CLEAN, 40, SD, ["CV (%)", 20.1, 19.5, 13.7], ["Range", 8.1, 4.4, 11.2]),
        "3 (SD, CV (%), Range)",
    ),
    "dates as numbers": (CLEAN.assign(date=range(45_000, 45_360, 9)), "as dates: date"),
    "units": (with_rows(CLEAN, 0, [None, "m2", "kg/m3", "t"]), "no numbers: 1"),
    "names again": (with_rows(CLEAN, 20, list(CLEAN)), "no numbers: 1"),
    "sentinel": (with_rows(CLEAN, 40, ["s40", 9.5, -9999, 20.5]), "value: 1."),
    "sentinel target": (with_rows(CLEAN, 40, ["s40", 9.5, 4.5, -999]), "value: 1."),
    "percentages": (CLEAN.assign(y=CLEAN.y.map("{}%".format)), "40 rows"),
    "currency": (CLEAN.assign(y=CLEAN.y.map("${:,.2f}".format)), "40 rows"),
    "odd cell": (CLEAN.assign(house=["12A", *range(3, 120, 3)]), "mixed with '12A': house"),
}


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return save


def command(path, *arguments):
    """Return what `qviz compare` prints, and the scores that it writes."""
    output = path.with_name("scores.csv")
    options = ["--splits", "2", "--train-size", "15", "--samplers", "anneal", "--baselines", "svr"]
    arguments = ["compare", str(path), "--target", "y", "-o", str(output), *options, *arguments]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output, pd.read_csv(output).r2.tolist()


@pytest.fixture(scope="module")
def clean_scores():
    return qviz.compare(CLEAN[["a", "b"]].to_numpy(), CLEAN.y.to_numpy(), "anneal", **QUICK).r2.tolist()


@pytest.mark.parametrize("form", SAME_CASES)
def test_a_table_in_another_form_gives_the_same_cases_and_says_what_went(form, saved):
    frame, remark = SAME_CASES[form]
    rows = choose_columns(qviz.read_table(saved(frame)), "y")
    np.testing.assert_allclose(rows.X.assign(y=rows.y), CLEAN[["a", "b", "y"]])
    assert remark in rows.description


@pytest.mark.parametrize("form", SAME_CASES)
def test_the_command_scores_a_table_in_another_form_as_the_clean_one(form, saved, clean_scores):
    frame, remark = SAME_CASES[form]
    printed, scores = command(saved(frame))
    assert scores == pytest.approx(clean_scores)
    assert remark in printed


@pytest.mark.parametrize("form", ["total and note", "mean and SD", "sentinel"])
def test_compare_warns_of_the_rows_that_it_leaves_out_of_a_frame(form, clean_scores):
    frame = SAME_CASES[form][0]
    with pytest.warns(UserWarning, match="Rows left out"):
        scores = qviz.compare(frame.drop(columns="y"), frame.y, "anneal", **QUICK).r2
    assert scores.tolist() == pytest.approx(clean_scores)


@given(st.integers(0, 999), st.integers(8, 60), st.sampled_from(["Mean", "SD", "Total", "Max", "All Saints"]))
def test_a_case_that_is_named_like_a_summary_stays(seed, rows, name):
    frame = changed(clean(seed, rows), seed % rows, "site", name)
    assert len(choose_columns(frame, "y").y) == rows


@given(st.integers(0, 999), st.integers(8, 60), st.sampled_from(["sum", "mean", "std", "median"]))
def test_a_summary_goes_wherever_it_stands(seed, rows, statistic):
    frame = clean(seed, rows)
    table = with_rows(frame, seed % (rows + 1), summary(statistic.title(), statistic, frame))
    assert choose_columns(table, "y").y.tolist() == frame.y.tolist()


@pytest.mark.parametrize("described", [CLEAN.describe(), CLEAN[:20].describe().loc[["mean", "std"]]])
def test_a_block_of_statistics_goes_even_if_rows_were_added_since(described):
    table = pd.concat([CLEAN, described.round(2).reset_index(names="site")])
    assert choose_columns(table, "y").y.tolist() == CLEAN.y.tolist()


def test_a_mean_goes_and_the_state_called_sd_stays():
    table = with_rows(changed(CLEAN, 3, "site", "SD"), 40, MEAN)
    assert choose_columns(table, "y").y.tolist() == CLEAN.y.tolist()


def test_a_fifth_of_the_rows_with_a_sentinel_are_left_out_and_counted():
    rows = choose_columns(CLEAN.assign(b=CLEAN.b.mask(CLEAN.index < 8, -9999)), "y")
    assert rows.y.tolist() == CLEAN.y[8:].tolist()
    assert "value: 8." in rows.description


def test_a_category_named_like_a_statistic_stays():
    rows = choose_columns(CLEAN.assign(pooling=["max", "none", "none", "mean", "none"] * 8), "y")
    assert (len(rows.y), rows.roles["pooling"]) == (40, "category")


def test_the_centre_of_a_design_is_no_mean():
    frame = pd.DataFrame({"a": [-1, -1, 1, 1, 0], "b": [-1, 1, -1, 1, 0], "y": [1, 3, 5, 7, 4]})
    assert len(choose_columns(frame, "y").y) == 5


@pytest.mark.parametrize(("low", "high", "kept"), [(-5000, 5000, 40), (-1500, -900, 40), (0, 4000, 39)])
def test_minus_999_is_missing_only_far_outside_the_other_values(low, high, kept):
    assert len(choose_columns(CLEAN.assign(b=[-999, *np.linspace(low, high, 39)]), "y").y) == kept


def test_many_sentinels_are_gaps_and_cost_no_rows():
    rows = choose_columns(CLEAN.assign(b=CLEAN.b.mask(CLEAN.index < 12, -9999)), "y")
    assert (len(rows.y), rows.X.b.isna().sum()) == (40, 12)
    assert "training rows: 12, in b" in rows.description


def test_a_sentinel_or_gap_in_an_unused_column_costs_no_row():
    frame = CLEAN.assign(c=[-9999, None, *CLEAN.a[2:]])
    assert len(choose_columns(frame, "y", ["a", "b"]).y) == 40


@pytest.mark.parametrize("arguments", [["--feature", "house"], ["--target", "house"]])
def test_an_odd_cell_is_named_when_its_column_is_used_as_numbers(saved, arguments):
    with pytest.raises(ValueError, match=r"'house'.*'12A'"):
        command(saved(SAME_CASES["odd cell"][0]), *arguments)


def test_a_few_numbers_with_an_open_end_are_a_category():
    assert (
        choose_columns(CLEAN.assign(children=["0", "1", "2", "3+"] * 10), "y").roles["children"] == "category"
    )


def test_every_column_has_a_role():
    frame = CLEAN.assign(
        number=range(1, 41),
        day=["2026-01-05", "2026-02-05"] * 20,
        farm=list("pqrs") * 10,
        soil=list("cl") * 20,
        wet=[True, False, False, True] * 10,
        double=2 * CLEAN.y,
        blank=None,
    )
    assert choose_columns(frame, "y", group=["farm"]).roles == {
        "site": "left out: names or free text",
        "a": "number",
        "b": "number",
        "y": "target",
        "number": "left out: row numbers or ids",
        "day": "left out: dates",
        "farm": "group",
        "soil": "category",
        "wet": "category",
        "double": "left out: the target in another form",
        "blank": "left out: mostly empty",
    }


def test_the_default_target_is_the_last_measurement():
    assert default_target(CLEAN.assign(id=range(40), checked=[True, False] * 20, year=2026)) == "y"


def test_the_command_learns_from_categories_and_booleans(saved):
    rng = np.random.default_rng(0)
    region, wet, a = rng.integers(3, size=120), rng.random(120) < 0.5, rng.normal(size=120)
    y = np.array([3, -2, 0])[region] + 3 * wet + a / 2
    path = saved(pd.DataFrame({"region": np.array(list("nsw"))[region], "wet": wet, "a": a, "y": y}))
    assert np.mean(command(path, "--train-size", "20")[1][::3]) > 0.7
    assert np.mean(command(path, "--train-size", "20", "--feature", "a")[1][::3]) < 0.2


def test_cloud_detection_learns_nothing_from_row_numbers_or_class_codes(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["red", "blue"])
    noise.assign(code=np.repeat([0, 1], 100), sky=np.repeat(["clear", "cloud"], 100)).to_csv(
        tmp_path / "t.csv"
    )
    pixels = Samples.from_table(qviz.read_table(tmp_path / "t.csv"), "sky")
    assert pixels.bands == ("red", "blue")
    assert max(map(np.mean, last(detections(pixels, steps=5)).accuracy.values())) < 0.65


def test_a_column_of_lists_is_text():
    frame = CLEAN.assign(layers=[[64], [64, 64]] * 20, history=[[row] for row in range(40)], id=[{}] * 40)
    roles = choose_columns(frame, "y").roles
    assert (roles["layers"], roles["history"]) == ("category", "left out: names or free text")


def test_an_unlabelled_mean_and_sd_go_from_a_long_table_with_an_outlier():
    frame = pd.DataFrame(np.random.default_rng(0).normal(10, 2, (5_000, 4)).round(2), columns=[*"abcy"])
    frame.loc[1_001, "a"] = 900
    table = pd.concat([frame, frame.agg(["mean", "std"]).round(3)])
    assert choose_columns(table, "y").y.tolist() == frame.y.tolist()


@pytest.mark.parametrize("statistics", [["sum"], ["mean", "std"], ["mean", "sum"]])
def test_unlabelled_summaries_go_from_a_long_table(statistics):
    frame = clean(rows=5_000).drop(columns="site")
    assert len(choose_columns(pd.concat([frame, frame.agg(statistics).round(3)]), "y").y) == 5_000
