"""sqlite3 and a server of 3,000 warm functions, all hooked under --budget 10, against each alone"""

import re

from bench.bench_sample import load
from bench.harness import Bench, Command, Failure, Figure, interleave, need

ORDERS = 200_000


def run(bench: Bench) -> None:
    def milliseconds(command: Command) -> float:
        """By sqlite3's own timer, which leaves out start-up."""
        printed = bench.run(command, f".timer on\n{load(ORDERS)}").out
        times = re.findall(r"^Run Time: real (\S+)", printed, re.M)
        if not times:
            raise Failure("sqlite3 did not time its statements")
        return sum(map(float, times)) * 1e3

    sqlite = [need("sqlite3"), ":memory:"]
    hooked = bench.record(sqlite, "-f", "libsqlite3*!*", "--budget", "10")
    times = interleave({"alone": lambda: milliseconds(sqlite), "hooked": lambda: milliseconds(hooked)},
                       rounds=21)
    spans = bench.report()["spans"]
    bench.show("sqlite3 alone", times["alone"], "ms")
    bench.show("functions that ran", Figure.of(len(spans)), "functions")
    bench.show("switched off", Figure.of(sum(span["partial"] for span in spans)), "functions")
    bench.show("hooked, against alone", times["hooked"] / times["alone"], "times", at_most=1.2)
    run_wide_server(bench)


def run_wide_server(bench: Bench) -> None:
    server: Command = [bench.compile("../../tests/programs/cost/wide_server.c"), 200, 3000, 500, 1500]
    hooked = bench.record(server, "-f", "*", "--budget", "10")
    times = interleave({"alone": lambda: bench.number(server), "hooked": lambda: bench.number(hooked)})
    bench.show("the server's CPU time, against alone", times["hooked"] / times["alone"], "times", at_most=1.1)
