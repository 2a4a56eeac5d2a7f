"""The four rules of a page's state, as a state machine that each page's tests extend.

1. Nothing that the user made disappears unasked.
2. What is shown undimmed belongs to the present settings, data and work.
3. The same link and the same file give the same numbers, in whichever order they arrive.
4. What leaves a page equals what it shows.

The judge of rules 2 to 4 is a twin: a fresh page that has only ever had the present state.
"""

import io
import os
import re
import shutil
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode

import ipywidgets as widgets
import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from plotly.io.json import to_json_plotly

from qviz.ui import link
from qviz.ui.files import Upload
from qviz.ui.plot import Plot
from qviz.ui.sketch import Sketch


def upload(page, role, *paths):
    """Send files as a browser does. Returns once they have been read, or refused."""
    arriving = Upload(page.folder, [path.name for path in paths], [path.stat().st_size for path in paths])
    for index, path in enumerate(paths):
        arriving.write(index, memoryview(path.read_bytes()))
    with page.action():
        page.receive(role, arriving.finish(), arriving.names)
    page.jobs.idle.wait()


def settle(page):
    """Wait for the results, whether or not the page shows an error."""
    with suppress(ValueError, OSError):
        page.wait(120)
    return page


def connect(page, storage):
    """Give a page a browser's storage, which is a dictionary."""

    def store(message):
        storage.update(message["slots"])
        for key in [key for key, text in storage.items() if text is None]:
            del storage[key]

    page.storage.send = store
    page.storage._on_hello(dict(storage))
    return page


def undimmed(widget):
    """Yield the widgets in `widget` that are in plain sight."""
    if not {"qviz-stale", "qviz-hidden"} & set(widget._dom_classes):
        yield widget
        for child in getattr(widget, "children", ()):
            yield from undimmed(child)


def plots(page):
    return [widget for widget in undimmed(page) if isinstance(widget, Plot) and widget.figure["data"]]


def exported(plot):
    return pd.read_csv(io.BytesIO(plot.to_csv()))


def assert_export_holds_the_drawing(plot, guides=()):
    """Check that each plotted number is in the export, as it is or as a percentage.

    `guides` names the traces that are no results, or whose values the test checks itself.
    """
    numbers = exported(plot).select_dtypes("number").to_numpy(float).ravel()
    numbers = np.unique(np.r_[numbers, 100 * numbers])
    numbers = numbers[np.isfinite(numbers)]
    for trace in plot.figure["data"]:
        for key in () if trace.get("name") in guides else "xyz":
            drawn = np.ravel(trace.get(key, []))
            if drawn.dtype.kind in "fiu":
                drawn = drawn[np.isfinite(drawn)]
                after = np.searchsorted(numbers, drawn).clip(1, len(numbers) - 1)
                gaps = np.minimum(abs(numbers[after] - drawn), abs(numbers[after - 1] - drawn))
                assert (gaps <= 1e-5 * (1 + abs(drawn))).all(), (
                    f"{key} of {trace.get('name')!r} is not exported"
                )


