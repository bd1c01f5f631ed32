"""What each macro and function records, under the recorder and without one."""

import re

import pytest

from support.process import ENVIRONMENT, succeed
from support.programs import PROGRAMS
from support.tickline import MS

BUILDS = pytest.mark.parametrize("name, link, compiler", [
    ("api.c", "static", "gcc"), ("api.c", "shared", "clang"),
    ("api.cpp", "shared", "gcc"), ("api.cpp", "static", "clang")])


def by_name(report, section):
    return {entry["name"]: entry for entry in report.get(section, [])}


def figures(entry):
    return entry["count"], entry["min"], entry["max"], entry["last"]


def warnings_beside_sampling(report):
    return [text for text in report["warnings"] if "CPU timers" not in text and "stacks are cut" not in text]


@BUILDS
def test_zones_instants_and_messages(play, name, link, compiler):
    report = play(name, "zones", link=link, compiler=compiler)
    zones = {span["name"]: (span["calls"], span["unfinished"]) for span in report.spans()
             if span["kind"] != "hook"}
    assert zones == {"loop": (6, 0), "whole_function": (6, 0), **{f"item {i}": (2, 0) for i in range(3)},
                     **dict.fromkeys("outer begun overwritten between task elsewhere".split(), (1, 0))}
    assert not [name for name in report.names() if name.startswith(("tickline_", "tl_"))]
    paths = play.paths()
    assert (paths["outer/loop/item 1/whole_function"], paths["outer/begun/overwritten"]) == (2, 1)

    outer = report.span("outer")
    assert (outer["kind"], outer["colour"]) == ("zone", 0xff336699) and outer["file"].endswith("api.c")
    assert '"outer"' in (PROGRAMS / "zones/api.c").read_text().splitlines()[outer["line"] - 1]
    assert report.span("between")["kind"] == "mark"
    assert report.span("between")["total_ns"] == pytest.approx(3 * MS, rel=0.01)
    assert min(report.span(name)["max_ns"] for name in ("task", "begun")) > 1.9 * MS

    threads = {thread["name"]: thread["tid"] for thread in report["threads"]}
    assert report.span("elsewhere")["max_tid"] == threads["a name that is longer than the kernel's"]
    assert {entry["name"]: entry["count"] for entry in report["instants"]} == {"ping": 4, "overwritten": 1}
    assert [(message["tid"], message["text"]) for message in report["messages"]] == [
        (threads["first"], '100%s \033[31m\n"quoted" \\xff')]
    assert r'100%s \x1b[31m\x0a"quoted" \xff' in play.tickline.output("report")
    assert play.mode == "hooked" or not warnings_beside_sampling(report)


@BUILDS
def test_values_keep_their_types_and_every_digit(recorded, name, link, compiler):
    report = recorded(name, "values", link=link, compiler=compiler)
    values = by_name(report, "values")
    ranges = {"bool": (False, True), "char": (r"\x00", "z"), "float": (-0.1, 3e38),
              "double": (0.1 + 0.2, 1e300)}
    for bits in 8, 16, 32, 64:
        ranges[f"i{bits}"] = (-2 ** (bits - 1), 2 ** (bits - 1) - 1)
        ranges[f"u{bits}"] = (0, 2 ** bits - 1)
    for kind, (least, most) in ranges.items():
        one, array = values[kind], values[kind + "s"]
        assert (one["type"], one["array"], array["type"], array["array"]) == (kind, False, kind, True)
        assert repr(figures(one)) == repr((2, least, most, least))
        assert repr(figures(array)) == repr((1, least, most, [most, least]))
    assert figures(values["wild"]) == (2, "-Infinity", "-Infinity", "NaN")
    assert values["text"]["last"].startswith('"\\u0000 \033[2J') and values["text"]["last"].endswith("it")
    assert (values["empty"]["last"], values["none"]["last"]) == ("", [])
    assert values["many"]["last"] == [0] * 999 + [4]
    assert {value["id"]: figures(value) for value in report["values"] if value["name"] == "health"} == {
        7: (2, 0, 2, 2), 2 ** 64 - 1: (2, 1, 3, 3)}

    text = recorded.tickline.output("report", "-n", 0)
    assert "18446744073709551615" in text and "[0, 0, 0, 0, …] (1000)" in text
    assert r"\x1b[2J" in text and "shorten it" not in text


