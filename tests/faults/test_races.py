"""The rings under ThreadSanitizer. It sees the writes of C, and not those of the inline assembly."""

import pytest

from support.emulation import BUILD
from support.process import succeed
from support.programs import ROOT

pytestmark = pytest.mark.unsanitized  # It links that build's libraries, and sanitizers do not mix.

# All that touch the arena.
SOURCES = ("core/ring/claim.c core/ring/clock.c core/ring/join.c core/ring/state.c "
           "core/ring/confine.c core/ring/fixed_state.c core/ring/pieces.c "
           "core/ring/writer.c core/ring/reader.c core/pairing/plain.c core/pairing/pairing.c "
           "recorder/ingest/collector.c recorder/system/thread_name.c core/base/malloc_allocator.c")
LIBRARIES = ("ingest/libtl_ingest.a pairing/libtl_pairing.a ring/libtl_ring_reader.a format/libtl_format.a "
             "base/libtl_base.a")


@pytest.mark.needs("ThreadSanitizer")
def test_guests_and_the_collector_do_not_race(build):
    program = build("faults/races.c", "-fsanitize=thread", "-O1", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}",
                    *(str(ROOT / "src" / name) for name in SOURCES.split()),
                    *(str(BUILD / "src/core" / name) for name in LIBRARIES.split()))
    for mode in "wait", "drop":
        assert succeed(["setarch", "-R", program, mode]).strip().isdigit()
