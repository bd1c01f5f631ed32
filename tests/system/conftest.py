import pytest

from support.process import run


@pytest.fixture(scope="session")
def habits(build):
    return build("system/habits.c", "-Wl,-z,now")


@pytest.fixture(scope="session")
def without_perf(build):
    """Runs a command where perf_event_open is refused."""
    program = build("system/without_perf.c")
    if run([program, "true"]).status == 77:
        pytest.skip("this kernel has no seccomp filters")
    return program
