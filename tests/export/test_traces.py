"""export --to perfetto, chrome and tick."""

import os
import resource
import signal
from collections import Counter
from pathlib import Path

import pytest
from support.prof_file import CAPTURES, write
from support.programs import ROOT
from support.tick_file import DIGEST, SPANS, flipped, payloads
from support.trace_file import read_chrome, read_perfetto

SPAN_KINDS = ("hook", "zone", "method", "mark")
PROF = CAPTURES / "game-2.1.prof"
SYSCAP = CAPTURES / "cli-primes.syscap"


@pytest.fixture(scope="module")
def recorded(tickline, build, linking, tmp_path_factory):
    """Records each program once."""
    directory = tmp_path_factory.mktemp("traces")
    recipes = {
        "game": (ROOT / "examples/game/game.c", [*linking["static"], "-lm"], [], []),
        "coroutines": ("awkward/coroutines.c", [], [], ["-f", "coroutines!*"]),
        "exit": ("awkward/end_exit.c", [], [], ["-f", "end_exit!*"]),
        "calls": (ROOT / "bench/programs/calls.c", [], [100000], ["-f", "main", "-f", "work"]),
        "flight": (ROOT / "bench/programs/calls.c", [], [1000],
                   ["-f", "main", "-f", "work", "--keep", "1s", "--trigger", "main>1us"]),
        "arguments": ("arguments/kept.c", [], [],
                      ["--arg", "factorial@arg0", "--arg", "factorial@ret", "--arg", "handle@arg2:str"]),
    }

    def capture(name):
        path = directory / f"{name}.tick"
        source, flags, arguments, options = recipes[name]
        if not path.exists():
            tickline.record([build(str(source), *flags), *arguments], "-o", path, *options)
        return path
    return capture


@pytest.fixture(params=["perfetto", "chrome"])
def trace_of(request, tickline):
    def export(*arguments):
        tickline.output("export", *arguments, "--to", request.param, "-o", "trace")
        return (read_perfetto if request.param == "perfetto" else read_chrome)(Path("trace"))
    return export


def middle_of(report):
    return ["--since", f"{report['duration_ns'] // 3}ns", "--until", f"{report['duration_ns'] * 2 // 3}ns"]


def assert_adds_up(events, count, total_ns):
    """Each time is rounded to a nanosecond."""
    assert len(events) == count
    assert sum(event.duration for event in events) == pytest.approx(total_ns, abs=count + 1)


@pytest.mark.parametrize("is_part", [False, True])
def test_a_trace_holds_what_the_report_counts(tickline, recorded, trace_of, is_part):
    selection = [recorded("game")]
    if is_part:
        whole = tickline.report(*selection)
        since, until = whole["instants"][0]["first_ns"] + 1, whole["messages"][0]["time_ns"]
        selection += ["--since", f"{since}ns", "--until", f"{until}ns", "--thread", "main"]
    report, trace = tickline.report(*selection), trace_of(*selection)
    assert sorted(trace.threads.values()) == (["main"] if is_part else ["audio", "main"])
    assert len(trace.of(*SPAN_KINDS)) == report.calls() > 0
    for span in report.spans():
        assert_adds_up(trace.of(*SPAN_KINDS, name=span["name"]), span["calls"], span["total_ns"])
    (frames,) = report["frames"]
    assert_adds_up(trace.of("frame"), frames["count"], frames["total_ns"])
    for counter in report["counters"]:
        readings = trace.counters[f"{counter['category']}/{counter['name']}"]
        assert len(readings) == counter["count"] and readings[-1:] in ([], [counter["last"]])
    for value in report["values"]:
        readings = trace.of("value", name=value["name"])
        assert (len(readings), readings[-1].arguments) == (value["count"], {"value": value["last"]})
    assert len(trace.of("instant")) == sum(instant["count"] for instant in report["instants"])
    assert [log.arguments["text"] for log in trace.of("log")] == [
        message["text"] for message in report.get("messages", [])]
    assert len(trace.stacks) == report.get("samples", {}).get("count", 0)
    if off_cpu := report.get("off_cpu"):
        assert_adds_up(trace.of("off_cpu", name="blocked"), off_cpu["blocked"], off_cpu["blocked_ns"])


def test_a_value_joins_the_zone_around_it(recorded, trace_of):
    trace = trace_of(recorded("game"))
    assert [zone.arguments["camera"] for zone in trace.of("zone") if "camera" in zone.arguments] == [
        value.arguments["value"] for value in trace.of("value", name="camera")] != []


def test_each_call_has_its_own_arguments_and_result(recorded, trace_of):
    trace = trace_of(recorded("arguments"))
    assert [call.arguments for call in trace.of("hook", name="factorial")] == [
        {"arg0": 1, "ret": 1}, {"arg0": 2, "ret": 2}, {"arg0": 3, "ret": 6}, {"arg0": 4, "ret": 24}]
    paths = Counter(call.arguments["arg2"] for call in trace.of("hook", name="handle"))
    assert paths == {"/odd": 5, "/even": 5}


@pytest.mark.parametrize("program", ["exit", "coroutines"])
def test_only_whole_calls_look_whole(tickline, recorded, trace_of, program):
    report, trace = tickline.report(recorded(program)), trace_of(recorded(program))
    for span in report.spans():
        for suffix, calls in ("", span["calls"] - span["unfinished"]), (" (unfinished)", span["unfinished"]):
            stays = trace.of("hook", name=span["name"] + suffix)
            assert sum("span_resumed" not in stay.arguments for stay in stays) == calls, span["name"]
    assert any("span_suspended" in call.arguments or "unfinished" in call.name for call in trace.of("hook"))