def test_counters(play):
    report = play("api.c", "counters")
    assert {counter["name"]: figures(counter) for counter in report.own_counters()} == {
        "enemies": (11, -3, 6, 2), "wide": (2, -2 ** 63, 2 ** 63 - 1, -2 ** 63),
        "load": (4, 0.25, "Infinity", 0.5), "queue 0": (2, 0, 2, 2), "queue 1": (2, 1, 3, 3)}
    assert {counter["pid"] for counter in report.own_counters()} == {report["threads"][0]["pid"]}
    assert re.search(r"11 +-3 +6 +2 .*enemies", play.tickline.output("report"))
    assert "counters" not in play.tickline.report("--since", "1h")


def test_frames_by_name_thread_and_range(play):
    report = play("api.c", "frames")
    other = next(thread["tid"] for thread in report["threads"] if thread["name"] == "other")
    series = {(entry["name"], entry["tid"] == other): entry for entry in report["frames"]}
    assert {key: entry["count"] for key, entry in series.items()} == {
        ("frame", False): 10, ("physics", False): 2, ("request", False): 2, ("frame", True): 3}
    main = series["frame", False]
    slowest = [frame["duration_ns"] for frame in main["slowest"]]
    assert len(slowest) == 5 and slowest == sorted(slowest, reverse=True)
    assert 0.9 * MS < main["p50_ns"] <= main["p99_ns"] == main["max_ns"] == slowest[0] > 29 * MS

    start = main["slowest"][0]["start_ns"]
    around = play.tickline.report("--since", f"{start - 10}ns", "--until", f"{start + 10}ns")
    assert (by_name(around, "frames")["frame"]["count"], by_name(around, "frames")["frame"]["max_ns"]) == (
        1, slowest[0])
    assert [entry["count"] for entry in play.tickline.report("--thread", "other")["frames"]] == [3]


def test_frame_times_work_recording_or_not(recorded):
    succeed([recorded.program("api.c"), "frame_times"])
    assert recorded("api.c", "frame_times")["frames"][0]["count"] == 1


def test_statuses(play):
    report = play("api.c", "statuses")
    calls = {name: report.calls(name) for name in ("parent", "child", "grandchild", "forced")}
    assert calls == {"parent": 110110, "child": 111, "grandchild": 111, "forced": 111111}
    assert report["instants"][0]["count"] == 111
    for name in "at first off", "switched inside", "after":
        assert (report.span(name)["calls"], report.span(name)["unfinished"]) == (1, 0)


def test_sites_can_be_listed_and_switched_by_number(play):
    assert play("api.c", "sites").calls("listed") == 2


def test_the_switch_stops_only_the_programs_own_recording(play):
    report = play("api.c", "switching")
    kept = 0 if play.mode == "dump" else 1
    calls = [report.calls(name)
             for name in ("under way", "begun", "while off", "begun while off", "on again")]
    assert calls == [1, 1, kept, kept, 1]
    assert not any(span["unfinished"] for span in report.spans() if span["kind"] == "zone")
    assert report["frames"][0]["count"] == (4 if kept else 2)
    assert play.mode == "hooked" or not warnings_beside_sampling(report)


@pytest.mark.parametrize("play", ["record", "dump"], indirect=True)
def test_a_fully_static_program(play):
    succeed(play.command(play.build("zones/api.c", "-static", *play.linking["static"]), "zones"))
    assert play.tickline.whole_report().calls("loop") == 6


def test_clock_and_version(recorded):
    version = succeed([recorded.program("api.c"), "clock_and_version"])
    assert version.strip() == recorded.tickline.output("--version").split()[-1]


@pytest.mark.parametrize("setting", [{"TICKLINE_CLOCK": "monotonic"},
                                     {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}], ids=["clock", "rseq"])
def test_without_the_cycle_counter_or_rseq(play, setting):
    succeed(play.command(play.program("api.c"), "zones"), env={**ENVIRONMENT, **setting})
    report = play.tickline.whole_report()
    assert report.calls("loop") == 6
    assert report.span("between")["total_ns"] == pytest.approx(3 * MS, rel=0.01)


def test_counters_of_other_names_and_processes_stay_apart(recorded):
    counters = [counter for counter in recorded("worker_counters.c", "")["counters"]
                if counter["category"] == "program"]
    assert len({(counter["pid"], counter["name"]) for counter in counters}) == 16
    assert {(counter["name"], counter["count"], counter["min"], counter["max"]) for counter in counters} == {
        ("gets", 10, 1000, 1000), ("sets", 10, 1, 1)}
