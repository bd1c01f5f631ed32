"""Samples, hooks and arguments work in each form that debug information is shipped in."""

import re
import shutil
from pathlib import Path

import pytest

from support.machine import require
from support.process import succeed
from support.programs import PROGRAMS, compile_native, need, need_conda

SOURCE = PROGRAMS / "toolchains/debug_info.c"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
ARGUMENTS = {"first": {"rounds": 1000000, "name": "cart"},
             "second": {"order.count": 1000000, "order.price": 2.5, "name": "cart"}}


def split_files():
    return sorted(Path().glob("*.dwo"))


def compress(form, *files):
    require("an objcopy that compresses with {}", form)
    for file in files or ["program"]:
        succeed(["objcopy", f"--compress-debug-sections={form}", file])


def separate():
    succeed(["objcopy", "--only-keep-debug", "program", "program.debug"])
    succeed(["objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program"])


def package(tool="llvm-dwp"):
    succeed([need(tool), *split_files(), "-o", "program.dwp"])
    remove_split_files()


def move():
    Path("elsewhere").mkdir()
    for file in [Path("program"), *split_files()]:
        file.rename("elsewhere" / file)
    Path("program").symlink_to("elsewhere/program")


def add_stale_package():
    """GCC may give its units the ids of the new ones."""
    make("gcc -gsplit-dwarf -gdwarf-4 -O1", [package])
    make("gcc -gsplit-dwarf -gdwarf-4", [])


def add_mini_debug_info():
    """As Fedora's find-debuginfo does."""
    succeed(["objcopy", "--only-keep-debug", "program", "mini"])
    succeed(["objcopy", "--strip-debug", "mini"])
    succeed([need("xz"), "mini"])
    succeed(["objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", "program"])


# The compiler with its flags, and what is done to its output.
FORMATS = {
    "dwo": ("gcc -gsplit-dwarf", []),
    "dwo of DWARF 4": ("gcc -gsplit-dwarf -gdwarf-4", []),
    "dwo of 64 bits": ("gcc -gsplit-dwarf -gdwarf64", []),
    "dwo with type units": ("gcc -gsplit-dwarf -fdebug-types-section", []),
    "dwo of clang": ("clang -gsplit-dwarf -ffunction-sections", []),
    "dwo of clang's DWARF 4": ("clang -gsplit-dwarf -gdwarf-4 -fsplit-dwarf-inlining -ffunction-sections",
                               []),
    "dwo, moved": ("gcc -gsplit-dwarf", [move]),
    "dwo beside a stale dwp": ("gcc", [add_stale_package]),
    "dwo with zstd": ("gcc -gsplit-dwarf", [lambda: compress("zstd", "program", *split_files())]),
    "dwp": ("clang -gsplit-dwarf", [package]),
    "dwp of DWARF 4": ("gcc -gsplit-dwarf -gdwarf-4", [lambda: package("dwp")]),
    "dwp with a debug file": ("clang -gsplit-dwarf -gdwarf-4", [package, separate]),
    "zstd": ("gcc", [lambda: compress("zstd")]),
    "zstd in a debug file": ("clang", [separate, lambda: compress("zstd", "program.debug")]),
    "zlib": ("gcc", [lambda: compress("zlib")]),
    "debug_frame": (f"gcc {NO_TABLES}", []),
    "debug_frame of clang": (f"clang {NO_TABLES}", []),
    "debug_frame of 64 bits": (f"gcc -gdwarf64 -fno-dwarf2-cfi-asm {NO_TABLES}", []),
    "debug_frame with zstd": (f"gcc {NO_TABLES}", [separate, lambda: compress("zstd", "program.debug")]),
    "debug_frame with GNU's zlib": (f"gcc {NO_TABLES}", [lambda: compress("zlib-gnu")]),
}


def make(how, steps):
    compiler, *flags = how.split()
    compile_native(SOURCE, Path("program").absolute(), compiler, flags)
    for step in steps:
        step()


def values(report):
    found = {}
    for row in report["values"]:
        found.setdefault(row["function"], {})[row["name"]] = row.get("last")
    return found


def check_hooks_and_stacks(stacks):
    assert not stacks.warnings
    assert stacks.report.calls("first") == stacks.report.calls("second") == int(stacks.out)
    assert stacks.through("_start", "main", "first") > 0.8 * stacks.report["samples"]["count"] > 20


