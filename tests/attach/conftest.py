import pytest

from support.attaching import serving


@pytest.fixture
def service(build, attacher):
    with serving([build("attach/service.c")], **attacher.options) as process:
        yield process


@pytest.fixture(scope="session")
def tracing_is_allowed(tickline):
    verdict, = [line for line in tickline("doctor").out.splitlines() if "record -p" in line]
    return "can hook" in verdict


@pytest.fixture
def attacher(tickline, tracing_is_allowed):
    """tickline, where it may trace a process that it has not started."""
    if not tracing_is_allowed:
        pytest.skip("tracing is refused")
    return tickline
