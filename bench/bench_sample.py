"""samples at 1 kHz beside perf: the slowdown, the bytes a sample, and the time of a report"""

from bench.harness import ROOT, Bench, Command, Failure, Figure, have_peer, interleave, need

SHORT_ORDERS = 200_000
LONG_ORDERS = 2_000_000
PERF = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf", "--no-buildid-cache",
        "-o", "perf.data"]
PERF_REPORT = ["perf", "report", "-i", "perf.data", "--stdio", "--no-inline"]
# Two slowdowns this close cannot be told apart.
NOISE = 1.01


def load(orders: int) -> str:
    return (ROOT / "examples/sqlite/load.sql").read_text().replace("50000", str(orders))


def timed(command: Command) -> Command:
    """Prints the command's own nanoseconds, which leave out a recorder's start and finish."""
    script = 'start=$(date +%s%N); "$@" >/dev/null; echo $(($(date +%s%N) - start))'
    return ["sh", "-c", script, "sh", *command]


def show_slowdown(bench: Bench, sqlite: Command, with_perf: bool) -> None:
    def milliseconds(command: Command) -> float:
        return int(bench.run(command, load(SHORT_ORDERS)).out) / 1e6

    contenders = {"alone": lambda: milliseconds(timed(sqlite)),
                  "tickline": lambda: milliseconds(bench.record(timed(sqlite)))}
    if with_perf:
        contenders["perf"] = lambda: milliseconds([*PERF, "--", *timed(sqlite)])
    times = interleave(contenders, rounds=9)
    alone = times.pop("alone")
    bench.show("sqlite3 alone", alone, "ms")
    for name, figure in times.items():
        bench.show(f"under {name}, against alone", figure / alone, "times")
    if with_perf:
        bench.show("under tickline, against perf", times["tickline"] / times["perf"], "times", at_most=NOISE)


def run(bench: Bench) -> None:
    sqlite = [need("sqlite3"), ":memory:"]
    with_perf = have_peer("perf")
    show_slowdown(bench, sqlite, with_perf)

    bench.run(bench.record(sqlite), load(LONG_ORDERS))
    report = bench.report()
    count = report.get("samples", {}).get("count")
    if not count or any("lost" in warning for warning in report["warnings"]):
        raise Failure(f"tickline did not take every sample: {report['warnings']}")
    bench.show("samples of the long run", Figure.of(count / 1e3), "thousand")
    bench.show("tickline", Figure.of((bench.directory / "capture.tick").stat().st_size / count),
               "bytes a sample", at_most=50)

    contenders = {"tickline": lambda: bench.run([bench.tickline, "report"]).seconds * 1e3}
    if with_perf:
        bench.run([*PERF, "--", *sqlite], load(LONG_ORDERS))
        bench.show("perf", Figure.of((bench.directory / "perf.data").stat().st_size / count),
                   "bytes a sample")
        contenders["perf"] = lambda: bench.run(PERF_REPORT).seconds * 1e3
    times = interleave(contenders, rounds=3)
    for name, figure in times.items():
        bench.show(f"{name} report", figure, "ms")
    if with_perf:
        bench.show("perf's report, against tickline's", times["perf"] / times["tickline"], "times",
                   at_least=5)
