import pytest

from support.process import run


@pytest.fixture(scope="session")
def filtered(build):
    """Runs a command under a seccomp filter that kills for some system calls."""
    program = build("harm/filtered.c", "-static")
    if run([program, "ptrace", "true"]).status == 77:
        pytest.skip("this kernel has no seccomp filters")
    return program


@pytest.fixture(scope="session")
def worker(build, linking):
    return build("harm/worker.c", *linking["static"])
