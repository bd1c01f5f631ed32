"""examples/profiler, built against an installation by each route."""

import pytest

from support.process import succeed
from support.programs import ROOT, installed_library, need

EXAMPLE = ROOT / "examples/profiler"
WORST = "a" * 18 + "b"
LINES = "\n".join(["aaaa", "hello", WORST, "aa", "xy"]) + "\n"


def by_pkg_config(prefix):
    succeed([need("gcc"), "-std=c11", "-Wall", "-Wextra", "-Werror", EXAMPLE / "worst_regex.c",
             *installed_library(prefix, True, "tickline-profiler"), "-o", "worst_regex"])


def by_cmake(prefix):
    succeed(["cmake", "-S", EXAMPLE, "-B", ".", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"])
    succeed(["cmake", "--build", "."])


@pytest.mark.parametrize("make", [by_pkg_config, by_cmake])
def test_it_finds_the_worst_input_of_regexec(prefix, make):
    make(prefix)
    lines = succeed(["./worst_regex", r"^(a*)(a*)(a*)\3\2\1$"], feed=LINES).splitlines()
    assert lines[0].startswith("2 lines match") and lines[0].endswith(f" ns: {WORST}")
    calls, total, worst, *rest = lines[-1].split()
    assert (calls, rest) == ("5", ["ns", "regexec", "worst:", WORST])
    assert f" {worst} ns" in lines[0] and int(worst) < int(total)
