"""What benchmarks share: running and timing commands, interleaved rounds, and verdicts against targets."""

import contextlib
import json
import math
import operator
import os
import shutil
import signal
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Optional, Sequence

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 7
MB = 1e6

Command = Sequence[object]
Process = subprocess.Popen[str]


class Skip(Exception):
    """The benchmark cannot run on this machine."""


class Failure(Exception):
    """Something went wrong, so the figures would mean nothing."""


@dataclass
class Outcome:
    out: str
    seconds: float


@dataclass
class Figure:
    """A measurement, or a difference or ratio of measurements.

    `value` is computed from the fastest round of each measurement. In a difference or a ratio those can be
    different rounds, so `value` is not the least of anything. `rounds` has the same figure computed within
    each round, which shows the noise.
    """

    value: float
    rounds: tuple[float, ...]

    @staticmethod
    def of(*rounds: float) -> "Figure":
        return Figure(min(rounds), rounds)

    @property
    def median(self) -> float:
        return statistics.median(self.rounds)

    def combine(self, other: "Figure", operation: Callable[[float, float], float]) -> "Figure":
        pairs = zip(self.rounds, other.rounds, strict=True)
        return Figure(operation(self.value, other.value), tuple(operation(*pair) for pair in pairs))

    def __sub__(self, other: "Figure") -> "Figure":
        return self.combine(other, operator.sub)

    def __truediv__(self, other: "Figure") -> "Figure":
        # A difference between two coarse times can be zero.
        return self.combine(other, lambda top, bottom: top / bottom if bottom else math.inf)

    def __format__(self, unit: str) -> str:
        least, most = min(self.rounds), max(self.rounds)
        spread = f" (rounds {least:.2f} to {most:.2f}, median {self.median:.2f})" if least != most else ""
        return f"{self.value:9.2f} {unit}{spread}"


def interleave(contenders: Mapping[str, Callable[[], float]], rounds: int = ROUNDS) -> dict[str, Figure]:
    """Measures each in turn, round after round, so that a noisy spell falls on all of them."""
    table = [[measure() for measure in contenders.values()] for _ in range(rounds)]
    return {name: Figure.of(*column) for name, column in zip(contenders, zip(*table))}


def have_peer(program: str) -> bool:
    found = shutil.which(program) is not None
    if not found:
        print(f"  SKIPPED: the comparison with {program}, which is not installed")
    return found


def need(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise Skip(f"{program} is not installed")
    return path


class Bench:
    """One benchmark's run. Commands start in `directory`, which is removed afterwards."""

    def __init__(self, tickline: Path, directory: Path) -> None:
        self.tickline = tickline
        self.directory = directory
        self.missed = False

    def run(self, command: Command, feed: str = "") -> Outcome:
        words = [str(word) for word in command]
        environment = {name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"}
        start = time.perf_counter()
        done = subprocess.run(words, input=feed, cwd=self.directory, env=environment, capture_output=True,
                              text=True, errors="replace")
        if done.returncode:
            raise Failure(f"{' '.join(words)} ended with {done.returncode}: {done.stderr}")
        return Outcome(done.stdout, time.perf_counter() - start)

    def number(self, command: Command) -> float:
        """The first number that a command prints."""
        return float(self.run(command).out.split()[0])

    def peak_megabytes(self, command: Command) -> float:
        """The most that a command had resident."""
        self.run([need("time"), "-f", "%M", "-o", "peak", *command])
        return int((self.directory / "peak").read_text()) * 1024 / MB

    def compile(self, name: str, *flags: object) -> Path:
        """Builds bench/programs/NAME."""
        source = ROOT / "bench/programs" / name
        program = self.directory / source.stem
        self.run(["g++" if source.suffix == ".cpp" else "gcc", "-O2", "-g", source, "-o", program, *flags])
        return program

    def floor(self) -> Callable[[], float]:
        """A contender for interleave(): F, the nanoseconds that two reads of the cycle counter take."""
        program = self.compile("floor.c")
        return lambda: self.number([program])

    def record(self, command: Command, *flags: object) -> Command:
        return [self.tickline, "record", *flags, "--", *command]

    def report(self) -> dict[str, Any]:
        """The last recording's report. A figure from a recording that lost events would flatter us."""
        report: dict[str, Any] = json.loads(self.run([self.tickline, "report", "--json"]).out)
        if not report["complete"] or report["lost_events"]:
            raise Failure(f"the capture is not whole: {report.get('warnings')}")
        return report

    def recorded_calls(self) -> int:
        return sum(span["calls"] for span in self.report().get("spans", []))

    def show(self, label: str, figure: Figure, unit: str, at_most: Optional[float] = None,
             at_least: Optional[float] = None) -> None:
        """Prints a figure, and judges its value against the target if it has one."""
        verdict = ""
        for target, bound, sign in ((at_most, "at most", 1), (at_least, "at least", -1)):
            if target is not None:
                met = sign * figure.value <= sign * target
                self.missed |= not met
                verdict += f"target {bound} {target:g}: {'met' if met else 'MISSED'}"
        print(f"  {label:44}{format(figure, unit):58} {verdict}".rstrip(), flush=True)


@contextlib.contextmanager
def running(bench: Bench, command: Command, output: int = subprocess.PIPE) -> Iterator[Process]:
    with subprocess.Popen([str(word) for word in command], cwd=bench.directory, text=True,
                          stdin=subprocess.PIPE, stdout=output, stderr=subprocess.STDOUT) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def attached(bench: Bench, pid: int, *flags: object) -> Iterator[None]:
    with running(bench, [bench.tickline, "record", "-p", pid, *flags]) as recorder:
        assert recorder.stdout
        said = recorder.stdout.readline()
        if "attached to" not in said:
            raise Failure(said)
        yield
        recorder.send_signal(signal.SIGTERM)
        said = recorder.stdout.read()
        if recorder.wait():
            raise Failure(said)
