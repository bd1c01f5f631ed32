import contextlib

import pytest

from support.viewer import Page, serving, start_chromium


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def view(tickline):
    """Starts `tickline view` with these arguments."""
    with contextlib.ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(serving(tickline, *arguments))


@pytest.fixture
def page(chromium, view):
    """It must log no error. It closes before the servers do."""
    opened = Page(chromium)
    yield opened
    errors = opened.errors()
    opened.run("try { localStorage.clear() } catch {}")
    chromium.get("about:blank")
    assert not errors
