"""Each view as it opens. `scripts.survey` does the same for every state, in both themes and in JupyterLab."""

import pytest

from tests.driving import SIZES

PLANTED = {
    "is clipped in its menu": "[data-control=dataset] select { width: 60px !important }",
    "overlaps": ".xtick text { transform: translate(60px, 100px) }",
    "the legend covers the data": ".legend { transform: translate(60px, 60px) }",
    "” is clipped": ".qviz-plot figcaption { overflow: hidden; white-space: nowrap; width: 90px }",
}


@pytest.mark.parametrize("page", ["alignment", "kernel", "regression", "map", "search"])
def test_nothing_is_clipped_overlapping_blank_or_unlabelled(visitor, page):
    visitor.open(page, **{"regression": {"splits": 3}, "search": {"splits": 3, "seeds": 3}}.get(page, {}))
    for tab in visitor.page.locator(".qviz-bar .qviz-tabs button").all():
        tab.click()
        for name, size in SIZES.items():
            assert visitor.resize(size).faults() == [], (tab.inner_text(), name)


def test_planted_faults_are_found(visitor):
    visitor.open("search")
    for fault, rule in PLANTED.items():
        style = visitor.page.add_style_tag(content=rule)
        assert fault in " ".join(visitor.faults())
        style.evaluate("style => style.remove()")
        assert visitor.faults() == []
