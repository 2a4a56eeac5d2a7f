from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import qviz
from qviz.annealing import Encoding, Problem, solve
from qviz.regression import film_anneal, quantum_anneal, three_points, triangle_reads
from qviz.regression.small import FILM_SWEEPS, two_points

STATES = np.array(list(product((0, 1), repeat=12)))
THREE_BITS = Problem([[0, 1, -0.4], [1, 0, 0.7], [-0.4, 0.7, 0]], [-1, -1.3, 0.2], Encoding([1]))


def hamiltonian(problem, s):
    """H(s) from Pauli matrices, with the scale taken from dimod's Ising form."""
    h, J, _ = problem.bqm.to_ising()

    def pauli(matrix, qubit):
        return np.kron(np.kron(np.eye(2**qubit), matrix), np.eye(2 ** (len(h) - qubit - 1)))

    Z = [pauli(np.diag([-1, 1]), qubit) for qubit in range(len(h))]
    cost = sum(h[q] * Z[q] for q in h) + sum(value * Z[p] @ Z[q] for (p, q), value in J.items())
    driver = sum(pauli(np.array([[0, 1], [1, 0]]), qubit) for qubit in h)
    return -(1 - s) * driver + s * cost / max(map(abs, [*h.values(), *J.values()]))


@given(B=st.floats(0.1, 10), xi=st.floats(0, 100))
def test_the_three_points_energy_is_the_objective_in_all_4096_states(B, xi):
    fit = three_points(2, B, xi)
    alpha = STATES[:, 0::2] + B * STATES[:, 1::2]
    d = alpha[:, :3] - alpha[:, 3:]
    G = np.exp(-(np.subtract.outer(fit.x, fit.x) ** 2))
    terms = [np.einsum("si,ij,sj->s", d, G, d) / 2 - d @ fit.y, 0.2 * alpha.sum(1), xi * d.sum(1) ** 2]
    np.testing.assert_allclose(list(fit.energy_parts(STATES).values()), terms, atol=1e-8)
    np.testing.assert_allclose(fit.energy(STATES), sum(terms), atol=1e-8)


def test_the_three_points_curve_is_what_a_qsvr_predicts_from_the_same_bits():
    fit, grid = three_points(), np.linspace(0, 4, 9)
    best = solve(fit.problem, "exact").lowest(1)
    curve = fit.heights(best.bits[0]) @ fit.bumps(grid) + fit.bias(best.bits[0])
    np.testing.assert_allclose(curve, fit.model.adopt(best).predict(grid[:, None]), atol=1e-5)


def test_a_film_ends_on_the_reads_of_the_ordinary_annealer():
    film = film_anneal(random_state=3)
    reads = solve(film.fit.problem, num_reads=32, num_sweeps=FILM_SWEEPS, seed=3)
    np.testing.assert_array_equal(film.bits[-1], reads.bits)


@pytest.mark.parametrize("seed", range(3))
def test_a_quenchs_frames_are_one_run_that_never_climbs(seed):
    film = film_anneal(quench=True, random_state=seed)
    assert np.diff(film.fit.energy(film.bits), axis=0).max() < 20 * film.temperatures[-1]


def test_a_films_bits_flicker_and_then_freeze_as_one_run():
    flips = np.diff(film_anneal().bits, axis=0).astype(bool).mean(axis=(1, 2))
    assert flips[:5].min() > 0.5 > 0.03 > flips[-5:].max()


@pytest.mark.parametrize("seed", range(3))
def test_a_quench_sticks_above_slow_cooling(seed):
    slow, quenched = (film_anneal(quench, seed) for quench in (False, True))
    assert slow.fit.energy(slow.bits[-1]).mean() < quenched.fit.energy(quenched.bits[-1]).mean() - 0.02


def test_the_quantum_anneal_meets_its_sudden_and_adiabatic_limits():
    anneal = quantum_anneal(two_points(0.1).problem, [0, 0.01, 1000])
    assert 20 / anneal.gap**2 < 1000
    assert anneal.chances == pytest.approx([1 / 256, 1 / 256, 1], rel=2e-3)


def test_tied_best_states_are_counted_together():
    one_of_three = Problem([[1]], [-2], Encoding([1, 1, 1]))
    anneal = quantum_anneal(one_of_three, [0, 100])
    assert anneal.best_states == 3
    assert anneal.chances == pytest.approx([3 / 8, 1], abs=1e-3)


@pytest.mark.parametrize("time", [1, 8])
def test_the_chance_agrees_with_an_ode_solver_between_the_limits(time):
    start, end = hamiltonian(THREE_BITS, 0), hamiltonian(THREE_BITS, 1)

    def slope(t, state):
        return -1j * (start + t / time * (end - start)) @ state

    state = solve_ivp(slope, (0, time), np.full(8, 8**-0.5, complex), rtol=1e-8, atol=1e-10).y[:, -1]
    expected = abs(state[end.diagonal().argmin()]) ** 2
    assert quantum_anneal(THREE_BITS, [time]).chances[0] == pytest.approx(expected, abs=1e-3)


def test_the_levels_and_the_gap_are_those_of_the_pauli_hamiltonian():
    anneal = quantum_anneal(THREE_BITS, [])
    levels = np.array([np.linalg.eigvalsh(hamiltonian(THREE_BITS, s)) for s in np.linspace(0, 1, 401)])
    np.testing.assert_allclose(anneal.levels, levels[::10], atol=1e-9)
    assert anneal.gap == pytest.approx((levels[:, 1] - levels[:, 0]).min(), abs=1e-4)


@pytest.mark.parametrize(
    ("problem", "times", "message"),
    [
        (Problem([[1]], [1], Encoding([1] * 9)), [1], "limit of 8"),
        (Problem([[0]], [0], Encoding([1])), [1], "same energy"),
        (THREE_BITS, [1e9], "from 0 to 10,000"),
    ],
)
def test_a_quantum_anneal_that_cannot_be_solved_is_refused(problem, times, message):
    with pytest.raises(ValueError, match=message):
        quantum_anneal(problem, times)


def test_the_triangle_fails_by_breaks_when_weak_and_by_noise_when_strong():
    weak, automatic, strong = (triangle_reads(strength) for strength in (0.2, None, 40))
    assert automatic.best.mean() > 0.7 > 0.3 > max(weak.best.mean(), strong.best.mean())
    assert (weak.spins[:, 2] != weak.spins[:, 3]).mean() > 0.7
    assert (strong.spins[:, 2] == strong.spins[:, 3]).all()


def test_the_triangles_best_reads_are_those_whose_vote_gives_up_down_down():
    result = triangle_reads(0.6)
    A, B, C1, C2 = result.spins.T
    np.testing.assert_array_equal(result.best, (A > 0) & (B < 0) & (C1 + C2 < 0))


def test_bits_set_by_hand_outlast_a_change_of_K():
    page = qviz.regression_page(view="qubo", train_size=4, toy_bits=0, toy_K=3).wait()
    for bit in (2, 4):
        page.view.pick(bit)
    page.update(toy_K=2)
    assert page.wait().view.sketch.scene["alphas"] == [0, 2, 0, 0, 0, 0]
    page.update(toy_K=3)
    assert page.wait().view.sketch.scene["alphas"] == [4, 2, 0, 0, 0, 0]
    page.close()
