"""Look at every page and state: `python -m scripts.survey FOLDER`.

Each state is shown at four sizes in both themes. Its screenshots go on one sheet in FOLDER, the light
ones of its top and the dark ones of its foot. Whatever is clipped, overlapping, blank or unlabelled is
printed. For a part of the survey, add `--hosts voila --pages search --states upload reloaded`.
"""

import argparse
import io
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from sklearn.datasets import load_iris, load_wine

from qviz.dashboard import PAGES
from qviz.data.curves import to_table
from qviz.data.datasets import load_curves
from qviz.serving.bundled import bundled
from tests.driving import SIZES, Visitor, chromium, lab, serving

HOSTS = ("voila", "lab")
SHEET_HEIGHT = 720


@contextmanager
def visiting(browser, host, scratch):
    if host == "voila":
        with serving() as server:
            yield server, Visitor(browser, server.link, timeout=300_000).open()
    else:
        shutil.copy(bundled("apps") / "explorer.ipynb", scratch)
        with lab(scratch) as server:
            visitor = Visitor(browser, server.link, timeout=300_000).run_notebook("explorer.ipynb")
            visitor.page.evaluate("jupyterapp.shell.collapseLeft()")  # The file list would fill a phone.
            yield server, visitor


def own_files(page, scratch):
    """Return the control that takes a user's own data, and two unlike files for it."""
    if page == "map":
        paths = [scratch / "wide.png", scratch / "tall.png"]
        for path, shape in zip(paths, [(300, 500, 3), (400, 200, 3)], strict=True):
            Image.fromarray(np.indices(shape).prod(axis=0).astype(np.uint8)).save(path)
        return "image", paths
    if page == "search":
        curves = to_table(load_curves("curves"))
        tables = [curves, curves.head(40)]
    else:
        tables = [load_wine(as_frame=True).frame, load_iris(as_frame=True).frame]
    paths = [scratch / "first.csv", scratch / "second.csv"]
    for path, table in zip(paths, tables, strict=True):
        table.to_csv(path, index=False)
    return "table", paths


def rarer_regression_states(visitor, root):
    visitor.click("Pin this run").enter("K", 2).click("Pin this run")
    visitor.click("History").click("Copy as Python")
    yield "pinned runs and their code"
    visitor.click("Samplers")
    root.get_by_label("D-Wave QPU").evaluate("box => box.click()")
    visitor.settle()
    yield "a QPU on offer"
    root.get_by_label("Presets").select_option(label="Simulated annealing matches the SVR (RAISE Figure 6)")
    visitor.click("Cancel")
    yield "stopped"


def rarer_search_states(visitor, root):
    visitor.click("Against its rivals")
    seeds = visitor.control("seeds").locator("[type=range]")
    seeds.press("End")
    visitor.click("Cancel")
    yield "stopped"


def rarer_map_states(visitor, root):
    for layer in ("Errors against the reference", "Pixels sent to the annealer", "Reference"):
        visitor.control("layer").locator("select").select_option(label=layer)
        visitor.settle()
        yield layer
    visitor.click("Clear strokes")
    yield "nothing painted"
    visitor.click("Start over")


RARER = {"regression": rarer_regression_states, "map": rarer_map_states, "search": rarer_search_states}


