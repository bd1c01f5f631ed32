"""The recorder holds nothing for each thread, process or binary that has come and gone."""

import resource
import shutil

import pytest

from support.process import succeed
from support.tickline import MS

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("perf", ["allowed", "refused"])
def test_a_flight_recorder_stops_growing(unprivileged, build, linking, filtered, perf):
    """Distinct stacks are remembered, and the kernel's, which root would see, keep coming for minutes."""
    command = unprivileged.record_command([build("harm/churn.c", *linking["static"]), 40],
                                          "--keep", "200ms", "-f", "work")
    prefix = [filtered, "perf_event_open"] if perf == "refused" else []
    sizes_kb = [int(word) for word in succeed([*prefix, *command], **unprivileged.options).split()]
    # Holding them all takes over 2 MB in that time.
    assert sizes_kb[-1] - sizes_kb[-16] < 1024, sizes_kb
    report = unprivileged.report()
    assert report["complete"] and 2 < len(report["threads"]) < 1000
    assert all(row["name"] for row in report["threads"])


def test_more_binaries_than_descriptors(tickline, build):
    program = build("harm/spinner.c")
    for number in range(200):
        shutil.copy(program, f"copy{number}")
    result = tickline.record(["sh", "-c", 'for copy in copy*; do "./$copy"; done'], "-f", "*!spin",
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert result.status == 0 and "ran without" not in result.err and "no names" not in result.err, result.err
    spans = tickline.whole_report().spans("spin")
    assert sum(span["calls"] for span in spans) == 200 and min(span["total_ns"] for span in spans) >= 3 * MS
    assert all(span["file"].endswith("spinner.c") for span in spans)
