"""how often diff catches a slowdown of 30%, and how often it cries wolf"""

import itertools
import json
import os
import subprocess
from typing import Any, Iterable

from bench.bench_sample import load
from bench.harness import Bench, Command, Failure, Figure, need

RUNS = 10
ORDERS = 20_000

Row = dict[str, Any]


def record(bench: Bench, name: str, command: Command, *flags: str) -> str:
    bench.run(bench.record(command, "-o", name, *flags))
    return name


def compare(bench: Bench, pairs: Iterable[tuple[str, ...]]) -> list[list[Row]]:
    """The rows of each pair."""
    results = []
    for pair in pairs:
        done = subprocess.run([str(bench.tickline), "diff", *pair, "--json", "--fail-over", "10"],
                              cwd=bench.directory, capture_output=True, text=True)
        if not done.stdout or "nothing to judge" in done.stderr:
            raise Failure(f"diff could not compare {pair}: {done.stderr}")
        sections = json.loads(done.stdout)
        results.append([row for key in ("spans", "functions") for row in sections.get(key, [])])
    return results


def rate(outcomes: list[bool]) -> Figure:
    return Figure.of(100 * sum(outcomes) / len(outcomes))


def show_false_alarms(bench: Bench, title: str, captures: list[str]) -> None:
    results = compare(bench, itertools.permutations(captures, 2))
    unit = f"% of {len(results)} pairs"
    bench.show(f"{title}: the gate fails", rate([any(row["over_limit"] for row in rows) for rows in results]),
               unit, at_most=5)
    bench.show(f"{title}: any row worse or better",
               rate([any(row["verdict"] in ("worse", "better") for row in rows) for rows in results]), unit)


def run(bench: Bench) -> None:
    program = bench.compile("planted.c")
    (bench.directory / "load.sql").write_text(load(ORDERS))
    sqlite = [need("sqlite3"), ":memory:", ".read load.sql"]
    usual, slower, queries = [], [], []
    for turn in range(RUNS):
        usual.append(record(bench, f"usual{turn}.tick", [program], "-f", "job_*"))
        os.environ["PLANTED"] = "130"
        slower.append(record(bench, f"slower{turn}.tick", [program], "-f", "job_*"))
        del os.environ["PLANTED"]
        queries.append(record(bench, f"sqlite{turn}.tick", sqlite, "-f", "libsqlite3*!sqlite3_*"))

    results = compare(bench, itertools.product(usual, slower))
    caught = [any(row["over_limit"] and row["name"] == "job_planted" for row in rows) for rows in results]
    bench.show("planted slowdown: the gate names it", rate(caught), f"% of {len(results)} pairs", at_least=95)
    show_false_alarms(bench, "same loop", usual)
    show_false_alarms(bench, "same sqlite3", queries)
