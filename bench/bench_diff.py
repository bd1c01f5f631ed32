"""how often diff catches a slowdown, and how often it cries wolf"""

import json
import os
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Bench, Failure, Figure, need

TURNS = 12
DRAWS = 200
ROWS = 20_000
QUERIES = 120
# The values of PLANTED. Unchanged runs are drawn for both sides, so each turn has two.
LOOPS = [("usual", "100 100 100 100"), ("one", "120 100 100 100"), ("all", "100 120 100 100"),
         ("tail", "100 100 120 100"), ("usual", "100 100 100 100"), ("frames", "100 100 100 120"),
         ("third", "130 100 100 100"), ("half", "100 150 100 100")]
# The percentages of ROWS that sqlite3 has to scan.
TABLES = [("usual", 100), ("all", 120), ("usual", 100), ("half", 150)]
SQLITE_FLAGS: dict[str, list[str]] = {"hooked sqlite3": ["-f", "libsqlite3*!sqlite3_*"],
                                      "sampled sqlite3": []}


@dataclass
class Rates:
    failed: Figure
    changed: Figure


def queries(percent: int) -> str:
    return f"""CREATE TABLE t (id INTEGER PRIMARY KEY, cents INTEGER);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS * percent // 100})
        INSERT INTO t SELECT i, i * 104729 % 9973 FROM n;
        """ + "".join(f"SELECT count(*) FROM t WHERE cents * {i} % 7 = 3;\n" for i in range(QUERIES))


def record_turn(bench: Bench, loop: Path, turn: int) -> None:
    """Adds a run to each pool, so that a noisy spell falls on all of them."""
    for place, (pool, planted) in enumerate(LOOPS):
        os.environ["PLANTED"] = planted
        bench.run(bench.record([loop], "-o", f"loop-{pool}-{turn}.{place}.tick", "-f", "job_*",
                               "--frame", "run_round"))
    del os.environ["PLANTED"]
    for place, (pool, percent) in enumerate(TABLES):
        for program, flags in SQLITE_FLAGS.items():
            (bench.directory / "queries.sql").write_text(queries(percent))
            bench.run(bench.record([need("sqlite3"), ":memory:", ".read queries.sql"],
                                   "-o", f"{program}-{pool}-{turn}.{place}.tick", *flags))


def compare(bench: Bench, old: list[Path], new: list[Path]) -> tuple[bool, bool]:
    """Whether the gate fails, and whether any row is called changed."""
    with tempfile.TemporaryDirectory(dir=bench.directory) as folder:
        for side, runs in (("old", old), ("new", new)):
            Path(folder, side).mkdir()
            for capture in runs:
                Path(folder, side, capture.name).symlink_to(capture)
        done = subprocess.run([str(bench.tickline), "diff", "old", "new", "--json", "--fail-over", "10"],
                              cwd=folder, capture_output=True, text=True)
    if not done.stdout or "nothing to judge" in done.stderr:
        raise Failure(f"diff could not compare {old} with {new}: {done.stderr}")
    found = json.loads(done.stdout)
    del found["warnings"]
    rows = [row for section in found.values() if isinstance(section, list) for row in section]
    return found["failed"], any(row["verdict"] in ("worse", "better", "new", "gone") for row in rows)


def draw(bench: Bench, program: str, pool: str, runs: int) -> Rates:
    """Holds runs from the pool against other, unchanged ones."""
    generator = random.Random(1)
    usual, others = (sorted(bench.directory.glob(f"{program}-{name}-*.tick")) for name in ("usual", pool))
    outcomes = []
    for _ in range(DRAWS):
        old = generator.sample(usual, runs)
        new = generator.sample([run for run in others if run not in old], runs)
        outcomes.append(compare(bench, old, new))
    return Rates(*(Figure.of(100 * sum(column) / DRAWS) for column in zip(*outcomes)))


def show_rates(bench: Bench) -> None:
    unit = "% fail"
    for pool, what in (("one", "one job"), ("frames", "frames"), ("tail", "a job's p99")):
        bench.show(f"5 runs, loop: {what} +20%", draw(bench, "loop", pool, 5).failed, unit, at_least=95)
    bench.show("1 run, loop: one job +30%", draw(bench, "loop", "third", 1).failed, unit, at_least=95)
    for program in ("loop", *SQLITE_FLAGS):
        bench.show(f"5 runs, {program}: all +20%", draw(bench, program, "all", 5).failed, unit, at_least=95)
        bench.show(f"1 run, {program}: all +50%", draw(bench, program, "half", 1).failed, unit, at_least=100)
        for title, runs, most in (("5 runs", 5, 2), ("1 run", 1, 5)):
            rates = draw(bench, program, "usual", runs)
            bench.show(f"{title}, {program}: unchanged", rates.failed, unit, at_most=most)
            bench.show(f"{title}, {program}: unchanged", rates.changed, "% show a change")


def run(bench: Bench) -> None:
    loop = bench.compile("planted.c")
    for turn in range(TURNS):
        record_turn(bench, loop, turn)
    show_rates(bench)
