"""what --io adds to each operation, and how a report by thread grows with the threads"""

from typing import Callable

from bench.harness import Bench, Failure, interleave

WRITES = 1_000_000
THREADS = 200, 2000
WRITES_A_THREAD = 100


def show_report_by_thread(bench: Bench, order: str) -> None:
    program = bench.compile("../../tests/programs/many_threads.c", "-pthread")
    captures = {count: bench.directory / f"{count}.tick" for count in THREADS}
    for count, capture in captures.items():
        bench.run(bench.record([program, count, WRITES_A_THREAD, order], "--io"))
        (bench.directory / "capture.tick").rename(capture)

    def timer(count: int, *flags: str) -> Callable[[], float]:
        return lambda: 1000 * bench.run([bench.tickline, "report", *flags, captures[count]]).seconds

    few, many = THREADS
    times = interleave({"few": timer(few, "--by-thread"), "many": timer(many, "--by-thread"),
                        "whole": timer(many)})
    bench.show(f"{many} threads {order}: report", times["whole"], "ms")
    bench.show(f"{many} threads {order}: by thread", times["many"], "ms")
    bench.show(f"by thread, against {few} threads", times["many"] / times["few"], "times", at_most=20)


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
    for order in "in turn", "together":
        show_report_by_thread(bench, order)
