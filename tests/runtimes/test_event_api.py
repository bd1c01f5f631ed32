"""<tickline/runtime.h>: what the capture makes of a runtime's reports, and what other subscribers hear."""

import pytest

from support.process import succeed
from support.programs import ROOT, need
from support.tickline import MS


@pytest.fixture
def engine(build, linking):
    return build("runtimes/engine.c", *linking["static"])


@pytest.fixture(params=["record", "hooked", "dump"])
def play(request, tickline, engine):
    def play(scene):
        flags = ["--sample", "0", *(["-f", "*"] if request.param == "hooked" else [])]
        dumps = request.param == "dump"
        out = succeed([engine, scene, "dump"] if dumps else tickline.record_command([engine, scene], *flags))
        return tickline.whole_report(), out
    return play


@pytest.fixture
def subscribers(build, linking):
    return build("runtimes/subscribers.c", *linking["shared"])


def test_methods_nest_with_zones_and_hooks_and_are_named_once(play, tickline):
    report, out = play("nesting")
    assert out == "1 1\n" and report.span("outer")["kind"] == "method"
    calls, path = {}, []
    for node in tickline.report("--tree")["tree"]:
        path[node["depth"]:] = [node["name"] if node["kind"] != "hook" else None]
        if path[-1]:
            key = "/".join(filter(None, path))
            calls[key] = calls.get(key, 0) + node["calls"]
    assert calls == dict.fromkeys(["outer", "outer/scoped", "outer/scoped/inner(int)", "outer/loose",
                                   "outer/loose/inner(int)"], 1000)
    assert not any(span["unfinished"] for span in report.spans() if span["kind"] != "hook")


def test_skipped_leaves_are_unfinished_and_stray_ones_counted(play):
    report, _ = play("errors")
    spans = [report.span("outer"), report.span("inner(int)")]
    assert [(span["calls"], span["unfinished"]) for span in spans] == [(10, 0), (20, 20)]
    assert "a method was left that had not been entered (3 times)" in report["warnings"]


def test_a_forgotten_handle_is_described_anew(play):
    report, _ = play("reuse")
    assert (report.calls("outer"), report.calls("successor")) == (1, 1)


def test_objects_collections_files_and_threads(play):
    report, _ = play("rest")
    assert [(site["name"], site["allocations"], site["bytes"]) for site in report["heap"]["sites"]] == [
        ("Tree", 100, 5050)]
    assert (report["gc"]["collections"], report["gc"]["pauses"]) == (3, 3)
    assert report["gc"]["pause_ns"] >= 6 * MS
    assert report["gc"]["heaps"][0]["peak_bytes"] == 4096
    assert (report["io"]["read_bytes"], report["io"]["written_bytes"]) == (300, 20)
    assert "mixer" in [thread["name"] for thread in report["threads"]]


def test_a_method_is_one_site_in_all_processes(tickline, engine):
    assert tickline.profile([engine, "processes"], "--sample", "0").span("outer")["calls"] == 2


@pytest.mark.parametrize("flags, names", [
    (["-f", "inner"], {"inner(int)"}),
    (["-f", "inner(int)", "-f", "leaf"], {"inner(int)", "leaf"}),
    (["-f", "game!*", "-x", "in*r"], {"outer"}),
    (["-f", "scripts/*!out*"], {"outer"}),
    (["-x", "game.vm!outer"], {"inner(int)"}),
])
def test_patterns_pick_methods(tickline, engine, flags, names):
    report = tickline.profile([engine, "nesting"], "--sample", "0", *flags)
    assert report.names() - {"scoped", "loose"} == names and not report["warnings"]


def test_a_pattern_that_picks_no_method_is_a_miss(tickline, engine):
    report = tickline.profile([engine, "nesting"], "--sample", "0", "-f", "outer", "-f", "other")
    (warning,) = report["warnings"]
    assert "'other' matches no" in warning


@pytest.mark.parametrize("scene, heard", [
    ("order", "b+f c+f b-f/2 c-f/2 d:f@0x20+4 b:vm-ends c:vm-ends d:vm-ends"),
    ("callback", "leaver+f b+f new+f b+g new+g"),
    ("churn", "30000"),
    ("il2cpp", "a:f b:T@0x10 b:9,2 a:4096 b:1,2147483647 b:t5 b:t5 a:end"),
])
def test_subscribers(subscribers, scene, heard):
    assert succeed([subscribers, scene]).strip() == heard


def test_the_capture_hears_everything_among_other_subscribers(tickline, subscribers):
    span = tickline.profile([subscribers, "churn"], "--sample", "0").span("f")
    assert (span["calls"], span["unfinished"]) == (30000, 0)


@pytest.mark.parametrize("compiler, language", [("gcc", "c"), ("clang++", "c++")])
@pytest.mark.parametrize("switch", ["-UTL_DISABLE", "-DTL_DISABLE"])
def test_the_headers_compile_strictly(compiler, language, switch):
    succeed([need(compiler), f"-std={language}11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", switch,
             f"-I{ROOT / 'include'}", "-fsyntax-only", "-x", language, "-"],
            feed="#include <tickline/il2cpp.h>\n"
                 "int main(void) { return TL_RUNTIME_WANTS(TICKLINE_FILES); }\n")
