"""Chains of qubits that stand for variables: finding them, programming them and reading them back.

The steps are those of `dwave.embedding`, on arrays, because its loops take longer than a whole anneal.
"""

from bisect import bisect
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from qviz import limits, runtime
from qviz.annealing.catalogue import SHRINK, TooLarge
from qviz.annealing.ising import Ising
from qviz.annealing.reads import RawReads

if TYPE_CHECKING:
    from networkx import Graph

CHAIN_BREAK_RULES = ("majority", "weighted", "minimize-energy", "discard")


@cache
def pegasus() -> "Graph":
    """Return the emulator's chip: an Advantage processor's 5,640 qubits, with none faulty."""
    from dwave.graphs import pegasus_graph

    return pegasus_graph(16)


@dataclass(frozen=True, eq=False)
class Embedding:
    """Chain c is `qubits[starts[c]:starts[c + 1]]` and stands for variable `variables[c]`."""

    qubits: np.ndarray
    starts: np.ndarray
    variables: np.ndarray
    couplers: np.ndarray
    """The chip's couplers among these qubits, as two rows of positions in `qubits`."""

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The variable that each qubit stands for."""
        return np.repeat(self.variables, self.lengths)

    def program(self, model: Ising, chain_strength: float) -> Ising:
        """Share each bias among its qubits or couplers, and bind each chain with −`chain_strength`."""
        owners = self.owners
        first, second = owners[self.couplers]
        pairs, pair, shares = np.unique(self._keys(first, second), return_inverse=True, return_counts=True)
        keys = self._keys(model.rows, model.cols)
        held = np.isin(keys, pairs)
        J = np.zeros(len(pairs))
        J[np.searchsorted(pairs, keys[held])] = model.J[held]
        J = np.where(first == second, -chain_strength, (J / shares)[pair])
        h = model.h[owners] / np.repeat(self.lengths, self.lengths)
        offset = model.offset + chain_strength * np.count_nonzero(first == second)
        return Ising(h, self.couplers[0], self.couplers[1], J, offset).keeping(J != 0)

    def dropped(self, model: Ising) -> np.ndarray:
        """Return which of the model's couplers join chains that do not touch."""
        return ~np.isin(self._keys(model.rows, model.cols), self._keys(*self.owners[self.couplers]))

    def _keys(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.minimum(first, second).astype(int) * len(self.variables) + np.maximum(first, second)

    def read(self, model: Ising, qubits: RawReads, rule: str, rng: np.random.Generator) -> RawReads:
        """Turn reads of the qubits into reads of the variables, mending broken chains by `rule`."""
        order = np.argsort(self.variables)
        lengths = self.lengths[order]
        votes = np.add.reduceat(qubits.states, self.starts[:-1], axis=1, dtype=np.int16)[:, order]
        broken = np.abs(votes) != lengths
        # A tie goes up, as in Ocean.
        up = votes >= (rng.uniform(-1, 1, votes.shape) * lengths if rule == "weighted" else 0)
        spins = _descend(model, np.where(broken, 0.0, np.sign(votes))) if rule == "minimize-energy" else up
        keep = ~broken.any(axis=1) if rule == "discard" else slice(None)
        info = {**(qubits.info or {}), "embedding": self, "broken_chains": broken[keep]}
        if (dropped := self.dropped(model)).any():
            share = np.abs(model.J[dropped]).sum() / np.abs(model.J).sum()
            info["pruned"] = (
                f"Pruning dropped {dropped.sum():,} of {len(dropped):,} couplers, "
                f"which held {share:.1%} of the total coupling strength."
            )
        counts = None if qubits.counts is None else qubits.counts[keep]
        return RawReads(
            spins[keep], counts, broken[keep].sum(axis=1) / max(len(order), 1), info, qubits.seconds
        )


def _descend(model: Ising, spins: np.ndarray) -> np.ndarray:
    """Set each 0 in `spins` against its field, strongest field first, as Ocean's MinimizeEnergy does."""
    J = model.dense()
    fields = model.h + spins @ J
    while (reads := np.flatnonzero((spins == 0).any(axis=1))).size:
        runtime.checkpoint()
        chosen = np.where(spins[reads] == 0, np.abs(fields[reads]), -1).argmax(axis=1)
        spins[reads, chosen] = np.where(fields[reads, chosen] > 0, -1, 1)
        fields[reads] += spins[reads, chosen, None] * J[chosen]
    return spins


def embed(model: Ising, graph: "Graph", prune: bool = False) -> Embedding:
    """Return a clique for the model or, with `prune`, several with its strongest couplers inside them."""
    if prune not in (True, False):
        raise ValueError(f"prune must be True or False, not {prune!r}.")
    n = len(model.h)
    if whole := cliques(graph, n, n):
        return whole
    largest = largest_clique(graph)
    if not prune:
        raise TooLarge.for_chip(n, largest)
    for size in (largest, largest * 2 // 3, largest // 2, largest // 3, largest // 6):
        # Chains grow by a qubit for every twelve variables, so most sizes can be ruled out unsearched.
        if n * size / 12 < 0.7 * len(graph) and (packed := cliques(graph, n, max(size, 1))):
            return replace(packed, variables=_strongest_first(model))
    raise TooLarge(
        limits.refusal(n, largest, "variables", f"Pruning did not help. {SHRINK}", "the chip"), largest
    )


@lru_cache(maxsize=8)
def largest_clique(graph: "Graph") -> int:
    return bisect(range(1, 400), False, key=lambda n: not _clique(graph, n))


@lru_cache(maxsize=64)
def cliques(graph: "Graph", num_variables: int, size: int) -> Embedding | None:
    """Return chains in disjoint cliques of up to `size`, or None if the chip runs out."""
    chains: list[Any] = []
    free, wanted = graph, size
    while len(chains) < num_variables:
        if found := _clique(free, min(wanted, num_variables - len(chains))):
            chains += found
            if len(chains) < num_variables:
                free = free.copy()
                free.remove_nodes_from(qubit for chain in found for qubit in chain)
        elif not chains or (wanted := wanted * 3 // 4) < max(size // 4, 1):
            return None
    qubits = [qubit for chain in chains for qubit in chain]
    place = {qubit: i for i, qubit in enumerate(qubits)}
    couplers = [
        (i, j) for qubit, i in place.items() for other in graph[qubit] if (j := place.get(other, 0)) > i
    ]
    starts = np.cumsum([0, *map(len, chains)])
    return Embedding(
        np.array(qubits, int), starts, np.arange(len(chains)), np.array(couplers, int).reshape(-1, 2).T
    )


def _clique(graph: "Graph", size: int) -> list[Any]:
    from minorminer.busclique import find_clique_embedding

    runtime.checkpoint()
    # busclique's own cache is a pickle inside the Python environment. Its failure is an empty result.
    return list(find_clique_embedding(size, graph, seed=0, use_cache=False).values())


def _strongest_first(model: Ising) -> np.ndarray:
    """Order the variables as Prim's algorithm reaches them, so that strongly coupled ones are neighbours."""
    strengths = np.abs(model.dense())
    link = np.zeros(len(strengths))
    order = [int(strengths.max(axis=1).argmax())]
    while len(order) < len(link):
        link = np.maximum(link, strengths[order[-1]])
        link[order] = -1
        order.append(int(link.argmax()))
    return np.array(order)
