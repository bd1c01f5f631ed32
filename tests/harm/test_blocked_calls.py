"""Holding a thread leaves its system call to end with the result, and at the time, that it would have had."""

import os
import signal
import sys
import time

import pytest

from support.attaching import ask, attached, attaching, code_of, detach, send, serving
from support.process import finish, started
from support.programs import ROOT, built_library, profiler_archive

TIME_OUT_MS = 6000
FOR_EVER_MS = 600_000


@pytest.fixture(scope="session")
def blocked(build):
    return build("harm/blocked_calls.c")


def ending(process):
    """How each call has ended."""
    send(process, "finish")
    result = finish(process)
    assert result.status == 0, result.err
    return dict(line.split(" ", 1) for line in result.out.splitlines())


def run_alone(command, *orders):
    with serving(command) as process:
        for order in orders:
            ask(process, order)
        return ending(process)


@pytest.fixture(scope="session")
def alone(blocked):
    found = run_alone([blocked, 1000], "start")
    assert found["write(pipe)"] == found["recv(all)"] == "whole" and found["epoll_wait"].startswith("0")
    return {name: outcome.removesuffix(" late") for name, outcome in found.items()}


@pytest.fixture(scope="session")
def signalled_alone(blocked):
    found = run_alone([blocked, FOR_EVER_MS], "start", "signal")
    assert (found["write(pipe)"], found["accept"], found["read(socket)"]) == ("part", "EINTR early", "1")
    return found


def wait_a_third(process):
    """After this a call that began again would be late. Returns how many time-outs are to come."""
    pending = ask(process, "start")
    time.sleep(TIME_OUT_MS / 3000)
    return pending


@pytest.mark.parametrize("flags", [[], ["--io"]], ids=["plain", "io"])
def test_attaching(attacher, blocked, alone, flags):
    with serving([blocked, TIME_OUT_MS], **attacher.options) as process:
        pending = wait_a_third(process)
        with attached(attacher, process.pid, "-f", "do_*", *flags):
            assert ask(process, "move") == pending
        with attached(attacher, process.pid, "-f", "do_*", *flags):
            ask(process, "move")
        assert ending(process) == alone


def test_signals_still_interrupt(attacher, blocked, signalled_alone):
    with serving([blocked, FOR_EVER_MS], **attacher.options) as process:
        ask(process, "start")
        with attached(attacher, process.pid, "-f", "do_*"):
            ask(process, "move")
        ask(process, "move")
        ask(process, "signal")
        assert ending(process) == signalled_alone


def test_the_recorder_may_die(attacher, blocked, alone):
    with serving([blocked, 2000], **attacher.options) as process:
        ask(process, "start")
        with attaching(attacher, process.pid, "-f", "do_*") as recorder:
            recorder.send_signal(signal.SIGKILL)
        assert {name: outcome.removesuffix(" late") for name, outcome in ending(process).items()} == alone


def test_an_event_loop_does_not_keep_the_agent(attacher):
    loop = "import select; print('ready', flush=True); select.epoll().poll(600)"
    with serving([sys.executable, "-c", loop], **attacher.options) as process:
        before = code_of(process.pid)
        with attached(attacher, process.pid, "-f", "libc.so.6!getpid"):
            assert code_of(process.pid) != before
        assert code_of(process.pid) == before


def test_python_prints_it_all(attacher):
    with started([sys.executable, "-u", "-c", "print('x' * 999999)"], **attacher.options) as process:
        first = os.read(process.stdout.fileno(), 1)
        with attaching(attacher, process.pid, "--io") as recorder:
            detach(recorder)
        assert len(first) + len(finish(process).out) == 1_000_000


@pytest.mark.parametrize("place", ["program", "plugin"])
def test_the_profiler(build, blocked, alone, prefix, place):
    if place == "program":
        command = [build("harm/blocked_calls.c", f"{ROOT}/tests/programs/harm/stopping.c",
                         *built_library("tickline-profiler")), TIME_OUT_MS]
    else:
        plugin = build("harm/stopping.c", "-shared", "-fPIC", *profiler_archive(prefix))
        command = [blocked, TIME_OUT_MS, plugin]
    with serving(command) as process:
        pending = wait_a_third(process)
        assert ask(process, "stop") == pending
        ask(process, "move")
        ask(process, "stop")
        assert ending(process) == alone
