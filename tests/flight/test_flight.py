"""record --keep and --trigger."""

import errno
import json
import os
import resource
import signal
from pathlib import Path

import pytest

from support.machine import has
from support.process import finish, read_line, started, succeed, wait_until
from support.programs import ROOT
from support.tickline import MS

HOOKS = [word for name in ("main", "serve", "descend", "leaf", "job", "await_line") for word in ("-f", name)]
CAPTURE = Path("capture.tick")


@pytest.fixture(scope="module")
def library(tickline):
    return f"-I{ROOT / 'include'}", str(tickline.binary.parents[1] / "lib/libtickline.a")


@pytest.fixture(scope="module")
def server(build, library):
    return build("flight.c", *library)


def kept(report):
    return [(part["since_ns"], part["until_ns"]) for part in report["flight"]["kept"]]


def holds(report, since, until):
    return any(start <= since and until <= end for start, end in kept(report))


def chunks_only(tickline):
    """A range, however wide, is read from what was kept."""
    return tickline.report("--until", "1h")


def counts(report):
    return {span["name"]: (span["calls"], span["unfinished"]) for span in report.spans()}


def test_totals_are_those_of_a_full_recording(tickline, server):
    command = [server, "slow", 150, "burst", 10000, "serve", 500]
    full = tickline.profile(command, *HOOKS)
    flight = tickline.profile(command, *HOOKS, "--keep", "50ms")
    assert counts(flight) == counts(full) and flight.calls("leaf") == 10000 + 501 * 200 + 125
    assert [series["count"] for series in flight["frames"]] == [series["count"] for series in full["frames"]]
    assert "flight" not in full and chunks_only(tickline).calls("serve") < 250

    serve = flight.span("serve")
    assert 1 * MS <= serve["p50_ns"] < 150 * MS <= serve["max_ns"] and serve["total_ns"] >= 650 * MS
    assert serve["max_start_ns"] + serve["max_ns"] < kept(flight)[0][0] and not serve["partial"]
    inside = sum(span["self_ns"] for span in flight.spans())
    outermost = flight.span("main")["total_ns"] + flight.span("job")["total_ns"]
    assert outermost - flight["paused_ns"] - 100 <= inside <= outermost + 100
    text = tickline.output("report")
    assert "\nkept " in text and "cover the whole run" in text
    assert "was not kept" in tickline("why", "serve").err


@pytest.mark.parametrize("frames", [[], ["--frame", "descend"]])
def test_totals_equal_the_chunks_when_all_is_kept(tickline, server, frames):
    totals = tickline.profile([server, "burst", 10000, "serve", 100], *HOOKS, *frames, "--keep", "1h")
    chunks = chunks_only(tickline)
    assert totals["spans"] == chunks["spans"] and totals["frames"] == chunks["frames"]
    assert sorted(series["count"] for series in totals["frames"]) == [99] + [100] * bool(frames)


def test_the_file_is_no_larger_for_a_run_ten_times_as_long(tickline, server):
    sizes = []
    for requests in (250, 2500):
        report = tickline.profile([server, "serve", requests], *HOOKS, "--keep", "150ms")
        assert report.calls("job") == (requests + 3) // 4 and len(report["threads"]) < 100
        sizes.append(CAPTURE.stat().st_size)
    assert sizes[1] < 3 * sizes[0]


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
@pytest.mark.parametrize("flags", [["--keep", "1s"], ["--trigger", "serve>1h"]])
def test_a_crash_is_saved(tickline, server, number, flags):
    assert tickline.record([server, "serve", 20, "raise", int(number)], *HOOKS, *flags).status == 128 + number
    assert counts(tickline.whole_report())["main"] == (1, 1)
    assert chunks_only(tickline).calls("serve") == 20


@pytest.mark.parametrize("how", ["signal", "call"])
def test_a_save_on_request_stands_alone_and_outlasts_the_exit(tickline, server, how):
    steps = ["serve", 20, *["save"] * (how == "call"), "wait", "serve", 500]
    with started(tickline.record_command([server, *steps], *HOOKS, "--keep", "200ms")) as recorder:
        if how == "call":
            assert read_line(recorder) == "0"
        assert read_line(recorder) == "waiting"
        if how == "signal":
            os.kill(recorder.pid, signal.SIGUSR1)
        wait_until(CAPTURE.exists)
        early = tickline.whole_report()
        assert [counts(early)[name] for name in ("serve", "await_line", "main")] == [(20, 0), (1, 1), (1, 1)]
        assert early.span("await_line")["total_ns"] > 0
        assert finish(recorder, "\n").status == 0
    late = tickline.whole_report()
    assert late.calls("serve") == 520 and len(kept(late)) == 2
    assert kept(late)[0] == pytest.approx(kept(early)[0], abs=MS)
    # The marks on either side of the gap make no frame.
    gap = kept(late)[1][0] - kept(late)[0][1]
    assert all(series["max_ns"] < gap for series in chunks_only(tickline)["frames"])


