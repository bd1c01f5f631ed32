"""A call lasts at least as long as it slept, and no longer than the program's own clock saw around it.

Both bounds hold however loaded the machine is. The idle time after each call would break the upper one.
"""

import pytest

from support.tickline import MS

NAP = 20 * MS
ROUNDS = 3
SLACK = 0.02  # for the clock's calibration and the percentiles' 1%


def measure(tickline, build, scenario, pattern="*", flags=()):
    result = tickline.record([build("durations.cpp", *flags), scenario], "-f", pattern)
    assert result.status == 0, result.err
    return tickline.whole_report(), [int(line) for line in result.out.split()]


def assert_within(span, slept, seen):
    assert (span["calls"], span["unfinished"]) == (ROUNDS, 0)
    assert slept * (1 - SLACK) <= span["p50_ns"] <= span["p99_ns"] <= span["max_ns"]
    assert span["max_ns"] <= max(seen) * (1 + SLACK)
    assert ROUNDS * slept * (1 - SLACK) <= span["total_ns"] <= sum(seen) * (1 + SLACK)


@pytest.mark.parametrize("alone", [False, True], ids=["all hooked", "hooked alone"])
@pytest.mark.parametrize("name", ["direct_tail", "chained_tail", "library_tail", "libc_tail",
                                  "thrown_through", "jumped_over", "resume"])
def test_a_call_lasts_until_control_is_back_in_its_caller(tickline, build, name, alone):
    report, seen = measure(tickline, build, name, name if alone else "*")
    assert_within(report.span(name), NAP, seen)
    assert not alone or report.names() == {name}


@pytest.mark.parametrize("flag", ["-fno-plt", "-Wl,-z,now", "-fcf-protection=full"])
def test_tail_call_into_a_library_however_it_is_linked(tickline, build, flag):
    report, seen = measure(tickline, build, "library_tail", "library_tail", [flag])
    assert_within(report.span("library_tail"), NAP, seen)


@pytest.mark.parametrize("scenario, inner", [("direct_tail", "nap"), ("library_tail", "library_nap"),
                                             ("thrown_through", "thrower"), ("jumped_over", "jumper"),
                                             ("resume", "in_coroutine")])
def test_the_innermost_call_has_the_time_as_its_own(tickline, build, scenario, inner):
    report, seen = measure(tickline, build, scenario)
    assert_within(report.span(inner), NAP, seen)
    assert report.span(inner)["self_ns"] == report.span(inner)["total_ns"]


@pytest.mark.parametrize("pattern", ["*", "indirect_tail"])
def test_indirect_tail_call_is_right_or_unfinished(tickline, build, pattern):
    report, seen = measure(tickline, build, "indirect_tail", pattern)
    span = report.span("indirect_tail")
    assert span["calls"] == ROUNDS
    if span["unfinished"] == ROUNDS:
        assert pattern != "*", "the target is hooked, so its return was seen"
        assert not span.get("max_ns")
    else:
        assert NAP * (1 - SLACK) <= span["p50_ns"] <= span["max_ns"] <= max(seen) * (1 + SLACK)


def test_self_time_leaves_out_callees(tickline, build):
    report, seen = measure(tickline, build, "plain")
    outer, inner = report.span("plain"), report.span("nap")
    assert_within(outer, 2 * NAP, seen)
    assert outer["self_ns"] == pytest.approx(outer["total_ns"] - inner["total_ns"], rel=0.001)
    assert outer["self_ns"] >= ROUNDS * NAP * (1 - SLACK)


def test_recursion_counts_once_in_the_total(tickline, build):
    report, seen = measure(tickline, build, "recursion")
    span = report.span("recurse")
    assert span["calls"] == 3 * ROUNDS
    assert 3 * ROUNDS * NAP * (1 - SLACK) <= span["total_ns"] <= sum(seen) * (1 + SLACK)
    assert span["self_ns"] == pytest.approx(span["total_ns"], rel=0.001)


def test_a_coroutine_that_never_ends_is_unfinished(tickline, build):
    span = measure(tickline, build, "resume")[0].span("coroutine_body")
    assert (span["calls"], span["unfinished"]) == (1, 1)
    assert not span.get("max_ns") and not span.get("p99_ns")
