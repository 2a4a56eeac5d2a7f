"""The Submit button, on a page of its own and one of Ocean's mock QPUs."""

from functools import partial
from typing import ClassVar

import dwave.system
import numpy as np
import pytest

import qviz
from qviz.annealing import Encoding, Problem, saved, solve
from qviz.annealing.samplers import leap
from qviz.ui.hardware import HardwarePanel, kernel_budget
from qviz.ui.page import Page
from qviz.ui.settings import Settings, knob
from qviz.ui.text import column
from qviz.ui.view import View
from tests.annealing.test_leap import Chip

pytestmark = pytest.mark.filterwarnings("ignore:Ignoring unknown kwarg")


class Knobs(Settings):
    sampler: str = knob("qpu", "Sampler")
    reads: int = knob(64, "Reads")
    jobs: int = knob(2, "Jobs")


def study(sampler, reads, jobs):
    try:
        problems = [Problem(np.eye(2), [job, -3], Encoding([1, 2])) for job in range(jobs)]
        return [solve(problem, sampler, num_reads=reads) for problem in problems]
    except (ValueError, OSError) as error:
        return str(error)


class Main(View):
    main = "reads"

    def build(self):
        self.results.add("reads", self.draw)
        self.hardware = HardwarePanel(self)
        return column(self.hardware)

    def update(self, s):
        self.hardware.offer(
            [s.sampler], partial(study, s.sampler, s.reads, s.jobs), jobs=2, num_reads=s.reads
        )
        self.results["reads"].ask(study, s.sampler, s.reads, s.jobs)

    def draw(self, result):
        pass


class Paid(Page):
    name, settings_type = "paid", Knobs
    views: ClassVar = {"main": ("Main", "tests.ui.test_hardware:Main")}


@pytest.fixture
def chip(monkeypatch, tmp_path):
    chip = Chip()
    monkeypatch.setattr(saved, "folder", lambda: tmp_path)
    monkeypatch.setattr(dwave.system, "DWaveSampler", lambda: chip)
    monkeypatch.setenv("DWAVE_API_TOKEN", "made-up")
    yield chip
    leap._connection.cache_clear()
    kernel_budget.cache_clear()


@pytest.fixture
def page(chip):
    page = Paid()
    yield page.wait()
    page.close()


def press(page):
    page.view.hardware.button.click()
    return page.wait()


def test_only_the_button_submits_and_a_second_press_is_free(page, chip):
    page.update(reads=1000)
    assert "Submit button" in page.wait().result
    assert (chip.jobs, page.view.hardware.button.description) == ([], "Submit to D-Wave: about 0.58 s")
    assert [reads.counts.sum() for reads in press(page).result] == [1000, 1000]
    press(page).update(reads=10)
    assert "Not submitted" in page.wait().result
    assert len(chip.jobs) == 2
    assert "0.58 s of the 10 s" in page.view.hardware.note.text


def test_a_press_spends_no_more_than_the_button_showed(page, chip):
    page.update(jobs=5)
    assert "no more than its button showed" in press(page).view.hardware.outcome.text
    assert len(chip.jobs) == 2


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("QVIZ_ALLOW_QPU", "0", "--allow-qpu"), ("QVIZ_QPU_SECONDS", "0.01", "budget")],
)
def test_a_disabled_button_does_nothing_even_if_pressed(page, chip, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    kernel_budget.cache_clear()
    page.refresh()
    assert page.view.hardware.button.disabled
    with pytest.raises(ValueError, match=message):
        press(page)
    assert not chip.jobs


def test_a_failure_that_the_study_swallows_is_still_shown(page, monkeypatch):
    monkeypatch.delenv("DWAVE_API_TOKEN")
    assert "No D-Wave token" in press(page).view.hardware.outcome.text


def test_the_panel_is_empty_for_a_local_sampler(page):
    page.update(sampler="random")
    assert page.wait().view.hardware.children == ()


def test_the_regression_page_shows_paid_reads_after_a_press_and_in_the_chain_view(chip):
    page = qviz.regression_page(samplers=("qpu",), splits=2, train_size=4, K=2).wait()
    assert "Not submitted" in page.result.failures["qpu"]
    assert len(press(page).result.values("qpu")) == len(chip.jobs) == 2
    page.update(view="chains")
    assert page.wait().result.reads["qpu"].info["reused"]
    page.close()
