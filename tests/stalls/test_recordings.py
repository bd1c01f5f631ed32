"""Chains in each kind of recording, and what is said where there can be none."""

import pytest

from support.attaching import attaching, detach, send, serving
from support.machine import USER_NAMESPACE
from support.process import ENVIRONMENT, finish, read_line
from support.stalls import (BY_NAME, BY_NUMBER, assert_chain, call_with, outline, roles_in, slowest, throughs,
                            with_perf)

PLANTED = 1234


def assert_two_locks(recording):
    call = call_with(recording.calls(), PLANTED)
    assert (throughs(call), call["root"]["culprit"]) == (["lock", "lock"], "rebuild_index"), outline(call)


def test_a_flight_recording_keeps_the_whole_chain(recorder, build):
    flags = (*BY_NUMBER, "--trigger", "handle>20ms", "--keep", "100ms")
    assert_two_locks(recorder.explain([build("stalls/chains.c"), "two-locks"], *flags))


@with_perf
@pytest.mark.needs("ptrace of children")
def test_a_static_program(recorder, build):
    assert_two_locks(recorder.explain([build("stalls/chains.c", "-static"), "two-locks"], *BY_NUMBER))


@with_perf
def test_no_samples_means_no_waits(recorder, build):
    recording = recorder.explain([build("stalls/chains.c"), "lock"], *BY_NUMBER, "--sample", "0")
    call = call_with(recording.calls(), PLANTED)
    assert (call["cause"], call["waits"], throughs(call)) == ("unknown", [], []), outline(call)


@with_perf
def test_waits_can_be_had_without_samples(recorder, build):
    command = [build("stalls/chains.c"), "sleeping-holder"]
    call = call_with(recorder.explain(command, *BY_NUMBER, "--sample", "0", "--waits").calls(), PLANTED)
    assert (throughs(call), call["root"]["culprit"]) == (["lock"], "flush_log"), outline(call)


@with_perf
def test_for_go_the_report_says_what_is_missing(recorder, build):
    result = recorder.record([build("samples/busy.go")])
    assert result.status == 0, result.err
    report = recorder.tickline.report()
    assert any("wake" in warning for warning in report["warnings"]), report["warnings"]


@pytest.mark.needs("pid namespaces")
@pytest.mark.parametrize("flags", [[], ["--io"]], ids=["plain", "io"])
def test_a_pid_namespace_of_its_own_has_no_waits_under_other_numbers(tickline, build, flags):
    command = [*USER_NAMESPACE, "--pid", "--fork", build("stalls/chains.c"), "lock"]
    assert tickline("record", *flags, "--", *command).status == 0
    report = tickline.report()
    assert any("pid namespace" in warning for warning in report["warnings"]), report["warnings"]
    assert not report.get("locks")
    assert flags or 1 not in [thread["pid"] for thread in tickline.report("--by-thread")["by_thread"]]


# Each thread, process and descriptor of these is there before the recorder.
ATTACHED = [("locks.c", "forked-mutex", "lock"), ("streams.c", "tcp/data/epoll/process", "socket"),
            ("processes.c", "five-threads", "socket,socket,lock,semaphore")]


def record_attached(recorder, program, name, *flags):
    """Returns the case's roles."""
    tickline = recorder.tickline
    with serving([program, name], env={**ENVIRONMENT, "PAUSE": "1"}, **tickline.options) as service:
        with attaching(tickline, service.pid, *flags) as attached:
            send(service, "go")
            roles = roles_in(read_line(service))[name]
            detach(attached)
        assert finish(service, "end\n").status == 0
    return roles


@with_perf
@pytest.mark.needs("ptrace of other processes")
@pytest.mark.parametrize("source, name, ways", ATTACHED)
def test_attaching_with_hooks(recorder, build, source, name, ways):
    roles = record_attached(recorder, build(f"stalls/{source}"), name, *BY_NAME)
    assert_chain(call_with(slowest(recorder.why("handle")), name), roles, *ways.split(","))


@with_perf
@pytest.mark.needs("ptrace of other processes")
@pytest.mark.parametrize("flags", [["--waits"], []], ids=["with", "without"])
def test_attaching_without_hooks_takes_waits_only_when_asked(recorder, build, linking, flags):
    roles = record_attached(recorder, build("stalls/locks.c", "-DZONES", *linking["static"]), "mutex", *flags)
    call, = (call for call in slowest(recorder.why("request")) if call["values"]["planted"])
    if flags:
        assert_chain(call, roles, "lock")
    else:
        assert not throughs(call) and "--waits" in call["advice"], outline(call)
