"""peak memory of the program and the recorder, for a recording and one ten times as long"""

from bench.harness import MB, Bench, Failure, Figure

# Enough to have touched every page of the rings that samples arrive in.
CALLS = 40_000_000
# Room for the allocator's noise and the index, which has an entry for each chunk.
GROWTH = 1.1


def peaks(bench: Bench, program: object, calls: int) -> list[Figure]:
    kilobytes = bench.run(bench.record([program, calls], "-f", "work")).out.split()[1:]
    if bench.recorded_calls() != calls:
        raise Failure("tickline did not record every call")
    return [Figure.of(int(peak) * 1024 / MB) for peak in kilobytes]


def run(bench: Bench) -> None:
    program = bench.compile("calls.c")
    short, long = peaks(bench, program, CALLS), peaks(bench, program, 10 * CALLS)
    for process, before, after in zip(("program", "recorder"), short, long):
        bench.show(f"{process}, {CALLS:,} calls", before, "MB")
        bench.show(f"{process}, {10 * CALLS:,} calls", after, "MB")
        bench.show(f"{process}, long / short", after / before, "times", at_most=GROWTH)