class FourRules(RuleBasedStateMachine):
    """A subclass gives `open_page`, `changes` and `files`, and adds rules that make work with `self.act`."""

    changes: st.SearchStrategy
    """Dictionaries of settings. Some should make the page fail."""

    def open_page(self):
        raise NotImplementedError

    def files(self):
        """Write some files to `self.folder`, and return (role, path) for each."""
        return []

    def made(self):
        """Return the set of things in `self.page` that the user made."""
        return set()

    def masked(self, text):
        """Remove what differs between equal pages."""
        return re.sub(r"[\d,.]{1,12} ms", "", text)

    @classmethod
    def check(cls, examples=4, steps=8):
        limits = settings(
            max_examples=examples,
            stateful_step_count=steps,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        run_state_machine_as_test(cls, settings=limits)

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.storage, self.kept, self.saved = {}, set(), []
        self.uploads = self.files()
        self.page = settle(connect(self.open_page(), self.storage))

    def teardown(self):
        self.page.close()
        shutil.rmtree(self.folder)

    def screen(self, page):
        """Return all that is undimmed, apart from messages about the last action."""
        with page.lock:
            passing = {
                *undimmed(page.status.progress),
                page.status.message,
                page._tried,
                *undimmed(page._kept),
            }
            seen = set()
            for widget in undimmed(page):
                if isinstance(widget, Plot) and widget.figure["data"]:
                    seen.add(to_json_plotly([widget.figure["data"], widget.figure["layout"]["meta"]]))
                elif isinstance(widget, widgets.HTML) and widget not in passing:
                    seen.add(widget.value)
                seen.add(getattr(widget, "code", ""))
                if isinstance(widget, Sketch):
                    seen.add(to_json_plotly(widget.scene))
            controls = [page._control(name) for name in page.controls()]
            seen |= {
                control.get("note", "")
                for control in controls
                if not (control.get("stale") or control.get("hidden"))
            }
            return {self.masked(text) for text in seen}

    def twin(self):
        self.page.save(self.folder / "twin.qviz")
        twin = self.open_page()
        twin.load(self.folder / "twin.qviz", replace=True)
        return settle(twin)

    def assert_no_crash(self):
        assert all(isinstance(error, ValueError | OSError) for error in self.page.status.errors.values())

    def act(self, action, then_cancel=False):
        """Do something, and check the screen both before any result can arrive and after all have."""
        with self.page.lock:
            self.assert_no_crash()
            with self.page.action():
                action()
            if then_cancel:
                self.page.cancel()
            at_once, state = self.screen(self.page), (self.page.settings, self.page.work)
            if any(each.status == "running" and not each.dimmed for each in self.page.results.values()):
                at_once = set()  # A partial result is up to date, yet differs from the finished one.
            main = self.page.results.get(self.page.view.main)
            assert main.complete or (self.page.result, self.page.model) == (None, None)
        settle(self.page)
        self.assert_no_crash()
        with closing(self.twin()) as twin:
            truth = self.screen(twin)
            if state == (twin.settings, twin.work):
                assert at_once - truth == set()
            assert self.screen(self.page) - truth == set()
            tables = {plot.figure["layout"]["meta"]["title"]: plot for plot in plots(twin)}
            for plot in plots(self.page):
                if "qviz-unfinished" not in plot._dom_classes:
                    ours, theirs = exported(plot), exported(tables[plot.figure["layout"]["meta"]["title"]])
                    untimed = [name for name in ours if "seconds" not in name]
                    pd.testing.assert_frame_equal(ours[untimed], theirs[untimed])

    @rule(data=st.data(), then_cancel=st.booleans())
    def change(self, data, then_cancel):
        changes = data.draw(self.changes)
        self.act(lambda: self.page.update(**changes), then_cancel)

    @precondition(lambda self: self.uploads)
    @rule(data=st.data())
    def send_a_file(self, data):
        upload(self.page, *data.draw(st.sampled_from(self.uploads)))
        self.act(lambda: None)

    @rule()
    def save(self):
        self.saved.append(self.folder / f"{len(self.saved)}.qviz")
        self.page.save(self.saved[-1])

    @precondition(lambda self: self.saved)
    @rule(data=st.data())
    def open_saved_work(self, data):
        upload(self.page, "open", data.draw(st.sampled_from(self.saved)))
        self.act(lambda: None)

    @rule()
    def reload(self):
        """Open the link in a new kernel, and upload the same files again."""
        before = self.page
        before.resume()
        settle(before)
        with mock.patch.dict(os.environ, VOILA_KERNEL_ID="1"):
            os.environ["QUERY_STRING"] = urlencode(link.write(before.name, before.settings.to_query()))
            self.page = connect(self.open_page(), self.storage)
        with closing(before):
            if self.shows_its_upload(before):
                for role, paths in before.files.items():
                    upload(self.page, role, *paths)
            assert settle(self.page).settings == before.settings
            if self.shows_its_upload(before) or not before.files:
                assert self.screen(self.page) - self.screen(before) == set()

    def shows_its_upload(self, page):
        return getattr(page, "uses_own", True)

    @invariant()
    def nothing_is_lost(self):
        """A rule in which the user deletes something takes it out of `self.kept`."""
        made = self.made()
        assert self.kept - made == set()
        self.kept |= made
