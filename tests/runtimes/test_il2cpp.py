"""`record --runtime il2cpp`, on a stand-in for a Unity player."""

import pytest

IL2CPP = ("--runtime", "il2cpp", "--sample", "0")


@pytest.mark.parametrize("how", ["dlsym", "linked"])
def test_exact_counts(tickline, build, how):
    player = build("runtimes/player.c")
    linked = ["-Wl,--no-as-needed", f"{player}.so"]
    command = [player, f"{player}.so"] if how == "dlsym" else [build("runtimes/player.c", *linked)]
    result = tickline.record(command, *IL2CPP)
    report = tickline.whole_report()
    assert (result.status, result.out, report["warnings"]) == (0, "1 0\n", [])
    assert {span["name"]: span["calls"] for span in report.spans()} == {"Game.Player:Update": 60,
                                                                        "Game.Player:Fire": 180}
    assert [(site["name"], site["allocations"], site["bytes"]) for site in report["heap"]["sites"]] == [
        ("Bullet", 180, 180 * 48)]
    assert (report["gc"]["collections"], report["gc"]["pauses"]) == (2, 2)
    assert report["gc"]["heaps"][0]["peak_bytes"] == 1 << 20
    assert (report["io"]["read_bytes"], report["io"]["written_bytes"]) == (500, 11)
    assert len(report["threads"]) == 2


def test_bytes_count_once_under_io(tickline, build):
    player = build("runtimes/player.c")
    report = tickline.profile([player, f"{player}.so"], *IL2CPP, "--io")
    assert {row["path"]: (row["read_bytes"], row["written_bytes"]) for row in report["io"]["paths"]} == {
        "/dev/zero": (500, 11), "[pipe]": (0, 4)}


def test_patterns(tickline, build):
    player = build("runtimes/player.c")
    report = tickline.profile([player, f"{player}.so"], *IL2CPP, "-f", "Assembly-CSharp!*:Fire")
    assert report.names() == {"Game.Player:Fire"} and not report["warnings"]


def test_a_player_with_no_profiler_interface_still_runs(tickline, build):
    player = build("runtimes/player.c", "-DRELEASE")
    result = tickline.record([player, f"{player}.so"], *IL2CPP)
    assert (result.status, result.out) == (0, "1 0\n") and "it has no il2cpp_profiler_install" in result.err


def test_absent(tickline):
    assert "IL2CPP was absent" in tickline.record(["true"], *IL2CPP).err