def test_a_call_with_no_recorder_says_so(server):
    assert succeed([server, "save"]) == f"{-errno.ENOTCONN}\n"


def test_a_failed_save_leaves_the_earlier_one(tickline, server):
    command = tickline.record_command([server, "save", "wait", "serve", 5], *HOOKS, "--keep", "1s")
    with started(command) as recorder:
        wait_until(CAPTURE.exists)
        earlier = CAPTURE.read_bytes()
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (100, 100))
        result = finish(recorder, "\n")
    assert result.status == 125 and "cannot write capture.tick" in result.err
    assert CAPTURE.read_bytes() == earlier and os.listdir() == [CAPTURE.name]


@pytest.mark.parametrize("name", ["frame", "read level"])
def test_a_trigger_keeps_the_games_stutter(tickline, build, library, name):
    game = build(str(ROOT / "examples/game/game.c"), *library)
    report = tickline.profile([game], "--trigger", f"{name}>35ms", "--keep", "20ms")
    assert report["frames"][0]["count"] == 120 and report["flight"]["triggers"][0]["fired"] >= 1
    stutter = report.span("read level")
    start = stutter["max_start_ns"]
    assert holds(report, start - 19 * MS, start + stutter["max_ns"] + 10 * MS)
    assert chunks_only(tickline).span("read level") == stutter
    assert any("not in the cache" in message["text"] for message in report["messages"])


@pytest.mark.needs("a clock that is the cycle counter")
def test_a_span_longer_than_the_kept_time_is_kept_whole_with_its_stacks(sampler, server):
    steps = ["serve", 300, "slow", 400, "serve", 300]
    report = sampler.profile([server, *steps], *HOOKS, "--trigger", "serve>350ms", "--keep", "30ms")
    serve = report.span("serve")
    assert len(kept(report)) == 1 and serve["calls"] == 601 > 2 * chunks_only(sampler).calls("serve")
    assert holds(report, serve["max_start_ns"] - 29 * MS, serve["max_start_ns"] + serve["max_ns"])
    assert chunks_only(sampler).span("serve")["max_ns"] == serve["max_ns"]
    text = sampler.output("report", "-n", 0)
    assert "usleep" in text and "[unknown]" not in text
    why = json.loads(sampler.output("why", "serve", "--json"))
    assert (why["calls"], why["slowest"][0]["cause"]) == (601, "blocked")
    assert why["slowest"][0]["duration_ns"] == serve["max_ns"] and "flight recording" in why["warnings"][0]


def test_a_trigger_that_fires_constantly_keeps_the_slowest(tickline, server):
    steps = ["serve", 100, "slow", 80, "serve", 100]
    report = tickline.profile([server, *steps], *HOOKS, "--trigger", "serve>1us")
    assert report["flight"]["triggers"] == [{"trigger": "serve>1us", "fired": 201, "kept": 32}]
    assert chunks_only(tickline).span("serve")["max_ns"] >= 80 * MS


def test_a_name_that_never_appears_gets_the_nearest(tickline, server):
    result = tickline.record([server, "slow", 1], *HOOKS, "--trigger", "sevre>1ms", "--trigger", "frame>1ms",
                             "--trigger", "a->b<c>>1ms", "--trigger", "leaf>1h")
    assert result.status == 0 and "leaf>1h" not in result.err
    for words in ("nearest: serve", "-f 'sevre'", "--frame", "named 'a->b<c>'"):
        assert words in result.err
    report = tickline.whole_report()
    assert len(report["warnings"]) == 3 + (not has("perf events"))
    assert not kept(report) and report.calls("leaf") == 200


@pytest.mark.parametrize("option, value, place", [
    ("--trigger", "serve", 5), ("--trigger", ">1ms", 0), ("--trigger", "serve>", 6),
    ("--trigger", "serve>16", 8), ("--trigger", "a>b>16xs", 6), ("--keep", "10", 2),
    ("--keep", "-1s", 0)])
def test_a_malformed_option_is_pointed_at(tickline, option, value, place):
    result = tickline.record(["touch", "ran"], option, value)
    assert result.status == 2 and result.err.splitlines()[1:] == [f"    {value}", " " * (4 + place) + "^"]
    assert not os.listdir()


def test_what_cannot_work_is_refused(tickline):
    tickline.record(["touch", "ran"], "--keep", "1s", "-o", "/dev/null").assert_error(125, "regular file")
    tickline.record(["touch", "ran"], "--keep", "1s", "-o", "no/where").assert_error(125, "no/where")
    assert tickline.record(["touch", "ran"], "--keep", "0s").status == 2
    assert tickline.record(["touch", "ran"], *["--trigger", "a>1s"] * 17).status == 2
    assert not os.listdir()
