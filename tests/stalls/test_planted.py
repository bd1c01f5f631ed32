"""Stalls with one known cause, each in a program or a run of its own."""

import shutil

import pytest

from support.programs import PROGRAMS
from support.stalls import BY_NUMBER, assert_nobody_else_is_blamed, call_with, outline, throughs, with_perf
from support.tickline import MS

PLANTED = 1234
# The function at the root, what it was doing, and how the chain gets there.
CHAINS = {
    "lock": ("compact_table", "running", ["lock"]),
    "sleeping-holder": ("flush_log", "blocked", ["lock"]),
    "two-locks": ("rebuild_index", "running", ["lock", "lock"]),
    "convoy": ("compact_table", "running", ["lock"]),
    "worker": ("resize_image", "running", ["condition"]),
    "child": ("render_page", "running", ["pipe"]),
    "join": ("load_config", "running", ["exit"]),
    "time-out": ("time_out", "blocked", []),
    "rival": ("crunch_numbers", "running", ["cpu"]),
}


def assert_slept(link, culprit, sleep_ns):
    """On a loaded machine, a thread may wait longer for a CPU after a short sleep than it has slept."""
    assert link["culprit"] == culprit, link
    assert link["cause"] == "blocked" or link["cause"] == "preempted" and link["ns"] > 2 * sleep_ns, link


def check_chain(recorder, build, case):
    call = call_with(recorder.explain([build("stalls/chains.c"), case], *BY_NUMBER).calls(), PLANTED)
    root, cause, ways = CHAINS[case]
    assert (call["root"]["culprit"], call["root"]["cause"]) == (root, cause), outline(call)
    assert throughs(call) == ways or case == "convoy" and throughs(call) == ways * 2, outline(call)


@pytest.mark.parametrize("case", [case for case in CHAINS if case != "rival"])
def test_a_chain_leads_to_its_root(recorder, build, case):
    check_chain(recorder, build, case)


def test_a_short_sleep_has_its_stack(recorder, build):
    call = call_with(recorder.explain([build("stalls/chains.c"), "short-sleep"], *BY_NUMBER).calls(), PLANTED)
    assert_slept(call["chain"][0], "back_off", MS)
    assert call["blocked_ns"] > 0.9 * MS and (call["cause"] == "preempted" or not throughs(call))


@with_perf
def test_the_rival_for_the_cpu_is_the_root(recorder, build):
    check_chain(recorder, build, "rival")


def test_the_text_tells_each_link(recorder, build):
    calls = recorder.explain([build("stalls/chains.c"), "two-locks"], *BY_NUMBER).calls()
    call = call_with(calls, PLANTED)
    text = recorder.tickline.output("why", "handle", "-n", calls.index(call) + 1).split("\n#")[-1]
    _, middle, root = call["chain"]
    told = [text.find(words) for words in ("waited for a lock in", f"({middle['tid']})", f"({root['tid']})",
                                           "ran on the CPU in rebuild_index")]
    assert 0 < told[0] and told == sorted(told), text


def test_a_wait_for_a_cpu_after_a_wake_is_not_blocked(recorder, build):
    recording = recorder.explain([build("stalls/late_wake.c")], *BY_NUMBER)
    calls = recording.calls()
    # The kernel's own count also covers the program's reading of it, so the worst call is checked instead.
    _, waited_ns, *children = map(int, recording.record.out.split())
    call = calls[0]
    assert waited_ns > MS and call["cause"] == "preempted", outline(call)
    assert call["preempted_ns"] > 0.8 * call["duration_ns"]
    if not recorder.prefix:
        # The children share the CPU, so none has enough of it to be a link.
        rivals = [rival["tid"] for call in calls[:20] for rival in call["chain"][0]["rivals"]]
        assert set(rivals) & set(children), outline(call)


def test_a_call_with_far_more_work_is_at_fault_though_it_was_preempted(recorder, build):
    calls = recorder.explain([build("stalls/slow_on_a_busy_core.c")], *BY_NUMBER).calls()
    for call in (call_with(calls, number) for number in (250, 750, 1250)):
        assert (call["cause"], call["culprit"]) == ("running", "rebuild_index"), outline(call)
        assert not throughs(call) and "busy machine" not in (call["advice"] or "")


def test_a_short_wait_for_a_lock_has_its_stack_and_holder(recorder, build):
    call = call_with(recorder.explain([build("stalls/short_lock_and_sync.c")], *BY_NUMBER).calls(), 500)
    assert_slept(call["chain"][0], "cache_get", 2 * MS)
    if call["cause"] == "blocked":
        assert throughs(call)[:1] == ["lock"], outline(call)
        assert_slept(call["chain"][1], "janitor", 2 * MS)


@pytest.mark.needs("a disk under its temporary files")
def test_a_sync_has_its_path(recorder, build):
    command = [build("stalls/short_lock_and_sync.c"), "journal.db"]
    calls = recorder.explain(command, "--arg", "commit@arg1:i32", name="commit").calls()
    # A sync is shorter than a time slice, so on a loaded machine any one may lose more time to other work.
    syncs = [call_with(calls, number, "arg1") for number in range(10, 200, 20)]
    call = min(syncs, key=lambda sync: sync["preempted_ns"] / sync["duration_ns"])
    assert call["culprit"] == "commit" and "journal.db" in call["sentence"], outline(call)
    assert "fdatasync" in call["waits"][0]["call"] and "--io" not in (call["advice"] or "")


def explain_python(recorder, script):
    shutil.copy(PROGRAMS / "stalls" / script, ".")
    return recorder.explain(["/usr/bin/python3", script], "--runtime", "python", "-f", f"{script[:-3]}!*")


def test_a_wait_for_the_gil_leads_to_its_holder(recorder):
    recording = explain_python(recorder, "gil.py")
    call = recording.calls()[0]
    assert call["root"]["tid"] == int(recording.record.out), outline(call)
    assert "crunch_report" in (call["root"]["span"], call["root"]["culprit"])


def test_a_collection_that_the_call_did_not_wait_for_is_not_blamed(recorder):
    call = explain_python(recorder, "collector_bystander.py").calls()[0]
    assert_nobody_else_is_blamed(call, "slow_backend")