def test_samples_keep_their_stacks(tickline, trace_of):
    samples, stacks = tickline.report(SYSCAP)["samples"], trace_of(SYSCAP).stacks
    assert len(stacks) == samples["count"]
    hottest = samples["functions"][0]
    assert sum(stack[0] == hottest["name"] for stack in stacks) == hottest["self"] > 0
    assert sum(hottest["name"] in stack for stack in stacks) == hottest["total"]


def test_overlapping_spans_keep_their_times(trace_of):
    write("chain.prof", [("request", 1000 + 10 * i, 1025 + 11 * i) for i in range(40)])
    assert sorted((event.start, event.duration) for event in trace_of("chain.prof").of(*SPAN_KINDS)) == [
        (10 * i, 25 + i) for i in range(40)]


def test_names_stay_text(trace_of):
    names = ['say "hi", \\', "a\nb;\tc\x01", "=1+1", "odd????"]
    write("names.prof", [(name, 1000 + 10 * i, 1005 + 10 * i) for i, name in enumerate(names)])
    Path("names.prof").write_bytes(Path("names.prof").read_bytes().replace(b"????", b"\xe2\x82\xac\xff"))
    assert [zone.name for zone in trace_of("names.prof").of("zone")] == [*names[:-1], "odd€\\xff"]


def test_a_trace_carries_the_warnings(recorded, trace_of):
    Path("short.tick").write_bytes(recorded("exit").read_bytes()[:-1])
    warnings = trace_of("short.tick").of("profiler", name="warning")
    assert any("cut off" in warning.arguments["text"] for warning in warnings)


def cut(tickline, *selection):
    tickline.output("export", *selection, "--to", "tick", "-o", "cut.tick")
    return tickline.report("cut.tick")


def figures(rows, *keys):
    return {(row["name"], key): row[key] for row in rows for key in keys if row["name"][0] != "["}


@pytest.mark.parametrize("source", [PROF, SYSCAP, CAPTURES / "cli-memprof.syscap", "game", "coroutines"])
def test_a_whole_cut_reports_the_same_under_its_own_id(tickline, recorded, source):
    source = recorded(source) if isinstance(source, str) else source
    assert cut(tickline, source) == tickline.report(source)
    assert Path("cut.tick").read_bytes()[16:32] != source.read_bytes()[16:32]


@pytest.mark.parametrize("program, threads", [
    ("game", []), ("game", ["--thread", "audio"]), ("coroutines", []), ("exit", []), ("calls", [])])
def test_a_cut_reports_what_its_selection_does(tickline, recorded, program, threads):
    whole = tickline.report(recorded(program), *threads)
    busiest = max(whole.spans(), key=lambda span: span["calls"])
    start = busiest.get("max_start_ns") or whole["duration_ns"] // 2
    for bounds in middle_of(whole), ["--since", f"{start}ns"], ["--until", f"{start}ns"]:
        selection = [recorded(program), *threads, *bounds]
        wanted, found = tickline.report(*selection), cut(tickline, *selection)
        assert found["complete"] and any("longer capture" in text for text in found["warnings"])
        for part, counts, times in [("spans", ["calls", "unfinished"], ["total_ns", "self_ns"]),
                                    ("frames", ["count"], ["total_ns"]), ("instants", ["count"], []),
                                    ("values", ["count", "last"], []), ("counters", ["count", "last"], [])]:
            rows, wanted_rows = found.get(part, []), wanted.get(part, [])
            assert figures(rows, *counts) == figures(wanted_rows, *counts)
            assert figures(rows, *times) == pytest.approx(figures(wanted_rows, *times), abs=4)
        assert found.get("samples", {}).get("count", 0) == wanted.get("samples", {}).get("count", 0)


def test_a_cut_of_a_flight_recording_keeps_its_totals_only_if_whole(tickline, recorded):
    source = recorded("flight")
    assert cut(tickline, source) == tickline.report(source)
    part = cut(tickline, source, "--since", "1ns")
    assert "flight" not in part and any("flight recording" in text for text in part["warnings"])
    assert part.calls("work") == tickline.report(source, "--since", "1ns").calls("work") > 0


def test_a_cut_has_digests(tickline, recorded):
    for selection in [], ["--since", "1ns"]:
        assert cut(tickline, recorded("calls"), *selection).calls("work") == 100000
        assert list(payloads(Path("cut.tick").read_bytes(), DIGEST))


@pytest.mark.parametrize("selection", [[], ["--since", "1ns"]])
def test_a_cut_does_not_hide_damage(tickline, recorded, selection):
    content = recorded("game").read_bytes()
    damaged = flipped(content, next(payloads(content, SPANS)))
    for broken, word in (damaged, "damaged"), (content[:-1], "cut off"):
        Path("broken.tick").write_bytes(broken)
        found = cut(tickline, "broken.tick", *selection)
        assert not found["complete"] and any(word in text for text in found["warnings"])


def test_a_cut_after_the_end_is_refused(tickline):
    result = tickline("export", PROF, "--to", "tick", "--since", "100s", "-o", "cut.tick")
    assert result.status == 1 and "after the capture's end" in result.err and not os.listdir()


@pytest.mark.parametrize("name", ["perfetto", "chrome", "tick"])
def test_running_out_of_room_leaves_the_earlier_file(tickline, recorded, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    Path("out").write_text("earlier")
    result = tickline("export", recorded("calls"), "--since", "1ns", "--to", name, "-o", "out",
                      preexec_fn=limit_files)
    assert result.status == 1 and "File too large" in result.err
    assert os.listdir() == ["out"] and Path("out").read_text() == "earlier"
    assert name in tickline("export", "--to", "nothing", "-o", "out").err
