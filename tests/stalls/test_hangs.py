"""For a recording that ends in a hang, `why` says who waits for whom."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.attaching import await_words, serving
from support.process import finish, wait_until
from support.stalls import with_perf


def await_hang(pid):
    """Returns the threads by name, once all but the bystander are in their last wait."""
    tasks = {(task / "comm").read_text().strip(): task for task in Path(f"/proc/{pid}/task").iterdir()}

    def is_in_last_wait(name):
        fields = (tasks[name] / "stat").read_text().split()
        return fields[2] == "S" and "nanosleep" not in (tasks[name] / "wchan").read_text()

    wait_until(lambda: all(map(is_in_last_wait, ("hang", "teller", "auditor"))))
    return {name: int(task.name) for name, task in tasks.items()}


def launched(recorder, build, way, *flags):
    command = recorder.tickline.record_command([build("stalls/hang.c"), way], "-f", "handle", *flags)
    return serving([*recorder.prefix, *command], **recorder.tickline.options)


def program_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    pid, = (int(child) for child in children if Path(f"/proc/{child}/comm").read_text() == "hang\n")
    return pid


def record_until_killed(recorder, build, way, number):
    with launched(recorder, build, way) as process:
        threads = await_hang(program_of(process))
        # A wait that has just begun is no hang, and its holder is not looked up.
        time.sleep(0.6)
        os.kill(threads["hang"], number)
        assert finish(process).status == 128 + number
    return threads


def assert_told(text, threads, *words):
    assert all(f"{name} ({threads[name]})" in text for name in ("teller", "auditor")), text
    assert all(word in text for word in words) and "bystander" not in text, text


def assert_deadlock(text, threads):
    assert "deadlock" in text.lower(), text
    assert_told(text, threads, "transfer", "audit")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_deadlock_that_a_signal_ends(recorder, build, number):
    threads = record_until_killed(recorder, build, "deadlock", number)
    assert_deadlock(recorder.tickline.output("why", "handle"), threads)


def test_a_deadlock_that_outlasts_the_recording(recorder, build):
    with launched(recorder, build, "deadlock", "--duration", "2s") as process:
        threads = await_hang(program_of(process))
        await_words(process, "next: tickline report")
        assert_deadlock(recorder.tickline.output("why", "handle"), threads)
        assert_deadlock(recorder.tickline.output("why"), threads)


@pytest.mark.needs("ptrace of other processes")
@with_perf
def test_a_deadlock_that_came_before_the_recorder(recorder, build):
    tickline = recorder.tickline
    with serving([build("stalls/hang.c"), "deadlock"], **tickline.options) as process:
        threads = await_hang(process.pid)
        tickline.output("record", "-p", process.pid, "--waits", "--duration", "300ms")
        assert await_hang(process.pid) == threads
    assert_deadlock(tickline.output("why"), threads)


@with_perf
def test_a_holder_that_waits_for_input_is_no_deadlock(recorder, build):
    threads = record_until_killed(recorder, build, "stuck", signal.SIGTERM)
    text = recorder.tickline.output("why", "handle")
    assert "deadlock" not in text.lower(), text
    assert_told(text, threads, "transfer", "await_approval")
