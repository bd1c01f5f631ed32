"""the throughput that Redis loses to timing every command and to waits, and the time of `why`"""

import contextlib
import json
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator, Optional

from bench.harness import Bench, Command, Failure, Figure, Skip, attached, need

REQUESTS = 20_000
# Short ones, so that some miss the host's other guests.
BURSTS = 6
FLAGS = ("--arg", "call@[[[arg0+80]]+8]:str")
SERVER = ["./redis-server", "--port", "0", "--unixsocket", "socket", "--save", ""]
CLIENT = ["redis-cli", "-s", "socket"]
ROUNDS = 9
START_SECONDS = 30

Bursts = dict[str, list[tuple[float, float]]]


def wait_for(socket: Path, server: "subprocess.Popen[Any]") -> None:
    deadline = time.monotonic() + START_SECONDS
    while not socket.exists():
        if server.poll() is not None or time.monotonic() > deadline:
            raise Failure("the server did not start")
        time.sleep(0.01)


def server_cpu_seconds(bench: Bench) -> float:
    lines = bench.run([*CLIENT, "INFO", "cpu"]).out.split()
    return sum(float(line.split(":")[1]) for line in lines if "_main_thread:" in line)


def burst(bench: Bench, pipeline: int) -> tuple[float, float]:
    """The microseconds that a request takes: on the wall, and of the server's CPU."""
    requests = REQUESTS * min(pipeline, 4)
    load = [need("redis-benchmark"), "-s", "socket", "-q", "-t", "set,get", "-r", 100_000, "-n", requests,
            "-P", pipeline]
    before = server_cpu_seconds(bench)
    wall = bench.run(load).seconds
    cpu = server_cpu_seconds(bench) - before
    return wall * 1e6 / (2 * requests), cpu * 1e6 / (2 * requests)


@contextlib.contextmanager
def serving(bench: Bench, command: Command) -> Iterator[int]:
    with subprocess.Popen([str(word) for word in command], cwd=bench.directory,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(bench.directory / "socket", server)
            yield server.pid
            bench.run([*CLIENT, "SHUTDOWN", "NOSAVE"])
            server.wait(START_SECONDS)
        finally:
            server.terminate()


def percent_lost(alone: Figure, recorded: Figure) -> Figure:
    return alone.combine(recorded, lambda before, after: 100 - 100 * before / after)


def times_by_clock(bursts: Bursts) -> Iterator[tuple[str, dict[str, Figure]]]:
    for index, clock in enumerate(("wall time", "server's CPU")):
        yield clock, {name: Figure.of(*(each[index] for each in bursts[name])) for name in bursts}


def show_cost(bench: Bench, label: str, pipeline: int, at_most: Optional[float]) -> None:
    commands: dict[str, Command] = {
        "alone": SERVER,
        "lost without samples": bench.record(SERVER, *FLAGS, "--sample", "0"),
        "lost": bench.record(SERVER, *FLAGS),
    }
    bursts: Bursts = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            with serving(bench, command):
                bursts[name] += [burst(bench, pipeline) for _ in range(BURSTS)]
    if bench.recorded_calls() < 2 * REQUESTS * BURSTS:
        raise Failure("some commands were not recorded")
    for clock, times in times_by_clock(bursts):
        alone = times.pop("alone")
        bench.show(f"{label}, {clock}: alone", alone, "us")
        for name, recorded in times.items():
            bench.show(f"{label}, {clock}: {name}", percent_lost(alone, recorded), "%", at_most=at_most)


def show_cost_of_waits(bench: Bench) -> None:
    """Only attaching can take samples without waits."""
    bursts: Bursts = {"alone": [], "without": [], "with": []}
    for _ in range(ROUNDS):
        with serving(bench, SERVER) as pid:
            # A database that was still growing would favour whichever comes first.
            for _ in range(BURSTS):
                burst(bench, 16)
            bursts["alone"] += [burst(bench, 1) for _ in range(BURSTS)]
            for name, flags in {"without": (), "with": ("--waits",)}.items():
                with attached(bench, pid, *flags):
                    bursts[name] += [burst(bench, 1) for _ in range(BURSTS)]
                bench.report()
    for clock, times in times_by_clock(bursts):
        without, with_waits = (percent_lost(times["alone"], times[name]) for name in ("without", "with"))
        bench.show(f"no hooks, {clock}: lost without waits", without, "%")
        bench.show(f"no hooks, {clock}: waits lose a further", with_waits - without, "%", at_most=3)


def run(bench: Bench) -> None:
    # One binary is both the checker and the server, and tells by its name.
    (bench.directory / "redis-server").symlink_to(need("redis-check-rdb"))
    if " v=7.0." not in bench.run(["./redis-server", "--version"]).out:
        raise Skip("the offset of a client's arguments is that of Redis 7.0")
    show_cost_of_waits(bench)
    show_cost(bench, "plain", 1, at_most=10)
    show_cost(bench, "pipelined", 16, at_most=None)
    answer = bench.run([bench.tickline, "why", "call", "--json"])
    if not json.loads(answer.out)["slowest"][0]["args"]:
        raise Failure("the slowest command has no name")
    bench.show("why, on the last recording", Figure.of(answer.seconds * 1e3), "ms")
