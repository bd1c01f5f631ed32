"""Switches tell when and why a thread did not run, and on which stack it was blocked.

tests/unit/recorder/ checks the timing logic with scripted events."""

import os
import random
from pathlib import Path

import pytest

from support.process import read_line, run, started
from support.tickline import MS

PLAIN = ("-o", "capture.tick")


def waits_in(report, name):
    return [entry for entry in report["off_cpu"]["stacks"] if name in entry["stack"]]


def figures(result):
    """What the program has measured by its own clocks."""
    assert result.status == 0, result.err
    return {name: tuple(map(int, numbers)) for name, *numbers in map(str.split, result.out.splitlines())}


def profile_on_one_cpu(sampler, command, *flags):
    """The program counts only the time in which the recorder had nothing left to do. The two share a CPU, so
    the host of a virtual machine cannot hold up the recorder's timers and let the program's run."""
    pinned = ["taskset", "-c", random.choice(list(os.sched_getaffinity(0)))]
    measured = figures(run([*pinned, *sampler.record_command(command, *flags)], **sampler.options))
    return sampler.whole_report(), measured


@pytest.mark.parametrize("compiler, flags, options", [
    ("gcc", (), PLAIN),
    ("gcc", ("-O0",), PLAIN),
    ("gcc", ("-fno-omit-frame-pointer",), PLAIN),
    ("gcc", ("-fno-omit-frame-pointer", "-static"), PLAIN),
    ("gcc", ("-fno-omit-frame-pointer",), ("-f", "in_*")),
    ("clang", ("-fno-omit-frame-pointer",), PLAIN),
])
def test_each_wait_of_20_ms_has_its_length_and_whole_stack(sampler, build, compiler, flags, options):
    program = build("samples/waits.c", *flags, compiler=compiler)
    report, measured = profile_on_one_cpu(sampler, [program, "block"], *options)
    assert list(measured) == ["in_lock", "in_read", "in_sleep", "in_alloca"]
    for name, (least_ns, most_ns) in measured.items():
        waits = waits_in(report, name)
        assert sum(wait["blocked"] for wait in waits) == 8, name
        assert least_ns <= sum(wait["blocked_ns"] for wait in waits) <= most_ns, name
        for wait in waits:
            callers = wait["stack"][wait["stack"].index(name) + 1:]
            assert callers[:2] == ["wait_in_turn", "main"] and callers[-1] == "_start"


def test_threads_that_share_a_cpu_are_preempted_not_blocked(sampler, build):
    result = sampler.record([build("samples/waits.c"), "compete"], *PLAIN)
    (away_ns, joining_ns), = figures(result).values()
    off_cpu = sampler.whole_report()["off_cpu"]
    assert away_ns > 140 * MS and off_cpu["preempted_ns"] > 0.9 * away_ns
    starting_ns = sum(wait["blocked_ns"] for wait in off_cpu["stacks"] if "[tickline]" in wait["stack"])
    assert off_cpu["blocked_ns"] - starting_ns - joining_ns < away_ns / 4


def test_a_sleep_is_blocked_not_preempted(sampler):
    report = sampler.profile(["sleep", "0.3"], *PLAIN)
    off_cpu = report["off_cpu"]
    assert off_cpu["blocked_ns"] > 290 * MS
    assert off_cpu["blocked_ns"] + off_cpu["preempted_ns"] < report["duration_ns"]


def test_a_thread_that_is_still_blocked_at_the_end_has_its_interval(sampler):
    with started(sampler.record_command(["cat"], "--duration", "1s"), **sampler.options) as recorder:
        while "capture.tick" not in read_line(recorder, recorder.stderr):
            pass
        report = sampler.whole_report()
    wait = max(report["off_cpu"]["stacks"], key=lambda wait: wait["blocked_ns"])
    assert wait["blocked"] == 1 and 500 * MS < wait["blocked_ns"] < report["duration_ns"]


def test_each_of_a_thousand_idle_threads_has_its_stack(sampler, build):
    profile_on_one_cpu(sampler, [build("samples/waits.c"), "idle"], *PLAIN)
    # A thread may leave the CPU more than once within its wait, so count the threads.
    threads = sampler.report("--by-thread")["by_thread"]
    assert sum(any(wait["idle"] for wait in waits_in(thread, "stay_idle")) for thread in threads) == 1000


def test_a_flood_of_switches_is_kept_compactly(sampler, build):
    report = sampler.profile([build("samples/waits.c"), "rally"], *PLAIN)
    switches = report["off_cpu"]["blocked"] + report["off_cpu"]["preempted"]
    assert switches >= 100_000 or "switches were lost" in " ".join(report["warnings"])
    assert switches > 20_000 and Path("capture.tick").stat().st_size < 8 * switches
