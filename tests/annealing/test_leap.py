"""Paid samplers, through Ocean's mocks. Nothing here opens a connection."""

import logging
import signal
import threading
import traceback
from unittest.mock import Mock

import dimod
import dwave.system
import numpy as np
import pytest
from dwave.cloud import exceptions as cloud
from dwave.cloud.api.exceptions import ResourceBadRequestError
from dwave.cloud.api.models import SolverConfiguration
from dwave.cloud.solver import StructuredSolver
from dwave.cloud.testing import mocks
from dwave.samplers import SimulatedAnnealingSampler
from dwave.system.exceptions import FailoverCondition
from dwave.system.testing import MockDWaveSampler

from qviz import QSVR, runtime
from qviz.annealing import Budget, Encoding, NotSubmitted, Problem, TooLarge, describe, saved, solve
from qviz.annealing.samplers import leap

TOKEN = "made-up-token-1234"
pytestmark = pytest.mark.filterwarnings("ignore:Ignoring unknown kwarg")


class Chip(MockDWaveSampler):
    """A small faulty Pegasus that records its jobs."""

    def __init__(self, **options):
        sampler = SimulatedAnnealingSampler()
        options |= {"topology_type": "pegasus", "topology_shape": [3], "broken_nodes": [40, 77]}
        super().__init__(
            parameter_warnings=False, substitute_sampler=sampler, substitute_kwargs={"seed": 0}, **options
        )
        self.jobs, self.error = [], None

    def sample(self, bqm, **parameters):
        if self.error:
            raise self.error
        self.jobs.append(parameters)
        return super().sample(bqm, **parameters)


@pytest.fixture(autouse=True)
def chip(monkeypatch, tmp_path):
    chip = Chip()
    monkeypatch.setattr(saved, "folder", lambda: tmp_path / "reads")
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN)
    monkeypatch.setattr(dwave.system, "DWaveSampler", lambda: chip)
    monkeypatch.setattr("dwave.cloud.Client.from_config", None)
    leap._connection.cache_clear()
    yield chip
    leap._connection.cache_clear()


def test_a_job_uses_oceans_parameters_and_finds_the_ground_state(chip, small):
    reads = solve(small, "qpu", num_reads=200, anneal_time=50)
    assert chip.jobs == [{"num_reads": 200, "annealing_time": 50, "auto_scale": True, "label": "qviz"}]
    assert reads.counts.sum() == 200 > len(reads)
    assert reads.energies.min() == pytest.approx(dimod.ExactSolver().sample(small.bqm).first.energy)
    assert reads.chain_break_fraction < 0.05


def test_a_cancel_while_connecting_submits_nothing(chip, small, monkeypatch):
    job = runtime.Job()
    solve(small, "qpu")
    leap._connection.cache_clear()
    monkeypatch.setattr(dwave.system, "DWaveSampler", lambda: job.cancelled.set() or chip)
    with runtime.watch(job), pytest.raises(runtime.Cancelled):
        solve(small, "qpu", repeat=1)
    assert len(chip.jobs) == 1


def test_a_job_that_was_sent_is_saved_despite_ctrl_c(chip, small, monkeypatch):
    def interrupted(*args, sample=chip.sample, **parameters):
        found = sample(*args, **parameters)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return found

    monkeypatch.setattr(chip, "sample", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        solve(small, "qpu")
    signal.signal(signal.SIGINT, usual)
    with Budget(0).active():
        assert solve(small, "qpu").info["reused"]


def test_reads_that_a_full_disk_refuses_are_not_paid_for_again(chip, small, monkeypatch):
    monkeypatch.setattr(np, "savez_compressed", Mock(side_effect=OSError("No space left")))
    with pytest.warns(UserWarning, match="could not be saved"):
        solve(small, "qpu")
    assert (solve(small, "qpu").info["reused"], len(chip.jobs)) == (True, 1)


def test_the_estimate_is_just_above_oceans_own():
    data = mocks.qpu_clique_solver_data(2, problem_timing_data=mocks.qpu_problem_timing_data())
    solver = StructuredSolver(client=None, data=SolverConfiguration(**data))
    for reads, anneal_time in [(1, 0.5), (64, 20), (10_000, 700)]:
        theirs = solver.estimate_qpu_access_time(1402, reads, anneal_time) / 1e6
        assert theirs <= leap.qpu_seconds(reads, anneal_time) < 1.02 * theirs


def test_paid_reads_are_reused_with_no_token_and_no_budget(chip, small, monkeypatch):
    first = solve(small, "qpu", seed=1)
    monkeypatch.delenv("DWAVE_API_TOKEN")
    with Budget(0).active():
        again = solve(small, "qpu", seed=2)
        solve(small, "qpu", chain_break="minimize-energy")
    assert (len(chip.jobs), first.info["reused"], again.info["reused"]) == (1, False, True)
    assert np.array_equal(first.bits, again.bits)
    assert again.seconds == first.seconds


def test_another_request_or_solver_is_another_job_on_the_same_embedding(chip, small, monkeypatch):
    changes = [{}, {"repeat": 1}, {"num_reads": 5}, {"anneal_time": 9}, {"chain_strength": 2}]
    solve(small, "qpu")
    monkeypatch.setattr("minorminer.busclique.find_clique_embedding", None)
    for change in changes:
        solve(small, "qpu", **change)
    monkeypatch.setenv("DWAVE_API_SOLVER", "another")
    solve(small, "qpu")
    assert len(chip.jobs) == 6


def test_a_budget_stops_before_the_job_that_would_pass_it(chip, small):
    with Budget(2.5 * leap.qpu_seconds(64)).active() as budget, Budget(99).active():
        solve(small, "qpu")
        solve(small, "qpu", repeat=1)
        with pytest.raises(NotSubmitted, match="of the budget"):
            solve(small, "qpu", repeat=2)
    assert (len(chip.jobs), budget.spent) == (2, 2 * leap.qpu_seconds(64))


class Wrapper(dimod.Sampler):
    parameters = properties = {}  # noqa: RUF012

    def __init__(self, inner):
        self.inner = inner

    def sample(self, bqm):
        return self.inner.sample(bqm)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda _: "qpu",
        lambda chip: chip,
        dwave.system.EmbeddingComposite,
        lambda chip: Wrapper(dwave.system.EmbeddingComposite(chip)),
    ],
)
def test_a_qpu_in_any_wrapping_is_gated_saved_and_reused_through_an_estimator(chip, wrap):
    model, X = QSVR(K=1, sampler=wrap(chip)), np.arange(4.0)[:, None]
    with Budget(0).active(), pytest.raises(NotSubmitted):
        model.fit(X, X[:, 0])
    assert not chip.jobs
    model.fit(X, X[:, 0])
    with Budget(0).active():
        model.fit(X, X[:, 0])
    assert len(chip.jobs) == 1


