"""record's options work with -p as they do at launch."""

import json
import re
import signal
import urllib.request
from pathlib import Path

from support.attaching import ask, attached, attaching, await_words, detach
from support.process import started, wait_until


def test_arguments_frames_meters_heap_and_io(attacher, service):
    flags = ("--arg", "handle@arg0:i32", "--frame", "stall", "--meter", "mallocs", "--heap", "--io")
    with attached(attacher, service.pid, *flags):
        for order in ("handle", "stall", "stall"):
            ask(service, order)
    report = attacher.whole_report()
    handle = report.span("handle")
    assert handle["calls"] == 100 and handle["heap"] == {"allocations": 100, "bytes": 100_000}
    assert handle["io"]["written_bytes"] == 400 and report["meters"][0]["functions"][0]["total"] == 100
    assert [series["count"] for series in report["frames"]] == [2]
    slowest = json.loads(attacher.output("why", "handle", "--json", "-n", "100"))["slowest"]
    assert {call["args"]["arg0"] for call in slowest} <= set(range(100)) and slowest


def test_the_viewer_shows_the_capture_and_outlasts_the_detach(attacher, service):
    with started([attacher.binary, "record", "-p", service.pid, "--view", "--no-open"]) as recorder:
        url = re.search(r"watch at (\S+)", await_words(recorder, "Ctrl-C detaches"))[1]
        recorder.send_signal(signal.SIGINT)
        await_words(recorder, "Ctrl-C ends it")
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor
        opener = urllib.request.build_opener(*handlers)
        with opener.open(url) as page:
            assert b"tickline" in page.read()
        detach(recorder)


def test_a_trigger_saves_while_attached(attacher, service):
    with attaching(attacher, service.pid, "-f", "stall", "--trigger", "stall>10ms", "--keep", "200ms"):
        ask(service, "stall")
        wait_until(Path("capture.tick").exists)
        assert attacher.report().calls("stall") == 1


def test_the_budget_switches_a_busy_hook_off(attacher, service):
    with attached(attacher, service.pid, "-f", "tiny", "-f", "handle", "--budget", "1", "--sample", "0"):
        for order in ["handle"] + ["flood"] * 10:
            ask(service, order)
    report = attacher.report()
    assert report.span("tiny")["switched_off_ns"] and report.calls("handle") == 100


def test_the_program_never_waits_for_the_recorder(attacher, service):
    with attaching(attacher, service.pid, "-f", "tiny", "--sample", "0") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        ask(service, "flood")
        recorder.send_signal(signal.SIGCONT)
        assert "events were lost" in detach(recorder).err
    report = attacher.report()
    assert report["paused_ns"] == 0 and abs(2 * report.calls("tiny") + report["lost_events"] - 2_000_000) <= 2
