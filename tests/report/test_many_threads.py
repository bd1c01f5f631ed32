"""Commands that go through the threads one by one do not read the capture again for each."""

import json
import re
from pathlib import Path

import pytest

from support.process import succeed

pytestmark = pytest.mark.tools

THREADS, CALLS = 200, 50
# A report has about ten sections, and each reads its kinds of chunk two or three times.
MOST_READINGS = 20


@pytest.fixture(params=["in_turn", "together"])
def capture(tickline, build, request):
    tickline.record([build("many_threads.c"), THREADS, CALLS, request.param],
                    "--io", "--heap", "--args", "serve", "--sample", 0)
    return Path("capture.tick")


def bytes_read(tickline, *arguments):
    """The kernel adds a child's count to that of the shell that waited for it."""
    counts = succeed(["sh", "-c", '"$@" >out 2>err && cat /proc/$$/io', "-", tickline.binary, *arguments])
    return int(re.search(r"rchar: (\d+)", counts)[1])


def test_each_thread_gets_its_own_figures_from_a_few_readings(tickline, capture):
    most = bytes_read(tickline, "help") + MOST_READINGS * capture.stat().st_size
    assert bytes_read(tickline, "report", "--by-thread", "--json") < most
    workers = [thread for thread in json.loads(Path("out").read_text())["by_thread"] if "spans" in thread]
    assert len(workers) == THREADS
    for thread in workers:
        assert thread["io"]["written_bytes"] == CALLS * 5.5
        site, = (site for site in thread["heap"]["sites"] if site["name"] == "serve")
        assert (site["allocations"], site["bytes"]) == (CALLS, CALLS * 5.5)
    for command in ["report", "--by-arg", "size"], *(["export", "--to", kind, "-o", "exported"]
                                                     for kind in ("csv", "perfetto", "easy")):
        assert bytes_read(tickline, *command) < most, command
