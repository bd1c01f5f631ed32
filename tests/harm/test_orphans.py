"""An orphan gets the parent that it gets alone, and is still recorded to its end."""

import shutil

import pytest

from support.process import run, started, succeed
from support.tickline import MS


@pytest.fixture(scope="session")
def orphan(build):
    return build("harm/orphan.c")


@pytest.mark.parametrize("how, flags", [("stays", ["--sample", "0"]),
                                        ("stays", ["-f", "work", "--sample", "0"]),
                                        ("stays", ["--sample", "100"]), ("clears", ["--sample", "100"])])
@pytest.mark.parametrize("perf", ["allowed", "refused"])
def test_an_orphan_is_adopted_as_ever_and_waited_for(unprivileged, orphan, filtered, how, flags, perf):
    command = [orphan, *[shutil.which("sleep"), "0.3"] * (how == "clears")]
    before = [filtered, "perf_event_open"] * (perf == "refused")
    result = run([*before, *unprivileged.record_command(command, *flags)], **unprivileged.options)
    assert (result.status, result.out) == (0, succeed(command)), result.err
    report = unprivileged.whole_report()
    assert report["duration_ns"] > 300 * MS and report.calls("work") == ("-f" in flags)


def test_the_orphans_of_others_are_not_waited_for(tickline, orphan):
    with started(["sh", "-c", f"sleep 0.1; {orphan} {shutil.which('sleep')} 20"]):
        report = tickline.profile(["sleep", "0.5"], "--sample", "100")
    assert report["duration_ns"] < 10_000 * MS
