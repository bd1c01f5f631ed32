"""Descendants that are already running, such as a server's workers, are recorded like the process itself."""

import os
import signal
from pathlib import Path

import pytest

from support.attaching import ask, attached, code_of, serving
from support.machine import run_alone
from support.process import wait_until


@pytest.fixture(scope="session")
def prefork(build, linking):
    return build("attach/prefork.c", *linking["static"])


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


def test_workers_that_are_forked_during_the_attach(attacher, prefork):
    with serving([prefork]) as master:
        with attached(attacher, master.pid, "-f", "work", "--sample", "0"):
            workers = int(ask(master, "work"))
            family = children_of(master.pid)
            ask(master, "fork")
        report = attacher.whole_report()
        assert not report["warnings"]
        assert report.calls("work") == report.calls("zone") == workers == len(family) > 20
        ask(master, "work")
        code = code_of(master.pid)
        assert all(code_of(worker) == code for worker in children_of(master.pid))


def test_all_workers_begin_at_once(attacher, prefork):
    """Turns go round, so one that is missing after the first is a worker that began late."""
    with serving([prefork]) as master:
        workers = int(ask(master, "tick"))
        with attached(attacher, master.pid, "--arg", "tick@arg0", "--sample", "0"):
            ask(master, "work")
            ask(master, "work")
        turns = sorted(group["value"] for group in attacher.report("--by-arg", "arg0", "--rows", 0)["by_arg"])
        assert len(turns) > workers and turns == list(range(turns[0], turns[-1] + 1))


def test_an_orphan_is_left_as_it_was(attacher, prefork):
    with serving([prefork]) as master:
        ask(master, "work")
        code = code_of(master.pid)
        with attached(attacher, master.pid, "-f", "work", "--sample", "0"):
            orphan = int(ask(master, "orphan"))
            assert code_of(orphan) != code
        assert code_of(orphan) == code


def test_a_descendant_that_runs_another_program_is_mentioned(attacher, prefork):
    with serving([prefork]) as master:
        ask(master, "work")
        with attached(attacher, master.pid, "-f", "work", "--sample", "0"):
            assert ask(master, "spawn") == "0"
        warning, = attacher.whole_report()["warnings"]
        assert warning.startswith("1 program ran without") and "exec" in warning


@pytest.mark.needs("perf events")
def test_a_child_that_has_missed_the_samples_is_named(attacher, build):
    program = build("attach/slow_fork.c")
    run_alone([program])
    with serving([program]) as master, attached(attacher, master.pid):
        child = ask(master, "go")
    warnings = attacher.whole_report()["warnings"]
    assert warnings == [f"process {child} has no samples or switches, "
                        "as a fork was under way during the attach"]
