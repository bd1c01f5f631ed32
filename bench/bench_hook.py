"""what a hook adds to each call, on the calling thread"""

from bench import uftrace
from bench.harness import Bench, Failure, have_peer, interleave

CALLS = 5_000_000


def run(bench: Bench) -> None:
    loop = [bench.compile("calls.c"), CALLS]
    contenders = {
        "floor": bench.floor(),
        "native": lambda: bench.number(loop),
        "tickline": lambda: bench.number(bench.record(loop, "-f", "work")),
    }
    if have_peer("uftrace"):
        contenders["uftrace"] = lambda: bench.number(uftrace.record(bench, loop, "^work$"))
    times = interleave(contenders)
    if bench.recorded_calls() != CALLS:
        raise Failure("tickline did not record every call")

    added = times["tickline"] - times["native"]
    bench.show("the floor, F", times["floor"], "ns")
    bench.show("tickline adds", added, "ns")
    bench.show("tickline adds", added / times["floor"], "F", at_most=1.3)
    if "uftrace" in times:
        if uftrace.recorded_calls(bench) != CALLS:
            raise Failure("uftrace did not record every call")
        peer = times["uftrace"] - times["native"]
        bench.show("uftrace adds", peer / times["floor"], "F")
        bench.show("uftrace / tickline", peer / added, "times", at_least=5)
