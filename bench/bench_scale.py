"""CPU time and peak memory of record, report, why and export, at a usual size and at ten times that"""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench.harness import MB, ROOT, Bench, Command, Failure, Figure

FACTOR = 10
ROUNDS = 3
# Room for caches, which the larger run outgrows. Quadratic work gives 100.
TIME_GROWTH = 15
EXPORTS = ("perfetto", "pprof", "csv", "easy", "html")
READERS = {"report": ["report"], "report --tree": ["report", "--tree"], "why": ["why", "work"],
           **{f"export {name}": ["export", "--to", name, "-o", os.devnull] for name in EXPORTS}}


@dataclass
class Shape:
    name: str  # in bench/programs/scale.c
    unit: str
    usual: int
    calls_each: int  # of `work`; 0 if that is not fixed
    bytes_each: int  # the most memory that one more may take
    sample_hz: int = 999  # 0 where the fixed cost of naming samples would hide the growth


SHAPES = [Shape("calls", "calls", 3_000_000, 1, 1, sample_hz=0),
          Shape("functions", "hooked functions", 10_000, 10, 5_000, sample_hz=0),
          Shape("names", "zone names", 9_000, 10, 5_000, sample_hz=0),
          Shape("depth", "calls deep", 100_000, 1, 500, sample_hz=0),
          Shape("crowd", "threads at once", 1_000, 100, 100_000),
          Shape("threads", "threads in turn", 5_000, 100, 2_000),
          Shape("family", "processes at once", 200, 100, 100_000),
          Shape("processes", "programs in turn", 200, 100, 20_000),
          Shape("samples", "ms of samples at 10 kHz", 1_000, 0, 1_000, sample_hz=10_000)]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def cost_of(bench: Bench, command: Command) -> Cost:
    """Of that process alone, whereas wait4 would add the program that it records."""
    words, peak = [str(word) for word in command], 0
    with subprocess.Popen(words, cwd=bench.directory, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            time.sleep(0.002)
        seconds = time.clock_gettime(~process.pid << 3 | 2)  # the clock of clock_getcpuclockid
    if process.returncode:
        raise Failure(f"{' '.join(words)} ended with {process.returncode}")
    return Cost(seconds, peak * 1024 / MB)


def least_cost(bench: Bench, command: Command) -> Cost:
    costs = [cost_of(bench, command)]
    while len(costs) < ROUNDS and costs[0].seconds < 2:
        costs.append(cost_of(bench, command))
    return Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def measure(bench: Bench, shape: Shape, size: int) -> dict[str, Cost]:
    functions = size if shape.name == "functions" else 1
    program = bench.compile("scale.c", f'-DFUNCTIONS="{functions}"', "-pthread", f"-I{ROOT / 'include'}",
                            bench.tickline.parents[1] / "lib/libtickline.a")
    record = bench.record([program, shape.name, size], "-f", "scale!work*", "--sample", shape.sample_hz)
    costs = {"record": least_cost(bench, record)}
    calls = {span["name"]: span["calls"] for span in bench.report()["spans"]}
    if shape.calls_each and calls["work"] != size * shape.calls_each:
        raise Failure("tickline did not record every call")
    if shape.name in ("functions", "names") and len(calls) != size + 1:
        raise Failure("tickline did not record every name")
    return costs | {name: least_cost(bench, [bench.tickline, *words]) for name, words in READERS.items()}


def run(bench: Bench) -> None:
    for shape in SHAPES:
        print(f"  {shape.usual:,} and {FACTOR * shape.usual:,} {shape.unit}")
        small, large = (measure(bench, shape, size) for size in (shape.usual, FACTOR * shape.usual))
        for name, before in small.items():
            after = large[name]
            bench.show(f"  {name}, {before.seconds * 1e3:,.0f} to {after.seconds * 1e3:,.0f} ms",
                       Figure.of(after.seconds / before.seconds), "times", at_most=TIME_GROWTH)
            added = (after.megabytes - before.megabytes) * MB / ((FACTOR - 1) * shape.usual)
            bench.show(f"  {name}, {before.megabytes:,.0f} to {after.megabytes:,.0f} MB", Figure.of(added),
                       "bytes each", at_most=shape.bytes_each)
