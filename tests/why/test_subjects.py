"""Which calls `why` ranks: spans of every kind, frames, ranges and threads; and wrong questions."""

from pathlib import Path

import pytest

from support.process import succeed
from support.programs import ROOT, need
from support.tickline import MS

CAPTURES = ROOT / "tests/captures"


@pytest.mark.needs("perf events")  # Estimated waits are not exact enough to find the six sleeps.
def test_the_ranking_agrees_with_the_report_over_many_chunks(tickline, build, why):
    tickline.profile([build("why/many.c")], "-f", "step")
    answer = why(tickline, "step", "-n", "200")
    assert (answer["calls"], answer["unfinished"]) == (2_000_001, 1)
    sleeps = [call for call in answer["slowest"] if call["blocked_ns"] > 29 * MS]
    assert sorted(call["thread"] for call in sleeps) == ["left"] * 3 + ["right"] * 3
    assert len({(call["tid"], call["start_ns"]) for call in answer["slowest"]}) == 200
    assert "Not ranked: 1 call whose end was not seen" in tickline.output("why", "step")

    assert why(tickline, "step", "--thread", "[lr]*t")["calls"] == sum(
        why(tickline, "step", "--thread", name)["calls"] for name in ("left", "right"))

    middle = f"{sorted(call['start_ns'] for call in sleeps)[3] // 1000 + 1}us"
    right = ("--thread", "right")
    for selection in ((), ("--thread", "left"), ("--since", middle), ("--until", middle, *right)):
        row, part = tickline.report(*selection).span("step"), why(tickline, "step", *selection)
        assert (part["calls"], part["p50_ns"], part["slowest"][0]["duration_ns"]) == (
            row["calls"], row["p50_ns"], row["max_ns"])


@pytest.fixture
def game(linking):
    succeed([need("gcc"), "-O2", "-pthread", ROOT / "examples/game/game.c", *linking["static"], "-o", "game"])
    return "./game"


def test_a_slow_frame(sampler, game, why):
    sampler.profile([game], "--sample", "999")
    answer = why(sampler, "--frames", "-n", "120")
    frame, = [frame for frame in answer["slowest"] if frame["values"].get("level") == 2]
    assert (answer["name"], answer["calls"], frame["cause"]) == ("frame", 120, "blocked")
    assert {"update", "read level"} <= {child["name"] for child in frame["children"]}
    assert why(sampler, "frame")["slowest"][0] == answer["slowest"][0]


def test_zones_alone_still_show_the_place(tickline, game, why):
    succeed([game, "capture.tick"])
    call, = [call for call in why(tickline, "update", "-n", "120")["slowest"] if call["values"].get("level")]
    assert (call["cause"], call["culprit"]) == ("unknown", "read level")
    assert call["unknown_ns"] == call["duration_ns"]
    assert "tied to none" in why(tickline, "sound")["slowest"][0]["sentence"]


@pytest.mark.parametrize("name", ["game-2.1.prof", "writer-2026.syscap"])
def test_every_span_of_another_profilers_file(tickline, why, name):
    spans = tickline.report(CAPTURES / name).spans()
    assert spans
    for span in spans:
        namesakes = [other for other in spans if other["name"] == span["name"]]
        answer = why(tickline, span["name"], CAPTURES / name)
        assert answer["calls"] == sum(other["calls"] for other in namesakes)
        assert answer["slowest"][0]["duration_ns"] == max(other["max_ns"] for other in namesakes)


def test_the_example_groups_its_stalls(sampler, why):
    succeed([need("gcc"), "-O2", "-g", ROOT / "examples/why/shop.c", "-o", "shop"])
    sampler.profile(["./shop"], "--args", "handle_request")
    answer = why(sampler, "handle_request", "-n", "50")
    stall, = [group for group in answer["causes"] if group["culprit"] == "retry_payment"]
    assert (stall["cause"], stall["calls"], stall["args"]["path"]) == ("blocked", 1, "/checkout")
    reports = [call["culprit"] for call in answer["slowest"] if call["args"]["path"] == "/admin/report"]
    assert reports == ["find_duplicates"] * 2


def test_wrong_questions(tickline, build):
    tickline.profile([build("why/planted.c"), "spin"], "-f", "handle")
    tickline("why", "handel").assert_error(1, "no span named 'handel'", "nearest: handle")
    tickline("why", "capture.tick").assert_error(1, "no hang", "NAME before the file")
    Path("handle").write_text("A file may have the name of a span.")
    assert tickline.output("why", "handle").startswith("handle: 5,000 calls")
    tickline("why", "--frames").assert_error(1, "no frames", "--frame")
    tickline("why", "handle", "absent.tick").assert_error(1, "absent.tick")
    for arguments in ((), ("handle", "-n", "0"), ("handle", "-n", "x"), ("--frames", "handle", "a.tick")):
        result = tickline("why", *arguments)
        assert (result.status, result.out) == (2, "") and "tickline why --help" in result.err
    assert "no finished one" in tickline.output("why", "handle", "--since", "1000s")
