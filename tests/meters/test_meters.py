"""record --meter, and its section of the report."""

import re

import pytest

from support.process import run
from support.tickline import MS

ALL = [word for name in ("cycles", "cpu", "user", "mallocs") for word in ("--meter", name)]


@pytest.fixture
def measure(tickline, build):
    def record(scene, *flags, compiler="gcc"):
        program = build("meters/costs.cpp", compiler=compiler)
        return tickline.profile([program, scene], "-f", "f_*", "--sample", "0", *flags)
    return record


def costs(report, meter):
    found, = [item for item in report["meters"] if item["name"] == meter]
    return {row["name"]: row for row in found["functions"]}


def figures(report, meter):
    return {name: (row["calls"], row["total"], row["max"]) for name, row in costs(report, meter).items()}


@pytest.mark.parametrize("compiler, flags", [("gcc", ["--meter", "mallocs"]), ("clang", ALL)])
def test_allocations_follow_the_flow_of_control(measure, compiler, flags):
    report = measure("flow", *flags, compiler=compiler)
    assert figures(report, "mallocs") == {
        "f_each_kind": (1, 6, 6), "f_recursive": (7, 7, 5), "f_some": (2, 5, 3),
        "f_tail_to_hooked": (1, 3, 3), "f_tail_to_other": (1, 5, 5), "f_tail_to_malloc": (1, 1, 1),
        "f_throws": (1, 3, 3), "f_catches": (1, 7, 7), "f_jumps": (1, 6, 6), "f_yields": (1, 5, 5),
        "f_exits": (1, 3, 0)}
    assert [name for name, row in costs(report, "mallocs").items() if row["unfinished"]] == ["f_exits"]
    assert "values" not in report


@pytest.mark.parametrize("flags", [[], ["--heap"]])
def test_an_allocator_can_be_hooked_while_it_is_counted(measure, flags):
    report = measure("flow", "--meter", "mallocs", "-f", "malloc", "-f", "realloc", *flags)
    assert figures(report, "mallocs")["f_each_kind"] == (1, 6, 6)
    assert figures(report, "mallocs")["realloc"] == (2, 2, 1)


def test_each_thread_has_its_own_readings(measure, tickline):
    assert figures(measure("threads", "--meter", "mallocs"), "mallocs") == {"f_some": (2, 100000, 70000)}
    threads = [thread for thread in tickline.report("--by-thread")["by_thread"] if "meters" in thread]
    rows = sorted((costs(thread, "mallocs")["f_some"]["total"], thread["tid"]) for thread in threads)
    assert [total for total, _ in rows] == [30000, 70000]
    assert costs(tickline.report(), "mallocs")["f_some"]["max_tid"] == rows[1][1]


def test_handlers_that_interrupt_a_reading_spoil_nothing(measure):
    found = figures(measure("signals", "--meter", "mallocs", "--meter", "cpu"), "mallocs")
    assert found["f_some"] == (50000, 100000, 2)
    assert found["f_nothing"][1:] == (0, 0)


def test_meters_tell_work_from_sleep(measure, tickline):
    report = measure("times", *ALL)
    cpu, user, cycles = (costs(report, meter) for meter in ("cpu", "user", "cycles"))
    assert 80 * MS <= cpu["f_spins"]["total"] <= report.span("f_spins")["total_ns"] + MS
    assert 60 * MS <= cpu["f_spins"]["max"] <= cpu["f_spins"]["total"] - 20 * MS
    assert cpu["f_spins"]["total"] / 2 <= user["f_spins"]["total"] <= cpu["f_spins"]["total"] * 1.2
    assert cpu["f_sleeps"]["total"] < 25 * MS < report.span("f_sleeps")["total_ns"]
    rates = [cycles[name]["total"] / report.span(name)["total_ns"] for name in ("f_spins", "f_sleeps")]
    assert rates[0] == pytest.approx(rates[1], rel=0.2)
    # Reading the meters is a pause, outside the call.
    assert report["paused_ns"] > 0 and not report.span("f_nothing")["max_paused"]

    later = tickline.report("--since", f"{cpu['f_spins']['max_start_ns'] - 1000}ns")
    assert figures(later, "cpu")["f_spins"] == (1, cpu["f_spins"]["max"], cpu["f_spins"]["max"])


def test_text_has_a_table_for_each_meter(measure, tickline):
    measure("flow", "--meter", "mallocs", "--meter", "cpu")
    text = tickline.output("report")
    assert "CPU time" in text and "Cycles" not in text
    table = text[text.index("Allocations"):]
    assert re.search(r"^ *7 +7 +5 .* f_recursive$", table, re.MULTILINE)
    assert re.search(r"^ *1 +≥ 3 +- .* f_exits$", table, re.MULTILINE)


def test_without_the_option_there_is_no_section(measure):
    assert "meters" not in measure("flow")


@pytest.mark.parametrize("name", ["seccomp.c", "seccomp_strict.c", "custom_malloc.c", "vfork_exec.c",
                                  "coroutine_migration.c", "small_stack.c", "errno.c", "live_flags.c"])
def test_awkward_programs_run_as_they_do_alone(tickline, build, name):
    program = build(f"awkward/{name}")
    alone = run([program])
    metered = tickline.record([program], "-f", "*", *ALL)
    assert (metered.status, metered.out) == (alone.status, alone.out)
    assert ("no CPU or user time" in metered.err) == (name == "seccomp.c")


@pytest.mark.parametrize("flags, complaint", [
    (["-f", "main", "--meter", "joules"], "takes cycles, cpu, user or mallocs, not 'joules'"),
    (["--meter", "cpu"], "needs -f")])
def test_wrong_calls_are_explained(tickline, flags, complaint):
    result = tickline.record(["true"], *flags)
    assert result.status == 2 and complaint in result.err


def test_readings_are_left_out_of_the_meters(tickline, build):
    """Nearly all of main's time goes to the readings for its callees."""
    flags = ("--sample", "0", "-f", "main", "-f", "left", "-f", "right", "--meter", "cpu", "--meter", "user")
    report = tickline.profile([build("steered.c"), 100_000], *flags)
    process_ns, = [row["last"] for row in report["counters"] if row["name"] == "cpu_ns"]
    assert costs(report, "cpu")["main"]["total"] < process_ns / 2
