"""Zones and hooked calls make one nesting, whichever way control leaves them."""

import shutil

import pytest

from support.process import succeed
from support.tickline import MS

LINKS = ["static", "shared"]


def finished(report, *names):
    return [report.calls(name) - sum(span["unfinished"] for span in report.spans(name)) for name in names]


@pytest.mark.parametrize("link", LINKS)
def test_one_tree(play, link):
    play("nesting.c", "plain", link=link)
    branch, leaf = ("branch/", "leaf/") if play.mode == "hooked" else ("", "")
    paths = play.paths()
    assert paths[f"top/{branch}in branch/{leaf}in leaf"] == 100
    assert paths[f"top/{branch}in branch/begun/{leaf}in leaf"] == 100


def test_recursion_counts_its_time_once(play):
    report = play("nesting.c", "recursion")
    assert finished(report, "deep") == [5000]
    assert report.span("deep")["total_ns"] == report.span("deep")["max_ns"]


def test_begin_and_end_in_different_functions(play):
    report = play("nesting.c", "handover")
    assert finished(report, "top", "across", "in leaf") == [1, 10, 10]
    assert report.span("across")["p50_ns"] > 0.9 * MS
    assert play.paths()["top/across/leaf" if play.mode == "hooked" else "top/across/in leaf"] == 10
    if play.mode == "hooked":
        assert finished(report, "opener", "closer") == [10, 10]
        assert report.span("opener")["p50_ns"] < report.span("across")["p50_ns"]


def test_scopes_and_begun_zones_may_overlap(play):
    report = play("nesting.c", "overlapping")
    assert finished(report, "scope", "outlives it", "outlives that") == [10, 10, 10]
    assert report.span("outlives it")["p50_ns"] > 0.9 * MS


def test_longjmp(play):
    report = play("nesting.c", "jumps")
    assert finished(report, "top", "turn", "in leaf") == [1, 100, 1]
    assert report.calls("jumped out of") == 100
    assert finished(report, "jumped out of") == [0 if play.mode == "dump" else 100]
    assert play.paths()["top/turn/jumped out of"] == 100


@pytest.mark.parametrize("scene", ["coroutines", "migration"])
def test_coroutines(play, scene):
    report = play("nesting.c", scene)
    assert finished(report, "long", "short", "resume") == [50, 50, 102]
    assert [report.calls(name) for name in ("long", "short")] == [50, 50]


def test_exceptions(play):
    report = play("scopes.cpp", "exceptions")
    assert finished(report, "top", "try", "thrown out of", "catch") == [1, 100, 100, 100]
    assert play.paths()["top/catch"] == 100


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_templates_temporaries_and_destructors(recorded, compiler):
    report = recorded("scopes.cpp", "language", compiler=compiler)
    stem = "a name that is too long to be stored inside the string "
    assert finished(report, "generic", "destructor", stem + "1") == [2, 1, 1]
    assert report["instants"][0]["name"] == stem + "2"
    assert [(value["type"], value["last"]) for value in report["values"]] == [("i32", 1), ("double", 2.5)]


def put_plugin(stage, link):
    shutil.copy(stage.build("zones/plugin.c", "-shared", "-fPIC", *stage.linking[link]), "plugin.so")


@pytest.mark.parametrize("plugin", LINKS)
@pytest.mark.parametrize("host", LINKS)
def test_copies_of_the_library_act_as_one(play, host, plugin):
    put_plugin(play, plugin)
    report = play("host.c", "cycles", link=host)
    assert finished(report, "plugin", "host", "ended by the plugin") == [6, 4, 4]
    assert len(report.spans("plugin")) == 1 and play.paths()["host/plugin"] == 3
    assert [counter["count"] for counter in report.own_counters()] == [12]


@pytest.mark.parametrize("plugin", LINKS)
def test_the_only_copy_is_unloaded(recorded, plugin):
    put_plugin(recorded, plugin)
    host = recorded.build("zones/unmarked_host.c")
    succeed([host])
    succeed(recorded.command(host))
    assert finished(recorded.tickline.whole_report(), "plugin") == [6]
