"""Time the peers' ZZ Gram matrix. bench_kernels runs this with the Python of the peers' own environment."""

import sys
import time

import numpy as np
from qiskit.circuit.library import zz_feature_map
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from squlearn import Executor
from squlearn.encoding_circuit import QiskitEncodingCircuit
from squlearn.kernel import FidelityKernel


def qiskit_gram(circuit, X):
    return FidelityStatevectorKernel(feature_map=circuit).evaluate(X)


def qulacs_gram(circuit, X):
    return FidelityKernel(QiskitEncodingCircuit(circuit), Executor("qulacs")).evaluate(X)


if __name__ == "__main__":
    results = {}
    for size, X in np.load(sys.argv[1]).items():
        circuit = zz_feature_map(X.shape[1], reps=2, entanglement="linear")
        for gram in (qiskit_gram, qulacs_gram):
            times = []
            for _ in range(2):
                start = time.perf_counter()
                results[f"{size} {gram.__name__}"] = gram(circuit, X)
                times.append(time.perf_counter() - start)
            results[f"{size} {gram.__name__} seconds"] = min(times)
    np.savez(sys.argv[2], **results)
