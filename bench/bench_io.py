"""what --io adds to each operation, on the calling thread"""

from bench.harness import Bench, Failure, interleave

WRITES = 1_000_000


def run(bench: Bench) -> None:
    loop = [bench.compile("writes.c"), WRITES]
    times = interleave({
        "floor": bench.floor(),
        "native": lambda: bench.number(loop),
        "tickline": lambda: bench.number(bench.record(loop, "--io")),
    })
    if {row["path"]: row["writes"] for row in bench.report()["io"]["paths"]}.get("/dev/null") != WRITES:
        raise Failure("tickline did not record every write")

    added = times["tickline"] - times["native"]
    bench.show("a write alone", times["native"], "ns")
    bench.show("tickline adds", added, "ns")
    bench.show("tickline adds", added / times["floor"], "F")
