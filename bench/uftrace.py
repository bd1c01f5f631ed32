"""uftrace, the peer that also patches unmodified binaries."""

import shutil

from bench.harness import Bench, Command

DATA = "uftrace.data"


def record(bench: Bench, command: Command, pattern: str) -> Command:
    """Clears the last trace. Library calls and scheduling events are off, to keep the work equal."""
    shutil.rmtree(bench.directory / DATA, ignore_errors=True)
    return ["uftrace", "record", "-d", DATA, "--no-libcall", "--no-event", "-P", pattern, *command]


def report() -> Command:
    return ["uftrace", "report", "-d", DATA, "--no-pager", "-f", "call"]


def recorded_calls(bench: Bench) -> int:
    rows = [line.split() for line in bench.run(report()).out.splitlines()]
    return sum(int(row[0]) for row in rows if row and row[0].isdigit())


def trace_bytes(bench: Bench) -> int:
    return sum(path.stat().st_size for path in (bench.directory / DATA).glob("*.dat"))
