"""Large programs are recorded whole, and one past a limit of docs/limits.md is told so. The recorder and the
report have a cap on memory and CPU time. `./dev soak` sets TICKLINE_SOAK, for the sizes that take long."""

import os
import resource

import pytest

from support.machine import require
from support.tickline import Tickline

pytestmark = pytest.mark.unsanitized  # Sanitizers reserve more than any cap.

MB = 1 << 20
MOST_DEPTH = (1 << 22) - 1
SOAKS = "TICKLINE_SOAK" in os.environ


def record_capped(tickline, scale, shape, size, megabytes, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MB, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    capped = Tickline(tickline.binary, preexec_fn=cap)
    result = capped.record(["prlimit", "--data=unlimited", scale, shape, size], "-f", "work")
    assert result.status == 0, result.err
    report = capped.report()
    assert report["complete"]
    return report


@pytest.mark.parametrize("shape, size", [("crowd", 10_000), ("family", 1_000),
                                         *[("processes", 1_000), ("threads", 100_000)] * SOAKS])
def test_many_threads_or_processes_lose_nothing(tickline, scale, shape, size):
    if shape in ("crowd", "family"):
        require("room for {} tasks", size)
    report = record_capped(tickline, scale, shape, size, megabytes=800, seconds=30)
    work = report.span("work")
    assert (work["calls"], work["unfinished"], report["lost_events"]) == (100 * size, 0, 0)
    assert len(report["threads"]) > size


@pytest.mark.parametrize("depth", [MOST_DEPTH + 1000, *[MOST_DEPTH - 1] * SOAKS])
def test_calls_past_the_deepest_are_unfinished_and_explained(tickline, scale, depth):
    report = record_capped(tickline, scale, "depth", depth, megabytes=1600, seconds=30)
    work, is_past = report.span("work"), depth > MOST_DEPTH
    assert (work["calls"], work["unfinished"]) == (depth - is_past, MOST_DEPTH * is_past)
    assert ("4 million deep" in "".join(report["warnings"])) == is_past
