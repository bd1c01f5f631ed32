"""The awkward programs are right with each compiler, linker and C++ library, built as distributions build."""

import os
import zlib
from itertools import product

import pytest

from support.awkward import SOURCES, SWEPT, check_counts
from support.emulation import PROCESSOR
from support.programs import directives, need_linker, need_library

GUARDED = "-mbranch-protection=standard" if PROCESSOR == "aarch64" else "-fcf-protection"
COMMON = f"-fstack-protector-strong -fstack-clash-protection {GUARDED} -U_FORTIFY_SOURCE -Wl,-z,relro"
FRAME_POINTERS = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
DISTRIBUTIONS = {
    "debian": f"{COMMON} -D_FORTIFY_SOURCE=2",
    "ubuntu": f"{COMMON} -D_FORTIFY_SOURCE=3 {FRAME_POINTERS} -Wl,-z,now,-Bsymbolic-functions",
    "arch": f"{COMMON} -D_FORTIFY_SOURCE=3 {FRAME_POINTERS} -fno-plt -fexceptions -D_GLIBCXX_ASSERTIONS "
            "-Wl,-z,now,--as-needed",
    "fedora": f"{COMMON} -D_FORTIFY_SOURCE=3 {FRAME_POINTERS} -fexceptions -D_GLIBCXX_ASSERTIONS -Wl,-z,now",
}
COMPILERS, LINKERS = ["gcc", "clang"], ["bfd", "lld", "mold"]
# Each compiler meets each linker, and each distribution is met.
MIXED = [("gcc", "bfd", "ubuntu"), ("gcc", "lld", "arch"), ("gcc", "mold", "debian"),
         ("clang", "bfd", "arch"), ("clang", "lld", "debian"), ("clang", "mold", "ubuntu"),
         ("gcc", "bfd", "fedora")]


def can_build(source, *tools):
    unfit = {tool for line in directives(source, "not-with") for tool in line}
    return source.suffix != ".rs" and unfit.isdisjoint(tools)


def builds_of(source):
    """Every combination takes long, so most programs get just one unless all are asked for."""
    is_every = os.environ.get("TICKLINE_EVERY_BUILD")
    builds = [build for build in (product(COMPILERS, LINKERS, DISTRIBUTIONS) if is_every else MIXED)
              if can_build(source, *build)]
    if is_every or source.name in SWEPT or not builds:
        return builds
    return [builds[zlib.crc32(source.name.encode()) % len(builds)]]


CASES = [pytest.param(source, *build, library, id="-".join([source.stem, *build, *library]))
         for source in SOURCES for build in builds_of(source)
         for library in ([], ["libc++"])[:2 if source.suffix == ".cpp" and build[0] == "clang" else 1]
         if can_build(source, *library)]


@pytest.mark.parametrize("source, compiler, linker, distribution, library", CASES)
def test_same_behaviour_and_exact_counts(tickline, build, source, compiler, linker, distribution, library):
    flags = [need_linker(linker), *DISTRIBUTIONS[distribution].split()]
    # lld cannot optimise gcc's objects, and clang would see through every function after all.
    if distribution == "fedora" and compiler == "gcc" and linker != "lld":
        flags.append("-flto")
    if compiler == "clang":
        # It has no noipa, and would leave out the calls of functions that it can see through.
        flags += ["-fPIC", "-fsemantic-interposition"]
    if library:
        need_library("libc++.so", "clang")
        flags.append("-stdlib=libc++")
    check_counts(tickline, build, source, *flags, compiler=compiler)
