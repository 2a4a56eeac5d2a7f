"""The annealer has code of its own for processors without AVX-512. Numba must start afresh to compile it."""

import os
import subprocess
import sys

import dimod
import neal
import numpy as np
from scipy.stats import ks_2samp

SCRIPT = """
import sys, dimod, numpy, qviz
bqm = dimod.generators.uniform(70, "SPIN", low=-1, high=1, seed=0)
sampler = qviz.VectorAnnealingSampler()
reads = sampler.sample(bqm, num_reads=2000, num_sweeps=30, beta_range=(0.02, 0.2), seed=0)
numpy.save(sys.argv[1], reads.record.energy)
"""


def test_a_dense_model_anneals_on_128_bit_vectors_as_it_does_in_dwave_neal(tmp_path):
    settings = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "ours.npy"], env=settings, check=True)
    bqm = dimod.generators.uniform(70, "SPIN", low=-1, high=1, seed=0)
    schedule = {"num_reads": 2000, "num_sweeps": 30, "beta_range": (0.02, 0.2), "seed": 1}
    theirs = neal.SimulatedAnnealingSampler().sample(bqm, **schedule).record.energy
    assert ks_2samp(np.load(tmp_path / "ours.npy"), theirs).pvalue > 0.001
