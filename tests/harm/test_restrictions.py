"""Seccomp filters and PR_SET_TSC, whether the program inherits them or brings them on itself."""

import pytest

from support.machine import run_alone
from support.process import run

OUT = "1500000\n"
CALLS = 300_000


def record_filtered(tickline, filtered, calls, command, *flags):
    result = run([filtered, calls, *tickline.record_command(command, *flags)])
    assert (result.status, result.out) == (0, OUT), result.err
    return result.err, tickline.whole_report()


@pytest.mark.parametrize("call", ["shmget", "shmat", "prctl", "get_robust_list", "getppid"])
@pytest.mark.unsanitized  # Its runtime makes some of these calls.
def test_an_inherited_filter_that_the_agent_would_die_of(tickline, filtered, worker, call):
    said, report = record_filtered(tickline, filtered, call, [worker], "-f", "work")
    assert f"no hooks or zones, as the seccomp filter would kill the program for {call}" in said
    assert not report.calls()


@pytest.mark.parametrize("calls", ["process_vm_readv", "membarrier", "perf_event_open,ptrace,sched_setattr",
                                   "perf_event_open,timer_create", "perf_event_open,process_vm_readv"])
@pytest.mark.unsanitized
def test_an_inherited_filter_that_leaves_the_hooks(tickline, filtered, worker, calls):
    said, report = record_filtered(tickline, filtered, calls, [worker], "--arg", "work@arg0:str")
    assert report.calls("work") == report.calls("zone") == CALLS
    assert "later" in tickline.output("report", "--by-arg", "arg0")
    lacks_perf = "perf_event_open" in calls or "is refused" in tickline.record(["true"], "--sample", "99").err
    lacks_timers = "timer_create" in calls or "process_vm_readv" in calls
    assert ("perf_event_open is refused" in said) == lacks_perf
    assert ("there are no samples" in said) == (lacks_perf and lacks_timers)


@pytest.mark.parametrize("wrapper", [[], ["-static"]], ids=["seen", "unseen"])
def test_a_filter_that_comes_within_the_recording(tickline, build, filtered, worker, wrapper):
    result = tickline.record(["env", build("harm/filtered.c", *wrapper), "shmat", worker], "-f", "work")
    assert (result.status, result.out) == (0, OUT), result.err
    assert "1 program ran without" in result.err


def test_a_filter_that_comes_between_the_recorder_and_its_zones(tickline, filtered, worker):
    result = tickline.record([filtered, "shmat", worker], "--sample", "0")
    assert (result.status, result.out) == (0, OUT), result.err


@pytest.mark.parametrize("how, flags, said", [
    ("filter", ["-f", "work"], ""), ("filter", ["--sample", "0"], ""),
    ("counter", ["-f", "*!*", "-x", "*!run", "--meter", "cycles"], "cycle counter off"),
    ("counter", ["--sample", "0"], "cycle counter off"),
    ("inline-filter", ["-f", "work"], "could not be read"),
    ("inline-counter", ["-f", "work"], "cycle counter off")])
@pytest.mark.needs("a clock that is the cycle counter")
def test_a_program_that_restricts_itself(tickline, worker, how, flags, said):
    run_alone([worker, how])
    result = tickline.record([worker, how], *flags)
    assert (result.status, result.out) == (0, OUT), result.err
    report = tickline.whole_report()
    assert said in result.err and report.calls("zone") == CALLS
    assert report.span("zone")["total_ns"] < report["duration_ns"]
