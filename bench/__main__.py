"""Runs the benchmarks that are named, or all of them. Ends with 1 if one misses a target or fails."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from bench.harness import ROOT, Bench, Failure, Skip


def run_one(name: str, tickline: Path) -> bool:
    module = importlib.import_module(f"bench.bench_{name}")
    print(f"\n== {name}: {module.__doc__}", flush=True)
    # Traces are large, and /tmp may be memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=tickline.parents[1]) as directory:
        bench = Bench(tickline, Path(directory))
        try:
            module.run(bench)
        except Skip as reason:
            print(f"  SKIPPED: {reason}")
        except Failure as failure:
            print(f"  FAILED: {failure}")
            return False
    return not bench.missed


def main(names: list[str]) -> int:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    for name in names:
        if name not in known:
            print(f"no benchmark is called {name}; there are {', '.join(known)}", file=sys.stderr)
            return 2
    tickline = Path(os.environ.get("TICKLINE_BUILD", ROOT / "build/release")).resolve() / "bin/tickline"
    failed = [name for name in names or known if not run_one(name, tickline)]
    if failed:
        print(f"\nShort of their targets: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
