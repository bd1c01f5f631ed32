"""tickline_dump: a program that records itself."""

import os

from support.process import succeed
from support.tickline import MS


def by_itself(alone, scene):
    """For the scenes that switch recording on and dump as they see fit."""
    return succeed([alone.program("dumps.c"), scene])


def test_open_zones_are_kept_and_marked(alone):
    report = alone("dumps.c", "open_zones")
    early = alone.tickline.report("early.tick")
    for name in "open", "begun", "task":
        assert (early.calls(name), early.span(name)["unfinished"]) == (1, 1)
        assert early.span(name)["total_ns"] > 1.9 * MS
        assert (report.calls(name), report.span(name)["unfinished"]) == (1, 0)


def test_dumping_and_clearing_leave_the_recorders_capture_alone(recorded):
    succeed(recorded.command(recorded.program("dumps.c"), "open_zones"))
    assert recorded.tickline.whole_report().names() == {"open", "begun", "task"}
    assert recorded("dumps.c", "cleared").names() == {"open", "before", "after"}


def test_clearing(alone):
    report = alone("dumps.c", "cleared")
    assert report.names() - {"open"} == {"after"} and not report.counters() and not report["warnings"]


def check_consistent(report):
    assert report["complete"] and report.names() <= {"worker", "outer", "inner"}
    assert report.calls("inner") > 0 and abs(report.calls("outer") - report.calls("inner")) <= 6
    assert [(value["min"], value["max"]) for value in report["values"]] == [(7, 7)]


def test_while_other_threads_record(alone):
    final = alone("dumps.c", "while_recording")
    assert final.calls("inner") == final["values"][0]["count"] == int(alone.out)
    dumps = [alone.tickline.report(f"{number}.tick") for number in range(4)]
    for report in dumps:
        check_consistent(report)
        assert report.span("worker")["unfinished"] == 3 and not report["lost_events"]
    counts = [report.calls("inner") for report in dumps]
    assert counts == sorted(set(counts))


def test_while_other_threads_overwrite(alone):
    by_itself(alone, "lapped_while_dumping")
    for number in range(4):
        check_consistent(alone.tickline.report(f"{number}.tick"))
    assert alone.tickline.report("3.tick")["lost_events"]


def test_past_the_limit_the_oldest_are_dropped_and_counted(alone):
    by_itself(alone, "past_the_limit")
    report = alone.tickline.report()
    assert report.names() == {"flood", "newest"} and report.span("flood")["partial"]
    assert report.calls("flood") > 50000
    assert abs(2 * report.calls() + report["lost_events"] - 2 * 2000002) <= 2
    assert [thread["name"] for thread in report["threads"]] == ["named long ago"]
    assert len(report["warnings"]) == 1 and "tickline_set_memory_limit" in report["warnings"][0]


def test_more_threads_than_fit(alone):
    by_itself(alone, "many_threads")
    report = alone.tickline.report()
    assert report.calls("last thread") == 1
    assert 2 * report.calls() + report["lost_events"] == 2 * 3000


def test_before_anything_was_recorded(alone):
    by_itself(alone, "never_enabled")
    assert not alone.tickline.whole_report().spans()


def test_a_failure_leaves_the_earlier_file_whole(alone):
    by_itself(alone, "failures")
    assert sorted(os.listdir()) == ["capture.tick", "descriptor.tick"]
    assert alone.tickline.whole_report().names() == {"first"}
    assert os.stat("capture.tick").st_mode & 0o777 == 0o600
    assert alone.tickline.report("descriptor.tick").names() == {"first", "second"}
