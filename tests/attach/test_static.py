"""Statically linked programs get their agent by injection, before their constructors run."""

from pathlib import Path

import pytest

from support.process import run, succeed
from support.programs import PROGRAMS, directives, need

pytestmark = pytest.mark.needs("ptrace of children")

AWKWARD = """coroutines.c errno.c exceptions.cpp fork.c longjmp.c outside_main.c pthread_cancel.c
             pthread_exit.cpp tail_calls.c tls_destructors.cpp""".split()


@pytest.mark.parametrize("name, flag", [*((name, "-static") for name in AWKWARD),
                                        ("exceptions.cpp", "-static-pie")])
def test_same_behaviour_and_exact_counts(tickline, build, name, flag):
    program = build(f"awkward/{name}", flag)
    alone, recorded = run([program]), tickline.record([program], "-f", "*", "--sample", "0")
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err
    report = tickline.whole_report()
    stated = {name: int(count) for name, count in directives(PROGRAMS / "awkward" / name, "calls")}
    assert stated and {name: report.calls(name) for name in stated} == stated


def test_a_stripped_program_throws_through_its_hooks(tickline, build):
    program = build("awkward/exceptions.cpp", "-static")
    succeed([need("strip"), program, "-o", "stripped"])
    recorded = tickline.record(["./stripped"], "-f", "*", "--sample", "0")
    assert (recorded.status, recorded.out) == (0, run([program]).out), recorded.err
    assert [span["calls"] for span in tickline.whole_report().spans()].count(300) >= 4


def test_static_descendants_run_unhooked_and_a_warning_says_so(tickline, build):
    program = build("awkward/vfork_exec.c", "-static")
    for command, warning in (([program], "5 programs ran without"),
                             (["env", program], "1 program ran without")):
        recorded = tickline.record(command, "-f", "mix")
        assert (recorded.status, recorded.out) == (0, run([program]).out)
        assert warning in recorded.err


def test_a_script_whose_interpreter_is_static(tickline, build):
    Path("script").write_text(f"#! {build('steered.c', '-static')} exit\n")
    Path("script").chmod(0o755)
    assert tickline.record(["./script"], "-f", "main").status == 7
    assert tickline.report().calls("main") == 1


def test_one_that_has_no_glibc_is_refused(tickline):
    Path("bare.c").write_text("void _start(void) { __builtin_trap(); }")
    succeed([need("gcc"), "-static", "-nostdlib", "bare.c", "-o", "bare"])
    tickline.record(["./bare"]).assert_error(125, "bare", "statically", "glibc")
