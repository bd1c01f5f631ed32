"""what the in-process profiler adds to a call, and ten thousand rounds of hook and unhook"""

from functools import partial

from bench.harness import ROOT, Bench, Figure, interleave

GUM = 31
TARGETS = {"cycle meter": 2, "cycle meter and inspector": GUM, "own meter and inspector": GUM}
ROUNDS = 7
HOOKINGS = 10_000


def run(bench: Bench) -> None:
    lib = bench.tickline.parents[1] / "lib"
    flags = [f"-I{ROOT}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltickline-profiler"]
    program = bench.compile("profiled.c", *flags)
    ways = {way: partial(bench.number, [program, way]) for way in ["floor", "alone", *TARGETS]}
    times = interleave(ways, ROUNDS)
    bench.show("the floor, F", times["floor"], "ns")
    for way, target in TARGETS.items():
        bench.show(way, (times[way] - times["alone"]) / times["floor"], "F", at_most=target)

    # It fails if a result is wrong, if the process grows, or if the code differs afterwards.
    busy = bench.compile("../../tests/programs/profiler/running.c", "-pthread", *flags)
    each = bench.number([busy, "busy_threads", HOOKINGS])
    bench.show(f"each of {HOOKINGS:,} rounds, four busy threads", Figure.of(each), "ms")
