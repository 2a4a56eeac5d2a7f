"""Walk the tour as a student does, and find each number that it states on the page."""

import re

import pytest

from qviz.dashboard.steps import BUILT_IN, read_tour
from tests import driving
from tests.dashboard.test_tour import TOUR

NUMBER = r"[−-]?\d+(?:,\d{3})*(?:\.\d+)?"


def as_number(text):
    return float(text.replace("−", "-").replace(",", ""))


def screen(visitor):
    return " ".join(visitor.page.locator(".qviz-main:visible").all_inner_texts())


def read(text, *phrases):
    """Return the numbers that stand at each # of the phrases."""
    numbers = []
    for phrase in phrases:
        pattern = r"\s+".join(map(re.escape, phrase.split())).replace(r"\#", f"({NUMBER})")
        found = re.search(pattern, text)
        assert found, f"{phrase!r} is not on the page: {text}"
        numbers += map(as_number, found.groups())
    return numbers


def cell(visitor, row, column):
    line = visitor.page.locator("tr:visible").filter(has=visitor.page.locator("td:first-child", has_text=row))
    return as_number(line.first.locator(f"[data-name='{column}']").inner_text().rstrip("%"))


def shows(*phrases):
    return lambda visitor, _: read(screen(visitor), *phrases)


def control_scores(visitor, _):
    return [cell(visitor, row, "Mean R²") for row in ("Random bits", "qviz annealer", "SVR, matching C")]


def best_reads_by_strength(visitor, _):
    numbers = read(screen(visitor), "# of the # reads find")
    for strength in (0.2, 25):
        numbers += [visitor.enter("chain", strength).value("chain"), *read(screen(visitor), "# of the 200")]
    return numbers


def map_accuracies(visitor, before):
    return [*read(before, "Accuracy #%"), *read(screen(visitor), "Accuracy #%")]


def search_successes(visitor, _):
    return [cell(visitor, row, "Chose a top-three run") for row in ("Last value seen", "Q-SVR")]


# For each step, where the page shows the numbers of its `result`, in their order.
SOURCES = {
    "A kernel from one qubit": shows("at γ = #.", "T = # at"),
    "A needle in a haystack": shows("T = # at", "σ is #% of the period"),
    "Do more qubits help?": shows("At # qubits, test accuracy is #% as set, #% with the smaller angle"),
    "From a fit to bits": shows("among # states", "Fit #", "Tube #", "penalty #", "Your energy #"),
    "Cool slowly": shows("mean energy of #, and a quench at #."),
    "The control": control_scores,
    "How strong a chain?": best_reads_by_strength,
    "A map from a few strokes": map_accuracies,
    "Is a predictor worth it?": search_successes,
}


def test_each_number_that_the_tour_states_is_on_the_page(visitor):
    visitor.open().click("Take the tour")
    card, wrong = visitor.page.locator(".qviz-tour"), []
    for number, step in enumerate(read_tour(BUILT_IN), 1):
        if number > 1:
            card.get_by_role("button", name="Next").click()
        card.get_by_text(step.question[:20]).wait_for()
        before = screen(visitor.settle())
        assert bool(before) == bool(step.page and not step.covered)
        assert card.get_by_role("button", name="Reveal").is_disabled()
        visitor.click(step.answer).click("Reveal")
        card.get_by_text("As you predicted").wait_for()
        assert (visitor.settle().error(), visitor.faults()) == ("", [])
        stated = re.findall(NUMBER, f"{step.result} {step.why}")
        shown = SOURCES[step.title](visitor, before) if stated else []
        for text, value in zip(stated, shown, strict=True):
            if as_number(text) != pytest.approx(value, abs=0.51 * 10 ** -len(text.partition(".")[2])):
                wrong.append((step.title, text, value))
    assert not wrong, str(wrong)


def test_a_teachers_tour_is_served_as_text_and_outlasts_a_reload(browser, tmp_path):
    (tmp_path / "mine.toml").write_text(TOUR)
    with driving.serving("--tour", str(tmp_path / "mine.toml")) as server:
        visitor = driving.Visitor(browser, f"{server.link}&tour=2").open("alignment")
        card = visitor.page.locator(".qviz-tour")
        visitor.click("No").click("Reveal").enter("n", 12)
        visitor.page.wait_for_url(re.compile(r"alignment\.n=12"))
        visitor.page.reload()
        card.get_by_text("You predicted “No”").wait_for()
        assert "Is 1 < 2? <img src=x onerror=alert(1)>" in card.inner_text()
        assert visitor.settle().value("n") == 12
        visitor.click("Leave")
        assert "tour=" not in visitor.page.url
        assert (card.is_visible(), visitor.problems) == (False, [])
        visitor.close()
