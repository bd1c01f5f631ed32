"""export --to pprof and --to folded."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from support import prof_file
from support.machine import require
from support.pprof_file import Profile
from support.process import succeed
from support.profiled import recording
from support.programs import need


@pytest.fixture
def plain(tickline, build, public_directory):
    return recording(tickline, build, public_directory)


@pytest.fixture
def sampled(plain):
    require("samples and waits")
    return plain


def pprof(tickline, capture, weight, *flags):
    tickline.output("export", capture, "--to", "pprof", "--weight", weight, "-o", "out.pb.gz", *flags)
    return Profile(Path("out.pb.gz").read_bytes())


def folded(tickline, capture, weight):
    tickline.output("export", capture, "--to", "folded", "--weight", weight, "-o", "out.folded")
    lines = [line.rsplit(" ", 1) for line in Path("out.folded").read_text().splitlines()]
    assert len(dict(lines)) == len(lines)
    return {stack: int(weight) for stack, weight in lines}


def assert_spans_match(profile, report):
    assert profile.flat("calls") == {span["name"]: span["calls"] for span in report.spans() if span["calls"]}
    for span in report.spans():
        # Each sample is rounded to a nanosecond.
        assert abs(profile.flat("time")[span["name"]] - span["self_ns"]) <= len(profile.samples)


@pytest.mark.parametrize("flags", [(), ("--thread", "assistant"), ("--since", "15ms", "--until", "10s")])
def test_totals_are_the_reports(tickline, sampled, flags):
    capture, _ = sampled
    report = tickline.report(capture, *flags)
    cpu, waits = report["samples"], report["off_cpu"]
    profile = pprof(tickline, capture, "samples", *flags)
    assert (profile.total("samples"), profile.total("cpu")) == (cpu["count"], cpu["cpu_ns"])
    profile = pprof(tickline, capture, "blocked", *flags)
    assert (profile.total("contentions"), profile.total("delay")) == (waits["blocked"], waits["blocked_ns"])
    profile = pprof(tickline, capture, "wall", *flags)
    assert profile.total("wall", state="running") == cpu["cpu_ns"]
    assert profile.total("wall", state="blocked") == waits["blocked_ns"]
    assert profile.total("wall", state="preempted") == waits["preempted_ns"]
    assert_spans_match(pprof(tickline, capture, "spans", *flags), report)


def test_heap_has_what_was_allocated_and_what_is_left(tickline, plain):
    capture, report = plain
    profile = pprof(tickline, capture, "allocations")
    figures = {"alloc_objects": "allocations", "alloc_space": "bytes", "inuse_objects": "leaked_allocations",
               "inuse_space": "leaked_bytes", "peak_space": "peak_bytes"}
    assert {kind: profile.total(kind) for kind in profile.types} == {
        kind: report["heap"][key] for kind, key in figures.items()}
    assert [profile.flat(kind)["allocate"] for kind in profile.types[:4]] == [10, 10000, 1, 1000]


def test_samples_have_lines_inlining_mappings_and_threads(tickline, build, sampled):
    capture, report = sampled
    profile = pprof(tickline, capture, "samples")
    sample = next(sample for sample in profile.samples if sample.stack[-3:] == ["assist", "burn", "spin"])
    thread = next(thread for thread in report["threads"] if thread["name"] == "assistant")
    assert sample.labels == {"process": "profiled", "thread": "assistant",
                             "pid": thread["pid"], "tid": thread["tid"]}
    location = profile.locations[sample.locations[0]]
    inlined, host = [(Path(profile.strings[profile.functions[line.function_id].filename]), line.line)
                     for line in location.line]
    assert inlined[0].name == "spin.h"
    assert "spin(40)" in host[0].read_text().splitlines()[host[1] - 1]
    mapping = profile.mappings[location.mapping_id]
    program = build("export/profiled.c")
    assert mapping.id == profile.raw.mapping[0].id and profile.strings[mapping.filename] == str(program)
    assert f"Build ID: {profile.strings[mapping.build_id]}\n" in succeed(["readelf", "-n", program])


def test_go_reads_every_weight(tickline, sampled):
    command = [need("go"), "tool", "pprof", "-top", "-nodefraction=0", "-sample_index=0", "out.pb.gz"]
    for weight in "samples", "spans", "blocked", "allocations", "wall":
        profile = pprof(tickline, sampled[0], weight)
        rows = re.findall(r"^ *(\d+) +\S+% +\S+% +\d+ +\S+% +(.*?)(?: \((?:partial-)?inline\))?$",
                          succeed(command, env=os.environ), re.MULTILINE)
        flat = Counter()
        for count, name in rows:
            flat[name] += int(count)
        assert +flat and +flat == +profile.flat(profile.types[0])


def test_folded_keeps_recursion_and_marks_waits(tickline, sampled):
    capture, report = sampled
    assert {"descend;descend;descend;burn", "assist;burn"} <= set(folded(tickline, capture, "spans"))
    stacks = folded(tickline, capture, "samples")
    assert sum(stacks.values()) == report["samples"]["cpu_ns"]
    assert any(stack.endswith(";main;descend;descend;descend;burn;spin") for stack in stacks)
    waits = [ns for stack, ns in folded(tickline, capture, "wall").items() if stack.endswith(";[blocked]")]
    assert sum(waits) == report["off_cpu"]["blocked_ns"]
    assert sum(folded(tickline, capture, "allocations").values()) == report["heap"]["bytes"]


def test_deep_and_unfinished_calls_say_so(tickline, build, public_directory):
    capture, report = recording(tickline, build, public_directory, "deep")
    profile = pprof(tickline, capture, "spans")
    assert_spans_match(profile, report)
    assert [sample.stack for sample in profile.samples if "state" in sample.labels] == [["leave_early"]]
    assert profile.total("calls", state="unfinished") == 1
    deepest = next(sample.stack for sample in profile.samples if sample.stack[-1] == "burn")
    assert deepest == ["leave_early", *["descend"] * 997, "[callers left out]", "burn"]
    said = tickline("export", capture, "--to", "folded", "--weight", "spans", "-o", "out.folded").err
    for words in "1 call had not finished", "shortened to 1000":
        assert words in said and words in "".join(profile.comments)
    assert "leave_early;[unfinished] " in Path("out.folded").read_text()


def test_names_stay_text(tickline):
    names = ["a;b", "two\nlines", '="x", y', "level 2", "bad ~~~~~"]
    prof_file.write("in.prof", [(name, 1000 + 100 * i, 1010 + 100 * i) for i, name in enumerate(names)])
    Path("in.prof").write_bytes(Path("in.prof").read_bytes().replace(b"~~~~~", b"\xff\xfe \xc3\xa9"))
    common = [r"two\x0alines", '="x", y', r"bad \xff\xfe é"]
    assert pprof(tickline, "in.prof", "spans").flat("time") == dict.fromkeys([*common, "a;b", "level 2"], 10)
    assert folded(tickline, "in.prof", "spans") == dict.fromkeys([*common, r"a\x3bb", r"level\x202"], 10)


def test_samples_without_a_period_are_counted(tickline):
    capture = prof_file.CAPTURES / "cli-primes.syscap"
    profile = pprof(tickline, capture, "samples")
    assert profile.types == ["samples"]
    assert profile.total("samples") == tickline.report(capture)["samples"]["count"]
    tickline("export", capture, "--to", "pprof", "--weight", "wall", "-o", "x").assert_error(1, "no period")


def test_nothing_to_export_leaves_no_file(tickline):
    prof_file.write("in.prof", [("a", 1000, 2000)])
    export = ["export", "in.prof", "-o", "x", "--to"]
    tickline(*export, "pprof", "--weight", "allocations").assert_error(1, "no allocations", "--heap")
    tickline(*export, "folded", "--since", "500ns").assert_error(1, "selection has no spans")
    assert tickline(*export, "svg", "--weight", "wall").status == 2
    assert os.listdir() == ["in.prof"]
    tickline("export", "in.prof", "--to", "pprof", "-o", "/dev/full").assert_error(1, "no space")
