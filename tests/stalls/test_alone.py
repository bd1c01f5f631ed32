"""Where no recorded thread ended a wait, none is blamed, and the answer names what was waited for."""

import contextlib
import os
import socket
import threading
import time

import pytest

from support.process import ENVIRONMENT
from support.stalls import assert_nobody_else_is_blamed, outline, throughs

TIME_OUTS = {
    "nanosleep": "by_nanosleep", "clock_nanosleep": "by_deadline", "many-sleeps": "by_many_sleeps",
    **{name: f"by_{name}" for name in
       "poll ppoll select epoll condition semaphore mutex receive timerfd".split()},
    "sigtimedwait": "await_alarm", "alarm": "await_alarm"}
# A page fault is no system call, so it has a stack only if samples fall beside it.
DISK = {"read": (["read_page"], "table.db"), "fdatasync": (["sync_page"], "table.db"),
        "major-faults": (["touch_page", None], "disk")}
PEERS = {"unix-peer": ("ask", "backend.sock"), "tcp-peer": ("ask", "127.0.0.1:"),
         "polled-tcp-peer": ("ask_and_poll", "127.0.0.1:"), "fifo-peer": ("ask_and_poll", "answers.fifo")}
DELAY_S = 0.1


def answer_late(receive, send):
    if receive():
        time.sleep(DELAY_S)
        send(b"!")


def serve(listener):
    with contextlib.suppress(OSError):
        while True:
            with listener.accept()[0] as peer:
                answer_late(lambda: peer.recv(1), peer.send)


@contextlib.contextmanager
def backends(directory):
    """Peers that no recording covers. Gives the TCP port."""
    with contextlib.ExitStack() as stack:
        local = stack.enter_context(socket.socket(socket.AF_UNIX))
        local.bind(str(directory / "backend.sock"))
        local.listen()
        remote = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        for name in "questions.fifo", "answers.fifo":
            os.mkfifo(directory / name)
        questions, answers = (stack.enter_context(open(directory / name, "r+b", buffering=0))
                              for name in ("questions.fifo", "answers.fifo"))
        for name in "backend.sock", "questions.fifo", "answers.fifo":
            (directory / name).chmod(0o666)
        for listener in local, remote:
            threading.Thread(target=serve, args=[listener], daemon=True).start()
            stack.callback(listener.shutdown, socket.SHUT_RDWR)
        fifo = threading.Thread(target=answer_late, args=[lambda: questions.read(1), answers.write])
        fifo.start()
        stack.callback(fifo.join)
        stack.callback(questions.write, b"?")
        yield remote.getsockname()[1]


@pytest.fixture
def explain(recorder):
    def record(*arguments, cwd):
        with backends(cwd) as port:
            return recorder.record(*arguments, cwd=cwd, env={**ENVIRONMENT, "BACKEND_PORT": str(port)})

    names = [*TIME_OUTS, *DISK, *PEERS, "nagle"]
    return lambda name: recorder.case("alone.c", names, name, "--arg", "handle@ret:i64", record=record)[0]


@pytest.mark.parametrize("name", TIME_OUTS)
def test_nobody_is_blamed_for_a_time_out(explain, name):
    assert_nobody_else_is_blamed(explain(name), TIME_OUTS[name])


@pytest.mark.needs("a disk under its temporary files")
@pytest.mark.parametrize("name", DISK)
def test_a_wait_for_the_disk(explain, name):
    """On a loaded machine, a thread may wait longer for a CPU after each page than for the disk."""
    call, (culprits, words) = explain(name), DISK[name]
    if call["cause"] == "blocked":
        assert not throughs(call) and words in call["sentence"], outline(call)
    else:
        assert call["args"]["ret"] > call["duration_ns"] / 3, outline(call)
    assert call["culprit"] in culprits, outline(call)


@pytest.mark.parametrize("name", PEERS)
def test_a_peer_outside_the_capture_is_named(explain, name):
    call, (culprit, words) = explain(name), PEERS[name]
    assert_nobody_else_is_blamed(call, culprit)
    assert words in call["sentence"]


def test_a_delayed_acknowledgement_is_no_wait_for_a_cpu(explain):
    call = explain("nagle")
    assert call["duration_ns"] > 35e6, "the kernel has delayed nothing"
    assert "cpu" not in throughs(call) and call["culprit"] == "ask_in_halves", outline(call)
    assert all(link["cause"] == "blocked" for link in call["chain"]), outline(call)
