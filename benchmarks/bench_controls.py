"""Every control of every view, from the change to the first new result, timed in the kernel."""

import statistics
import time
from contextlib import suppress

import qviz
from benchmarks.harness import Row
from qviz.dashboard import PAGES

PAID = ("qpu", "leap-hybrid")


def another_value(control, value):
    """Return what a visitor might choose next: the next choice, or a step along the slider."""
    if control["kind"] == "switch":
        return not value
    if control["kind"] in ("menu", "many"):
        choices = [choice for choice, _ in control["choices"] if choice not in ("own", *PAID)]
        if control["kind"] == "many":
            return tuple(choice for choice in choices[:2] if (choice in value) == (choice != choices[0]))
        return next((choice for choice in choices if choice != value), value)
    low, high = control["low"] or 0, control["high"]
    if value is None or high is None:
        return (value or low) + 1 if high is None else round((low * high) ** 0.5) or high
    step = value * 0.3 if control.get("log") else (high - low) / 10
    step = max(round(step), 1) if control["whole"] else step
    return value + step if value + step <= high else value - step


def first_result(page, **changes):
    # The map page's main result is its map even under Training size, which shows a curve instead.
    main = page.view.results.get("curve") or page.view.results[page.view.main]
    start = time.perf_counter()
    page.update(**changes)
    while main.value is None and page.worker.busy:
        time.sleep(0.002)
    return time.perf_counter() - start


def view_times(page):
    opening = page.wait().settings
    for control in map(page._control, page.view.controls):
        if control["kind"] in ("file", "text") or control.get("disabled") or control.get("hidden"):
            continue
        name = control["field"]
        with suppress(ValueError):  # The value may be refused beside the other settings, which takes no time.
            yield (
                first_result(page, **{name: another_value(control, getattr(opening, name))}),
                control["label"],
            )
        first_result(page, **dict(opening))
        page.worker.idle.wait(0.3)
    page.cancel()


def run():
    explorer = qviz.explorer()
    for name in PAGES:
        page = explorer.open_page(name)
        for view, (title, _) in page.views.items():
            page.update(view=view)
            times = sorted(view_times(page))
            slowest = f"{times[-1][1]}, {times[-1][0] * 1000:,.0f} ms"
            note = f"median of {len(times)} controls; slowest: {slowest}"
            yield Row(f"{name.capitalize()}: {title}", statistics.median(t for t, _ in times), note=note)
    explorer.close()
