"""tickline diff, on captures whose figures are known."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from support.scripted import line, write_capture
from support.tickline import MS

US = 1000
SPEEDS = [1, 1.02, 0.99, 1.01, 0.98]


def spans(name, median, calls=400, spread=0.1, what="span", **identity):
    """Evenly spread around the median."""
    return "".join(line(what, name, 1, median * (1 + spread * (2 * i / calls - 1)), **identity)
                   for i in range(calls))


def others(factor=1.0):
    return "".join(spans(f"other{i}", (i + 5) * US * factor) for i in range(6))


def samples(**counts):
    return "".join(line("sample", name, count, MS) for name, count in counts.items())


class Comparison:
    def __init__(self, result):
        self.status, self.err, self.json = result.status, result.err, json.loads(result.out)
        self.warnings = " ".join(self.json["warnings"])

    def verdicts(self, section="spans"):
        return {row.get("symbol", row["name"]): row["verdict"] for row in self.json[section]}

    def changed(self, section="spans"):
        return {name: verdict for name, verdict in self.verdicts(section).items() if verdict != "noise"}


@pytest.fixture
def diff(tickline, build):
    """Writes `old` and `new`, and compares them with a gate. A list of scripts makes a folder of runs."""
    def compare(old, new, limit=10):
        for name, side in (("old", old), ("new", new)):
            shutil.rmtree(name) if Path(name).is_dir() else Path(name).unlink(missing_ok=True)
            if isinstance(side, str):
                write_capture(build, name, side)
                continue
            Path(name).mkdir()
            for number, script in enumerate(side):
                write_capture(build, f"{name}/{number}.tick", script)
        return Comparison(tickline("diff", "old", "new", "--json", "--fail-over", limit))
    return compare


def test_a_slowdown_of_30_percent_fails_the_gate_by_name(diff, tickline):
    found = diff(spans("parse", 10 * US) + others(), others() + spans("parse", 13 * US))
    assert (found.status, found.changed(), found.json["failed"]) == (1, {"parse": "worse"}, True)
    assert re.fullmatch(r"tickline: parse is worse by more than 10%: its median went from .*\n", found.err)
    row = found.json["spans"][0]
    assert 0 < row["least_percent"] < row["change_percent"] < row["most_percent"] < 60
    assert row["change_percent"] == pytest.approx(30, abs=2)
    assert re.search(r"worse .* \+(29|30|31)% .* 400 +app +parse\n", tickline.output("diff", "old", "new"))
    assert tickline("diff", "old", "new", "--fail-over", "35%").status == 0


def test_a_stall_does_not_make_a_slowdown_look_small(diff):
    rest = others() + line("span", "other0", 1, 900 * MS)
    found = diff(rest + spans("parse", 10 * US), rest + spans("parse", 13 * US))
    assert found.changed() == {"parse": "worse"}


def test_a_speedup_passes_and_is_no_slowdown_of_the_rest(diff):
    found = diff(others() + spans("same", 9 * US), others(0.5) + spans("same", 9 * US))
    assert (found.status, found.verdicts()["same"]) == (0, "noise")
    found = diff(others() + spans("parse", 13 * US), others() + spans("parse", 9 * US))
    assert (found.status, found.changed()) == (0, {"parse": "better"})


@pytest.mark.parametrize("factor", [1.5, 2.6])
def test_other_rows_are_no_excuse(diff, factor):
    found = diff(others(), others(factor))
    assert (found.status, set(found.verdicts().values())) == (1, {"worse"})


def test_rows_that_got_faster_do_not_hide_one_that_got_slower(diff):
    def scattered(factors):
        return "".join(spans(f"job{i}", 10 * US * factor) for i, factor in enumerate(factors))
    found = diff(scattered([1] * 7), scattered([0.5, 0.6, 0.9, 1, 1.1, 1.1, 1.4]))
    assert found.verdicts()["job6"] == "worse"


def test_a_few_fast_calls_are_no_excuse(diff):
    found = diff(others() + line("span", "f", 400, 50 * US),
                 others() + line("span", "f", 40, 50 * US) + line("span", "f", 360, 90 * US))
    assert (found.status, found.changed()) == (1, {"f": "worse"})


@pytest.mark.parametrize("program", [
    lambda factor: "".join(line("span", f"f{row}", 20, 5 * US * factor) for row in range(300)),
    lambda factor: line("span", "main", 1, 200 * MS * factor) + line("span", "tiny", 5000, 20),
    lambda factor: line("frame", "frame", 4, 16 * MS * factor),
    lambda factor: spans("frame", 16 * MS * factor, calls=15, spread=0.9, what="frame"),
    lambda factor: samples(**{f"f{row}": round(2 * factor) for row in range(15)}),
    lambda factor: line("sample", "read", round(60 * factor), MS, module="[kernel]"),
    lambda factor: line("metadata", "command", 1, 0, "app") + line("blocked", "", 9, 9 * MS * factor),
    lambda factor: "".join(line("span", f"f{i}", round(60 / factor), 5 * US * factor) for i in range(300)),
    lambda factor: line("span", "nap", 99, 3 * MS * factor) + samples(f=4) + line("preempted", "", 9, MS),
], ids=["many small spans", "one long call", "few frames", "uneven frames", "few samples", "system calls",
        "waits", "stopped by a timer", "sleeping on a busy machine"])
def test_one_run_never_passes_a_program_that_is_50_percent_slower(diff, program):
    assert diff(program(1), program(1)).status == 0
    found = diff(program(1), program(1.5))
    assert found.status == 1 and "worse by more than 10%" in found.err
    assert diff(program(1), program(1.5), limit=60).status == 0


def test_a_slower_program_fails_the_gate_even_if_noise_could_explain_it(diff):
    found = diff(samples(f=400), samples(f=500))
    assert (found.status, found.changed("functions")) == (1, {"[all]": "unknown"})
    assert "[all] seems worse" in found.err and "more runs" in found.err


def test_slower_frames_fail_the_gate_though_no_zone_changed(diff, tickline, build, linking):
    found = diff(*(others() + spans("frame", frame * MS, what="frame") for frame in (2, 6)))
    assert (found.status, found.changed(), found.changed("frames")) == (1, {}, {"frame": "worse"})
    assert found.json["frames"][0]["change_percent"] == pytest.approx(200, abs=5)
    program = build("diff/slower_frames.c", *linking["shared"])
    for name, added in (("before", 0), ("after", 50_000)):
        assert tickline.record([program, added], "-o", name).status == 0
    found = Comparison(tickline("diff", "before", "after", "--json", "--fail-over", 10))
    row, = found.json["frames"]
    assert (found.status, row["over_limit"], row["new"]["frames"]) == (1, True, 39)


def test_a_slower_minority_of_calls_fails_the_gate(diff):
    def capture(slow_calls, slow):
        return others() + spans("serve", 20 * US, 2000) + line("span", "serve", slow_calls, slow)
    found = diff(capture(60, 60 * US), capture(60, 180 * US))
    assert (found.status, found.changed(), found.changed("spans_p99")) == (1, {}, {"serve": "worse"})
    assert "its p99 went from" in found.err
    found = diff(capture(8, 60 * US), capture(8, 20 * MS))
    assert (found.status, found.changed("spans_p99")) == (1, {})
    assert found.changed("spans_mean") == {"serve": "worse"}


def test_runs_show_a_change_that_one_run_cannot(diff, tickline):
    old, new = ([others(speed) + spans("parse", 10 * US * speed * factor) for speed in SPEEDS]
                for factor in (1, 1.15))
    assert diff(old[0], new[0]).status == 0
    found = diff(old, new)
    assert (found.status, found.changed()) == (1, {"parse": "worse"})
    row = found.json["spans"][0]
    assert (row["old"]["calls"], row["old"]["p50_ns"]) == (400, pytest.approx(10 * US, rel=0.01))
    assert row["change_percent"] == pytest.approx(15, abs=1.5)
    assert "5 runs against 5: the noise is estimated" in tickline.output("diff", "old", "new")
    assert tickline("diff", "old", "new", "--fail-over", 20).status == 0


def test_runs_that_scatter_widen_the_noise(diff):
    def runs(*factors):
        return [others() + spans("moody", 10 * US * factor) for factor in factors]
    assert diff(runs(1, 1, 1, 1, 1), runs(1.4, 1.4, 1.4, 1.4, 1.4)).changed() == {"moody": "worse"}
    assert not diff(runs(0.6, 0.8, 1, 1.3, 1.7), runs(0.7, 1.1, 1.4, 1.6, 2)).changed()


def test_a_disturbed_run_neither_makes_a_change_nor_hides_one(diff):
    def runs(factor, last):
        return [others(speed * factor) for speed in [*SPEEDS[:4], last]]
    found = diff(runs(1, 1), runs(1, 2))
    assert (found.status, found.changed()) == (0, {})
    assert "1 of the 5 runs of NEW ran much slower" in found.warnings
    assert set(diff(runs(1, 2), runs(1.2, 1)).verdicts().values()) == {"worse"}


def test_a_slow_spell_over_most_runs_is_judged_by_the_fastest(diff):
    def runs(*counts):
        return [samples(f=count) for count in counts]
    found = diff(runs(1000, 1300, 1600, 1650, 1700), runs(1200, 1210, 1230, 1900, 2000))
    assert found.status == 1 and "rose by 20% from fastest run to fastest run" in found.err
    assert diff(runs(1000, 1010, 1020, 1100, 1700), runs(1010, 1200, 1300, 1400, 1450)).status == 0
    assert diff(runs(1000, 1010, 1020, 1030, 1040), runs(1000, 2000, 2000, 2000, 2000)).status == 1


def test_runs_that_waited_for_a_cpu_are_no_slowdown(diff):
    def runs(*waits):
        return [line("metadata", "command", 1, 0, "app") + samples(f=80) + line("span", "f", 80, MS)
                + line("preempted", "", wait, MS) for wait in waits]
    assert diff(runs(0, 1, 80, 80, 81), runs(80, 79, 80, 82, 80)).status == 0


def test_runs_judge_a_function_that_is_called_once(diff):
    old, new = ([others() + line("span", "load", 1, 2 * MS * speed * factor) for speed in SPEEDS]
                for factor in (1, 1.2))
    assert diff(old, new).changed() == {"load": "worse"}


def test_runs_show_how_allocations_vary(diff):
    def runs(*counts):
        return [line("block", "queue", count, 500) for count in counts]
    assert diff(runs(100, 160, 130, 80, 110), runs(150, 90, 170, 140, 120)).status == 0
    assert diff(runs(100, 100, 100), runs(112, 112, 112)).status == 1


@pytest.mark.parametrize("old_runs, new_runs", [(5, None), (None, 5), (1, 2), (2, 2), (3, 8)])
def test_files_and_folders_mix(diff, old_runs, new_runs):
    def side(runs, factor):
        return [others(factor * SPEEDS[i % 5]) for i in range(runs)] if runs else others(factor)
    found = diff(side(old_runs, 1), side(new_runs, 1))
    assert (found.status, found.changed()) == (0, {})
    assert found.json["runs"] == {"old": old_runs or 1, "new": new_runs or 1}
    assert diff(side(old_runs, 1), side(new_runs, 1.5)).status == 1


def test_runs_that_were_recorded_differently_are_named(diff):
    whole, lossy = samples(f=100), samples(f=10) + line("loss", "", 1, 7)
    found = diff([whole, whole, lossy, lossy, others()], [whole] * 3)
    assert (found.status, found.json["functions"][0]["old"]["samples"]) == (0, 100)
    assert "only 4 of the 5 runs of OLD have samples" in found.warnings
    assert "2 of the 5 runs of OLD are partial" in found.warnings and found.warnings.count("were lost") == 1


def test_a_folder_holds_whole_captures_and_nothing_else(diff, tickline):
    def refused(*words):
        result = tickline("diff", "old", "new", "--json")
        return (result.status, result.out) == (1, "") and all(word in result.err for word in words)
    diff([others()] * 3, [others()] * 3)
    whole = Path("new/0.tick").read_bytes()
    Path("new/.gitkeep").touch()
    Path("new/0.tick.old").write_bytes(whole)
    assert json.loads(tickline.output("diff", "old", "new/", "--json"))["runs"]["new"] == 3
    middle = len(whole) // 2
    damaged = whole[:middle] + b"\xff" * 8 + whole[middle + 8:]
    for content in (b"some notes about these runs", b"", whole[:-20], damaged):
        Path("new/stray").write_bytes(content)
        assert refused("new/stray", "whole captures and nothing else")
    Path("new/stray").unlink()
    Path("new/inner").mkdir()
    assert refused("new/inner is not a file")
    tickline("diff", "new/inner", "old").assert_error(1, "new/inner holds no capture")


@pytest.mark.parametrize("old, new, verdict", [
    (line("span", "f", 9000, 20), line("span", "f", 9000, 30), "noise"),
    (line("span", "f", 51, US) + line("span", "f", 49, 90 * US),
     line("span", "f", 49, US) + line("span", "f", 51, 90 * US), "noise"),
    (spans("f", 90 * US), spans("f", 90 * US) + line("span", "f", 2, 3 * MS), "noise"),
    (line("span", "f", 3, MS), line("span", "f", 3, 2 * MS), "unknown"),
    (spans("f", 300, calls=50), spans("f", 900, calls=50), "small"),
], ids=["one step of the clock", "two humps", "outliers", "few calls", "tiny row"])
def test_what_one_run_cannot_show_passes(diff, old, new, verdict):
    found = diff(others() + old, others() + new)
    assert (found.status, found.verdicts()["f"]) == (0, verdict)


def test_a_slowdown_shows_beside_a_fast_path_and_in_a_wide_distribution(diff):
    def capture(factor):
        return (others() + line("span", "cached", 100, US) + spans("cached", 20 * US * factor)
                + spans("wide", 20 * US * factor, calls=1000, spread=0.6))
    assert diff(capture(1), capture(1.3)).changed() == {"cached": "worse", "wide": "worse"}


def test_a_function_that_moved_in_its_source_file_is_the_same(diff):
    def capture(shift, count):
        return (line("block", "make", count, 500, f"a.c:{10 + shift}")
                + line("block", "make", 900, 500, f"b.c:{shift}"))
    rows = diff(capture(1, 100), capture(7, 130)).json["allocated_bytes"]
    verdicts = {row["file"]: row["verdict"] for row in rows if row["name"] == "make"}
    assert verdicts == {"a.c:11": "worse", "b.c:1": "noise"}


def test_waiting_for_a_cpu_excuses_long_calls_only(diff):
    def capture(factor):
        return (others() + spans("long", 10 * MS * factor, 15) + spans("short", 90 * US * factor)
                + samples(f=200))
    assert diff(capture(1), capture(1.6)).changed() == {"long": "worse", "short": "worse"}
    found = diff(capture(1), capture(1.6) + line("preempted", "", 40, 4 * MS))
    assert found.changed() == {"short": "worse"} and "NEW waited for a CPU 80%" in found.warnings


def test_hundreds_of_rows_drawn_alike_raise_no_alarm(diff):
    generator = random.Random(1)

    def draw():
        calls = [line("span", f"f{row}", 1, generator.lognormvariate(16, 0.5))
                 for row in range(200) for _ in range(30)]
        return "".join(calls) + samples(**{f"f{row}": round(generator.gauss(100, 10)) for row in range(200)})
    found = diff(draw(), draw(), limit=0.1)
    assert (found.status, found.changed(), found.changed("functions")) == (0, {}, {})


def test_samples_need_enough_counts(diff):
    assert not diff(samples(hot=30, rest=90), samples(hot=39, rest=90, rare=2)).changed("functions")
    found = diff(samples(hot=4000, rest=9000), samples(hot=5400, rest=9000))
    assert (found.status, found.changed("functions")) == (1, {"hot": "worse"})


def test_a_new_hot_function_shows_in_the_sum(diff):
    found = diff(samples(a=500, b=500), samples(a=500, b=500, added=900))
    assert (found.status, found.changed("functions")) == (1, {"added": "new", "[all]": "worse"})


def test_rows_are_matched_by_name_module_and_signature(diff):
    def overloads(module, slow):
        return (spans("f", 10 * US, symbol="f(int)", module=module)
                + spans("f", slow * US, symbol="f(char)", module=module))
    found = diff(overloads("libx.so.1", 40) + others() + spans("was", US) + spans("g", US, symbol="g(int)"),
                 spans("is", US) + spans("g", US, symbol="g(long)") + others() + overloads("libx.so.2", 80))
    assert found.changed() == {"f(char)": "worse", "was": "gone", "is": "new",
                               "g(int)": "gone", "g(long)": "new"}
    assert "f(char) is worse" in found.err
    both = spans("a", US, module="liba") + spans("b", US, module="libb")
    found = diff(both + spans("init", US, module="liba"), both + spans("init", 9 * US, module="libb"))
    assert [(row["module"], row["verdict"]) for row in found.json["spans"] if row["name"] == "init"] == [
        ("libb", "new"), ("liba", "gone")]


def test_changed_call_counts_are_shown(diff, tickline):
    assert diff(others() + spans("poll", US, 100), others() + spans("poll", US, 1200)).status == 0
    assert re.search(r"100 -> 1,200 +app +poll\n", tickline.output("diff", "old", "new"))


def test_a_new_leak_fails_the_gate(diff):
    found = diff(line("block", "load", 100, 500), line("leak", "load", 100, 500))
    assert (found.changed("allocated_bytes"), found.verdicts("leaked_bytes")["load"]) == ({}, "worse")
    assert "load is worse by more than 10%: its leaked bytes" in found.err


def test_a_real_program_s_allocations_are_compared_exactly(tickline, build):
    for name, count, flag in (("old", 1000, "-O2"), ("new", 1300, "-O1")):
        recorded = tickline.record([build("diff/growing.c", flag), count],
                                   "--heap", "--sample", "0", "-o", name)
        assert recorded.status == 0, recorded.err
    found = Comparison(tickline("diff", "old", "new", "--json", "--fail-over", 25))
    assert (found.status, found.changed("allocations")) == (1, {"grows": "worse", "[all]": "worse"})
    row, = [row for row in found.json["allocated_bytes"] if row["over_limit"]]
    assert (row["name"], row["old"]["bytes"], row["new"]["bytes"]) == ("grows", 100_000, 130_000)
    assert "the commands differ" in found.warnings


def test_sums_of_a_partial_capture_are_lower_bounds(diff):
    few, many, loss = line("block", "load", 100, 500), line("block", "load", 200, 500), line("loss", "", 1, 7)
    found = diff(others() + few + loss, others() + many)
    assert (found.status, found.verdicts("allocated_bytes")["load"]) == (0, "unknown")
    assert "OLD: 7 events were lost" in found.warnings
    assert diff(few, many + loss).verdicts("allocated_bytes")["load"] == "worse"


def test_a_gate_with_nothing_to_judge_fails(diff, tickline):
    found = diff(others(), samples(f=100))
    assert found.status == 1 and "nothing to judge" in found.err
    assert "only OLD has spans" in found.warnings and "only NEW has samples" in found.warnings
    assert "Nothing could be judged" in tickline.output("diff", "old", "new")


def test_names_stay_text(diff, tickline):
    diff(spans("%s\x1b[2J", US), spans("%s\x1b[2J", 2 * US))
    result = tickline("diff", "old", "new", "--fail-over", 10)
    assert "%s" in result.out and "%s" in result.err and "\x1b" not in result.out + result.err


def test_bad_input_is_no_verdict(diff, tickline):
    diff(others(), others())
    Path("junk").write_text("no capture at all, just some words in a file")
    tickline("diff", "old", "junk", "--fail-over", 10).assert_error(1, "junk")
    tickline("diff", "absent", "new", "--json").assert_error(1, "absent")
    for arguments in (["old"], ["old", "new", "new"], ["old", "new", "--fail-over", "ten"]):
        assert tickline("diff", *arguments).status == 2
