"""The report's measuring cost, against the CPU time that recording has added by the program's own clock.

Recording is most of each program's work, so the comparison holds on a machine of any speed or load.
"""

import pytest

from support.machine import has
from support.process import succeed
from support.programs import PROGRAMS, need
from support.tickline import MS


@pytest.fixture
def costly(build, linking):
    return build("cost/costly.c", *linking["static"])


@pytest.fixture(params=["as allowed", "perf refused"])
def record(request, tickline):
    """Gives the report, and the nanoseconds that recording has added."""
    prefix = [request.getfixturevalue("without_perf")] if request.param == "perf refused" else []

    def run(command, *flags):
        added = int(succeed([*prefix, *tickline.record_command(command, *flags)])) - int(succeed(command))
        return tickline.whole_report(), added

    return run


def check(report, added):
    """Where samples cannot see the kernel, part of the cost may be unknown."""
    cost = report["measuring_cost_ns"]
    assert cost < 3 * added
    is_unknown = report["measuring_cost_is_lower_bound"] and report["samples"]["unsampled_ns"]
    assert not (is_unknown and has("samples of the kernel"))
    assert cost > added / 3 or is_unknown


@pytest.mark.parametrize("work, count, flags", [
    ("calls", 5_000_000, "-f greet"), ("zones", 5_000_000, "--sample 999"),
    ("calls", 150_000, "--args greet"), ("calls", 200_000, "-f greet --meter cpu"),
    ("blocks", 4_000_000, "--heap")])
def test_each_kind_of_recording(record, costly, work, count, flags):
    check(*record([costly, work, count], *flags.split()))


def test_io_has_a_cost_without_any_span(tickline, costly):
    report = tickline.profile([costly, "writes", 1_000_000], "--io")
    assert "spans" not in report and report["measuring_cost_ns"] > 10 * MS
    assert "measuring cost" in tickline.output("report").splitlines()[1]


@pytest.mark.parametrize("runtime, interpreter, script", [
    ("python", "/usr/bin/python3", "costly.py"), ("lua", "lua5.4", "costly.lua")])
def test_calls_that_are_left_out_cost_an_interpreter_too(record, runtime, interpreter, script):
    command = [need(interpreter), PROGRAMS / "cost" / script]
    is_monitored = runtime == "python" and "True" in succeed(
        [interpreter, "-c", "import sys; print(hasattr(sys, 'monitoring'))"])
    pattern = "costly!*" if is_monitored else "costly!handle"
    report, added = record(command, "--runtime", runtime, "-f", pattern)
    check(report, added)
    assert not report.counters(), "the adapter's own are not the program's"


def test_allocations_in_mono(tickline):
    succeed([need("mcs"), "-out:Costly.exe", PROGRAMS / "cost/Costly.cs"])
    command = [need("mono"), "Costly.exe"]
    recorded = succeed(tickline.record_command(command, "--runtime", "mono", "-f", "Costly!*Handle"))
    check(tickline.whole_report(), int(recorded) - int(succeed(command)))


def test_a_thread_has_its_own_cost(tickline, costly):
    report = tickline.profile(["sh", "-c", f"{costly} calls 5000000; {costly} calls 1"], "-f", "greet")
    busy, idle = [str(thread["tid"]) for thread in report["threads"] if thread["name"] == "costly"]
    assert tickline.report("--thread", busy)["measuring_cost_ns"] > 0.8 * report["measuring_cost_ns"]
    assert tickline.report("--thread", idle)["measuring_cost_ns"] < 0.2 * report["measuring_cost_ns"]


def test_without_samples_it_is_unknown(tickline, costly):
    report = tickline.profile([costly, "calls", 1000], "--sample", "0", "-f", "greet")
    assert report["measuring_cost_is_lower_bound"] and "measuring_cost_max_ns" not in report
    assert "measuring cost unknown, at least" in tickline.output("report")


def test_one_too_small_for_samples_has_a_limit(tickline, build):
    report = tickline.profile([build("cost/wide_server.c", "-O0", "-g0"), 5000, 3000, 3, 0], "-f", "request")
    assert report["measuring_cost_ns"] < report["measuring_cost_max_ns"] < 100 * MS
    assert "measuring cost under" in tickline.output("report")
