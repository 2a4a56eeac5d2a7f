"""What every page that takes a table offers, tried on the alignment page."""

from contextlib import closing

import pytest

import qviz
from tests.ui.rules import settle, upload

ROWS = [(["ice", "rock"][row % 2], row % 2 + row % 7 / 10, row % 5 / 4) for row in range(40)]


@pytest.fixture
def page():
    with closing(qviz.alignment_page(view="detection", dataset="indian-pines", pixels=20, steps=3)) as page:
        yield page


def write(path, rows=ROWS, top=""):
    path.write_text(top + "kind,a,<b>\n" + "".join(f"{kind},{a},{b}\n" for kind, a, b in rows))
    return path


def test_the_first_rows_are_shown_as_text_under_each_columns_role(page, tmp_path):
    upload(page, "table", write(tmp_path / "a.csv"))
    html = page.wait().preview.rows.value
    assert "<th>kind</th><th>a</th><th>&lt;b&gt;</th></tr><tr><td>target</td><td>number</td>" in html
    assert "<tr><td>rock</td><td>1.1</td><td>0.25</td></tr>" in html


def test_a_choice_reads_the_same_file_again(page, tmp_path):
    upload(page, "table", write(tmp_path / "a.csv", [("ice", 77, 0.5), *ROWS]))
    assert len(page.wait().result.samples.X) == 41
    page.update(missing="77; n.d.")
    assert page.wait().table["a"].isna().tolist() == [True] + [False] * 40


def test_a_choice_that_does_not_read_the_file_can_be_taken_back(page, tmp_path):
    upload(page, "table", write(tmp_path / "a.csv"))
    before = page.wait().settings
    page.update(header=500)
    assert settle(page).status.errors and page.result is None
    page.update(header=None)
    assert page.wait().settings == before


def test_one_files_choices_are_not_applied_to_the_next(page, tmp_path):
    upload(page, "table", write(tmp_path / "a.csv", top="x,y,z\n"))
    page.update(header=1)
    upload(page, "table", write(tmp_path / "b.csv"))
    assert (page.wait().settings.header, len(page.table)) == (None, 40)


def test_an_ambiguous_file_waits_for_its_choice_and_saves_with_it(page, tmp_path):
    import pandas as pd

    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for sheet, rows in {"2025": ROWS[:20], "2026": ROWS}.items():
            pd.DataFrame(rows, columns=["kind", "a", "b"]).to_excel(book, sheet_name=sheet, index=False)
    upload(page, "table", tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match="sheet"):
        page.wait()
    control = page._control("sheet")
    assert ([value for value, _ in control["choices"]], control["folded"]) == (["", "2025", "2026"], False)
    page.update(sheet="2026")
    page.wait().save(tmp_path / "work.qviz")
    with closing(qviz.alignment_page()) as other:
        other.load(tmp_path / "work.qviz")
        assert len(other.wait().result.samples.X) == 40
