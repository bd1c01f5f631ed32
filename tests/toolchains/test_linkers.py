"""Tail calls finish, and stacks are whole, through each linker's PLT."""

import pytest

from support.attaching import ask, attached, serving
from support.emulation import PROCESSOR
from support.process import ENVIRONMENT, succeed
from support.programs import need_linker
from support.tickline import MS

LINKERS = ["bfd", "gold", "lld", "mold"]
ZONE_HOOKS = ["-f", "to_sleep", "-f", "prepare", "--sample", "0"]
LAYOUTS = {"lazy": ["-Wl,-z,lazy"], "now": ["-Wl,-z,now"], "fixed": ["-no-pie", "-Wl,-z,lazy"]}
if PROCESSOR == "x86_64":
    LAYOUTS["guarded"] = ["-fcf-protection", "-Wl,-z,lazy"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("linker", LINKERS)
def test_tail_calls_into_libraries_finish(tickline, build, linker, layout):
    program = build("toolchains/plt.c", need_linker(linker), *LAYOUTS[layout])
    recorded = tickline.record([program], "-f", "to_*")
    assert (recorded.status, recorded.out) == (0, succeed([program]))
    report = tickline.whole_report()
    assert {span["name"]: (span["calls"], span["unfinished"]) for span in report.spans()} == dict.fromkeys(
        ["to_library", "to_free", "to_time"], (5, 0))
    assert report.span("to_library")["total_ns"] >= 10 * MS


@pytest.mark.parametrize("binds", [True, False], ids=["bound", "never_bound"])
@pytest.mark.parametrize("linker", LINKERS)
def test_stacks_in_the_plt_are_whole(sampler, build, linker, binds):
    program = build("toolchains/plt.c", need_linker(linker), *LAYOUTS["lazy"])
    variables = {**ENVIRONMENT, **({} if binds else {"LD_BIND_NOT": "1"})}
    samples = sampler.profile([program, "cross"], "--sample", 10000, env=variables)["samples"]
    totals = {function["name"]: function["total"] for function in samples["functions"]}
    assert samples["truncated"] <= samples["count"] / 500
    assert totals["cross"] > 0.98 * samples["count"]
    if binds:
        assert [name for name in totals if name.endswith("@plt")][0] == "library_nothing@plt"


def test_a_static_function_that_the_linker_has_numbered_keeps_its_name(tickline, build):
    program = build("awkward/same_name.c", need_linker("lld"), "-flto", compiler="clang")
    assert "helper." in succeed(["nm", program])
    assert tickline.profile([program], "-f", "helper").calls("helper") == 700


def check_zones_and_calls(report):
    assert {span["name"]: (span["calls"], span["unfinished"]) for span in report.spans()} == dict.fromkeys(
        ["order", "before", "prepare", "to_sleep", "within"], (20, 0))
    assert report.span("to_sleep")["p50_ns"] >= MS and not report["warnings"]
    assert report.span("before")["total_ns"] < report.span("within")["total_ns"]


@pytest.mark.parametrize("linker", LINKERS)
def test_zones_and_hooks_in_a_running_program(attacher, build, linking, linker):
    with serving([build("toolchains/zones.c", need_linker(linker), *linking["static"])]) as program:
        with attached(attacher, program.pid, *ZONE_HOOKS):
            assert ask(program, "") == "ok"
    check_zones_and_calls(attacher.whole_report())


@pytest.mark.parametrize("linker", LINKERS)
def test_zones_and_hooks_in_a_static_program(attacher, build, linking, linker):
    program = build("toolchains/zones.c", need_linker(linker), "-static", *linking["static"])
    check_zones_and_calls(attacher.profile([program], *ZONE_HOOKS, feed="\n"))
