"""easy_profiler's own files give the answers that its reader gave."""

import json
import struct
from collections import Counter
from pathlib import Path

import pytest
from support.prof_file import BLOCK, CAPTURES, EVENT, export, write

SAMPLES = ["game-1.0.0", "game-1.2.0", "game-1.3.0", "game-2.0.1", "game-2.1", "game-bookmarks-2.1",
           "statuses-2.1", "values-2.1"]
TYPES = dict(zip("bool char int8 uint8 int16 uint16 int32 uint32 int64 uint64 float double string".split(),
                 "?bbBhHiIqQfds"))


def expected_of(sample):
    return json.loads((CAPTURES / f"{sample}.expected.json").read_text())


def assert_totals(found, expected):
    assert len(found) == expected["count"]
    assert abs(sum(each.end - each.begin for each in found) - expected["total_ns"]) <= 2 * len(found)


def describe_value(record):
    size, number, is_array, variable, data = record.value
    name, code = list(TYPES.items())[number]
    if name == "string":
        value = data.removesuffix(b"\0").decode()
    else:
        value = [item for item, in struct.iter_unpack(code, data)]
    return {"name": record.name, "type": name, "array": is_array, "size": size, "value_id": hex(variable),
            "value": value if is_array else value[0]}


def assert_thread(thread, expected):
    blocks = [record for record in thread.records if record.type == BLOCK]
    assert {block.name for block in blocks} == set(expected["blocks"])
    for name, totals in expected["blocks"].items():
        assert_totals([block for block in blocks if block.name == name], totals)
    assert thread.name == expected["name"]
    assert sum(root.type == BLOCK for root in thread.roots) == expected["frames"]
    assert max(root.levels for root in thread.roots) == expected["levels"]
    assert Counter(record.name for record in thread.records if record.type == EVENT) == expected["events"]
    assert [describe_value(record) for record in thread.records if record.value] == expected["values"]
    assert_totals(thread.switches, expected["context_switches"])
    if "targets" in expected["context_switches"]:
        targets = Counter(f"{switch.tid} {switch.name}" for switch in thread.switches)
        assert targets == expected["context_switches"]["targets"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_report_gives_the_expected_answers(tickline, sample):
    expected = expected_of(sample)
    report = tickline.report(CAPTURES / f"{sample}.prof")
    assert report["complete"]
    assert report.names() == set(expected["blocks"])
    for name, totals in expected["blocks"].items():
        assert report.calls(name) == totals["count"]
        if name != "physics":  # it is recursive, and the report counts that time once
            assert abs(report.span(name)["total_ns"] - totals["total_ns"]) <= 2 * totals["count"]
    threads = expected["threads"]
    assert {series["tid"]: series["count"] for series in report["frames"]} == {
        thread["id"]: thread["frames"] for thread in threads if thread["frames"]}
    instants = sum((Counter(thread["events"]) for thread in threads),
                   Counter(bookmark=len(expected["bookmarks"])))
    assert {instant["name"]: instant["count"] for instant in report.get("instants", [])} == instants
    assert sum(value["count"] for value in report.get("values", [])) == sum(len(t["values"]) for t in threads)


@pytest.mark.parametrize("sample", SAMPLES)
def test_round_trip_keeps_everything(tickline, sample):
    expected = expected_of(sample)
    found, said = export(tickline, CAPTURES / f"{sample}.prof")
    assert said == ""
    assert (found.pid, found.records, found.frequency) == (expected["pid"], expected["records"], 0)
    assert abs(found.begin - expected["begin_ns"]) <= 1 and abs(found.end - expected["end_ns"]) <= 1
    threads = {thread.id: thread for thread in found.threads}
    assert set(threads) == {thread["id"] for thread in expected["threads"]}
    for thread in expected["threads"]:
        assert_thread(threads[thread["id"]], thread)
    assert found.bookmarks == [(mark["position_ns"], int(mark["color"], 16), mark["text"].encode() + b"\0")
                               for mark in expected["bookmarks"]]
    assert found.descriptors == [
        (each["id"], each["line"], int(each["color"], 16), ["event", "block", "value"].index(each["type"]),
         each["status"], each["name"], each["file"]) for each in expected["descriptors"]]

    export(tickline, "out.prof", to="again.prof")
    assert Path("again.prof").read_bytes() == Path("out.prof").read_bytes()


def test_parents_are_found_across_many_records(tickline):
    """Each frame holds more blocks than are read at once."""
    leaves, blocks = 70_000, []
    for start in (1000, 1_000_000):
        blocks += [("leaf", start + 2 + 10 * i, start + 5 + 10 * i) for i in range(leaves)]
        blocks += [("middle", start + 1, start + 10 * leaves), ("outer", start, start + 10 * leaves + 4)]
    write("any.name", blocks)
    report = tickline.report("any.name")
    assert {span["name"]: (span["calls"], span["self_ns"]) for span in report.spans()} == {
        "leaf": (2 * leaves, 6 * leaves), "middle": (2, 14 * leaves - 2), "outer": (2, 10)}
    assert [(each.name, each.begin, each.end) for each in export(tickline, "any.name")[0].blocks()] == blocks


@pytest.mark.parametrize("stored", [(1010, 1020), (1050, 2025), (2025, 5000)],
                         ids=["past", "across", "future"])
def test_a_block_with_times_of_its_own_leaves_its_neighbours_nested(tickline, stored):
    write("a.prof", [("frame", 1000, 1100), ("child", 2010, 2020), ("stored", *stored),
                     ("frame", 2000, 2100)])
    report = tickline.report("a.prof")
    assert report.span("stored")["total_ns"] == stored[1] - stored[0]
    assert (report.span("frame")["total_ns"], report.span("frame")["self_ns"]) == (200, 190)
    assert len(export(tickline, "a.prof")[0].blocks()) == 4


@pytest.mark.parametrize("begin", [0, 9000], ids=["started over the network", "enabled twice"])
def test_time_starts_at_the_earliest_record(tickline, begin):
    write("a.prof", [("first", 5000, 5100), ("second", 9000, 9100)], begin)
    assert tickline.report("a.prof", "--until", "1us").names() == {"first"}


@pytest.mark.parametrize("sample", ["game-1.2.0", "game-bookmarks-2.1"])
def test_a_cut_off_file_gives_what_is_whole(tickline, sample):
    data = (CAPTURES / f"{sample}.prof").read_bytes()
    calls = []
    for size in [*range(72, len(data), 131), len(data) - 1]:
        Path("cut.prof").write_bytes(data[:size])
        report = tickline.report("cut.prof")
        assert not report["complete"] and "cut off" in report["warnings"][0]
        calls.append(report.calls())
    assert calls == sorted(calls)
    assert calls[-1] >= sum(block["count"] for block in expected_of(sample)["blocks"].values()) - 1
    Path("cut.prof").write_bytes(data[:40])
    tickline("report", "cut.prof").assert_error(1, "cut.prof", "cut off inside its header")


@pytest.mark.parametrize("offset, calls", [(0, 1), (2 + 7, 2), (2 + 19, 2)],
                         ids=["size", "begin", "descriptor"])
def test_a_damaged_record_is_reported(tickline, offset, calls):
    write("a.prof", [("block", 1000 + 100 * i, 1050 + 100 * i) for i in range(3)])
    data = bytearray(Path("a.prof").read_bytes())
    data[-4 - 2 * 23 + offset] ^= 4
    Path("a.prof").write_bytes(data)
    report = tickline.report("a.prof")
    assert report.calls() == calls
    assert not report["complete"] and "damaged in 1 place" in report["warnings"][0]


@pytest.mark.parametrize("sample", ["game-2.1", "values-2.1"])
def test_flipped_bytes_give_an_error_or_a_sound_export(tickline, sample):
    data = (CAPTURES / f"{sample}.prof").read_bytes()
    exported = 0
    for offset in [*range(3, 72, 4), *range(72, len(data), 97)]:
        Path("bad.prof").write_bytes(data[:offset] + bytes([data[offset] ^ 0xff]) + data[offset + 1:])
        result = tickline("export", "bad.prof", "--to", "easy", "-o", "out.prof")
        assert result.status == 0 or (result.status == 1 and result.err.startswith("tickline: ")), offset
        if result.status == 0:
            assert tickline.report("out.prof")["complete"], offset
            exported += 1
    assert exported > 40
