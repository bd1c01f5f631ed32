"""Captures of format version 1 still read as they were written. The unit test compatibility/every_kind sees
that they hold every kind."""

import csv
import json
import re
from pathlib import Path

import pytest

from support.baseline import KEPT
from support.process import succeed
from support.programs import ROOT, built_library
from support.viewer import serving

INVENTED = KEPT / "invented-1.tick"
# What tests/unit/compatibility/write_every_kind.c gave each site, in nanoseconds.
FIGURES = ("calls", "unfinished", "total_ns", "self_ns", "max_ns", "max_start_ns")
SPANS = {"serve": (10, 0, 20_900_000, 200_000, 20_000_000, 10_000_000),
         "query": (11, 0, 20_700_000, 20_700_000, 19_980_000, 10_010_000),
         "physics": (1, 0, 1_000_000, 670_000, 1_000_000, 31_000_000),
         "task": (5, 2, 33_800_000, 23_799_862, 3_500_000, 33_000_000),
         "walk": (4, 1, 43, 28, 27, 40_000_002),
         "tiny": (140_000, 0, 7_000_100, 7_000_100, 150, 60_999_800)}


@pytest.fixture
def records(build):
    program = build("compatibility/print_records.c", *built_library("tickline-capture"))
    return lambda path: succeed([program, path]).splitlines()


@pytest.mark.unsanitized
def test_every_field(records):
    lines = records(INVENTED)
    expected = INVENTED.with_suffix(".txt").read_text().splitlines()
    assert [line for line in lines if "'tiny'" not in line] == expected
    assert [line.split(" span: ")[0] for line in lines if "'tiny'" in line] == [
        f"{41_000_000 + 200 * call} +{150 if call == 99_999 else 50} 100/101" for call in range(140_000)]


@pytest.mark.unsanitized
def test_waits_and_cpus(records):
    path = KEPT / "invented-4.tick"
    lines = filter(re.compile(r"\d (off CPU|wait|wake|contention):").search, records(path))
    assert list(lines) == path.with_suffix(".txt").read_text().splitlines()


@pytest.mark.unsanitized
def test_source_frames(records):
    def source_frames(path):
        pattern = re.compile(r"\d (JIT map|counter set|fork|overlay|trace|D-Bus):")
        return list(filter(pattern.search, records(path)))

    kept = source_frames(KEPT / "converted-1.tick")
    assert kept and kept == source_frames(ROOT / "tests/captures/writer-2026-bigendian.syscap")


@pytest.mark.tools
@pytest.mark.parametrize("source, flags", [("totals", []), ("summaries", ["--until", "99ms"])])
def test_sums(tickline, source, flags):
    report = tickline.report(INVENTED, *flags)
    assert ("spans" in report["flight"]["whole_run"]) == (source == "totals")
    assert report["flight"]["triggers"] == [{"trigger": "serve>10ms", "fired": 2, "kept": 1}]
    assert (report["complete"], report["lost_events"], report["paused_ns"]) == (True, 22, 30_010)
    assert {name: tuple(map(report.span(name).get, FIGURES)) for name in SPANS} == SPANS
    assert (report.span("tiny")["p99_ns"], report.span("tiny")["switched_off_ns"]) == (50, 90_000_000)


@pytest.mark.tools
def test_digests(tickline):
    with serving(tickline, INVENTED) as server:
        tiny, = (site["id"] for site in server.ask("capture")["sites"] if site["name"] == "tiny")
        worker, = server.ask("spans", threads=2, width=10)["threads"]
    boxes = [box for row in worker["rows"] for box in row]
    assert sum(count for _, _, _, count, *_ in boxes) >= SPANS["tiny"][0]
    assert [60_999_800, 150] in [longest for _, _, site, _, _, *longest in boxes if site == tiny]


@pytest.mark.tools
def test_progress_gaps_and_remarks(tickline):
    path = KEPT / "invented-2.tick"
    report = tickline.report(path)
    assert {name: tuple(map(report.span(name).get, FIGURES)) for name in SPANS} == SPANS
    assert any("complete up to 0.080s" in text for text in report["warnings"])
    assert report.span("query")["shares_code_with"] == ["lookup"]
    assert "it left by a tail call" in report.span("task")["unfinished_reasons"]
    with serving(tickline, path) as server:
        unseen = server.ask("capture")["without_switches"]
    assert unseen == [[3_000_000, 3_500_000], [82_000_000, 100_000_000]]


@pytest.mark.tools
@pytest.mark.parametrize("name", ["invented-1.tick", "invented-3.tick"], ids=["by_time", "by_span_id"])
def test_values_find_their_spans(tickline, name):
    tickline.output("export", "--to", "csv", "-o", "spans.csv", KEPT / name)
    rows = csv.DictReader(Path("spans.csv").read_text().splitlines())
    assert [list(json.loads(row["args"]).values())[-2:] for row in rows if row["name"] == "serve"] == [
        [number, 200] for number in range(1, 11)]
