"""Descendants that are already running, such as a server's workers, are recorded like the process itself."""

import os
import signal
from pathlib import Path

from support.attaching import ask, attached, code_of, serving
from support.process import wait_until


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_a_worker_gives_calls_and_zones_and_is_left_as_it_was(attacher, build, linking):
    with serving(["sh", "-c", '"$0"; exit', build("attach/zoned.c", *linking["shared"])]) as master:
        worker, = children_of(master.pid)
        code = code_of(worker)
        with attached(attacher, master.pid, "-f", "hooked", "--sample", "0"):
            assert ask(master, "work") == "on"
        report = attacher.whole_report()
        assert [report.calls(name) for name in ("outer", "hooked", "inner")] == [1000] * 3
        assert not report["warnings"]
        assert ask(master, "work") == "off" and code_of(worker) == code


def test_a_worker_that_cannot_be_hooked_is_named(attacher, build):
    with serving([build("attach/changing.c")]) as master:
        worker = int(ask(master, "fork"))
        os.kill(worker, signal.SIGSTOP)
        wait_until(lambda: "\nState:\tT" in Path(f"/proc/{worker}/status").read_text())
        with attached(attacher, master.pid, "-f", "my_step", "--sample", "0"):
            ask(master, "step")
        report = attacher.whole_report()
        warning, = report["warnings"]
        assert report.calls("my_step") == 1
        assert f"has no hooks: process {worker} (changing) is stopped" in warning
