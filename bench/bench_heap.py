"""--heap beside heaptrack: the time that each adds to an allocation loop and to sqlite3"""

import re
from typing import Callable

from bench.bench_sample import load
from bench.harness import Bench, Command, Failure, Figure, have_peer, interleave, need

ORDERS = 200_000
HEAPTRACK = ["heaptrack", "-o", "heaptrack.data"]


def compare(bench: Bench, title: str, unit: str, command: Command,
            measure: Callable[[Command], float]) -> int:
    """Returns how many allocations tickline recorded."""
    contenders = {"alone": lambda: measure(command),
                  "tickline": lambda: measure(bench.record(command, "--heap", "--sample", "0"))}
    if have_peer("heaptrack"):
        contenders["heaptrack"] = lambda: measure([*HEAPTRACK, *command])
    times = interleave(contenders, rounds=5)
    alone = times.pop("alone")
    bench.show(f"{title} alone", alone, unit)
    added = {name: figure - alone for name, figure in times.items()}
    for name, figure in added.items():
        bench.show(f"added by {name}", figure, unit)
    if "heaptrack" in added:
        bench.show("tickline's, against heaptrack's", added["tickline"] / added["heaptrack"], "times",
                   at_most=0.25)
    allocations: int = bench.report()["heap"]["allocations"]
    bench.show("capture", Figure.of((bench.directory / "capture.tick").stat().st_size / allocations),
               "bytes a block")
    return allocations


def run(bench: Bench) -> None:
    def printed(command: Command) -> list[float]:
        """heaptrack writes to standard output too."""
        return [float(word) for word in re.findall(r"^[\d. ]+$", bench.run(command).out, re.M)[-1].split()]

    loop = [bench.compile("allocations.c")]
    if compare(bench, "malloc and free", "ns", loop, lambda command: printed(command)[0]) < printed(loop)[1]:
        raise Failure("tickline did not record every allocation")

    # sqlite3 times itself, which leaves out a recorder's start and finish.
    now = "(julianday('now') * 86400000)"
    (bench.directory / "load.sql").write_text(
        f"CREATE TEMP TABLE began AS SELECT {now} AS ms;\n{load(ORDERS)}\n"
        f".mode list\n.headers off\nSELECT round({now} - ms) FROM began;\n")
    compare(bench, "sqlite3", "ms", [need("sqlite3"), ":memory:", ".read load.sql"],
            lambda command: printed(command)[0])
