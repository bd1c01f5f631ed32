"""Runs the programs of tests/programs/awkward, alone and with every function hooked."""

from fnmatch import fnmatch

from support.emulation import NOT_UNDER_QEMU
from support.machine import require, run_alone
from support.programs import PROGRAMS, directives

SOURCES = sorted(path for path in (PROGRAMS / "awkward").iterdir() if path.suffix in (".c", ".cpp", ".rs"))
# Those whose subject is the machine code, which other compilers and flags change.
SWEPT = """alternate_stack.c arguments.c backtrace.c computed_goto.c coroutines.c dlopen_cycle.c
           exceptions.cpp ifunc.c jump_tables.c longjmp.c loop_into_prologue.c rip_relative.c
           tiny_functions.c""".split()
# Those whose subject is system calls, or the surroundings in which they are made.
CALLERS = """address_sanitizer.c alternate_stack.c calls_in_handlers.c cancel_before_blocking.c
             close_all_fds.c daemon.c drop_privileges.c errno.c exec_chain.c fork.c low_address_limit.c
             posix_spawn.c pthread_cancel.c raw_clone.c seccomp.c seccomp_strict.c signal_storm.c
             small_stack.c system_popen.c vfork_exec.c""".split()


def skip_unless_runnable(source):
    for processor, in directives(source, "processor"):
        require(f"an {processor} processor")
    if source.stem in NOT_UNDER_QEMU:
        require("a native build")
    if "-mavx" in directives(source, "build")[0]:
        require("AVX or Neon")


def run_both_ways(tickline, program, source):
    alone = run_alone([program])
    assert alone.status == int(directives(source, "exit")[0][0]), f"fails even alone: {alone.err}"
    recorded = tickline.record([program])
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err
    assert alone.err in recorded.err
    if directives(source, "loses"):
        assert tickline.report()["lost_events"]
        return tickline.report()
    return tickline.whole_report()


def check_counts(tickline, build, source, *flags, compiler="gcc"):
    skip_unless_runnable(source)
    report = run_both_ways(tickline, build(f"awkward/{source.name}", *flags, compiler=compiler), source)
    refused = report.refused()
    stated = directives(source, "calls")
    stated += [line for line in directives(source, "calls-or-refused") if not refused.get(line[0])]
    assert stated
    assert {name: report.calls(name) for name, _ in stated} == {name: int(n) for name, n in stated}, refused
    excused = [pattern for line in directives(source, "unfinished") for pattern in line]
    assert not [span["name"] for span in report.spans()
                if span["unfinished"] and not any(fnmatch(span["name"], pattern) for pattern in excused)]
