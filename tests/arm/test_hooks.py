"""What hooks do on AArch64 beyond tests/record, under qemu."""

import pytest

from support.emulation import HOST_BUILD, ROOT, SYSROOT
from support.machine import require
from support.process import ENVIRONMENT, succeed
from support.programs import PROGRAMS, directives, need
from support.tickline import Tickline

pytestmark = pytest.mark.needs("an emulated build")

SQLITE = SYSROOT / "usr/bin/sqlite3"
LOAD = (ROOT / "examples/sqlite/load.sql").read_text().replace("50000", "300")


def unfinished(report):
    return {span["name"] for span in report.spans() if span["unfinished"]}


def calls_of_interface(tickline, sqlite):
    recorded = tickline.record([sqlite, ":memory:"], "-f", "libsqlite3*!*", feed=LOAD)
    assert (recorded.status, recorded.out) == (0, succeed([sqlite, ":memory:"], feed=LOAD)), recorded.err
    report = tickline.whole_report()
    assert not report.refused() and not unfinished(report)
    return {name: report.calls(name) for name in report.names() if name.startswith("sqlite3_")}


def test_sqlite_makes_the_same_calls_as_on_the_host(tickline):
    calls = calls_of_interface(tickline, SQLITE)
    assert calls["sqlite3_step"] > 10
    shell = need("sqlite3")
    require("a build for the host")
    require("the same SQLite for both processors")
    assert calls == calls_of_interface(Tickline(HOST_BUILD / "bin/tickline"), shell)


@pytest.mark.parametrize("compiler, flag", [("gcc", "-O2"), ("gcc", "-mbranch-protection=standard"),
                                            ("clang", "-mbranch-protection=standard")])
@pytest.mark.parametrize("name", ["coroutines.c", "exceptions.cpp", "longjmp.c", "tail_dlopen.c"])
def test_every_call_ends(tickline, build, name, compiler, flag):
    program = build(f"awkward/{name}", flag, compiler=compiler)
    require("branch protection that {.name} survives", program)
    report = tickline.profile([program])
    assert report.calls("main") == 1 and not unfinished(report) and not report.refused()


def test_scalable_vectors_outlive_the_slow_way(tickline, build):
    program = build("awkward/sve_arguments.c")
    env = {**ENVIRONMENT, "EMULATED_SVE": "1", "EMULATED_NO_RSEQ": "1"}
    assert tickline.record([program], env=env).out == succeed([program], env=env)
    assert tickline.whole_report().calls("blend") == 20000


@pytest.mark.parametrize("size", ["16384", "65536"])
@pytest.mark.parametrize("name", ["dlopen_cycle.c", "exceptions.cpp", "fork.c"])
def test_larger_pages(tickline, build, name, size):
    program = build(f"awkward/{name}")
    report = tickline.profile([program], env={**ENVIRONMENT, "QEMU_PAGESIZE": size})
    stated = {function: int(n) for function, n in directives(PROGRAMS / "awkward" / name, "calls")}
    assert stated and {function: report.calls(function) for function in stated} == stated


@pytest.mark.parametrize("program, function, reason", [
    ("far_code.c", "far_away", "it lies too far into its module for a jump to reach a stub"),
    ("moved_instructions.c", "only_load_exclusive", "it holds half of an exclusive load and store")])
def test_refusals_have_reasons(tickline, build, program, function, reason):
    assert tickline.profile([build(f"awkward/{program}")]).refused()[function] == reason


def test_the_agent_has_only_relocations_that_attaching_can_apply(tickline):
    listing = succeed(["readelf", "-rW", tickline.binary.parent.parent / "lib/tickline/libtickline-agent.so"])
    kinds = {word.removeprefix("R_AARCH64_") for word in listing.split() if word.startswith("R_AARCH64_")}
    assert kinds == {"RELATIVE", "GLOB_DAT", "JUMP_SLOT", "TLS_TPREL64"}
