import pytest

from support.machine import require


@pytest.fixture(scope="session")
def filtered(build):
    """Runs a command under a seccomp filter that kills for some system calls."""
    require("seccomp filters")
    return build("harm/filtered.c", "-static")


@pytest.fixture(scope="session")
def worker(build, linking):
    return build("harm/worker.c", *linking["static"])
