import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from qviz import limits
from qviz.data.cells import to_numbers
from qviz.data.tables import AmbiguousTable, numeric_rows, read_table, to_csv, to_exact, write_table
from qviz.data.text_files import read_plain

EXPECTED = pd.DataFrame(
    {"site": ["Köln", "Nîmes", "Oslo"], "temp °C": [-3.25, 11.5, 0.125], "depth": [1122.0, 53.0, 6037.0]}
)
CLEAN = "site,temp °C,depth\nKöln,-3.25,1122\nNîmes,11.5,53\nOslo,0.125,6037\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [list(EXPECTED), *EXPECTED.to_numpy().tolist()]


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def picture():
    buffer = io.BytesIO()
    Image.new("RGB", (9, 9)).save(buffer, "png")
    return buffer.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def read(content, **choices):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **choices)

    return read


FORMS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "German Windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "thousands points": GERMAN.replace("1122", "1.122").replace("6037", "6.037"),
    "thousands commas": CLEAN.replace("1122", '"1,122"'),
    "no-break spaces": GERMAN.replace("1122", "1\xa0122").encode("cp1252"),
    "title rows": "Survey of 2024\nRows,3\n\n" + CLEAN,
    "a title of two lines": '"Survey\nof 2024",,\n\n' + CLEAN,
    "group names": "Place,Measured,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows and columns": CLEAN.replace("\n", ",\n,,,\n \n"),
    "a comment with commas": "# Survey, plot means, spring, all sites\n" + CLEAN,
    "long comments": "# about the instrument\n" * 400 + CLEAN,
    "spaces": CLEAN.replace("temp °C", '"temp °C"').replace(",", "  "),
    "stray spaces": CLEAN.replace(",", " , "),
    "typographic minus": CLEAN.replace("-", "−"),
    "trailing minus": CLEAN.replace("-3.25", "3.25-"),
    "old Mac": CLEAN.replace("\n", "\r").rstrip(),
    "workbook": workbook(data=ROWS),
    "untidy workbook": workbook(notes=[["Read me"]], data=[["Survey"], [], *([None, *row] for row in ROWS)]),
    "numbers as text": workbook(data=[line.split(";") for line in GERMAN.splitlines()]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    pd.testing.assert_frame_equal(read(FORMS[form]), EXPECTED)


FAULTS = {
    "is empty": "",
    "no rows below": "x,y\n",
    "no column names": "1.5,2\n3,4.5\n",
    "'1.234' may have decimals or thousands": "x;y\n1.234;2\n5.678;3\n",
    "'1,234' may have decimals or thousands": 'x,y\n"1,234",2\n"5,678",3\n',
    "'1,122' may have decimals or thousands": "x;y\n0,5;53\n1,5;1,122\n2,5;6,037\n3,5;5,540\n",
    "Line 3 has more cells": "x,y\n1,2\n3,4,5\n6,7\n",
    "Line 402 has more cells": "x,y\n" + "1,2\n" * 400 + "3,4,5\n",
    "open quote": 'x,y\n1,2\n3,4\n"5,6\n7,8\n',
    "cut off in its last row": CLEAN[:-8],
    "its encoding is not utf-16": "x,y\n1,2\n".encode("utf-16")[:-1],
    "cut off or damaged": workbook(data=ROWS)[:-200],
    "image/png, not a table": picture(),
    "one, two all hold tables": workbook(one=ROWS, two=ROWS),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_doubtful_table_is_refused_with_the_cause(read, message):
    with pytest.raises(ValueError, match=message):
        read(FAULTS[message])


def test_semicolons_bring_decimal_commas_however_late_the_first_comes(read):
    assert read("x;y\n" + "1;2\n" * 400 + "3;4,5\n").y.iloc[-1] == 4.5


def test_commas_in_every_name_and_number_are_not_the_separator(read):
    assert read("x, m;y, m\n1,5;2,5\n3,5;4,5\n").to_dict("list") == {"x, m": [1.5, 3.5], "y, m": [2.5, 4.5]}


def test_a_last_row_of_zeros_is_no_total(read):
    assert len(read("x\n1\n-1\n2\n-2\n0\n")) == 5


def test_hiding_a_sheet_chooses_the_other(read):
    book, buffer = openpyxl.load_workbook(io.BytesIO(workbook(one=ROWS, two=ROWS[:3]))), io.BytesIO()
    book.active, book["one"].sheet_state = 1, "hidden"
    book.save(buffer)
    assert len(read(buffer.getvalue())) == 2


def test_epochs_can_name_the_columns(read):
    frame = read("run,1,2,3,4\na,0.9,0.5,0.4,0.3\nb,0.8,0.7\n")
    assert list(frame) == ["run", "1", "2", "3", "4"]
    np.testing.assert_array_equal(frame["3"], [0.4, np.nan])


def test_rows_without_a_number_are_kept_by_the_reader_and_counted_when_left_out(read):
    frame = read("x,y,note\n1,2,a\nn/a,3,\n4,,b\n5,#DIV/0!,c\n6,inf,d\n7,8,\nNaN,NaN,\n")
    kept, left_out = numeric_rows(frame, ["x", "y"])
    assert (kept.x.tolist(), left_out) == ([1, 7], 5)
    with pytest.raises(ValueError, match="'note' holds no numbers"):
        numeric_rows(frame, ["note"])
    with pytest.raises(ValueError, match=r"no column 'z'.*x, y, note"):
        numeric_rows(frame, ["z"])


def test_sizes_are_refused_before_the_parser_runs(read, monkeypatch):
    far_cell = workbook(data=[*ROWS, *[[]] * 5_000, {"XFD": 1}])
    monkeypatch.delattr(pd, "read_csv")
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    with pytest.raises(ValueError, match="rows are more than the limit"):
        read("x\n" + "1\n" * (limits.TABLE_ROWS + 1))
    with pytest.raises(ValueError, match="cells are more than the limit"):
        read(far_cell)


@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), max_size=12),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,"]),
)
def test_any_numbers_survive_any_dialect(read, rows, dialect):
    frame = pd.DataFrame([*rows, (0.25, -7.5)], columns=["x", "y"])
    saved = frame.to_csv(sep=dialect[0], decimal=dialect[1], index=False)
    np.testing.assert_allclose(read(saved), frame, rtol=1e-14, atol=1e-300)


