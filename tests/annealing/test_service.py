"""Paid samplers through Ocean's real client, against a stand-in for the service on loopback."""

import base64
import logging
import socket
import traceback

import dwave.cloud
import dwave.system
import numpy as np
import pytest

from qviz.annealing import Budget, Encoding, NotSubmitted, Problem, saved, solve
from qviz.annealing.samplers import leap
from tests.annealing.standin import TOKEN, Service
from tests.ui.test_hardware import Paid, kernel_budget, press

PAIR = Problem(np.ones((2, 2)), [-1, -2], Encoding([1, 2]))
both = pytest.mark.parametrize("sampler", ["qpu", "leap-hybrid"])


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    def loopback_only(host, *arguments, resolve=socket.getaddrinfo):
        assert host == "127.0.0.1"
        return resolve(host, *arguments)

    def noted(make=dwave.cloud.Client.from_config, **options):
        clients.append(make(**options))
        return clients[-1]

    service, clients = Service(), []
    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(dwave.cloud.Client, "from_config", noted)
    for name in ("DWAVE_API_ENDPOINT", "DWAVE_METADATA_API_ENDPOINT", "DWAVE_LEAP_API_ENDPOINT"):
        monkeypatch.setenv(name, service.url)
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN)
    monkeypatch.setattr(saved, "folder", lambda: tmp_path)
    monkeypatch.setattr(leap, "_quoted", {})
    yield service
    leap._connection.cache_clear()
    kernel_budget.cache_clear()
    for client in clients:
        client.close()
    service.shutdown()
    service.server_close()


def test_a_qpu_job_is_encoded_and_its_answer_read_back(service):
    reads = solve(PAIR, "qpu", num_reads=np.int64(5), anneal_time=2)
    assert service.jobs[0]["params"] == {"num_reads": 5, "annealing_time": 2, "auto_scale": True}
    assert (reads.bits.tolist(), reads.counts.tolist(), reads.chain_break_fraction) == ([[1] * 4], [5], 0)
    assert (reads.info["problem_id"], reads.info["timing"]) == ("job-1", {"qpu_access_time": 7})


@pytest.mark.parametrize(
    "make",
    [
        lambda: "qpu",
        lambda: "leap-hybrid",
        dwave.system.LeapHybridSampler,
        lambda: dwave.system.EmbeddingComposite(dwave.system.DWaveSampler()),
    ],
)
def test_every_job_is_labelled(service, make):
    solve(PAIR, make())
    assert [job["label"] for job in service.jobs] == ["qviz"]


@both
def test_a_wrong_token_is_named_and_costs_nothing(service, monkeypatch, sampler):
    monkeypatch.setenv("DWAVE_API_TOKEN", "wrong-5678")
    with Budget(9).active() as budget, pytest.raises(OSError, match="rejected the token") as failure:
        solve(PAIR, sampler)
    assert (budget.spent, service.jobs) == (0, [])
    assert "wrong-5678" not in "".join(traceback.format_exception(failure.value))


@both
def test_a_refusal_gives_the_services_reason_and_saves_nothing(service, sampler):
    service.refusal = "insufficient remaining solver access time"
    with pytest.raises(OSError, match=r"refused the job \(insufficient remaining"):
        solve(PAIR, sampler)
    assert list(saved.folder().iterdir()) == []


@both
def test_reused_reads_ask_nothing_of_the_service(service, sampler):
    first, requests = solve(PAIR, sampler), service.requests
    leap._connection.cache_clear()
    with Budget(0).active():
        again = solve(PAIR, sampler)
    assert (again.info["reused"], service.requests) == (True, requests)
    assert np.array_equal(first.bits, again.bits)


@both
def test_an_empty_budget_does_not_connect(service, sampler):
    with Budget(0).active(), pytest.raises(NotSubmitted):
        solve(PAIR, sampler)
    assert service.requests == 0


@pytest.mark.parametrize(
    ("named", "chip"),
    [
        ("Slow_system", "Slow_system"),
        ('{"num_qubits__lt": 100}', "Slow_system"),
        ("hybrid_binary_quadratic_model", "Large_system"),
    ],
)
def test_the_configured_solver_applies_only_to_its_own_kind(service, monkeypatch, named, chip):
    monkeypatch.setenv("DWAVE_API_SOLVER", named)
    solve(PAIR, "qpu")
    solve(PAIR, "leap-hybrid")
    assert [job["solver"]["name"] for job in service.jobs] == [chip, "hybrid_binary_quadratic_model"]


def test_another_qpu_does_not_stand_in_for_the_one_named(service, monkeypatch):
    monkeypatch.setenv("DWAVE_API_SOLVER", "Retired_system")
    with pytest.raises(OSError, match="offline"):
        solve(PAIR, "qpu")
    assert service.jobs == []


def test_a_job_is_judged_and_charged_by_the_solvers_own_estimate(service):
    with Budget(0.9).active() as budget:
        solve(PAIR, "qpu", num_reads=5000)
    assert leap.qpu_seconds(5000) > 1
    used = np.isfinite(np.frombuffer(base64.b64decode(service.jobs[0]["data"]["lin"]))).sum()
    theirs = dwave.system.DWaveSampler().solver.estimate_qpu_access_time(used, num_reads=5000)
    assert budget.spent == pytest.approx(theirs / 1e6)


def test_a_button_takes_on_the_price_of_a_dearer_qpu(service, monkeypatch):
    monkeypatch.setenv("DWAVE_API_SOLVER", "Slow_system")
    page = Paid().wait()
    assert "press it again" in press(page).view.hardware.outcome.text
    assert len(press(page).result) == len(service.jobs) == 2
    page.close()


def test_a_hybrid_job_is_charged_its_time_limit_once():
    with Budget(5).active() as budget:
        solve(PAIR, "leap-hybrid", time_limit=4)
        solve(PAIR, "leap-hybrid", time_limit=4.0)
    assert budget.spent == 4


@pytest.mark.parametrize(
    ("seconds", "time_limit", "reason"), [(2, None, "Not submitted"), (9, 1, "under the 3 s")]
)
def test_a_hybrid_job_needs_the_solvers_least_time(service, seconds, time_limit, reason):
    with Budget(seconds).active(), pytest.raises(ValueError, match=reason):
        solve(PAIR, "leap-hybrid", time_limit=time_limit)
    assert service.jobs == []


def test_a_large_hybrid_job_fits_a_budget_of_its_estimate(service):
    large = Problem(np.eye(1500), np.ones(1500), Encoding([1]))
    with Budget(leap.job_seconds("leap-hybrid", 1, variables=1500)).active():
        solve(large, "leap-hybrid")
    assert service.jobs[0]["params"]["time_limit"] == pytest.approx(3 + 7 * 476 / 3072)


@both
def test_logs_lack_the_token_during_a_job_and_are_left_alone_after_it(caplog, sampler):
    caplog.set_level(logging.TRACE, "dwave.cloud")
    solve(PAIR, sampler)
    assert "problems/" in caplog.text
    assert TOKEN not in caplog.text
    logging.getLogger("dwave.cloud.client.base").warning("Your token expires soon")
    assert "Your token expires soon" in caplog.text
