"""The lessons and the manual's Python examples run offline, each in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# What each lesson's text says of its numbers and of its page's "Try this" links. These run in its kernel.
ANSWERS = {
    "1-kernels-and-alignment": """
        assert round(alignment.period(1000) / alignment.gaussian_peak(1000).sigma, -2) == 1800
        assert climb(100, "adjacent").reached.mean() > 0.9 > 0.3 > climb(100, "random").reached.mean()
        easy = detect(scene.pair("soy, min till", "woods"))
        assert 7 < easy.alignment[-1] / easy.alignment[0] < 14
        assert all(folds.mean() > 0.99 for folds in easy.accuracy.values())
    """,
    "2-from-an-svm-to-a-qubo": """
        assert np.count_nonzero(np.triu(Q, 1)) == 7140
        stiff = qviz.QSVR(B=2, P=5, random_state=0).fit(x, y)
        assert stiff.reads_.energies.min() - stiff.problem_.relaxed()[1] < 0.005
        assert stiff.score(grid, truth) < model.score(grid, truth) - 0.05
        stuck = qviz.QSVR(B=2, P=2, xi=100, random_state=0).fit(x, y)
        assert stuck.problem_.objective(model.reads_.values).min() < stuck.reads_.energies.min() - 1
        coarse = qviz.QSVR(K=1, B=1.75, P=-1, sampler="tabu", random_state=0).fit(x, y)
        assert round(coarse.reads_.energies.min() - coarse.problem_.relaxed()[1], 1) == 0.2
        page.view.pick("Best")
        before = page.wait().view.sketch.scene["rivals"]["Your energy"]
        page.choose("Let the penalty swamp the fit")
        assert abs(page.wait().view.sketch.scene["rivals"]["Your energy"] - before) < 1e-9
        page.view.pick(0)
        assert page.view.sketch.scene["parts"]["+ ξ penalty"] == 10
    """,
    "3-samplers-and-chains": """
        energy = results.groupby("sampler").energy.mean()
        assert energy["anneal"] < energy["emulator"] < energy["random"]
        control = by_rule.pivot_table("r2", "rule", "sampler")["random"][rules]
        assert control.is_monotonic_increasing and 0.6 < control["pqsvr"] < 0.75
        strongest = swept.frame.iloc[-1]
        assert strongest.chain_breaks == 0 and strongest.mean_energy > swept.frame.mean_energy.min() + 2
        page.choose("Weaken the chains until they break")
        assert page.wait().result.summary().set_index("sampler").chain_breaks["emulator"] > 0.5
        page.choose("Outgrow the chip with K = 5")
        assert list(page.wait().result.failures) == ["emulator"]
    """,
    "4-painting-land-cover": """
        stacked, control, published, unguided, svc, _ = result.comparison.table()["overall accuracy"]
        assert 0.05 < stacked - published < 0.15 and 0.2 < published - unguided < 0.4
        assert abs(stacked - control) < 0.03 and abs(stacked - svc) < 0.03
        rough = qviz.classify(pines.scene, strokes, reference=pines.reference, smooth=0, buffer=0, rounds=4)
        assert near > 0.95 and accuracy > rough.comparison.score.overall
        assert score.users[0] > 0.9 and score.producers[0] < 0.8
        assert page.settings.buffer is None
        page.update(view="accuracy")
        page.choose("Score only far from them")
        far = page.wait().view.scores.value
        assert 0.35 < far.score.overall < 0.5 and len(far.split.test) < 1000
    """,
    "5-early-stopping": """
        assert search.epochs == 20 * 60 + 280 * 12 + 40 * 48
        assert set(comparison.standings.index[:2]) == {"halving", "last-value"}
        assert overtaking.standings.index[-1] == "last-value"
        assert overtaking.standings.mean_regret["qsvr"] < overtaking.standings.mean_regret["random-search"]
    """,
    "6-quantum-kernels": """
        wide = alignment.boundary(points, qviz.QuantumKernel("zz", layers=2, gamma=3))
        assert result.test_accuracy > 0.95 and wide.test_accuracy < 0.65 < wide.training_accuracy
        before = page.result
        page.view.train.click()
        assert page.wait().result.alignment > before.alignment
        assert page.result.test_accuracy < before.test_accuracy
        assert sweep.accuracy[-1, 0] + 0.05 < min(sweep.accuracy[0, 0], *sweep.accuracy[-1, 1:])
        angles = np.abs(model.kernel_.gamma)
        assert angles[[2, 5, 6, 7, 8, 9]].max() < 0.7 * angles[[0, 1, 3, 4]].min()
        assert scores["trained angle"] < min(scores["angle"], scores["RBF"])
    """,
    "workbench": """
        r2 = {name: rival.score(X.iloc[test], y.iloc[test]) for name, rival in rivals.items()}
        # Whether it beats the defaults on this one split depends on how the processor rounds.
        assert max(r2["SVR, tuned"] - 0.05, r2["The same on random bits"]) < r2["Q-SVR, tuned"]
        assert tuned.score > tuned.trials.r2[0] + 0.1
        assert abs(page.model.C_ / model.C_ - 1) < 1e-4
    """,
}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """With `QVIZ_DATA` naming an empty folder, a data set that needs a download is an error."""
    (tmp_path / "none").mkdir()
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path / "none"))
    monkeypatch.chdir(tmp_path)


def add_solutions(notebook):
    """After each coding exercise, add a cell with its folded solution and its check. Returns those pairs."""
    pairs = []
    for index, cell in reversed(list(enumerate(notebook.cells))):
        if "exercise" in cell.metadata.get("tags", ()):
            (solution,) = EXAMPLE.findall(notebook.cells[index + 1].source)
            check = cell.source[cell.source.index("qviz.check_answer(") :]
            notebook.cells.insert(index + 1, nbformat.v4.new_code_cell(solution + check))
            pairs.append((cell, notebook.cells[index + 1]))
    return pairs


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs).strip()


def execute(notebook, checks):
    # A page shows its errors rather than raising them, so the last cell asks it.
    notebook.cells.append(nbformat.v4.new_code_cell("page.wait()\n" + dedent(checks)))
    NotebookClient(notebook, timeout=300).execute()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_lesson_is_stored_clean_and_its_answers_hold(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert all((path.parent / name).exists() for name in re.findall(r"\]\((\S+\.ipynb)", path.read_text()))
    exercises = add_solutions(notebook)
    execute(notebook, ANSWERS[path.stem])
    assert exercises or path.stem == "workbench"
    for blank, solved in exercises:
        assert printed(blank).startswith("Not ")
        assert printed(solved) == "Correct."


def test_the_lessons_workbench_takes_a_table_with_text_gaps_and_groups():
    rows = [f"site {n // 3};{n % 7};{n % 11};{n % 7 - n % 11 / 2}" for n in range(90)]
    Path("own.csv").write_text("\n".join(["site;rain;sun;yield", "site 0;n/a;1;1", *rows]))
    notebook = nbformat.read(ROOT / "notebooks/workbench.ipynb", 4)
    options = next(cell for cell in notebook.cells if cell.cell_type == "code")
    options.source += "\nPATH, GROUP, TRAIN_SIZE, SAMPLERS = 'own.csv', 'site', 15, ['anneal']"
    checks = """
        assert (target, list(X), len(set(groups))) == ("yield", ["rain", "sun"], 30)
        assert model.score(X, y) > 0.9
    """
    execute(notebook, checks)


@pytest.mark.parametrize(
    "path", [p for p in MANUAL if EXAMPLE.search(p.read_text())], ids=lambda path: path.stem
)
def test_the_examples_on_a_page_run(path):
    Path("example.py").write_text("\n".join(EXAMPLE.findall(path.read_text())))
    run = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("path", MANUAL, ids=lambda path: path.stem)
def test_the_links_on_a_page_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text())
    assert [target for target in targets if not (path.parent / target).exists()] == []
