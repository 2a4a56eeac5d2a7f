def test_weak_chains_break_on_the_chip_and_a_click_sweeps_their_strength(visitor):
    def broken_links():
        return sum(
            len(trace["x"]) // 3 for trace in visitor.traces("Pegasus") if trace["name"] == "Broken chain"
        )

    visitor.open("regression", view="chains", samplers='["anneal"]', splits=1)
    assert broken_links() < 50
    visitor.drag("chain", 0.2)
    assert broken_links() > 400
    visitor.click("Sweep chain strength")
    breaks = visitor.traces("Broken chains")[0]["y"]
    assert breaks[0] > 0.5 > 0.01 > breaks[-1]
    assert not visitor.error()
