"""What cannot be attached to, and what changes while it is."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.attaching import ask, attaching, detach, send, serving
from support.process import finish, run, started, succeed, wait_until
from support.programs import need

HOOKS = ("-f", "handle")


def status(pid):
    return Path(f"/proc/{pid}/status").read_text()


@pytest.mark.parametrize("arguments, words", [
    ((), "PROGRAM [ARGS...] or -p PID"),
    (("-p", "1x"), "whole number"),
    (("-p", "0"), "not a process id"),
    (("-p", "PID", "-p", "PID"), "one process"),
    (("-p", "PID", "--", "true"), "not both"),
    (("-p", "PID", "--runtime", "lua"), "--runtime must be set up as the program starts"),
    (("-p", "PID", "--sysprof"), "--sysprof must be set up"),
])
def test_a_wrong_command_line(tickline, arguments, words):
    result = tickline("record", *(2**30 if word == "PID" else word for word in arguments))
    assert result.status == 2 and words in result.err


def test_what_is_no_live_process_leaves_an_earlier_capture(attacher, service):
    Path("capture.tick").write_text("earlier")
    attacher("record", "-p", 2**30).assert_error(125, f"no process {2**30}")
    run(["sh", "-c", f"exec {attacher.binary} record -p $$"]).assert_error(125, "recorder itself")
    ask(service, "family")
    thread = max(set(os.listdir(f"/proc/{service.pid}/task")) - {str(service.pid)})
    attacher("record", "-p", thread).assert_error(125, "thread", f"use -p {service.pid}")
    attacher("record", "-p", service.pid, *HOOKS, "-o", "missing/file").assert_error(125, "cannot write")
    with started(["true"]) as zombie:
        wait_until(lambda: "Z (zombie)" in status(zombie.pid))
        attacher("record", "-p", zombie.pid).assert_error(125, "zombie")
    assert Path("capture.tick").read_text() == "earlier"


@pytest.mark.needs("root")
def test_another_users_process(unprivileged, service):
    unprivileged("record", "-p", service.pid).assert_error(125, "no permission", "root", "CAP_SYS_PTRACE")


def test_root_gets_hooks_and_zones_from_another_users_process(unprivileged, attacher, build, linking):
    with serving([build("attach/zoned.c", *linking["static"])], **unprivileged.options) as program:
        with attaching(attacher, program.pid, "-f", "hooked", "--sample", "0") as recorder:
            ask(program, "work")
            detach(recorder)
    report = attacher.whole_report()
    assert report.calls("outer") == report.calls("hooked") == 1000


@pytest.mark.needs("32-bit x86 programs")
def test_a_32_bit_process(tickline):
    source = ".globl _start\n_start: mov $29, %eax\nint $0x80\n"  # pause
    succeed(["gcc", "-m32", "-nostdlib", "-static", "-x", "assembler", "-o", "narrow", "-"], feed=source)
    with started(["./narrow"]) as narrow:
        tickline("record", "-p", narrow.pid).assert_error(125, "32-bit")


def test_a_stopped_process_stays_stopped(attacher, service):
    service.send_signal(signal.SIGSTOP)
    wait_until(lambda: "T (stopped)" in status(service.pid))
    attacher("record", "-p", service.pid, *HOOKS).assert_error(125, "stopped", "kill -CONT")
    sampled = attacher("record", "-p", service.pid, "--duration", "10ms")
    assert sampled.status == 0 and "is stopped" in sampled.err and "T (stopped)" in status(service.pid)


def test_a_traced_process_names_its_tracer(attacher, service):
    with started([need("strace"), "-p", service.pid], stderr=subprocess.DEVNULL) as tracer:
        wait_until(lambda: f"TracerPid:\t{tracer.pid}\n" in status(service.pid))
        attacher("record", "-p", service.pid, *HOOKS).assert_error(125, f"traced by strace ({tracer.pid})")
        sampled = attacher("record", "-p", service.pid, "--duration", "10ms")
        assert sampled.status == 0 and "traced by strace" in sampled.err


def test_a_second_recorder_is_refused_and_an_exit_keeps_the_capture(attacher, service):
    with attaching(attacher, service.pid, *HOOKS) as recorder:
        attacher("record", "-p", service.pid).assert_error(125, "another tickline")
        ask(service, "handle")
        assert finish(service).status == 0
        result = finish(recorder)
    assert result.status == 0 and f"process {service.pid} (service) has ended" in result.err
    assert attacher.whole_report().calls("handle") == 100


def test_an_exec_ends_the_hooks_and_keeps_their_calls(attacher, service):
    with attaching(attacher, service.pid, *HOOKS) as recorder:
        ask(service, "handle")
        send(service, "exec")
        assert ask(service, "echo") == "echo"
        assert "became cat by exec" in detach(recorder).err
    assert attacher.whole_report().calls("handle") == 100 and ask(service, "again") == "again"
    assert "libtickline" not in succeed(["cat", f"/proc/{service.pid}/maps"])
