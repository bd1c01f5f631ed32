"""A span in a coroutine or fiber has self time and children only while that runs."""

import csv

import pytest

from support.emulation import PROCESSOR
from support.machine import require
from support.programs import need_file
from support.tickline import MS

COMPILERS = ["gcc", "clang"]
UNSEEN = "could not be seen"


def zone(report, name):
    """A hooked function may have the same name."""
    found, = (span for span in report.spans(name) if span["kind"] == "zone" or len(report.spans(name)) == 1)
    return found


def finished(report, *names):
    return [zone(report, name)["calls"] - zone(report, name)["unfinished"] for name in names]


def was_away(span, ns):
    return span["total_ns"] - span["self_ns"] >= ns


@pytest.mark.parametrize("compiler", COMPILERS)
def test_two_coroutines_keep_their_own_durations(play, compiler):
    report = play("coroutines.cpp", "overlapping", compiler=compiler)
    request = zone(report, "request")
    assert finished(report, "request") == [2] and was_away(request, 120 * MS)
    rows = csv.DictReader(play.tickline.output("export", "--to", "csv", "-o", "-").splitlines())
    first, second = sorted((int(row["start_ns"]), int(row["duration_ns"])) for row in rows
                           if (row["name"], row["module"]) == ("request", ""))
    assert first[1] >= 40 * MS and second[1] >= 80 * MS and sum(second) >= sum(first) + 60 * MS


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_scheduler_keeps_its_work_and_its_zones(play, compiler):
    report = play("coroutines.cpp", "scheduled", compiler=compiler)
    paths = play.paths()
    assert finished(report, "script", "step", "tick") == [3, 6, 3] and paths["tick/physics"] == 9
    assert was_away(zone(report, "script"), 3 * 2 * 9 * MS)
    assert any(UNSEEN in text for text in report.get("warnings", [])) == (play.mode == "dump")
    if play.mode != "dump":
        assert paths["tick/script/step/decode"] == 6
    if play.mode == "record":
        assert zone(report, "script")["self_ns"] >= 6 * MS and report.span("tick")["self_ns"] >= 18 * MS


@pytest.mark.parametrize("compiler", COMPILERS)
def test_coroutines_that_move_between_threads(recorded, compiler):
    report = recorded("coroutines.cpp", "migrating", compiler=compiler)
    assert finished(report, "script", "step", "worker") == [10, 20, 30]
    assert recorded.paths()["worker/script/step/decode"] == 20
    assert zone(report, "script")["self_ns"] >= 20 * MS


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("scene, name", [("cancelled", "script"), ("transferring", "handing over")])
def test_coroutines_that_are_destroyed_or_hand_over(play, compiler, scene, name):
    report = play("coroutines.cpp", scene, compiler=compiler)
    assert finished(report, name) == [10] and was_away(zone(report, name), 20 * MS)
    hands_over_by_call = (PROCESSOR, compiler, scene) == ("aarch64", "clang", "transferring")
    nests = hands_over_by_call and play.mode != "dump"
    assert play.paths()["tick/handing over/physics" if nests else "tick/physics"] == 10


@pytest.mark.needs("AddressSanitizer")
def test_a_sanitizers_fake_stack_is_no_coroutine(alone):
    alone.linking = {"static": [*alone.linking["static"], "-fsanitize=address"]}
    report = alone("coroutines.cpp", "ordinary", compiler="clang")
    assert alone.paths()["tick/physics"] == 10 and not report.get("warnings")


@pytest.fixture
def boost():
    require("a native build")
    need_file("/usr/include/boost/context")


@pytest.mark.usefixtures("boost")
@pytest.mark.parametrize("flags", [["--sample", "1000"], ["-f", "discard"]])
def test_fibers_are_roots_whatever_is_hooked(tickline, recorded, flags):
    report = tickline.profile([recorded.program("fibers.cpp"), "waiting"], *flags)
    assert recorded.paths() == {"audio": 10, "ai": 10, "anim": 10, "physics": 10}
    assert all(was_away(report.span(name), 40 * MS) for name in ("audio", "ai", "anim"))


def test_a_switch_that_cannot_be_seen_is_owned_up_to(play):
    warnings = play("nesting.c", "coroutines").get("warnings", [])
    assert any(UNSEEN in text for text in warnings) == (play.mode == "dump")


@pytest.mark.usefixtures("boost")
def test_calls_that_boost_unwinds_by_force_finish(tickline, recorded):
    program = recorded.program("fibers.cpp")
    report = tickline.profile([program, "unwound"], "-f", "wait_for_ever", "-f", "discard")
    assert finished(report, "wait_for_ever", "job", "discard") == [10, 10, 10]
    assert was_away(report.span("wait_for_ever"), 10 * MS) and report.span("discard")["self_ns"] >= 10 * MS


@pytest.mark.usefixtures("boost")
def test_a_fibers_stack_is_whole(sampler, recorded):
    report = sampler.profile([recorded.program("fibers.cpp"), "spinning"], "--sample", "1000")
    assert report["samples"]["count"] > 100 and report["samples"]["truncated"] < 5


@pytest.mark.parametrize("flags", [["-Copt-level=0"], ["-Copt-level=0", "-Cdebuginfo=0"],
                                   ["-Copt-level=0", "-Csymbol-mangling-version=v0"], ["-Copt-level=2"]])
def test_an_async_fn_lasts_from_its_first_poll_to_its_last(tickline, build, flags):
    program = build("futures.rs", *flags)
    if "-Copt-level=2" in flags:
        require("a rustc that leaves {1} a symbol in {0.name}", program, "app::fetch")
    report = tickline.profile([program], "-f", "app::fetch", "-f", "app::page", "-f", "app::prepare")
    # The optimiser makes copies, and inlines the three within `page`.
    fetch = {key: sum(copy[key] for copy in report.spans("app::fetch"))
             for key in ("calls", "unfinished", "total_ns", "self_ns")}
    assert fetch["calls"] in ([6, 9] if "-Copt-level=2" in flags else [9]) and fetch["unfinished"] == 1
    assert fetch["self_ns"] >= 22 * MS and was_away(fetch, 50 * MS)
    page = report.span("app::page")
    assert finished(report, "app::page") == [3] and page["p50_ns"] >= 24 * MS and was_away(page, 60 * MS)
    assert finished(report, "app::prepare") == [1] and report.span("app::prepare")["total_ns"] >= 1 * MS
