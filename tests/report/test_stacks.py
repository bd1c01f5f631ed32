"""The report's figures for samples and waits whose weights are known."""

import re

import pytest

from support.process import succeed
from support.programs import built_library
from support.tickline import MS


@pytest.fixture
def write(build):
    return build("known_stacks.c", *built_library("tickline-capture"))


@pytest.fixture(autouse=True)
def capture(own_directory, write):
    succeed([write])


def figures(samples):
    return {each.get("symbol", each["name"]): (each["self"], each["total"]) for each in samples["functions"]}


def shape(tree):
    return " ".join(f"{node['depth']}:{node['name']}={node['total']}" for node in tree)


def test_recursion_counts_once_and_namesakes_stay_apart(tickline):
    report = tickline.report()
    samples = report["samples"]
    assert (samples["count"], samples["truncated"], samples["cpu_ns"]) == (100, 12, 125 * MS)
    assert figures(samples) == {"even": (50, 68), "odd": (12, 70), "main": (0, 88), "one.c:3": (20, 20),
                                "other.c:3": (18, 18), "[kernel, unsampled]": (25, 25)}
    assert [(line["line"], line["self"]) for line in samples["lines"]] == [(2, 40), (1, 10)]
    assert any("12% of the stacks are cut" in warning for warning in report["warnings"])
    text = tickline.output("report")
    assert re.search(r"50.0 ms +40.0% +68.0 ms +54.4% +even\n", text)
    assert "step (one.c:3)" in text and "a.c:2" in text and "read ← step ← main" in text


def test_trees_from_both_ends(tickline):
    samples = tickline.report("--tree", "--bottom-up")["samples"]
    assert shape(samples["tree"]) == ("0:main=88 1:even=68 2:odd=58 3:even=40 3:step=18 1:step=20 "
                                      "0:[kernel, unsampled]=25 0:[cut stack]=12 1:odd=12")
    assert shape(samples["bottom_up"]).startswith("0:even=50 1:odd=40 2:even=40 3:main=40 1:main=10 0:")
    assert "└ main" in tickline.output("report", "--bottom-up")


def test_ranges_and_threads(tickline):
    early = tickline.report("--since", "35ms", "--until", "45ms")
    assert figures(early["samples"]) == {"even": (10, 10), "odd": (0, 5), "main": (0, 10)}
    assert not early["warnings"] and "off_cpu" not in early
    assert tickline.report("--thread", "2")["samples"]["count"] == 30
    threads = tickline.report("--by-thread")["by_thread"]
    assert [(each["tid"], each["samples"]["count"], "off_cpu" in each) for each in threads] == [
        (1, 70, True), (2, 30, False)]


def test_a_wait_counts_as_far_as_it_lies_in_the_range(tickline):
    off_cpu = tickline.report("--since", "270ms", "--until", "302ms")["off_cpu"]
    assert (off_cpu["blocked_ns"], off_cpu["preempted_ns"]) == (30 * MS, 2 * MS)
    assert [each["stack"] for each in off_cpu["stacks"]] == [["__syscall", "read", "step", "main"]]


def test_samples_with_no_period_are_counted_and_not_timed(tickline, write):
    succeed([write, "untimed"])
    samples = tickline.report()["samples"]
    assert figures(samples)["even"] == (50, 68) and "cpu_ns" not in samples
    assert re.search(r" 50 +50.0% +68 +68.0% +even\n", tickline.output("report"))
