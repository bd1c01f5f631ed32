"""CPU time and peak memory of record, report, why and export, at a usual size and at ten times that"""

import os
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench.harness import MB, ROOT, Bench, Command, Failure, Figure

FACTOR = 10
ROUNDS = 3
# Room for sorting, and for caches that the larger run outgrows. Quadratic work gives 100.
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


SHAPES = [Shape("calls", "calls", 1_000_000, 1, 1, sample_hz=0),
          Shape("functions", "hooked functions", 5_000, 10, 5_000, sample_hz=0),
          Shape("names", "zone names", 5_000, 10, 5_000, sample_hz=0),
          Shape("dives", "calls deep", 25_000, 10, 500, sample_hz=0),
          Shape("crowd", "threads at once", 1_000, 100, 100_000),
          Shape("threads", "threads in turn", 2_000, 100, 2_000),
          Shape("family", "processes at once", 200, 100, 100_000),
          Shape("processes", "programs in turn", 200, 100, 20_000),
          Shape("samples", "ms of samples at 10 kHz", 500, 0, 1_000, sample_hz=10_000)]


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


def compare(bench: Bench, shape: Shape, label: str, commands: list[Command]) -> None:
    """The two sizes take turns."""
    rounds = [[cost_of(bench, command) for command in commands] for _ in range(ROUNDS)]
    short, long = (min(cost.seconds for cost in costs) for costs in zip(*rounds))
    small, large = (statistics.median(cost.megabytes for cost in costs) for costs in zip(*rounds))
    bench.show(f"  {label}, {short * 1e3:,.0f} to {long * 1e3:,.0f} ms", Figure.of(long / short), "times",
               at_most=TIME_GROWTH)
    added = (large - small) * MB / ((FACTOR - 1) * shape.usual)
    bench.show(f"  {label}, {small:,.0f} to {large:,.0f} MB", Figure.of(added), "bytes each",
               at_most=shape.bytes_each)


def recording(bench: Bench, shape: Shape, size: int) -> Command:
    functions = size if shape.name == "functions" else 1
    program = bench.compile("scale.c", f'-DFUNCTIONS="{functions}"', "-pthread", f"-I{ROOT / 'include'}",
                            bench.tickline.parents[1] / "lib/libtickline.a")
    program = program.rename(program.with_name(f"scale{size}"))
    return bench.record([program, shape.name, size], "-f", "scale*!work*", "--sample", shape.sample_hz,
                        "-o", f"{size}.tick")


def check_whole(bench: Bench, shape: Shape, size: int) -> None:
    shutil.copy(bench.directory / f"{size}.tick", bench.directory / "capture.tick")
    calls = {span["name"]: span["calls"] for span in bench.report()["spans"]}
    if shape.calls_each and calls["work"] != size * shape.calls_each:
        raise Failure("tickline did not record every call")
    if shape.name in ("functions", "names") and len(calls) != size + 1:
        raise Failure("tickline did not record every name")


def run(bench: Bench) -> None:
    for shape in SHAPES:
        sizes = shape.usual, FACTOR * shape.usual
        print(f"  {sizes[0]:,} and {sizes[1]:,} {shape.unit}")
        compare(bench, shape, "record", [recording(bench, shape, size) for size in sizes])
        for size in sizes:
            check_whole(bench, shape, size)
        for label, words in READERS.items():
            compare(bench, shape, label, [[bench.tickline, *words, f"{size}.tick"] for size in sizes])
