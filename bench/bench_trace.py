"""the size of a SQLite trace of about 20 million calls, and the time and memory of its report"""

from bench import uftrace
from bench.harness import ROOT, Bench, Failure, Figure, have_peer, interleave, need

ORDERS = 65000


def counter_step(bench: Bench) -> int:
    return int(bench.number([bench.compile("counter_step.c")]))


def run(bench: Bench) -> None:
    sqlite = [need("sqlite3"), ":memory:"]
    load = (ROOT / "examples/sqlite/load.sql").read_text().replace("50000", str(ORDERS))
    bench.run(bench.record(sqlite, "-f", "libsqlite3*!sqlite3*"), load)
    calls = bench.recorded_calls()
    if not calls:
        raise Failure("tickline recorded no calls")
    size = (bench.directory / "capture.tick").stat().st_size
    # Every tick that the counter can tell apart is more noise to store.
    step = counter_step(bench)
    bench.show("calls in tickline's trace", Figure.of(calls / 1e6), "million")
    bench.show(f"tickline, counter in steps of {step}", Figure.of(size / calls), "bytes a call",
               at_most=1.3 if step >= 16 else 2.6)

    report = [bench.tickline, "report"]
    contenders = {"tickline": lambda: bench.run(report).seconds * 1e9 / calls}
    if have_peer("uftrace"):
        bench.run(uftrace.record(bench, sqlite, "^sqlite3@libsqlite3"), load)
        peer_calls = uftrace.recorded_calls(bench)
        if not peer_calls:
            raise Failure("uftrace recorded no calls")
        bench.show("calls in uftrace's trace", Figure.of(peer_calls / 1e6), "million")
        bench.show("uftrace", Figure.of(uftrace.trace_bytes(bench) / peer_calls), "bytes a call")
        contenders["uftrace"] = lambda: bench.run(uftrace.report()).seconds * 1e9 / peer_calls

    # For each call, since the two cannot hook quite the same functions.
    times = interleave(contenders, rounds=3)
    for name, figure in times.items():
        bench.show(f"{name} report", figure, "ns a call")
    if "uftrace" in times:
        bench.show("uftrace / tickline", times["uftrace"] / times["tickline"], "times", at_least=20)
    bench.show("tickline report, peak memory", Figure.of(bench.peak_megabytes(report)), "MB", at_most=200)
