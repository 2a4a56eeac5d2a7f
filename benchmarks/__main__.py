"""Print the benchmark table: `python -m benchmarks [NAME ...]`."""

import sys
from importlib import import_module
from pathlib import Path

names = sys.argv[1:] or sorted(
    p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py")
)
for name in names:
    print(f"\n### {name.capitalize()}\n")
    print("| What | qviz | Peer | Peer's | Ratio | Target | Note |\n|---|--:|---|--:|--:|--:|---|")
    for row in import_module(f"benchmarks.bench_{name}").run():
        print(row, flush=True)