def test_kerberos_counts_as_paid():
    import hybrid

    assert describe(hybrid.KerberosSampler()).paid
    assert leap.job_seconds(hybrid.KerberosSampler(), 64) > 64 * 100 * 0.04
    assert not describe(dimod.TruncateComposite(SimulatedAnnealingSampler(), 3)).paid


def test_a_missing_token_says_how_to_get_one(small, monkeypatch):
    monkeypatch.delenv("DWAVE_API_TOKEN")
    with pytest.raises(ValueError, match="dwave config create"):
        solve(small, "qpu")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (cloud.SolverOfflineError(TOKEN), "offline"),
        (cloud.SolverNotFoundError(TOKEN), "offline"),
        (cloud.SolverAuthenticationError(TOKEN), "rejected the token"),
        (cloud.SolverFailureError(f"No time remains for {TOKEN}"), "refused the job .No time remains"),
        (ResourceBadRequestError(TOKEN), "refused the job"),
        (ConnectionError(TOKEN), "could not be reached"),
        (FailoverCondition(TOKEN), "could not be reached"),
    ],
)
def test_each_failure_has_its_own_message_without_the_token(chip, small, error, message, monkeypatch):
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN + "\n")
    chip.error = error
    with pytest.raises(OSError, match=message) as failure:
        solve(small, "qpu")
    assert TOKEN not in "".join(traceback.format_exception(failure.value))


@pytest.mark.parametrize("text", [f"token = {TOKEN}", f"[mine]\ntoken = %{TOKEN}"])
def test_a_garbled_configuration_is_not_quoted(small, tmp_path, monkeypatch, text):
    (tmp_path / "dwave.conf").write_text(text)
    monkeypatch.setenv("DWAVE_CONFIG_FILE", str(tmp_path / "dwave.conf"))
    with pytest.raises(ValueError, match="configuration file") as failure:
        solve(small, "qpu")
    assert TOKEN not in "".join(traceback.format_exception(failure.value))


def test_the_chips_own_limits_are_checked_before_anything_is_spent(chip, small):
    with Budget(99).active() as budget:
        with pytest.raises(TooLarge, match="largest clique"):
            solve(Problem(np.ones((40, 40)), np.ones(40), Encoding([1])), "qpu")
        with pytest.raises(ValueError, match=r"problem_run_duration .* limit"):
            solve(small, "qpu", num_reads=10_000, anneal_time=2000)
        chip.properties["num_reads_range"] = [1, 50]
        with pytest.raises(ValueError, match=r"num_reads .* limit"):
            solve(small, "qpu")
    assert (chip.jobs, budget.spent) == ([], 0)


def test_the_token_reaches_no_file_log_or_result(small, caplog):
    caplog.set_level(logging.TRACE, "dwave.cloud")
    reads = solve(small, "qpu")
    assert "load_config" in caplog.text
    (path,) = saved.folder().iterdir()
    with np.load(path) as record:
        assert TOKEN not in repr((dict(record), path, reads.info, caplog.text))


def test_nothing_is_submitted_if_it_could_not_be_saved_or_its_file_is_damaged(chip, small):
    saved.folder().touch()
    with pytest.raises(OSError, match="Nothing was submitted"):
        solve(small, "qpu")
    saved.folder().unlink()
    solve(small, "qpu")
    (path,) = saved.folder().iterdir()
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="damaged"):
        solve(small, "qpu")
    assert len(chip.jobs) == 1
