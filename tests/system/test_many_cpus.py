"""Virtual machines with many possible CPUs, and real ones with many online."""

import os
import re
from pathlib import Path

import pytest

from support.machine import require
from support.process import run
from support.programs import need
from support.tickline import MS

ONLINE = Path("/sys/devices/system/cpu/online").read_text()
DEFAULT_KIB_FOR_EACH_CPU = 516


@pytest.fixture
def pretend(build, sampler):
    """Runs tickline where those CPUs are online, with these limits, and by default as an ordinary user."""
    def run_pretending(online, *arguments, by=sampler, locked_kib=64, descriptors="1024:", prefix=()):
        Path("online").write_text(online)
        Path("online").chmod(0o666)
        limits = [need("prlimit"), f"--memlock={locked_kib << 10}", f"--nofile={descriptors}"]
        require("{} KiB of locked memory", locked_kib)
        require("a limit of {} descriptors", descriptors)
        preload = f"LD_PRELOAD={build('system/pretend_cpus.c')}"
        result = run([*prefix, *limits, "env", preload, by.binary, *arguments], **by.options)
        assert result.status == 0, result.err
        return result
    return run_pretending


@pytest.fixture
def program(build):
    return build("system/many_cpus.c")


def check_work(report):
    work, = [row for row in report["samples"]["functions"] if row["name"] == "work"]
    assert work["total_ns"] == pytest.approx(200 * MS, rel=0.25)


def rings_kib(result):
    return int(result.out.split()[1])


def test_possible_cpus_get_no_rings(pretend, sampler, program):
    result = pretend(ONLINE, "record", "--", program, locked_kib=8192)
    assert 0 < rings_kib(result) <= 2600 * os.sysconf("SC_NPROCESSORS_ONLN")
    assert not sampler.whole_report()["warnings"]
    check_work(sampler.report())


def test_rings_shrink_to_fit(pretend, sampler, program):
    result = pretend("0-23\n", "record", "--", program, locked_kib=8192)
    assert rings_kib(result) > 24 * 256 and not sampler.whole_report()["warnings"]
    check_work(sampler.report())
    said = pretend("0-23\n", "doctor", locked_kib=8192).out
    assert re.search(r"^locked memory +yes .* 24 CPUs", said, re.M)


@pytest.mark.needs("root")  # only root may lock for CPUs that are not there
def test_256_cpus_take_no_more_than_the_kernel_allows_anyone(pretend, tickline, program):
    result = pretend("0-127,128-255\n", "record", "--", program, by=tickline)
    assert result.out.split()[0] == "1024"
    assert 256 * 256 < rings_kib(result) < 256 * DEFAULT_KIB_FOR_EACH_CPU
    check_work(tickline.whole_report())


@pytest.mark.parametrize("limits, cause, remedy", [
    ({}, "locked memory", "ulimit -l"),
    ({"descriptors": "40:60", "locked_kib": 8192}, "descriptors", "ulimit -Hn")], ids=["memory", "files"])
def test_timers_stand_in_for_rings_that_do_not_fit(pretend, sampler, program, limits, cause, remedy):
    result = pretend("0-4095\n", "record", "--", program, **limits)
    assert result.out.split() == [limits.get("descriptors", "1024:").split(":")[0], "0"]
    warning, = sampler.whole_report()["warnings"]
    assert all(words in warning for words in (cause, remedy, "CPU timers")) and "refused" not in warning
    check_work(sampler.report())
    said = pretend("0-4095\n", "doctor", **limits).out
    assert re.search(rf"^sampling +no .*{cause}.*\n.*{remedy}", said, re.M)


@pytest.mark.parametrize("listed", ["", "0\n"], ids=["hidden", "renumbered"])
def test_a_containers_list_is_not_trusted_alone(pretend, sampler, program, listed):
    pinned = ["taskset", "-c", max(os.sched_getaffinity(0))]
    pretend(listed, "record", "--", program, locked_kib=8192, prefix=pinned)
    check_work(sampler.whole_report())


@pytest.mark.needs("CPUs 0 and 1")
def test_a_cpu_that_comes_online_is_followed(pretend, sampler, program):
    pretend("0\n", "record", "--", program, "1", locked_kib=8192, prefix=["taskset", "-c", "0"])
    assert not sampler.whole_report()["warnings"]
    check_work(sampler.report())
