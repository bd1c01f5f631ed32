"""A program's allocator may hold a lock, or have zones of its own, so recording an event never calls it."""

import pytest

from support.emulation import BUILD
from support.process import succeed

pytestmark = pytest.mark.unsanitized

ALLOCATORS = set("malloc calloc realloc reallocarray aligned_alloc memalign posix_memalign valloc free "
                 "strdup strndup asprintf".split())


def imported_allocators(library):
    names = succeed(["nm", "--dynamic", "--undefined-only", "--portability", BUILD / "lib" / library])
    return {line.split()[0].partition("@")[0] for line in names.splitlines()} & ALLOCATORS


def test_the_agent_imports_no_allocator():
    assert "calloc" in imported_allocators("libtickline.so")
    assert not imported_allocators("tickline/libtickline-agent.so")


@pytest.mark.parametrize("link", ["static", "shared"])
def test_only_a_dump_allocates(play, link):
    out = succeed(play.command(play.program("own_malloc.c", link)))
    in_recording, in_dump = map(int, out.split())
    assert in_recording == 0 and in_dump > 0
    report = play.tickline.report("own.tick")
    assert (report.calls("scoped"), report.calls("method"), report.calls("named 4999")) == (10000, 10000, 2)
