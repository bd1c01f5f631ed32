"""what a runtime's events cost: a method through the event API, and Mono against its log profiler"""

from pathlib import Path

from bench.bench_zone import ISOLATED
from bench.harness import ROOT, Bench, Failure, interleave, need

CALLS = 3_000_000
CALLS_PER_NODE = 3


def show_method(bench: Bench) -> None:
    lib = bench.tickline.parents[1] / "lib"
    program = bench.compile("methods.c", f"-I{ROOT}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltickline")

    def recorded() -> float:
        nanoseconds = bench.number(bench.record([program, CALLS]))
        if bench.recorded_calls() != CALLS:
            raise Failure("tickline did not record every method")
        return nanoseconds

    times = interleave({"floor": bench.floor(), "on": recorded,
                        "off": lambda: bench.number([program, CALLS])})
    bench.show("the floor, F", times["floor"], "ns")
    bench.show("a method, when nobody listens", times["off"] / times["floor"], "F", at_most=0.05)
    bench.show("a method, recorded", times["on"] / times["floor"], "F", at_most=2)


def show_mono(bench: Bench) -> None:
    program = [need("mono"), "Trees.exe"]
    bench.run([need("mcs"), "-out:Trees.exe", ROOT / "bench/programs/Trees.cs"])
    log = Path(bench.directory, "log.mlpd")

    def recorded() -> float:
        outcome = bench.run(bench.record(program, "--runtime", "mono"))
        report, nodes = bench.report(), int(outcome.out)
        counted = sum(site["allocations"] for site in report["heap"]["sites"] if site["name"] == "Node")
        if (sum(span["calls"] for span in report["spans"]), counted) != (CALLS_PER_NODE * nodes + 1, nodes):
            raise Failure("tickline did not record every call and allocation")
        return outcome.seconds

    # The log profiler listens for commands on every address, so it gets a network of its own.
    def logged() -> float:
        option = f"--profile=log:calls,alloc,output={log}"
        seconds = bench.run([*ISOLATED, program[0], option, *program[1:]]).seconds
        if not log.exists():
            raise Failure("Mono's log profiler wrote nothing: install libmono-profiler")
        log.unlink()
        return seconds

    times = interleave({"alone": lambda: bench.run(program).seconds, "tickline": recorded, "log": logged,
                        "isolated": lambda: bench.run([*ISOLATED, *program]).seconds}, 3)
    for name, label in ("alone", "Mono alone"), ("tickline", "with tickline"), ("log", "with its own log"):
        bench.show(label, times[name], "s")
    bench.show("time added, against the log profiler's",
               (times["tickline"] - times["alone"]) / (times["log"] - times["isolated"]), "times",
               at_most=0.25)


def run(bench: Bench) -> None:
    show_method(bench)
    show_mono(bench)
