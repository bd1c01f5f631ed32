"""record --args on a program of many units, in each debug format against plain DWARF"""

from functools import partial
from pathlib import Path

from bench.harness import Bench, Failure, interleave, need

UNITS = 100
FUNCTIONS = 40
ALLOWED = 1.5


def write_sources(directory: Path) -> list[Path]:
    texts = ["".join(f"struct s{unit}_{i} {{ int a; long b; }};\n"
                     f"long f{unit}_{i}(struct s{unit}_{i} s, const char *t)\n"
                     f"{{ return s.a * {i} + s.b + *t; }}\n"
                     for i in range(FUNCTIONS)) for unit in range(UNITS)]
    texts[0] += ("long (*volatile first)(struct s0_0, const char *) = f0_0;\n"
                 'int main(void) { return !first((struct s0_0){7, 1}, "x"); }\n')
    paths = [directory / f"unit{unit}.c" for unit in range(UNITS)]
    for path, text in zip(paths, texts):
        path.write_text(text)
    return paths


def build_all(bench: Bench) -> dict[str, str]:
    """By format, the program's name."""
    sources = write_sources(bench.directory)
    for name, flags in {"plain": "", "dwo": "-gsplit-dwarf", "dwp": "-gsplit-dwarf -gdwarf-4",
                        "frame": "-fno-asynchronous-unwind-tables"}.items():
        bench.run(["gcc", "-O2", "-g", *flags.split(), *sources, "-o", name])
    bench.run([need("llvm-dwp"), *bench.directory.glob("dwp-*.dwo"), "-o", "dwp.dwp"])
    bench.run(["objcopy", "--compress-debug-sections=zstd", "plain", "zstd"])
    return {"plain DWARF": "plain", ".dwo": "dwo", ".dwp": "dwp", "zstd": "zstd", ".debug_frame": "frame"}


def milliseconds(bench: Bench, program: str) -> float:
    seconds = bench.run(bench.record([f"./{program}"], "--args", f"{program}!f*_0")).seconds
    if 7 not in [row.get("last") for row in bench.report()["values"]]:
        raise Failure(f"{program} has lost its arguments")
    return seconds * 1000


def run(bench: Bench) -> None:
    programs = build_all(bench)
    figures = interleave({name: partial(milliseconds, bench, program) for name, program in programs.items()})
    plain = figures.pop("plain DWARF")
    bench.show("plain DWARF", plain, "ms")
    for name, figure in figures.items():
        bench.show(f"{name}, over plain", figure / plain, "x", at_most=ALLOWED)