def states(visitor, host, page, scratch):
    """Put a page in each of its states in turn, and yield the state's name."""
    root = visitor.click(PAGES[page].title).page.locator(f".qviz-page-{page}")
    root.wait_for()
    views = [title.strip() for title in root.locator(".qviz-bar .qviz-tabs button").all_inner_texts()]
    views += [
        title.replace("\xa0", " ") for title in root.locator(".qviz-bar option").all_text_contents()[1:]
    ]

    for view in views:
        visitor.click(view)
        yield view
        for hint in root.locator(".qviz-hints button").all_inner_texts():
            visitor.click(hint)
            yield f"{view} hint {hint}"
            visitor.click("Reset")
    presets = root.get_by_label("Presets")
    for preset in presets.locator("option").all_inner_texts()[1:]:
        visitor.click(views[0])
        presets.select_option(preset)
        visitor.settle()
        yield f"preset {preset}"
        visitor.click("Reset")
    visitor.click("Cloud detection" if page == "alignment" else views[0])
    root.locator("details").evaluate_all("all => all.forEach(d => [d.was, d.open] = [d.open, true])")
    (scratch / "broken.qviz").write_text("not saved work")
    visitor.upload("open", scratch / "broken.qviz")
    yield "unfolded, with an error"
    root.locator("details").evaluate_all("all => all.forEach(d => d.open = d.was)")
    if page in RARER:
        yield from RARER[page](visitor, root)
        visitor.click(views[0]).click("Reset")
    if page == "kernel":
        return  # It takes its own data from Python only.
    role, (first, second) = own_files(page, scratch)
    visitor.upload(role, first)
    for view in views:
        visitor.click(view)
        yield f"own data {view}"
    visitor.click("Cloud detection" if page == "alignment" else views[0]).upload(role, second)
    yield "a second upload"
    if host == "voila":
        visitor.page.wait_for_timeout(500)  # The address follows the settings a moment later.
        visitor.page.reload()
        root.locator(".qviz-control:visible").first.wait_for()
        visitor.settle()
        yield "reloaded"
        visitor.upload(role, second)
        yield "reloaded, with the upload again"


def itinerary(server, visitor, host, pages, scratch):
    for page in pages:
        for number, state in enumerate(states(visitor, host, page, scratch)):
            yield f"{page}-{number:02}", state
    frozen = psutil.Process(server.pid).children(recursive=True)
    for kernel in frozen:
        kernel.suspend()
    try:
        visitor.page.locator(".qviz-lost:visible").wait_for()
        yield "lost", "the kernel does not answer"
    finally:
        for kernel in frozen:
            kernel.resume()


def switch_theme(visitor, host):
    light = visitor.page.evaluate("document.body.dataset.jpThemeLight") == "true"
    if host == "voila":
        visitor.page.evaluate("document.getElementById('theme').click()")
    else:
        theme = {"theme": f"JupyterLab {'Dark' if light else 'Light'}"}
        visitor.page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', theme)", theme)
        visitor.page.wait_for_function(f"document.body.dataset.jpThemeLight === '{str(not light).lower()}'")
        visitor.page.locator("#jupyterlab-splash").wait_for(state="detached")
    return visitor.settle()


def look(visitor, host, path):
    """Save one state's sheet, and return its faults, each with the sizes at which it shows."""
    faults, rows = {}, []
    for edge in ("start", "end"):
        rows.append([])
        for name, (width, height) in SIZES.items():
            for fault in visitor.resize((width, height)).faults():
                faults.setdefault(fault, set()).add(name)
            visitor.page.locator(".qviz-explorer").evaluate("(at, block) => at.scrollIntoView({block})", edge)
            shot = Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGB")
            rows[-1].append(np.asarray(shot.resize((width * SHEET_HEIGHT // height, SHEET_HEIGHT))))
        switch_theme(visitor, host)
    visitor.resize(SIZES["projector"])  # On a phone most controls are folded away, and cannot be pressed.
    Image.fromarray(np.vstack([np.hstack(row) for row in rows])).save(path, compress_level=1)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=HOSTS)
    parser.add_argument("--pages", nargs="+", choices=PAGES, default=PAGES)
    parser.add_argument(
        "--states", nargs="+", default=[""], help="look only at states with one of these words"
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    count = 0
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        for host in options.hosts:
            with visiting(browser, host, Path(scratch)) as (server, visitor):
                for name, state in itinerary(server, visitor, host, options.pages, Path(scratch)):
                    if not any(word in state for word in options.states):
                        continue
                    faults = look(visitor, host, options.folder / f"{host}-{name}.png")
                    print(host, name, state, visitor.error() and f"[{visitor.error()}]", flush=True)
                    for fault, sizes in faults.items():
                        print(f"    {fault} ({', '.join(sorted(sizes))})", flush=True)
                    count += len(faults)
                visitor.close()
    return f"{count} faults" if count else 0


if __name__ == "__main__":
    sys.exit(main())
