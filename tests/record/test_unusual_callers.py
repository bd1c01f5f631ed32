"""A plain recording watches every system call, so it must be safe wherever one is made."""

import pytest

CASES = ["stale_frame_pointer", "small_stack", "own_thread_pointer", "shared_thread_pointer",
         pytest.param("filter_for_all_threads", marks=pytest.mark.needs("seccomp filters"))]


@pytest.mark.parametrize("case", CASES)
def test_the_program_is_unharmed(tickline, build, case):
    result = tickline("record", "--", build("unusual_callers.c", "-Wl,-z,now"), case)
    assert result.status == 0, result.err
    assert "lost" not in result.err