def line_of(text):
    return SOURCE.read_text().split(text)[0].count("\n") + 1


@pytest.mark.parametrize("name", FORMATS)
def test_samples_hooks_and_arguments(sample, name):
    make(*FORMATS[name])
    stacks = sample(["./program"], "--args", "first", "--args", "second")
    check_hooks_and_stacks(stacks)
    assert values(stacks.report) == ARGUMENTS
    assert stacks.through("first", "spin") > stacks.through("first", "second", "spin") > 5
    span = stacks.report.span("second")
    assert (span["file"], span["line"]) == (str(SOURCE), line_of("name) {\n    spin(order"))


@pytest.mark.parametrize("split", ["packed", "unpacked"])
def test_split_dwarf_of_rust(sample, build, split):
    need("rustc")
    require("a rustc that leaves split DWARF {}", split)
    program = build("toolchains/debug_info.rs", "-g", f"-Csplit-debuginfo={split}")
    stacks = sample([program], "--args", "first")
    assert not stacks.warnings and values(stacks.report) == {"first": ARGUMENTS["first"]}
    assert stacks.through("first", "app::spin") > 0.8 * stacks.report["samples"]["count"] > 20


def test_split_dwarf_with_paths_from_the_root_of_its_build(sample):
    for folder in ("tree/objects", "tree/bin"):
        Path(folder).mkdir(parents=True)
    compile_ = ["gcc", "-O2", "-g", "-gsplit-dwarf", f"-ffile-prefix-map={Path('tree').resolve()}=.", "-c"]
    succeed([*compile_, SOURCE, "-o", "objects/first.o"], cwd="tree")
    succeed([*compile_, SOURCE, "-DSECOND", "-o", "objects/second.o"], cwd="tree")
    succeed(["gcc", "objects/first.o", "objects/second.o", "-o", "bin/program"], cwd="tree")
    assert values(sample(["tree/bin/program"], "--args", "first", "--args", "second").report) == ARGUMENTS


def test_mini_debug_info(sample):
    make("gcc", [add_mini_debug_info])
    stacks = sample(["./program"], "-f", "second", "--arg", "first@arg0:i32")
    check_hooks_and_stacks(stacks)
    assert values(stacks.report) == {"first": {"arg0": 1000000}}


def rebuild_split_files():
    shutil.copy("program", "kept")
    make("gcc -gsplit-dwarf -O1", [])
    shutil.copy("kept", "program")


def remove_split_files():
    for file in split_files():
        file.unlink()


def cut_split_files():
    for file in split_files():
        file.write_bytes(file.read_bytes()[:500])


@pytest.mark.parametrize("harm", [remove_split_files, rebuild_split_files, cut_split_files])
def test_a_split_file_that_is_of_no_use_is_named(sample, harm):
    make("gcc -gsplit-dwarf", [harm])
    stacks = sample(["./program"], "--args", "first")
    assert re.search(r"first.*lies in \S+\.dwo or program\.dwp", stacks.warnings)
    assert "build with -g" not in stacks.warnings and "inlined functions are missing" in stacks.warnings
    assert stacks.through("main", "first", "second") > 5 and "spin" not in stacks.names()


def test_damaged_mini_debug_info_is_named(sample):
    make("gcc", [add_mini_debug_info])
    Path("half").write_bytes(Path("mini.xz").read_bytes()[:200])
    succeed(["objcopy", "--update-section", ".gnu_debugdata=half", "program"])
    assert "damaged MiniDebugInfo" in sample(["./program"]).warnings


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie"],
                                   ["-buildmode=pie", "-ldflags=-s -linkmode=external"]],
                         ids=["plain", "pie", "linked_by_gcc"])
@pytest.mark.parametrize("go", [lambda: need("go"), lambda: need_conda("bin/go")], ids=["system", "newest"])
def test_stripped_go_has_names(sample, build, go, flags):
    stacks = sample([build("samples/busy.go", "-ldflags=-s", *flags, compiler=str(go()))])
    count = stacks.report["samples"]["count"]
    assert stacks.through("main.main.func1", "main.work", "main.churn") > 0.8 * count > 0
