"""A call waits for a CPU because of something outside the program."""

import os

import pytest

from support.machine import AS_ORDINARY_USER, NOBODY, limited_cgroup, require
from support.process import started
from support.stalls import outline, with_perf
from support.tickline import MS


def explain_steps(recorder, *command):
    return recorder.explain(command, "-f", "step", name="step").calls()


def time_lost_to(call, **rival):
    return sum(found["ns"] for found in call["chain"][0]["rivals"] if rival.items() <= found.items())


def check_hog(recorder, build, *hog_words, hog_cpu, cpu):
    """The hog uses 60 ms. A loaded machine adds other rivals, so it gets a higher priority where it may."""
    program = build("stalls/starved.c")
    os.mkfifo("go")
    os.chmod("go", 0o666)
    with started(["nice", "-n", -10, "taskset", "-c", hog_cpu, program, *hog_words]) as hog:
        calls = explain_steps(recorder, "taskset", "-c", cpu, program, "victim")
    lost_ns = sum(time_lost_to(call, kind="process", name="the (hog)", pid=hog.pid) for call in calls)
    assert 15 * MS < lost_ns < 70 * MS, outline(calls[0])


def test_another_process_is_named(recorder, build):
    cpu = max(os.sched_getaffinity(0))
    check_hog(recorder, build, "hog", hog_cpu=cpu, cpu=cpu)


@with_perf
@pytest.mark.needs("a second CPU")
def test_a_process_is_named_for_a_thread_that_is_not_its_first(recorder, build):
    first, second, *_ = os.sched_getaffinity(0)
    check_hog(recorder, build, "threads", second, hog_cpu=first, cpu=second)


def test_the_quota_of_an_ancestor_cgroup_is_named(recorder, build):
    require("cgroups with a CPU quota")
    with limited_cgroup(quota_us=3000) as group:
        members = group / "inner/cgroup.procs"
        if AS_ORDINARY_USER:
            os.chown(members, NOBODY, NOBODY)
        calls = explain_steps(recorder, build("stalls/starved.c"), "member", members)
    throttled = [call for call in calls if time_lost_to(call, kind="quota") > call["duration_ns"] / 2]
    # The program joins the cgroup as it starts, so the first throttlings must be seen too.
    assert 2 * len(throttled) > sum(call["duration_ns"] > 50 * MS for call in calls), outline(calls[0])
    first = throttled[0]["chain"][0]["rivals"][0]
    assert throttled[0]["cause"] == "preempted" and first["name"].endswith(f"/{group.name}")
