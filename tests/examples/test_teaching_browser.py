"""What a lecturer relies on in every page, tried on the first."""

import io
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.driving import Visitor
from tests.examples.test_kit_browser import downloaded


@pytest.fixture(scope="module")
def tab(browser, server):
    visitor = Visitor(browser, server.link).open("alignment")
    yield visitor
    assert visitor.problems == []
    visitor.close()


def test_a_term_opens_its_definition_by_keyboard(tab):
    tab.page.get_by_label("What is “qubit”?").first.press("Enter")
    assert "A quantum bit" in tab.page.locator(".qviz-definition").inner_text()
    tab.page.keyboard.press("Escape")
    tab.page.locator(".qviz-definition").wait_for(state="detached")


def test_try_this_says_what_happened_until_the_next_change(tab):
    tab.enter("n", 10).page.locator(".qviz-hints button").first.click()
    said = tab.settle().page.locator(".qviz-tried").inner_text()
    assert f"Points N: {tab.value('n'):.0f}" in said and "Before: T = " in said and "Now: T = 0.707" in said
    assert tab.enter("n", 12).page.locator(".qviz-tried").is_hidden()


def test_a_picture_is_16_by_9_and_a_drawing_holds_the_title_and_the_caption(tab):
    plot = tab.plot("andscape")
    assert Image.open(io.BytesIO(downloaded(tab, plot.get_by_text("PNG")))).size == (1920, 1080)
    words = "".join(ElementTree.fromstring(downloaded(tab, plot.get_by_text("SVG"))).itertext())
    assert plot.locator("h3").inner_text() in words and plot.locator("figcaption").inner_text()[:40] in words


def test_present_shows_one_figure_and_its_controls_in_large_type(tab):
    tab.click("Present")
    assert tab.page.locator(".qviz-plot:visible").count() == 1 and tab.control("n").is_visible()
    assert (
        tab.page.locator(".qviz-plot:visible .xtick text").first.evaluate("t => t.style.fontSize") == "20px"
    )
    assert tab.click("Back").page.locator(".qviz-plot:visible").count() == 2


def test_a_phone_shows_the_figure_and_the_main_slider_together(tab):
    tab.resize((390, 844)).page.evaluate("scrollTo(0, 0)")
    figure = tab.page.locator(".qviz-graph:visible").first.bounding_box()
    slider = tab.page.locator(".qviz-leading [type=range]:visible").bounding_box()
    tab.resize((1280, 720))
    assert figure["y"] + figure["height"] < slider["y"] < 844 - slider["height"]


def test_views_past_the_fourth_are_under_more(tab):
    assert tab.page.locator(".qviz-page:visible .qviz-tabs button").count() == 4
    more = tab.page.locator(".qviz-bar select:visible")
    more.select_option(index=1)
    assert tab.settle().page.locator(".qviz-page:visible .qviz-tabs .mod-active").count() == 0
    tab.click("Landscape")
    assert more.evaluate("menu => menu.selectedOptions[0].text") == "More…"


def test_on_a_phone_the_notice_of_a_stopped_result_covers_nothing(visitor):
    visitor.open("regression", splits=2).control("splits").locator("[type=range]").press("End")
    visitor.click("Cancel").resize((390, 844))
    assert visitor.page.get_by_role("button", name="Resume").is_visible()
    assert [fault for fault in visitor.faults() if "Resume" in fault or "Stopped" in fault] == []
