"""Files that are no capture, and captures that were cut off or damaged."""

import json
import os
import random
from pathlib import Path

import pytest

from support.tick_file import SPANS, flipped, payloads
from support.tickline import Report

CALLS = 3_000_000


@pytest.fixture(scope="module")
def whole(tickline, build, tmp_path_factory):
    """The bytes of a capture with many chunks."""
    path = tmp_path_factory.mktemp("damage") / "whole.tick"
    assert tickline.record([build("steered.c"), CALLS], "-o", path, "-f", "left", "-f", "right").status == 0
    assert tickline.report(path).calls() == CALLS
    return path.read_bytes()


def test_no_capture_yet(tickline):
    tickline("report").assert_error(1, "capture.tick")


def test_a_directory(tickline):
    Path("folder").mkdir()
    tickline("report", "folder").assert_error(1, "folder", "directory")


@pytest.mark.parametrize("content", [b"", b"SELECT 1;\n", bytes(4096), b"\x7fELF" + bytes(range(256))],
                         ids=["empty", "text", "zeros", "binary"])
def test_a_file_that_is_no_capture(tickline, content):
    Path("input").write_bytes(content)
    tickline("report", "input").assert_error(1, "input")


def test_a_cut_off_capture_yields_what_is_whole(tickline, whole):
    counts = []
    for length in (len(whole) // 2, len(whole) * 3 // 4, len(whole) - 1):
        Path("capture.tick").write_bytes(whole[:length])
        report = tickline.report()
        assert not report["complete"] and report["warnings"]
        assert report.names() == {"left", "right"}
        counts.append(report.calls())
    assert 0 < counts[0] <= counts[1] < counts[2] == CALLS
    table = tickline("report")
    assert table.status == 0 and "cut off" in table.out + table.err


def test_damage_costs_only_the_chunk_that_it_hits(tickline, whole):
    Path("capture.tick").write_bytes(flipped(whole, list(payloads(whole, SPANS))[2]))
    report = tickline.report("--since", "1us")  # A time range cannot be answered from summaries alone.
    assert not report["complete"] and report["warnings"]
    assert CALLS // 2 < report.calls() <= CALLS


def test_damage_anywhere_never_crashes_or_changes_a_figure_unannounced(tickline, whole):
    Path("capture.tick").write_bytes(whole)
    truth = tickline.report().spans()
    offsets = [*range(0, 200, 13), *range(len(whole) - 200, len(whole), 13)]
    for offset in offsets + random.Random(1).sample(range(len(whole)), 10):
        Path("capture.tick").write_bytes(flipped(whole, offset))
        result = tickline("report", "--json")
        if result.status:
            result.assert_error(1, "capture.tick")
        else:
            report = Report(json.loads(result.out))
            assert report.spans() == truth or not report["complete"], offset
            assert report.calls() <= CALLS, offset


def test_a_pipe_is_refused_without_waiting_for_a_writer(tickline):
    os.mkfifo("pipe")
    tickline("report", "pipe").assert_error(1, "pipe", "regular file")
