"""Sysprof's files and its collector, checked against its own library."""

import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support.process import succeed
from support.prof_file import CAPTURES
from support.programs import need_file

FILES = sorted(path.stem for path in CAPTURES.glob("*.syscap"))


@pytest.fixture
def sysprof(build):
    need_file("/usr/include/sysprof-4")
    return lambda name: build(f"sysprof/{name}.c")


def read_back(tickline, sysprof, source):
    tickline.output("export", source, "--to", "sysprof", "-o", "out.syscap")
    facts = defaultdict(list)
    for line in succeed([sysprof("dump"), "out.syscap"]).splitlines():
        kind, *fields = line.split("\t")
        facts[kind].append(fields)
    return facts


def expected(name):
    return json.loads((CAPTURES / f"{name}.expected.json").read_text())


@pytest.mark.parametrize("round_trip", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_its_answers(tickline, name, round_trip):
    path, want = CAPTURES / f"{name}.syscap", expected(name)
    if round_trip:
        tickline.output("export", path, "--to", "sysprof", "-o", path := Path("out.syscap"))
    report = tickline.report(path)
    assert report["complete"]
    assert {span["name"]: {"count": span["calls"], "total_ns": span["total_ns"]}
            for span in report.spans() if span["kind"] == "mark"} == want["marks"]
    assert report.names() - set(want["marks"]) == {trace["function"] for trace in want.get("traces", [])}
    assert sorted((c["name"], c["count"], c["last"]) for c in report.get("counters", []) if c["count"]) \
        == sorted((c["name"], len(c["values"]), c["values"][-1]) for c in want["counters"] if c["values"])
    samples = report.get("samples", {"count": 0, "functions": []})
    assert samples["count"] == sum(want["samples"]["by_pid_tid"].values())
    found = {function["name"]: (function["self"], function["total"]) for function in samples["functions"]}
    for function, total in want["samples"]["inclusive"].items():
        if function != "(unnamed)":
            assert found[function] == (want["samples"]["self"].get(function, 0), total)


@pytest.mark.parametrize("name", FILES)
def test_sysprof_reads_a_converted_file_back(tickline, sysprof, name):
    facts, want = read_back(tickline, sysprof, CAPTURES / f"{name}.syscap"), expected(name)
    assert dict(facts["jit"]) == want["jitmap"]
    assert Counter(mark for mark, _ in facts["mark"]) \
        == {mark: row["count"] for mark, row in want["marks"].items()}
    assert sorted(facts["log"]) \
        == sorted([str(log["severity"]), log["domain"], log["message"]] for log in want["logs"])
    assert sum(int(size) for size, in facts["allocation"]) == want["allocations"]["bytes"]
    ids = {(category, counter): number for number, category, counter in facts["counter"]}
    for counter in want["counters"]:
        own = ids[counter["category"], counter["name"]] if counter.get("id_is_shared") else str(counter["id"])
        assert counter["values"] == [int(whole) if counter["type"] == "int64" else float(real)
                                     for number, whole, real in facts["value"] if number == own]


def test_sysprof_reads_our_samples_and_calls(tickline, sysprof):
    program = ["/usr/bin/python3", "-c", "for i in range(3000000): pass"]
    report = tickline.profile(program, "-f", "Py_RunMain")
    facts = read_back(tickline, sysprof, "capture.tick")
    names = dict(facts["jit"])
    assert len(facts["sample"]) == report["samples"]["count"]
    assert any("Py_RunMain" in map(names.get, stack) for stack in facts["sample"])
    assert [mark for mark, _ in facts["mark"]] == ["python3/Py_RunMain"]


def test_a_broken_file_keeps_what_is_whole(tickline):
    whole = (CAPTURES / "writer-2026.syscap").read_bytes()
    for data, words in [(whole[:30001], "cut off"), (whole + bytes(32), "impossible length")]:
        Path("bad").write_bytes(data)
        report = tickline.report("bad")
        assert not report["complete"] and report.calls("gfx/frame") and words in " ".join(report["warnings"])
    Path("bad").write_bytes(whole[:100])
    assert "cut off inside its header" in tickline("report", "bad").err


@pytest.mark.parametrize("name", ["cli-primes", "writer-2026-bigendian"])
def test_damage_anywhere_is_survived(tickline, name):
    chance = random.Random(1)
    for _ in range(15):
        data = bytearray((CAPTURES / f"{name}.syscap").read_bytes())
        for _ in range(40):
            data[chance.randrange(4, len(data))] = chance.randrange(256)
        Path("bad").write_bytes(data)
        tickline.output("export", "bad", "--to", "sysprof", "-o", "out.syscap")
        assert tickline.report("bad")["schema"] == tickline.report("out.syscap")["schema"]


@pytest.mark.parametrize("through_shell", [False, True])
def test_the_collector_is_received(tickline, sysprof, through_shell):
    if through_shell:
        report = tickline.profile(["sh", "-c", sysprof("collector")], "--sysprof")
    else:
        report = tickline.profile([sysprof("collector")], "--sample", "999")
    assert report.calls("demo/first") == report.calls("demo/second") == 1000
    assert {c["name"]: (c["count"], c["last"]) for c in report["counters"] if c["category"] == "Demo"} \
        == {"first": (1000, 1000), "second": (1000, 1000)}
    assert sorted(read_back(tickline, sysprof, "capture.tick")["log"]) \
        == [["16", "demo", "first"], ["16", "demo", "second"]]


def test_a_library_with_the_collector_is_noticed(tickline, sysprof):
    library = Path("libwork.so").resolve()
    sysprof("collector")
    succeed(["gcc", "-shared", "-fPIC", CAPTURES.parent / "programs/sysprof/collector.c",
             "-lsysprof-capture-4", "-o", library])
    succeed(["gcc", library, "-o", "program"])
    assert tickline.profile(["./program"], "--sample", "0").calls("demo/first") == 1000


def test_other_programs_are_offered_nothing(tickline):
    assert "SYSPROF" not in tickline.record(["env"], "--sample", "0").out


def test_the_program_outlives_the_recorder(tickline, sysprof):
    assert tickline.record([sysprof("collector"), "orphan"], "--sample", "0").out == "done\n"
