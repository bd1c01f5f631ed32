"""SIGKILL and SIGSTOP at seeded random moments. `./dev soak` sets TICKLINE_SOAK, for many more of them."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

import pytest

from support.attaching import await_words
from support.process import Result, finish, read_line, started, wait_until
from support.rounds import HOOKS, check_capture, spins

pytestmark = pytest.mark.unsanitized

KILLS = int(os.environ.get("TICKLINE_SOAK", 3))
VICTIMS = ["program", "recorder", "both"]
OPTIONS = [[], [], ["--heap", "--io"], ["--sample", "0"], ["--meter", "cycles"]]
CAPTURE = Path("capture.tick")


def pause(chance):
    """As often within a millisecond as over a second, which is when the recorder first writes everything."""
    time.sleep(0.0002 * 7500 ** chance.random())


def await_exec(recorder, program):
    """Returns the program's pid as soon as it has one."""
    while recorder.poll() is None:
        for pid in Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split():
            with contextlib.suppress(OSError):
                if program.samefile(f"/proc/{pid}/exe"):
                    return int(pid)
    pytest.fail(finish(recorder).err)


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_leaves_a_capture_with_no_wrong_event(tickline, rounds, seed):
    chance, victim = random.Random(seed), VICTIMS[seed % len(VICTIMS)]
    with started(tickline.record_command([rounds], *HOOKS, *chance.choice(OPTIONS))) as recorder:
        # Every other kill may come before the program's main, while it is being hooked.
        if seed % 2:
            read_line(recorder)
        pid = await_exec(recorder, rounds)
        pause(chance)
        targets = {"program": [pid], "recorder": [recorder.pid], "both": [pid, recorder.pid]}[victim]
        for target in chance.sample(targets, len(targets)):
            os.kill(target, signal.SIGKILL)
        result = finish(recorder)
    assert result.status == 128 + signal.SIGKILL, result.err
    assert result.out.endswith("done\n") == (victim == "recorder"), result.err
    if victim == "program" or CAPTURE.exists():
        assert check_capture(tickline)["complete"] or victim != "program"
    else:  # The recorder had yet to learn that the program could start.
        assert not list(Path().glob(".tickline-*"))


def wait_for_spins(count):
    goal = spins() + count
    wait_until(lambda: spins() > goal)


@pytest.mark.parametrize("seed", range(max(KILLS // 5, 1)))
@pytest.mark.needs("ptrace of other processes")
def test_a_recorder_that_is_killed_as_it_attaches_or_detaches_harms_nothing(tickline, rounds, seed):
    chance = random.Random(seed)
    with started([rounds]) as program:
        read_line(program)
        with started([tickline.binary, "record", "-p", program.pid, *HOOKS]) as recorder:
            if seed % 2:
                await_words(recorder, "Ctrl-C detaches")
                recorder.send_signal(signal.SIGINT)
            time.sleep(chance.random() ** 2 / (20 if seed % 2 else 3))
            recorder.kill()
            result = finish(recorder)
        assert result.status in (0, 128 + signal.SIGKILL), result.err
        wait_for_spins(1000)
        assert finish(program) == Result(0, "done\n", "")
    if CAPTURE.exists():
        check_capture(tickline, is_from_the_start=False)


@pytest.mark.parametrize("seed", range(max(KILLS // 25, 2)))
def test_a_stopped_recorder_neither_holds_the_program_nor_misleads(tickline, rounds, seed):
    flags = ["--drop"] * (seed % 4 in (1, 2))
    ending = signal.SIGCONT if seed % 2 else signal.SIGKILL
    with started(tickline.record_command([rounds], *HOOKS, *flags)) as recorder:
        read_line(recorder)
        wait_until(CAPTURE.exists)
        time.sleep(random.Random(seed).random() / 20)
        recorder.send_signal(signal.SIGSTOP)
        wait_for_spins(500_000)  # far more than a ring holds
        recorder.send_signal(ending)
        wait_for_spins(100_000)
        result = finish(recorder)
    assert result.out == "done\n", result.err
    report = check_capture(tickline)
    if ending == signal.SIGCONT:
        assert result.status == 0 and "events were lost" in result.err
        assert report["complete"] and report.span("spin")["partial"]
        assert report.calls("spin") + report["lost_events"] >= spins()
    else:
        assert not report["complete"]
