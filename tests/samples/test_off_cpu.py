"""Switches tell when and why a thread did not run, and on which stack it was blocked."""

from pathlib import Path

import pytest

from support.tickline import MS

PLAIN = ("-o", "capture.tick")


def waits_in(report, name):
    return [entry for entry in report["off_cpu"]["stacks"] if name in entry["stack"]]


@pytest.mark.parametrize("compiler, flags, options", [
    ("gcc", (), PLAIN),
    ("gcc", ("-O0",), PLAIN),
    ("gcc", ("-fno-omit-frame-pointer",), PLAIN),
    ("gcc", ("-fno-omit-frame-pointer", "-static"), PLAIN),
    ("gcc", ("-fno-omit-frame-pointer",), ("-f", "in_*")),
    ("clang", ("-fno-omit-frame-pointer",), PLAIN),
])
def test_a_wait_of_20_ms_has_its_whole_stack(sampler, build, compiler, flags, options):
    report = sampler.profile([build("samples/waits.c", *flags, compiler=compiler), "block"], *options)
    for name in ("in_sleep", "in_lock", "in_read", "in_alloca"):
        waits = waits_in(report, name)
        assert waits, name
        for wait in waits:
            callers = wait["stack"][wait["stack"].index(name) + 1:]
            assert callers[:2] == ["wait_in_turn", "main"] and callers[-1] == "_start"
        # A recorder that is kept from the CPU may miss some of the 8, but none that it saw may be cut.
        for wait in waits_in(report, waits[0]["stack"][0]):
            assert {"wait_in_turn", "hold_up"} & set(wait["stack"]), wait


def test_threads_that_share_a_cpu_are_preempted_not_blocked(sampler, build):
    off_cpu = sampler.profile([build("samples/waits.c"), "compete"], *PLAIN)["off_cpu"]
    assert off_cpu["preempted_ns"] > 150 * MS and off_cpu["blocked_ns"] < off_cpu["preempted_ns"] / 2


def test_a_sleep_is_blocked_not_preempted(sampler):
    off_cpu = sampler.profile(["sleep", "0.3"], *PLAIN)["off_cpu"]
    assert off_cpu["blocked_ns"] > 290 * MS and off_cpu["preempted_ns"] < 100 * MS


def test_a_thread_that_is_still_blocked_at_the_end_has_its_interval(sampler):
    report = sampler.profile(["sleep", "0.8"], "--duration", "400ms")
    assert 200 * MS < report["off_cpu"]["blocked_ns"] < 700 * MS


def test_each_of_a_thousand_idle_threads_has_its_stack(sampler, build):
    def count_stacks(milliseconds):
        report = sampler.profile([build("samples/waits.c"), milliseconds, "idle"], *PLAIN)
        return sum(wait["blocked"] for wait in waits_in(report, "stay_idle"))

    # On a busy machine the recorder needs longer to visit them all.
    assert 1000 in map(count_stacks, (500, 2000, 8000))


def test_a_flood_of_switches_is_kept_compactly(sampler, build):
    report = sampler.profile([build("samples/waits.c"), "rally"], *PLAIN)
    switches = report["off_cpu"]["blocked"] + report["off_cpu"]["preempted"]
    assert switches >= 100_000 or "switches were lost" in " ".join(report["warnings"])
    assert switches > 20_000 and Path("capture.tick").stat().st_size < 8 * switches
