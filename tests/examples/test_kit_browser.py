"""What every page offers, tried on the first one."""

import io
import json
import re
import zipfile

import pandas as pd
from PIL import Image


def downloaded(visitor, button):
    with visitor.page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_plots_and_work_download_and_a_shared_link_hides_controls(visitor, tmp_path):
    page = visitor.open("alignment", n=24).page
    plot = visitor.plot("andscape")
    picture = Image.open(io.BytesIO(downloaded(visitor, plot.get_by_text("PNG"))))
    assert len(picture.getcolors(2**20)) > 20
    table = pd.read_csv(io.BytesIO(downloaded(visitor, plot.get_by_text("CSV"))))
    curve = visitor.traces("andscape")[0]
    assert (
        table.gamma[: len(curve["x"])].astype("float32").tolist()
        == pd.Series(curve["x"], dtype="float32").tolist()
    )

    work = downloaded(visitor, page.get_by_text("Save work"))
    manifest = zipfile.ZipFile(io.BytesIO(work)).read("qviz.json").decode()
    assert json.loads(manifest)["pages"]["alignment"]["settings"]["n"] == 24
    assert visitor.link.partition("token=")[2] not in manifest
    assert visitor.click("Reset").value("n") != 24
    (tmp_path / "work.qviz").write_bytes(work[:-30])
    assert "damaged" in visitor.upload("open", tmp_path / "work.qviz").error()
    (tmp_path / "work.qviz").write_bytes(work)
    assert visitor.upload("open", tmp_path / "work.qviz").value("n") == 24

    assert "cannot be 99999" in visitor.enter("n", 99999).error()
    assert visitor.value("n") == 24
    visitor.control("n").locator("[type=range]").press("End")
    assert visitor.settle().value("n") == 10_000

    visitor.click("Shots").plot("The kernel at").locator(".js-plotly-plot").wait_for()
    top_down = "graph => graph._fullLayout.yaxis.range[0] > graph._fullLayout.yaxis.range[1]"
    assert visitor.settle().plot("The kernel at").locator(".js-plotly-plot").evaluate(top_down)
    visitor.click("Landscape")

    page.get_by_text("Share a link").click()
    page.locator(".qviz-share [value=n]").check()
    page.goto(page.get_by_label("Link", exact=True).input_value() + "&alignment.view=%3Cimg+src%3Dx%3E")
    visitor.control("gamma").wait_for()
    assert visitor.control("n").count() == 0
    assert "<img src=x>" in visitor.settle().error()


def test_the_page_says_when_it_has_lost_its_kernel(visitor):
    page = visitor.page
    page.clock.install()
    visitor.open("alignment")
    for _ in range(8):
        page.clock.fast_forward(2000)
        page.wait_for_timeout(50)
    assert page.locator(".qviz-lost").is_hidden()
    kernel = re.search(r'"kernelId": "([\w-]+)"', page.content())[1]
    base, token = visitor.link.split("?token=")
    assert page.request.delete(f"{base}api/kernels/{kernel}", headers={"Authorization": f"token {token}"}).ok
    for _ in range(8):
        page.clock.fast_forward(2000)
    assert "lost its kernel" in page.locator(".qviz-lost:visible").inner_text()
    visitor.problems.clear()


def test_the_shared_link_lists_the_present_tabs_controls_and_keeps_its_ticks(visitor):
    page = visitor.open("alignment").page
    page.get_by_text("Share a link").click()
    page.locator(".qviz-share [value=n]").check()
    visitor.click("Training")
    page.locator(".qviz-share [value=starts]").check()
    page.get_by_text("Share a link").click(click_count=2)
    assert page.locator(".qviz-share [value=starts]").is_checked()
    assert "hide=alignment.n%2Calignment.starts" in page.get_by_label("Link", exact=True).input_value()


def test_n_can_be_lowered_while_gamma_plays(visitor):
    visitor.open("alignment", n=5000, gamma=20_000)
    visitor.control("gamma").get_by_title("Play").click()
    # An error is cleared by the next step, so it is watched for.
    visitor.page.locator(".qviz-page .qviz-error").evaluate(
        "box => new MutationObserver(() => (window.errors ??= []).push(box.textContent.trim()))"
        ".observe(box, {subtree: true, childList: true})"
    )
    for n in (3000, 1000, 300, 50, 4):
        visitor.control("n").locator("[type=number]").fill(str(n))
        visitor.page.keyboard.press("Enter")
    visitor.control("gamma").get_by_title("Play").click()
    assert visitor.settle().value("n") == 4
    assert not any(visitor.page.evaluate("window.errors ?? []"))
