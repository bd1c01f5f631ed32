"""examples/game does what docs/zones.md says."""

from support.process import succeed
from support.programs import ROOT, need
from support.tickline import MS


def test_the_stutter_is_found(play):
    succeed([need("gcc"), "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", ROOT / "examples/game/game.c",
             *play.linking["shared"], "-o", "game"])
    succeed(["./game", "capture.tick"] if play.mode == "dump" else play.command("./game"))
    report = play.tickline.whole_report()
    frames, = report["frames"]
    stutter = report.span("read level")
    assert frames["count"] == 120 and stutter["max_ns"] > 39 * MS
    assert any(frame["start_ns"] <= stutter["max_start_ns"] < frame["start_ns"] + frame["duration_ns"]
               for frame in frames["slowest"])
    assert {"main", "audio"} <= {thread["name"] for thread in report["threads"]}
    assert report.span("sound")["calls"] > 0 and not report.span("sound")["unfinished"]
    assert {"counters", "values", "instants", "messages"} <= report.keys()
