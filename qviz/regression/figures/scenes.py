"""What the browser needs to draw the three mechanisms, as JSON with a title and a caption.

The "headline" is the caption's sentence of numbers, which "Try this" quotes.
"""

from typing import Any

import numpy as np

from qviz.regression.small import Film, SmallFit, TriangleReads

EQUATIONS = [
    "E = Σ Qᵢⱼ aᵢ aⱼ, over the bits a",
    "= fit (½ dᵀGd − yᵀd) + tube ε Σ(α + α̂) + penalty ξ (Σd)²",
    "d = α − α̂; G is the kernel matrix",
]


def bits_scene(fit: SmallFit, bits: np.ndarray, rivals: dict[str, np.ndarray]) -> dict[str, Any]:
    """Return the scene of three points at `bits`. `rivals` holds the bits of "Annealer" and "Best"."""
    energy = float(fit.energy(bits))
    annealer, best = (float(fit.energy(rivals[name])) for name in ("Annealer", "Best"))
    if np.isclose(energy, best):
        verdict = "No state is lower: you have solved it."
    elif energy < annealer and not np.isclose(energy, annealer):
        verdict = "You have beaten the annealer, but a lower state exists."
    else:
        verdict = "Can you match it?" if np.isclose(annealer, best) else "Can you beat it?"
    parts = fit.energy_parts(bits)
    headline = f"Your bits have energy {_signed(energy)}, and a hurried annealer reached {_signed(annealer)}."
    return _curve(fit, margin=1.2) | {
        "kind": "bits",
        "title": f"From a fit to a QUBO: three points, {len(bits)} bits",
        "caption": "A QUBO (quadratic unconstrained binary optimisation) asks for the bits of lowest energy, "
        f"here among {2 ** len(bits):,} states. {headline} {verdict}",
        "headline": headline,
        "equations": EQUATIONS,
        "bits": bits.tolist(),
        "alphas": fit.problem.encoding.decode(bits).tolist(),
        "heights": fit.heights(bits).tolist(),
        "bias": float(fit.bias(bits)),
        "Q": fit.problem.qubo.tolist(),
        "parts": {"Fit": parts["fit"], "+ Tube": parts["tube"], "+ ξ penalty": parts["penalty"]},
        "rivals": {"Your energy": energy, "Annealer": annealer, "Best": best},
        "choices": list(rivals),
    }


def film_scene(slow: Film, quenched: Film) -> dict[str, Any]:
    fit = slow.fit
    ends = [fit.energy(film.bits[-1]) for film in (slow, quenched)]
    headline = (
        f"Over {len(ends[0])} runs, slow cooling ends at a mean energy of {_signed(ends[0].mean())}, "
        f"and a quench at {_signed(ends[1].mean())}."
    )
    return _curve(fit, margin=0.2) | {
        "kind": "film",
        "title": f"Watch it anneal: {len(fit.x)} points, {fit.problem.num_variables} bits (simulated)",
        "caption": "A flip that raises the energy is often taken while it is hot, and hardly ever once it is "
        f"cold. A quench is cold from the start, and sticks in the first dip that it finds. {headline}",
        "headline": headline,
        "films": {"slow": _frames(slow), "quenched": _frames(quenched)},
    }


def triangle_scene(result: TriangleReads, temperature: float, noise: float) -> dict[str, Any]:
    reads = result.reads
    outcomes = np.select([result.best, np.asarray(reads.breaks) > 0], ["best", "broken"], "wrong")
    return {
        "kind": "triangle",
        "title": "Why chains have a best strength (simulated)",
        "caption": "A ring of four qubits holds no triangle, so C is a chain of two, read by majority vote "
        "(a tie counts as ↑). A weak chain breaks. A strong one fills the chip's range, and shrinks the "
        f"other couplers into the heat and noise. At this strength, {result.best.sum()} of the "
        f"{len(reads)} reads find the best answer.",
        "spins": result.spins.tolist(),
        "votes": reads.values[:, 2].tolist(),
        "outcomes": outcomes.tolist(),
        "couplers": result.couplers.tolist(),
        "temperature": temperature,
        "noise": noise,
    }


def _signed(energy: float) -> str:
    return f"{energy:z.2f}".replace("-", "−")


def _curve(fit: SmallFit, margin: float) -> dict[str, Any]:
    grid = np.linspace(fit.x.min() - margin, fit.x.max() + margin, 60)
    arrays = {"x": fit.x, "y": fit.y, "grid": grid, "bumps": fit.bumps(grid).round(4)}
    arrays["weights"] = fit.problem.encoding.weights
    return {name: values.tolist() for name, values in arrays.items()} | {"epsilon": fit.model.epsilon}


def _frames(film: Film) -> dict[str, Any]:
    """Return lists by run and then by frame, with each frame's bits as a text of 0 and 1."""
    runs = film.bits.swapaxes(0, 1)
    digits = (runs + ord("0")).astype(np.uint8)
    return {
        "temperatures": film.temperatures.tolist(),
        "bits": [[frame.tobytes().decode() for frame in run] for run in digits],
        "energies": film.fit.energy(runs).round(4).tolist(),
        "biases": film.fit.bias(runs).round(3).tolist(),
    }