def test_exported_text_cannot_run_as_a_formula():
    frame = pd.DataFrame({"=name": ["=1+1", " @x", "-2", "Köln"], "value": [-1.5, 2, 3, 4]})
    rows = list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "' @x", "'-2", "Köln"]
    assert rows[1][1] == "-1.5"


def test_the_exact_form_keeps_what_csv_would_change(tmp_path):
    frame = pd.DataFrame(
        {
            "code": ["01", "3a", None],
            "x": [1 / 3, np.nan, np.inf],
            "small": np.float32([0.1, 0.2, 0.3]),
            "count": pd.array([1, None, 2**60 + 1], "Int64"),
            "flag": [True, False, True],
            "kind": pd.Categorical([2, 1, 2]),
            "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
        }
    )
    (tmp_path / "table").write_bytes(to_exact(frame))
    pd.testing.assert_frame_equal(read_table(tmp_path / "table"), frame, check_exact=True)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("температура,влажность,урожай", "cp1251"),
        ("x,y,урожай", "cp1251"),
        ("温度,湿度,収量", "cp932"),
        ("a,b,Köln", "cp1252"),
        ("a,b,temp °C", "cp1252"),
        ("a,b,conc µg", "cp1252"),
        ("x,y,2019", "utf-8"),
        ("y,443,490", "utf-8"),
        ("y,400.0,402.5", "utf-8"),
        ("0,1,y", "utf-8"),
        ("0,1,2", "utf-8"),
    ],
)
def test_the_first_row_names_the_columns_in_any_script_or_in_figures(read, names, encoding):
    frame = read((names + "\n" + "10.25,3.74,17.79\n" * 40).encode(encoding))
    assert (list(frame), len(frame)) == (names.split(","), 40)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("a b y\n1 200 300\n2 201 302\n", [1, 2]),
        ("a,y,2019,2020\n1,2,30,40\n42,32,46,25\n16,3,7,2\n", [1, 42, 16]),
        ('a\ty\nOslo\t1\n"\t2\n"\t3\nBonn\t4\n', ["Oslo", '"', '"', "Bonn"]),
        ('a,y\n"two\nlines",1\nNA,2\n', ["two\nlines", "NA"]),
        ("a,y\n0,1\n1,2\n3+,3\n", ["0", "1", "3+"]),
        (workbook(data=[["a", "y"], [1, 2], ["12A", 3], [2.5, 4]]), ["1", "12A", "2.5"]),
        ("a,y\nTotal,3\ns0,1\ns1,2\n\nSource: survey\n", ["Total", "s0", "s1", "Source: survey"]),
        ("a,y\nm,kg\n1,2\n3,4\n", ["m", "1", "3"]),
        ("a,y\n-9999,1\n2,3\n", [-9999, 2]),
    ],
    ids=["spaces", "years", "ditto", "quoted", "odd", "odd xlsx", "total", "units", "sentinel"],
)
def test_every_row_and_cell_is_kept(read, content, column):
    assert read(content)["a"].tolist() == column


