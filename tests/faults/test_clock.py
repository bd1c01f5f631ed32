"""A thread whose clock jumps back and forth, as between cores that disagree."""

import pytest

from support.machine import run_alone
from support.process import ENVIRONMENT
from support.tickline import MS

pytestmark = pytest.mark.tools


@pytest.mark.parametrize("skew, words", [(0, None), (5 * MS, "clock ran backwards"),
                                         (-5000 * MS, "times were impossible"),
                                         (3_600_000 * MS, "times were impossible")])
def test_no_duration_is_absurd_and_the_user_is_told(tickline, build, skew, words):
    command = [build("faults/skew.c"), skew]
    run_alone(command)  # Time namespaces may be refused.
    result = tickline.record(command, "-f", "work", env={**ENVIRONMENT, "TICKLINE_CLOCK": "monotonic"})
    assert result.status == 0, result.err
    report = tickline.report()
    work = report.span("work")
    assert work["total_ns"] <= report["duration_ns"] + 5 * MS
    warnings = [text for text in report["warnings"] if "clock" in text or "lost" in text]
    assert [words in text for text in warnings] == [True] * bool(words)
    # Of every ten calls, four begin or end on the other clock.
    assert work["calls"] - work["unfinished"] == (180 if abs(skew) > 5 * MS else 300)
