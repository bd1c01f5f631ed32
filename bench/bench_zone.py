"""what an empty zone costs: under the recorder, in memory, and switched off"""

import os
import resource
from pathlib import Path
from typing import Callable, Optional

from bench.bench_memory import GROWTH
from bench.harness import MB, ROOT, Bench, Command, Failure, Figure, have_peer, interleave

ZONES = 3_000_000
ROUNDS = 9
LONG = 400_000_000
WALL, CPU, PROGRAM_PEAK, RECORDER_PEAK = range(4)
# Tracy's client listens and broadcasts, so it gets a network of its own with just loopback up.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def build(bench: Bench, name: str, *flags: object) -> Path:
    return bench.compile("zones.cpp", "-pthread", *flags).rename(bench.directory / name)


def build_tracy(bench: Bench) -> Optional[Path]:
    prefix = Path(os.environ.get("TRACY_PREFIX", "/usr"))
    if not (prefix / "include/tracy/tracy/Tracy.hpp").exists():
        print(f"  SKIPPED: the comparison with Tracy, whose client is not in {prefix} (set TRACY_PREFIX)")
        return None
    if not (have_peer("unshare") and have_peer("ip")):
        return None
    try:
        bench.run([*ISOLATED, "true"])
    except Failure as failure:
        print(f"  SKIPPED: the comparison with Tracy, which cannot be kept off the network: {failure}")
        return None
    return build(bench, "tracy", "-DTRACY_ENABLE", f"-I{prefix}/include/tracy", f"-L{prefix}/lib",
                 f"-Wl,-rpath,{prefix}/lib", "-lTracyClient")


def figures(bench: Bench, command: Command) -> list[float]:
    return [float(word) for word in bench.run(command).out.split()]


def recorded(bench: Bench, program: Path, zones: int, threads: int = 1) -> list[float]:
    result = figures(bench, bench.record([program, zones, threads]))
    if bench.recorded_calls() != zones * threads:
        raise Failure("tickline did not record every zone")
    return result


def show_times(bench: Bench, floor: Path, static: Path, shared: Path, tracy: Optional[Path],
               threads: int) -> None:
    # With no core left for the recorder, wall time would count its work as the threads'.
    clock = WALL if len(os.sched_getaffinity(0)) > threads else CPU
    contenders: dict[str, Callable[[], float]] = {
        "floor": lambda: figures(bench, [floor, ZONES, threads])[clock],
        "recorded, static": lambda: recorded(bench, static, ZONES, threads)[clock],
        "recorded, shared": lambda: recorded(bench, shared, ZONES, threads)[clock],
        "kept in memory": lambda: figures(bench, [shared, ZONES, threads, "keep"])[clock],
        "off": lambda: figures(bench, [shared, ZONES, threads])[clock],
    }
    if tracy:
        contenders["Tracy"] = lambda: figures(bench, [*ISOLATED, tracy, ZONES, threads])[clock]
    times = interleave(contenders, ROUNDS)
    targets = {"recorded, static": 1.15, "recorded, shared": 1.15, "off": 0.05}
    label = f"{threads} thread{'s' * (threads > 1)}, {'wall' if clock == WALL else 'CPU'} time"
    least = times.pop("floor")
    bench.show(f"{label}: the floor, F", least, "ns")
    for name, figure in times.items():
        bench.show(f"{label}: {name}", figure / least, "F", at_most=targets.get(name))


def show_all_cpu(bench: Bench, floor: Path, program: Path) -> None:
    def cpu_ns() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (usage.ru_utime + usage.ru_stime) * 1e9

    def to_disk(zones: int = LONG // 4) -> float:
        before = cpu_ns()
        bench.run(bench.record([program, zones, 1]))
        spent = cpu_ns() - before
        if bench.recorded_calls() != zones:
            raise Failure("tickline did not record every zone")
        return spent / zones

    times = interleave({"floor": lambda: figures(bench, [floor, ZONES, 1])[CPU], "tickline": to_disk})
    bench.show("CPU of all processes, to disk", times["tickline"] / times["floor"], "F", at_most=2.5)


def show_memory(bench: Bench, program: Path) -> None:
    short, long = recorded(bench, program, LONG // 10), recorded(bench, program, LONG)
    for process, peak in ("program", PROGRAM_PEAK), ("recorder", RECORDER_PEAK):
        bench.show(f"{process}, {LONG:,} zones, none lost", Figure.of(long[peak] * 1024 / MB), "MB")
        bench.show(f"{process}, against a tenth as many", Figure.of(long[peak] / short[peak]), "times",
                   at_most=GROWTH)


def run(bench: Bench) -> None:
    lib = bench.tickline.parents[1] / "lib"
    static = build(bench, "static", f"-I{ROOT}/include", lib / "libtickline.a")
    shared = build(bench, "shared", f"-I{ROOT}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltickline")
    floor = build(bench, "floor", "-DFLOOR")
    tracy = build_tracy(bench)
    for threads in 1, 2:
        show_times(bench, floor, static, shared, tracy, threads)
    show_all_cpu(bench, floor, shared)
    show_memory(bench, shared)
