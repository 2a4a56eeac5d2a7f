from pathlib import Path
from zipfile import is_zipfile

import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from typer.testing import CliRunner

import qviz
from qviz.cli import app
from qviz.regression.journal import Journal

X, Y = make_friedman1(60, 5, random_state=0)
SMALL = ["--target", "y", "--splits", "2", "--train-size", "10", "--samplers", "anneal"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(y=Y, remark="fine")
    frame.loc[60] = [1, 1, 1, 1, 1, None, "gap"]
    frame.to_csv("table.csv", sep=";", decimal=",", index=False)


def run(command, *arguments):
    return CliRunner().invoke(app, [command, "table.csv", *SMALL, *arguments], catch_exceptions=False)


def test_compare_writes_what_python_computes_and_counts_what_it_left_out():
    output = run(
        "compare", "--set", "K=2", "--set", "combine=best", "--set", "scale=no", "-o", "out.csv"
    ).output
    expected = qviz.compare(X, Y, "anneal", K=2, combine="best", scale=False, splits=2, train_size=10)
    assert pd.read_csv("out.csv").r2.tolist() == pytest.approx(expected.r2.tolist())
    for text in ("value: 1.", "throughout: remark", "Random bits", f"{expected.r2[::5].mean():.3f}"):
        assert text in output


def test_the_reading_options_reach_the_reader():
    frame = pd.DataFrame(X, columns=list("абвгд")).assign(y=Y)
    frame.loc[60] = [1, 1, 1, 1, 1, -1]
    Path("table.csv").write_text(frame.to_csv(sep="|", decimal=",", index=False), "koi8-r")
    output = run(
        "compare", "--sep", "|", "--decimal", ",", "--encoding", "koi8-r", "--missing=-1", "--feature", "д"
    )
    assert "1 features in 60 rows" in output.output


def test_a_sheet_is_read_and_a_workbook_is_written():
    with pd.ExcelWriter("book.xlsx") as book:
        for name, rows in (("2025", 30), ("2026", 50)):
            pd.DataFrame({"a": X[:rows, 0], "y": Y[:rows]}).to_excel(book, sheet_name=name, index=False)
    arguments = ["sweep", "book.xlsx", *SMALL, "--sheet", "2026", "--grid", "K=1,2", "-o", "out.xlsx"]
    assert "in 50 rows" in CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert is_zipfile("out.xlsx")
    assert set(qviz.read_table("out.xlsx").K) == {1, 2}


def test_a_sweep_stopped_by_ctrl_c_resumes_when_run_again(monkeypatch, tmp_path):
    arguments, add = ["--grid", "K=1,2", "--grid", "gamma=scale,0.5", "-o", "out.csv"], Journal.add

    def interrupt(journal, *entry):
        if journal.path.exists() and len(journal.path.read_bytes().splitlines()) == 2:
            raise KeyboardInterrupt
        add(journal, *entry)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", interrupt)
        assert run("sweep", *arguments).exit_code
    run("sweep", "--grid", "K=1", "--grid", "gamma=scale", "-o", "out.csv")
    assert "Resuming: 2 cells" in run("sweep", *arguments).output
    expected = qviz.sweep(X, Y, {"K": [1, 2], "gamma": ["scale", 0.5]}, splits=2, train_size=10)
    assert pd.read_csv("out.csv").r2.tolist() == pytest.approx(expected.r2.tolist())
    assert not list(tmp_path.glob("*.journal"))


def test_a_failed_command_leaves_the_earlier_output(monkeypatch, tmp_path):
    def full_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    Path("out.csv").write_text("earlier")
    with pytest.raises(ValueError, match="No sampler ran"):
        run("compare", "--samplers", "exact", "-o", "out.csv")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(OSError, match="No space"):
        run("compare", "-o", "out.csv")
    assert Path("out.csv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"table.csv", "out.csv"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "table.csv"], "is one of the inputs"),
        (["-o", "nowhere/out.csv"], "folder that exists"),
        (["-o", "out.parquet"], "out.parquet"),
        (["--target", "z"], "no column 'z'"),
        (["--feature", "y"], "other than the target"),
        (["--set", "groups=a"], "cannot give groups"),
        (["--set", "K"], "NAME=VALUE"),
        (["--set", "K=many"], "K must be"),
    ],
)
def test_a_mistake_names_its_cause(arguments, message):
    with pytest.raises((ValueError, OSError), match=message):
        run("compare", *arguments)


def test_tune_prints_and_writes_what_python_finds():
    arguments = [
        "tune",
        "table.csv",
        "--target",
        "y",
        "--kernel",
        "angle",
        "--qubits",
        "3",
        "--set",
        "C=3",
        "--set",
        "K=2",
    ]
    output = CliRunner().invoke(app, [*arguments, "-o", "out.csv"], catch_exceptions=False).output
    expected = qviz.tune(X, Y, kernel=qviz.QuantumKernel("angle", qubits=3), C=3, K=2)
    assert pd.read_csv("out.csv").r2.tolist() == pytest.approx(expected.trials.r2.tolist())
    assert "reduced to 3" in output
    assert repr(expected.settings["kernel"]) in output
