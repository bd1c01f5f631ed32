"""Samples give a true picture of where the CPU's time went."""

import os
import re
from pathlib import Path

import pytest

from support.machine import require
from support.process import started
from support.programs import ROOT, need, need_sqlite
from support.tickline import MS

PLAIN = ("-o", "capture.tick")


def total(report, name):
    return sum(function["total"] for function in report["samples"]["functions"] if function["name"] == name)


def assert_whole(report, least):
    samples = report["samples"]
    assert samples["count"] >= least and samples["truncated"] <= samples["count"] / 100


@pytest.fixture
def busy(build):
    return build("samples/busy.c")


def test_stacks_of_sqlite_are_whole(sampler):
    load = (ROOT / "examples/sqlite/load.sql").read_text().replace("50000", "300000")
    report = sampler.profile([need_sqlite(), ":memory:"], *PLAIN, feed=load)
    assert_whole(report, 200)
    assert total(report, "sqlite3_step") > 0.8 * report["samples"]["count"]


def test_stacks_of_python_are_whole(sampler):
    script = "import json, re\nfor i in range(300): re.split('1.', json.dumps(sorted(range(9000), key=str)))"
    report = sampler.profile([need("/usr/bin/python3"), "-c", script], *PLAIN)
    assert_whole(report, 100)
    assert total(report, "Py_BytesMain") > 0.95 * report["samples"]["count"]


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_shares_are_within_three_points(sampler, build, flags):
    report = sampler.profile([build("samples/busy.c", *flags), "split"], *PLAIN)
    assert_whole(report, 600)
    assert not report["warnings"]
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert 100 * total(report, name) / report["samples"]["count"] == pytest.approx(share, abs=3)


def test_the_rate_can_be_chosen(sampler, busy):
    report = sampler.profile([busy, "after-exec"], "--sample", 4000)
    assert total(report, "after_exec") == pytest.approx(400, rel=0.25)


def test_a_rate_of_zero_takes_neither_samples_nor_switches(sampler, busy):
    assert not {"samples", "off_cpu"} & set(sampler.profile([busy, "signal"], "--sample", 0))


@pytest.mark.parametrize("flags, words", [(["--sample", "fast"], "whole number"),
                                          (["--sample", "-1"], "whole number"),
                                          (["--sample", "4294967297"], "at most"),
                                          (["--sample", "0", "--all"], "--all")])
def test_a_bad_rate_is_refused(tickline, flags, words):
    result = tickline.record(["touch", "ran"], *flags)
    assert result.status == 2 and words in result.err and not Path("ran").exists()


@pytest.mark.parametrize("flags", [PLAIN, ("-f", "in_*")])
def test_threads_and_children_are_sampled_under_their_names(sampler, busy, flags):
    report = sampler.profile([busy, "family"], *flags)
    assert sorted(thread["name"] for thread in report["threads"]) == ["busy", "busy", "first", "second"]
    assert total(report, "in_child") == pytest.approx(100, rel=0.25)
    for name in ("first", "second"):
        own = sampler.report("--thread", name)
        assert total(own, "in_thread") == pytest.approx(100, rel=0.25)
        assert own.calls("in_thread") == ("-f" in flags)


@pytest.mark.parametrize("how, threads", [("exec", 2), ("thread-exec", 3)])
def test_each_side_of_an_exec_is_one_thread_with_its_spans_and_samples(sampler, busy, how, threads):
    report = sampler.profile([busy, how], "-f", "*_exec")
    assert len(report["threads"]) == threads
    for name in ("before_exec", "after_exec"):
        assert report.calls(name) == 1 and total(report, name) == pytest.approx(100, rel=0.25)


def test_go(sampler, build):
    report = sampler.profile([build("samples/busy.go")], *PLAIN)
    count = report["samples"]["count"]
    assert count > 50 and report["samples"]["truncated"] < 0.05 * count
    assert total(report, "main.churn") > 0.9 * count and total(report, "main.main.func1") > 0.9 * count


def test_stacks_go_through_signal_frames(sampler, busy):
    report = sampler.profile([busy, "signal"], *PLAIN)
    assert total(report, "interrupted") >= total(report, "in_handler") > 75


def test_stacks_go_through_hooks(sampler, busy):
    report = sampler.profile([busy, "calls"], "-f", "tiny", "--sample", 4000)
    assert report.calls("tiny") == 5_000_000
    assert total(report, "call_often") > 0.8 * report["samples"]["count"] > 100
    assert report["samples"]["truncated"] < 0.02 * report["samples"]["count"]


@pytest.mark.needs("a kernel that ordinary users cannot sample")
def test_time_in_a_hidden_kernel_is_shown_as_unsampled(sampler, busy):
    assert sampler.profile([busy, "kernel"], *PLAIN)["samples"]["unsampled_ns"] > 250 * MS
    assert sampler.profile([busy, "after-exec"], *PLAIN)["samples"]["unsampled_ns"] < 25 * MS


@pytest.mark.needs("samples of the kernel", "the kernel's addresses")
def test_root_gets_kernel_stacks(sampler, tickline, busy):
    report = tickline.profile([busy, "kernel"], *PLAIN)
    assert report["samples"]["unsampled_ns"] == 0
    assert total(report, "vfs_read") > 200 and total(report, "main") > 200


@pytest.mark.needs("samples of the whole system")
def test_the_whole_system_includes_what_the_program_did_not_start(sampler, tickline, busy):
    with started([busy, "split"]):
        result = tickline.record([busy, "after-exec"], "--all")
    assert result.status == 0, result.err
    report = tickline.report()
    assert total(report, "after_exec") > 50 and total(report, "sixty") + total(report, "thirty") > 10


@pytest.mark.needs("perf events for ordinary users", "a system that ordinary users cannot sample")
def test_the_whole_system_is_refused_before_the_program_runs(unprivileged):
    unprivileged.record(["touch", "ran"], "--all").assert_error(125, "whole system", "perf_event_paranoid")
    assert not os.listdir()


@pytest.mark.parametrize("cpu_count", [1, 2])
def test_lost_samples_are_counted_and_not_taken_for_the_kernels(sampler, busy, cpu_count):
    cpus = sorted(os.sched_getaffinity(0))[:cpu_count]
    if cpu_count == 2:
        require("a second CPU")
    result = sampler.record([busy, cpus[0], cpus[-1], "outrun"], *PLAIN)
    report = sampler.report()
    lost = re.search(r"about (\d+) samples were lost", " ".join(report["warnings"]))
    assert lost and lost[0] in result.err
    assert int(lost[1]) + report["samples"]["count"] == pytest.approx(400, rel=0.25)
    assert report["samples"]["unsampled_ns"] < 50 * MS


def test_threads_too_short_for_a_sample_are_accounted_for(sampler, busy):
    report = sampler.profile([busy, "short-threads"], *PLAIN)
    assert total(report, "briefly") > 80 or "in no sample" in " ".join(report["warnings"])
