"""A small file system that fills up while the program runs."""

import os
import shlex
from pathlib import Path

import pytest

from support.machine import USER_NAMESPACE
from support.process import finish, read_line, started
from support.rounds import HOOKS, check_capture

pytestmark = pytest.mark.unsanitized

SIZES_KB = range(40, 40 + 4 * max(int(os.environ.get("TICKLINE_SOAK", 0)) // 20, 1), 4)


@pytest.mark.parametrize("kilobytes", SIZES_KB)
@pytest.mark.needs("mounts in a user namespace")
def test_the_program_goes_on_and_the_capture_holds_no_wrong_event(tickline, rounds, kilobytes):
    Path("disk").mkdir()
    mounted = [*USER_NAMESPACE, "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={kilobytes * 10}k tmpfs disk"
    record = shlex.join(map(str, tickline.record_command([rounds], *HOOKS, "-o", "disk/capture.tick")))
    with started([*mounted, f"{mount}; {record}; echo $?; cp -a disk/. ."]) as shell:
        read_line(shell)
        while "No space left" not in (message := read_line(shell, shell.stderr)):
            pass
        result = finish(shell)
    assert "disk/capture.tick" in message and "the program goes on" in message
    assert (result.out, result.err) == ("done\n125\n", "")
    assert not list(Path().glob(".tickline-*"))
    assert not check_capture(tickline)["complete"]
