# From a checkout: conda env create -f environment.yml
name: qviz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # D-Wave's packages and PennyLane come from pip, so the libraries that they build on do too.
  - pip:
      - -c constraints.txt
      - .[dask,optuna]
