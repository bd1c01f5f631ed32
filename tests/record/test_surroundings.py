"""Hooks in programs that are started, confined or watched in unusual ways."""

import re
import shutil

import pytest

from support.process import run
from support.programs import need
from support.tickline import UNHOOKED

LOADER = "/lib64/ld-linux-x86-64.so.2"


@pytest.mark.parametrize("options", [[], ["--argv0", "other"]], ids=["plain", "renamed"])
def test_program_started_by_naming_the_loader(tickline, build, options):
    shutil.copy(build("awkward/writable_code.c"), "program")
    assert tickline.profile([LOADER, *options, "./program"], "-f", "through").calls("through") == 1


def test_more_modules_than_the_soft_limit_on_descriptors(tickline, build):
    for i in range(40):
        shutil.copy(build("awkward/exec_syscall.c"), f"copy{i}")
    script = "ulimit -Sn; for copy in ./copy*; do $copy 2 3; done"
    record = tickline.record_command(["sh", "-c", script], "-f", "copy*!main")
    result = run(["sh", "-c", 'ulimit -Sn 24; exec "$@"', "-", *record])
    assert (result.status, result.out) == (0, "24\n"), result.err
    assert tickline.whole_report().calls("main") == 40


@pytest.mark.needs("seccomp filters")
def test_what_is_loaded_or_run_under_a_filter_is_counted_once(tickline, build):
    command = [build("confined_loading.c"), "echo", "done"]
    result = tickline.record(command)
    assert (result.status, result.out) == (0, "done\n"), result.err
    warnings = "\n".join(tickline.report()["warnings"])
    assert re.search(f"2 modules {UNHOOKED}", warnings) and re.search(f"1 program {UNHOOKED}", warnings)


def test_tail_targets_are_followed_while_other_threads_run_them(tickline, build):
    span = tickline.profile([build("busy_targets.c")], "-f", "through").span("through")
    assert (span["calls"], span["unfinished"]) == (200, 0)


@pytest.mark.needs("ptrace of children")
def test_program_under_a_debugger(tickline, build):
    command = [need("gdb"), "-nx", "-batch", "-ex", "run", build("awkward/tail_dlopen.c")]
    result = tickline.record(command, "-f", "open_plugin")
    assert "exited normally" in result.out, result.err
    assert tickline.report().calls("open_plugin") == 1
