import pytest

import qviz
from qviz.dashboard.steps import BUILT_IN, read_tour

STEP = """
[[step]]
title = "<b>Mine</b>"
question = "Is 1 < 2? <img src=x onerror=alert(1)>"
choices = ["Yes", "No"]
answer = "Yes"
why = "Because."
page = "alignment"
settings = { view = "qubit", n = 6 }
then = { gamma = 3.0 }
"""
TOUR = f"version = 1\n{STEP}{STEP.replace('n = 6', 'n = 8')}"


@pytest.fixture
def explorer(tmp_path, monkeypatch):
    """Opens the explorer at a link, serving the teacher's tour."""
    (tmp_path / "mine.toml").write_text(TOUR, "utf-8-sig")
    monkeypatch.setenv("QVIZ_TOUR", str(tmp_path / "mine.toml"))
    monkeypatch.setenv("VOILA_KERNEL_ID", "1")
    opened = []

    def open_at(query):
        monkeypatch.setenv("QUERY_STRING", query)
        opened.append(qviz.explorer())
        return opened[-1]

    yield open_at
    for each in opened:
        each.close()


def test_the_built_in_tour_visits_every_page_with_valid_settings():
    assert {step.page for step in read_tour(BUILT_IN)} == {"", *qviz.dashboard.PAGES}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n = 8", "n = 8,,", r"mine.toml is not valid TOML: .*line 20"),
        ("version = 1", "version = 2", "`version = 1`"),
        ("[[step]]", "[[steps]]", "'steps' is outside any step"),
        ("question", "qestion", "step 1: `question` is missing. A step has no `qestion`"),
        ('["Yes", "No"]', '"Yes"', "step 1: `choices`: Input should be a valid list"),
        ('answer = "Yes"', 'answer = "yes"', "step 1: The answer 'yes' is not one of the choices"),
        ('"alignment"', '"align"', "step 1: There is no page 'align'"),
        ('page = "alignment"', "", "step 1: There is no page ''"),
        ('"qubit"', '"bloch"', "step 1: There is no view 'bloch'"),
        ("n = 8", "m = 8", "step 2: There is no setting 'm'"),
        ("n = 8", "n = -8", "step 2: .*N.* 2"),
        ("3.0", "3000.0", "step 1: .*γ"),
    ],
)
def test_a_mistake_in_a_tour_is_named_with_its_step(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(TOUR.replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_tour(tmp_path / "mine.toml")


def test_the_answer_and_its_settings_wait_for_a_prediction(explorer):
    opened = explorer("tour=2")
    page = opened.page("alignment")
    assert (page.settings.n, "answer" in opened.tour.card, "why" in opened.tour.card) == (8, False, False)
    assert page.settings.gamma != 3
    opened.tour._on_reveal(2, 1)
    assert (page.settings.gamma, opened.tour.card["answer"], opened.tour.card["prediction"]) == (3, "Yes", 1)


def test_a_step_undoes_what_the_student_changed_before_it(explorer):
    opened = explorer("tour=1")
    page = opened.page("alignment")
    before = page.settings
    page.update(shots=77, view="shots")
    opened.tour._on_go(1)
    assert page.settings == before


def test_a_reload_keeps_the_step_the_prediction_and_the_students_settings(explorer):
    opened = explorer("tour=2&prediction=0&page=alignment&alignment.n=20")
    assert (opened.tour.card["number"], opened.tour.card["prediction"]) == (2, 0)
    assert opened.page("alignment").settings.n == 20


def test_a_link_to_a_missing_step_says_so(explorer):
    opened = explorer("tour=3")
    assert opened.tour.card == {}
    assert "the tour has 2" in opened._message.text


@pytest.mark.parametrize(
    ("answer", "feedback"),
    [
        ([1, 4 + 1e-9], "Correct."),
        (..., "Not written yet: make the function return its result. Square it."),
        ("four", "Not yet. The result should be numbers, not 'four'. Square it."),
        (4, "Not yet. The result is one number, but should be an array of shape (2,). Square it."),
        ([2, 4], "Not yet. You doubled."),
        ([1, float("nan")], "Not yet. Entry [1] is nan, but should be 4. Square it."),
    ],
)
def test_an_exercises_check_says_what_is_wrong(capsys, answer, feedback):
    qviz.check_answer(answer, [1, 4], hint="Square it.", mistakes={"You doubled.": [2, 4]})
    assert capsys.readouterr().out == f"{feedback}\n"
