# Installs qviz as the README says on each system, and tries its pages and commands.
# The whole suite runs on Debian, in .ci/run.
name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  try:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -c constraints.txt . playwright
      - run: playwright install --with-deps chromium
      - run: python -m tests.installed "$(python -c 'import sysconfig; print(sysconfig.get_path("scripts"))')"
