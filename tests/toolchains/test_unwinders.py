"""Each unwinder gets through stubs, and the calls that it leaves are seen to end."""

import pytest

from support.awkward import check_counts
from support.machine import require
from support.process import succeed
from support.programs import PROGRAMS, need_conda, need_library


def llvm(*flags):
    need_library("libc++.so", "clang")
    need_library("libunwind.a", "clang")
    return ["-stdlib=libc++", "--rtlib=compiler-rt", "--unwindlib=libunwind", *flags]


# Each gives the flags that link it. The last three find unwind information with dl_iterate_phdr.
UNWINDERS = {
    "libgcc": lambda: [],
    "libgcc, linked in": lambda: ["-static-libstdc++", "-static-libgcc"],
    "conda's libgcc": lambda: [f"-Wl,-rpath,{need_conda('lib/libgcc_s.so.1').parent}"],
    "LLVM's": llvm,
    "LLVM's, linked in": lambda: llvm("-static-libstdc++", "-static-libgcc"),
}


def check_throwing(tickline, program, scene):
    recorded = tickline.record([program, scene], "-f", "thrower", "-f", "load", "-f", "step")
    assert (recorded.status, recorded.out) == (0, succeed([program, scene]))
    span = tickline.whole_report().span("thrower")
    assert (span["calls"], span["unfinished"]) == (50, 0)


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_exceptions_end_calls(tickline, build, unwinder):
    program = build("toolchains/unwinding.cpp", *UNWINDERS[unwinder](), compiler="clang")
    check_throwing(tickline, program, "throw")


def test_exceptions_through_the_libunwind_project_end_calls(tickline, build):
    library = need_library("libunwind.so.8")
    check_throwing(tickline, build("toolchains/unwinding.cpp", "-Wl,--no-as-needed", library), "throw")


@pytest.mark.parametrize("unwinder", list(UNWINDERS)[:3])
def test_an_exception_from_a_fault_in_a_stub(tickline, build, unwinder):
    check_throwing(tickline, build("toolchains/unwinding.cpp", *UNWINDERS[unwinder]()), "fault")


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_backtraces_from_signals_cross_stubs(tickline, build, unwinder):
    program = build("toolchains/unwinding.cpp", *UNWINDERS[unwinder](), compiler="clang")
    require("an unwinder that takes {.name} out of a signal handler", program)
    assert tickline.record([program, "trace"], "-f", "step").out == "500 0\n"


def test_the_c_librarys_backtrace_through_condas_libgcc(tickline, build):
    check_counts(tickline, build, PROGRAMS / "awkward/signal_backtrace.c", "-Wl,--no-as-needed", "-lgcc_s",
                 *UNWINDERS["conda's libgcc"]())


def test_backtraces_by_the_libunwind_project_do_no_harm(tickline, build):
    program = build("toolchains/unwinding.cpp", "-Wl,--no-as-needed", need_library("libunwind.so.8"))
    recorded = tickline.record([program, "trace"], "-f", "step")
    assert recorded.status == 0 and recorded.out.endswith(" 0\n") and tickline.report().calls("step")
