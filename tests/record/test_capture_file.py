"""A capture is private, and no later or simultaneous recording destroys it."""

import os
import signal
import socket
import stat
from pathlib import Path

import pytest

from support.machine import require
from support.process import ENVIRONMENT, finish, read_line, started, succeed, wait_until

CAPTURE, OLD = Path("capture.tick"), Path("capture.tick.old")
KINDS = pytest.mark.parametrize("flags", [[], ["--keep", "1s"]], ids=["whole", "flight"])
WAITING = ["sh", "-c", "echo ready; read line"]


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def command_in(tickline, path):
    return tickline.report(path)["command"]


@KINDS
def test_only_its_owner_may_read_it(tickline, flags):
    CAPTURE.write_text("earlier")
    CAPTURE.chmod(0o666)
    assert tickline.record(["true"], "--sample", "0", *flags, umask=0).status == 0
    assert mode(CAPTURE) == 0o600


@pytest.mark.parametrize("kind", ["tick", "html", "csv"])
def test_an_export_is_as_private_as_its_capture(tickline, kind):
    tickline.record(["true"])
    tickline.output("export", "--to", kind, "-o", "private")
    CAPTURE.chmod(0o644)
    tickline.output("export", "--to", kind, "-o", "shared")
    assert (mode("private"), mode("shared")) == (0o600, 0o644)


@KINDS
def test_the_previous_capture_is_kept(tickline, flags):
    for word in ("first", "second", "third"):
        assert tickline.record(["true", word], "--sample", "0", *flags).status == 0
    assert "third" in command_in(tickline, CAPTURE) and "second" in command_in(tickline, OLD)
    assert sorted(os.listdir()) == [CAPTURE.name, OLD.name]


def test_later_saves_of_one_flight_leave_the_previous_capture(tickline):
    tickline.record(["true", "first"])
    with started(tickline.record_command(WAITING, "--keep", "1s")) as recorder:
        read_line(recorder)
        recorder.send_signal(signal.SIGUSR1)
        wait_until(OLD.exists)
        assert finish(recorder, "\n").status == 0
    assert "first" in command_in(tickline, OLD)


def test_a_failed_start_moves_nothing(tickline):
    tickline.record(["true"])
    assert tickline.record(["./absent"]).status == 127 and os.listdir() == [CAPTURE.name]


@KINDS
@pytest.mark.parametrize("spelling", ["capture.tick", "../link/capture.tick"])
def test_a_second_recorder_on_one_name_is_refused(tickline, flags, spelling):
    os.mkdir("folder")
    os.symlink("folder", "link")
    with started(tickline.record_command(WAITING, "--sample", "0", *flags), cwd="folder") as first:
        read_line(first)
        second = tickline.record(["echo", "ran"], "-o", spelling, cwd="folder")
        second.assert_error(125, "another tickline is recording to", spelling)
        assert tickline.record(["true"], "-o", "other.tick", cwd="folder").status == 0
        assert finish(first, "\n").status == 0
    assert "ready" in command_in(tickline, "folder/capture.tick")


def test_a_capture_that_was_replaced_meanwhile_is_not_called_written(tickline):
    with started(tickline.record_command(WAITING)) as recorder:
        read_line(recorder)
        wait_until(CAPTURE.exists)
        CAPTURE.unlink()
        result = finish(recorder, "\n")
    assert result.status == 125 and "removed or replaced" in result.err and "wrote" not in result.err


def test_a_recorder_that_is_killed_while_it_writes_leaves_no_file(tickline):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        # The capture is opened before the connection, and published after it.
        with started([tickline.binary, "connect", address]) as client, silent.accept()[0]:
            client.kill()
    assert not os.listdir()


@pytest.mark.unsanitized
def test_with_address_sanitizer_preloaded(tickline, build):
    library = succeed(["gcc", "-print-file-name=libasan.so"]).strip()
    variables = {**ENVIRONMENT, "LD_PRELOAD": library}
    require("preloading of {}", library)
    result = tickline.record([build("steered.c"), "10"], "-f", "left", env=variables)
    assert result.status == 0 and tickline.whole_report().calls("left"), result.err