@pytest.mark.parametrize(
    ("content", "choices", "last"),
    [
        ("a;y\n" + "1;0\n" * 300 + "2;1.125\n", {"decimal": "."}, [2, 1.125]),
        ("a;lat\n10,25;51.247\n9,74;52.170\n", {"decimal": "."}, [9.74, 52.17]),
        ("1.5,2\n3,4.5\n", {"header": 0}, [3, 4.5]),
        ("a b y\n1 2 3\n4 5\n6 7 8\n", {"sep": "space"}, [6, 7, 8]),
        (workbook(one=ROWS, two=[["a"], [7]]), {"sheet": "two"}, [7]),
    ],
    ids=["late decimal", "mixed marks", "header", "sep", "sheet"],
)
def test_an_ambiguous_file_names_the_choice_that_settles_it(read, content, choices, last):
    with pytest.raises(AmbiguousTable) as caught:
        read(content)
    assert [caught.value.choice] == list(choices)
    assert read(content, **choices).iloc[-1].tolist() == last


def test_header_counts_rows_as_pandas_does(read):
    content = "Survey\n\nSpring\nx,y\n1,2\n"
    assert list(read(content, header=2)) == list(pd.read_csv(io.StringIO(content), header=2)) == ["x", "y"]


def test_given_cells_are_missing_however_the_number_is_spelled(read):
    frame = read("x,y\n-99.0,n.d.\n1,2\n", missing=["-99", "n.d."])
    np.testing.assert_array_equal(frame, [[np.nan, np.nan], [1, 2]])


def test_text_gives_its_numbers_at_the_point_of_use(read):
    frame = read("a;b;c\n17,5 %;1.200,50 €;3,5\n2 %;$7;3+\n")
    np.testing.assert_array_equal(frame.apply(to_numbers), [[17.5, 1200.5, 3.5], [2, 7, np.nan]])


@pytest.mark.parametrize("seed", range(80))
def test_a_random_table_in_a_random_form_comes_back(read, seed):
    random = np.random.default_rng(seed)
    rows = random.integers(3, 60)
    frame = pd.DataFrame(random.normal(0, 500, (rows, random.integers(2, 6))).round(2)).add_prefix("Größe ")
    frame.iloc[random.integers(1, rows), 0] = np.nan
    frame.insert(random.integers(3), "site", random.choice(["Köln", "a, b", 'the "old" mill', "NA"], rows))
    sep, decimal = random.choice([",.", ",,", ";,", ";.", "\t.", "\t,", "|."])
    above = random.choice(["", "Survey of 2024\n\n", "# by plot, in spring\n" * 30, "Rows: 3\n"])
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    saved = above + frame.to_csv(
        sep=sep, decimal=decimal, index=False, quoting=int(quoting), lineterminator="\n"
    )
    saved = saved.replace("\n", random.choice(["\n", "\r\n", "\r"]))
    saved = saved.encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    found = read(saved)
    pd.testing.assert_frame_equal(found, frame)
    choices = {name: value for name, value in found.attrs["reading"].items() if name != "sheets"}
    pd.testing.assert_frame_equal(read(saved, **choices), frame)


def test_too_many_columns_are_refused_before_the_parser_runs(read, monkeypatch):
    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(ValueError, match="100,000 columns are more than the limit"):
        read("x," * 99_999 + "y\n" + "1," * 99_999 + "2\n")


