def test_weak_chains_break_on_the_chip_and_a_click_on_the_sweep_mends_them(visitor):
    def broken_links():
        return sum(
            len(trace["x"]) // 3 for trace in visitor.traces("Pegasus") if trace["name"] == "Broken chain"
        )

    visitor.open("regression", view="chains", samplers='["anneal"]', splits=1)
    assert broken_links() < 50
    visitor.drag("chain", 0.2)
    assert broken_links() > 400
    breaks = [row[1] for row in visitor.traces("against chain strength")[0]["customdata"]]
    assert breaks[0] > 0.5 > 0.01 > breaks[-1]
    point = visitor.plot("against chain strength").locator(".points path").nth(10)
    point.scroll_into_view_if_needed()
    point = point.bounding_box()
    visitor.page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    assert visitor.settle().value("chain") == 3.98
    assert broken_links() == 0
    assert not visitor.error()
