"""The awkward programs are right with each compiler, linker and C++ library, built as distributions build."""

import os
from itertools import product

import pytest

from support.awkward import SOURCES, check_counts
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
# Each compiler meets each linker and each distribution, unless every combination is asked for.
BUILDS = list(product(COMPILERS, LINKERS, DISTRIBUTIONS)) if os.environ.get("TICKLINE_EVERY_BUILD") else [
    ("gcc", "bfd", "ubuntu"), ("gcc", "lld", "arch"), ("gcc", "mold", "debian"), ("gcc", "bfd", "fedora"),
    ("clang", "bfd", "arch"), ("clang", "lld", "debian"), ("clang", "mold", "ubuntu")]


def can_build(source, *tools):
    unfit = {tool for line in directives(source, "not-with") for tool in line}
    return source.suffix != ".rs" and unfit.isdisjoint(tools)


CASES = [pytest.param(source, *build, library, id="-".join([source.stem, *build, *library]))
         for source, build in product(SOURCES, BUILDS)
         for library in ([], ["libc++"])[:2 if source.suffix == ".cpp" and build[0] == "clang" else 1]
         if can_build(source, *build, *library)]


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