@pytest.mark.parametrize(
    "columns",
    ["3", "[[]]", '[["a", "int8", [999]]]', '[["a", "float64", [[1]]]]', "[" * 100_000],
    ids=range(5),
)
def test_a_damaged_saved_table_is_a_value_error(read, columns):
    with pytest.raises(ValueError, match="damaged"):
        read('{"qviz-table": 1, "columns": ' + columns + "}")


def test_a_carriage_return_starts_no_row():
    saved = to_csv(pd.DataFrame({"x": ["a\r=1+1"]})).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(saved, newline=""))) == [["x"], ["a\r=1+1"]]


def test_a_written_workbook_keeps_text_as_text(tmp_path):
    write_table(pd.DataFrame({"=x": ["=1+1", "{=1}", "01", 2.5]}), tmp_path / "out.xlsx")
    [column] = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [cell.value for cell in column] == ["=x", "=1+1", "{=1}", "01", 2.5]
    assert [cell.data_type for cell in column] == [*"ssssn"]


def test_no_csv_is_written_under_the_name_of_another_format(tmp_path):
    with pytest.raises(ValueError, match="Cannot write"):
        write_table(EXPECTED, tmp_path / "out.parquet")


@pytest.mark.parametrize("end", ["\n", " \n"])
def test_row_names_between_spaces_may_have_an_empty_name_as_r_writes_them(read, end):
    frame = read(end.join(['"" "a" "y"', '"oak" 1.5 2', '"elm" 3.5 4', ""]))
    assert frame.to_dict("list") == {"column 1": ["oak", "elm"], "a": [1.5, 3.5], "y": [2, 4]}


def test_names_may_stand_in_a_comment_as_numpy_writes_them(read):
    assert read("# a b y\n1 2 3\n4 5 9\n").to_dict("list") == {"# a": [1, 4], "b": [2, 5], "y": [3, 9]}


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("site,café,y", "cp1252"),
        ("Größe,°C,µg", "cp1252"),
        ("°C,°F,µg/m³", "cp1252"),
        ("site,Łódź,Kraków", "cp1250"),
        ("teplota,výška,úroda", "cp1250"),
        ("θερμοκρασία,υγρασία,απόδοση", "cp1253"),
        ("温度,湿度,产量", "gbk"),
        ("온도,습도,수확량", "cp949"),
    ],
)
def test_the_encodings_of_other_languages_are_told_apart(read, names, encoding):
    assert list(read((names + "\n" + "10.25,3.74,17.79\n" * 9).encode(encoding))) == names.split(",")


def test_ascii_is_reported_as_utf_8_whatever_its_separator(read):
    assert read("a;b\n1,5;2\n").attrs["reading"]["encoding"] == "utf-8"


def test_a_plain_file_is_not_unpacked_for_its_name(tmp_path):
    (tmp_path / "table.gz").write_text("a,b\n1,2\n")
    assert read_table(tmp_path / "table.gz").to_dict("list") == {"a": [1], "b": [2]}


def test_an_unclear_encoding_is_asked_for_with_both_readings(read):
    content = "site,depth,hőmérséklet\n1.5,2,7\n".encode("cp1250")
    with pytest.raises(AmbiguousTable, match=r"(?=.*hőmérséklet)(?=.*hõmérséklet)") as caught:
        read(content)
    assert caught.value.choice == "encoding"


CELLS = [
    "1",
    "2.5",
    "-3e2",
    "007",
    "",
    " ",
    " 4",
    "NA",
    "nan",
    "inf",
    "oak",
    "elm ",
    '"',
    '"a,b"',
    "True",
    "5%",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), max_size=4), st.booleans())
def test_the_short_way_for_plain_files_gives_what_the_long_way_does(read, tmp_path_factory, rows, worded):
    content = "a,b,c\n" + ("1,oak,2\n" if worded else "1,3.5,2\n") * 3
    content += "".join(",".join(row) + "\n" for row in rows)
    path = tmp_path_factory.getbasetemp() / "plain.csv"
    path.write_bytes(content.encode())
    if (plain := read_plain(path, content.encode())) is not None:
        # A byte-order mark is not ASCII, and so takes the long way.
        pd.testing.assert_frame_equal(plain, read(content.encode("utf-8-sig")))
