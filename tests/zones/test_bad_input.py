"""The program never crashes or hangs, and its fault is reported."""

import signal

from support.process import run, succeed
from support.tickline import MS


def warns(report, *words):
    return any(all(word in warning for word in words) for warning in report["warnings"])


def test_an_end_with_no_begin(play):
    report = play("hostile.c", "stray_end")
    assert warns(report, "no begin")
    assert report.span("around")["max_ns"] > 1.9 * MS and play.paths()["around/sound"] == 1


def test_a_task_that_ends_twice_or_never(play):
    report = play("hostile.c", "stray_task")
    assert warns(report, "no begin")
    assert [(report.calls(name), report.span(name)["unfinished"]) for name in ("task", "never ended")] == [
        (1, 0), (1, 1)]


def test_impossible_times(play):
    report = play("hostile.c", "backwards")
    assert warns(report, "times", "left out") and not report.calls("reversed")
    assert all(span["total_ns"] <= report["duration_ns"] for span in report.spans())


def test_null_names(play):
    report = play("hostile.c", "null_names")
    zones = [span for span in report.spans() if span["kind"] == "zone"]
    assert [span["calls"] for span in zones] == [1, 1]
    assert all(span["name"].endswith(f"hostile.c:{span['line']}") for span in zones)
    assert warns(report, "null")


def test_huge_names_and_data(play):
    report = play("hostile.c", "huge_names")
    assert report.calls("x" * 1024) == 1 and warns(report, "cut")
    assert [len(value["last"]) for value in report["values"]] == [32000, 8000]
    assert len(report["messages"][0]["text"]) == 32000
    assert [thread["name"] for thread in report["threads"] if thread["tid"] == thread["pid"]] == ["x" * 63]


def test_endless_names_still_count(recorded):
    report = recorded("hostile.c", "endless_names")
    assert sum(span["calls"] for span in report.spans() if span["kind"] == "zone") == 100000
    assert warns(report, "names")


def test_a_storm_of_signals(play):
    report = play("hostile.c", "storm")
    turns, signals = map(int, play.out.split())
    assert (report.calls("outer"), report.own_counters()[0]["count"]) == (turns, turns)
    assert (report.calls("handler"), report["values"][0]["count"]) == (signals, signals)
    zones = [span for span in report.spans() if span["kind"] == "zone"]
    assert sum(span["calls"] for span in zones) == 2 * (turns + signals)
    assert not any(span["unfinished"] for span in zones)


def test_lost_marks_make_no_long_frame(recorded):
    succeed([recorded.tickline.binary, "record", "--drop", "--", recorded.program("hostile.c"),
             "dropped_frames"])
    report = recorded.tickline.report()
    assert report["lost_events"] and report["frames"][0]["max_ns"] < 300 * MS


def test_a_threads_last_destructor(play):
    report = play("hostile.c", "last_destructors")
    zone, = (span for span in report.spans("destructor") if span["kind"] == "zone")
    assert (zone["calls"], zone["unfinished"]) == (500 * int(play.out), 0)


def test_exit_inside_a_zone_and_zones_after_main(recorded):
    report = recorded("hostile.c", "exiting")
    assert (report.span("exit")["unfinished"], report.span("after main")["unfinished"]) == (1, 0)


def test_sigkill_loses_nothing(recorded):
    assert run(recorded.command(recorded.program("hostile.c"), "killed")).status == 128 + signal.SIGKILL
    report = recorded.tickline.whole_report()
    assert (report.calls("done"), report.span("open")["unfinished"]) == (1000, 1)


def test_zones_across_fork(play):
    succeed(play.command(play.program("hostile.c"), "forks"))
    report = play.tickline.report()
    for name in "across", "begun":
        assert report.calls(name) - report.span(name)["unfinished"] >= 10
    assert not warns(report, "no begin")
    if play.mode == "dump":
        child = play.tickline.report("child.tick")
        assert (report.calls("child"), child.calls("child")) == (0, 1)
        assert child.span("child")["max_tid"] not in [thread["tid"] for thread in report["threads"]]
    else:
        assert report.calls("child") == 10 and len({thread["pid"] for thread in report["threads"]}) == 11
