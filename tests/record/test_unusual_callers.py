"""A plain recording watches every system call, so it must be safe wherever one is made."""

import ctypes

import pytest

from support.emulation import PROCESSOR

CASES = ["stale_frame_pointer", "small_stack", "shared_thread_pointer",
         pytest.param("filter_for_all_threads", marks=pytest.mark.needs("seccomp filters"))]


def can_read_thread_pointer():
    at_hwcap2, fsgsbase = 26, 2
    return PROCESSOR != "x86_64" or bool(ctypes.CDLL(None).getauxval(at_hwcap2) & fsgsbase)


@pytest.mark.parametrize("case", CASES)
def test_the_program_is_unharmed(tickline, build, case):
    result = tickline("record", "--", build("unusual_callers.c", "-Wl,-z,now"), case)
    assert result.status == 0, result.err
    assert "lost" not in result.err


@pytest.mark.parametrize("case", ["one_thread_pointer", "many_thread_pointers"])
def test_a_wait_beside_a_child_with_its_own_thread_pointer(tickline, build, case):
    result = tickline("record", "--", build("unusual_callers.c", "-Wl,-z,now"), case)
    assert result.status == 0, result.err
    assert "hang" not in tickline("why").out
    locks = tickline.report().get("locks", [])
    assert len(locks) == (case == "one_thread_pointer" and can_read_thread_pointer())
