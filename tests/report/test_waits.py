"""What the report and the exports make of known waits. programs/known_waits.c tells the story."""

import re
from pathlib import Path

import pytest

from support.process import succeed
from support.programs import built_library
from support.tickline import MS
from support.trace_file import read_chrome, read_perfetto
from support.viewer import serving

SERVER, JANITOR = 1, 2


@pytest.fixture
def write(build):
    return build("known_waits.c", *built_library("tickline-capture"))


@pytest.fixture(autouse=True)
def capture(own_directory, write):
    succeed([write])


def times(off_cpu):
    return [off_cpu[f"{key}_ns"] / MS for key in ("blocked", "idle", "preempted")]


def parties(lock, role):
    return [(party["stack"][0], thread["name"], thread["count"], thread["total_ns"] / MS)
            for party in lock[role] for thread in party["threads"]]


def test_idle_waiting_is_set_apart(tickline):
    off_cpu = tickline.report()["off_cpu"]
    assert times(off_cpu) == [50, 20, 10]
    assert [(each["stack"][0], each["blocked_ns"], each["idle_ns"]) for each in off_cpu["stacks"]] == [
        ("pthread_mutex_lock", 30 * MS, 0), ("epoll_wait", 20 * MS, 20 * MS)]
    assert re.search(r"""50.0 ms blocked \(20.0 ms of it idle\), 10.0 ms preempted
 +blocked .*
 +30.0 ms +100.0% +10 +pthread_mutex_lock ← cache_get ← main
 +idle .*
 +20.0 ms +100.0% +10 +epoll_wait ← main
""", tickline.output("report"))


def test_a_lock_has_its_waiters_and_holders(tickline):
    (lock,) = tickline.report()["locks"]
    assert (lock["kind"], lock["address"], lock["call"]) == ("lock", "0x4040", "pthread_mutex_lock")
    assert (lock["count"], lock["total_ns"], lock["max_ns"], lock["max_tid"]) == (10, 30 * MS, 3 * MS, SERVER)
    assert parties(lock, "waiters") == [("cache_get", "server", 10, 30)]
    assert parties(lock, "holders") == [("evict", "janitor", 10, 30)]
    assert re.search(r"""Contended locks: 10 waits for 1 lock took 30.0 ms
.*
 +30.0 ms +10 +3.00 ms +0.004000s +server/1 +0x4040, by pthread_mutex_lock
 +30.0 ms +10 +server/1 +waiter +cache_get ← main
 +30.0 ms +10 +janitor/2 +holder +evict ← main
""", tickline.output("report"))


def test_locks_follow_the_selection(tickline):
    assert "locks" not in tickline.report("--thread", "janitor")
    (thread,) = tickline.report("--by-thread", "--since", "15ms", "--until", "16ms")["by_thread"]
    assert parties(thread["locks"][0], "holders") == [("evict", "janitor", 1, 1)]
    assert times(thread["off_cpu"]) == [1, 0, 0]


@pytest.mark.parametrize("until, blocked, preempted, holder", [
    ("37500us", 12, 2.5, ("evict", "janitor", 3, 8)), ("16ms", 1, 0, ([], "janitor", 0, 1))])
def test_a_cut_keeps_the_lateness_and_the_waker(tickline, until, blocked, preempted, holder):
    tickline.output("export", "--to", "tick", "-o", "cut.tick", "--thread", "server", "--since", "15ms",
                    "--until", until)
    report = tickline.report("cut.tick")
    assert times(report["off_cpu"])[::2] == [blocked, preempted]
    (party,) = report["locks"][0]["holders"]
    assert (party["stack"] and party["stack"][0], party["threads"][0]["name"], party["count"],
            party["total_ns"] / MS) == holder


def test_profiles_and_the_timeline_agree_with_the_report(tickline):
    tickline.output("export", "--to", "folded", "--weight", "blocked", "-o", "folded")
    weights = dict(line.rsplit(" ", 1) for line in Path("folded").read_text().splitlines())
    assert int(weights["main;cache_get;pthread_mutex_lock"]) * 2 == int(weights["main;epoll_wait"]) * 3
    with serving(tickline, "capture.tick") as server:
        ((_, cells),) = server.ask("tracks", width=1000)["cells"]
    assert [sum(cell[figure] for cell in cells) for figure in (4, 5)] == [50 * MS, 10 * MS]


@pytest.mark.parametrize("form, read", [("perfetto", read_perfetto), ("chrome", read_chrome)])
def test_a_trace_has_wakes_as_flows(tickline, form, read):
    tickline.output("export", "--to", form, "-o", "trace")
    trace = read(Path("trace"))
    assert [[(end.tid, end.start) for end in ends] for ends in trace.flows.values()] == [
        [(JANITOR, (turn + 7) * MS), (SERVER, (turn + 8) * MS)] for turn in range(0, 100, 10)]
    assert trace.flows[1][0].arguments == {"for": "lock", "from": "evict"}
    assert [(event.name, event.duration / MS, event.arguments) for event in trace.of("off_cpu")[:3]] == [
        ("blocked", 2, {"in": "epoll_wait", "from": "main", "for": "socket", "on": "10.0.0.1:80"}),
        ("blocked", 3, {"in": "pthread_mutex_lock", "from": "cache_get", "for": "lock", "address": "0x4040",
                        "waker_tid": JANITOR}),
        ("preempted", 1, {})]


def test_a_trace_keeps_the_flows_of_the_longest_waits(tickline, write):
    succeed([write, 100_005])
    tickline.output("export", "--to", "chrome", "-o", "trace")
    text = Path("trace").read_text()
    assert (text.count('"ph":"s"'), text.count('"from":"evict"')) == (100_000, 10)
    assert "15 wakes that ended the shortest waits have no flow" in text
