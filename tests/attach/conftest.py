import pytest

from support.attaching import serving


@pytest.fixture
def service(build, attacher):
    with serving([build("attach/service.c")], **attacher.options) as process:
        yield process
