"""record --budget."""

import pytest

from support.process import run, succeed
from support.programs import ROOT, need
from support.scripted import line, write_capture
from support.tickline import MS

# So small that whatever runs often is switched off, while it runs.
TIGHT = ("--sample", "0", "-f", "*", "--budget", "0.01")


@pytest.mark.parametrize("flag", ["-O2", "-O0", "-Os"])
def test_busy_hooks_go_and_the_rest_stay_exact(tickline, build, flag):
    program = build("arguments/busy.c", flag)
    result = tickline.record([program], "-f", "*", "--budget", "10")
    assert (result.status, result.out) == (0, run([program]).out)
    report = tickline.whole_report()
    request, tiny = report.span("request"), report.span("tiny")
    assert (request["calls"], request["unfinished"], request["partial"]) == (120, 0, False)
    assert tiny["partial"] and 0 < tiny["calls"] < 120 * 200000 / 2
    assert any("tiny" in warning and "budget" in warning for warning in report["warnings"])
    # A call that is left open would swallow the next request.
    tree = tickline.output("report", "--tree", "-n", "0").split("On the CPU")[0]
    called = [line for line in tree.splitlines() if line.endswith(" request") and line.split()[0] != "0"]
    assert len(called) == 1, tree


def test_a_function_whose_values_are_kept_stays_hooked(tickline, build):
    report = tickline.profile([build("steered.c"), "300000"], *TIGHT, "--frame", "left")
    assert not report.span("left")["partial"] and report.span("right")["partial"]


@pytest.mark.parametrize("percent", [9, 11, 80])
def test_a_recording_that_took_a_tenth_of_the_time_suggests_a_budget(tickline, build, percent):
    """The capture is scripted, as a real one's share depends on the load. report/test_cost.py has those."""
    write_capture(build, "capture.tick",
                  line("sample", "[tickline]", 10 * percent, MS) + line("sample", "main", 50, MS)
                  + line("span", "rare", 10, MS) + line("span", "busy", 990, MS))
    said = [warning for warning in tickline.report().get("warnings", []) if "measuring took" in warning]
    assert len(said) == (percent >= 10)
    assert all(f"about {percent}% of the time" in text and "--budget" in text and "busy (990 calls)" in text
               for text in said)


@pytest.mark.parametrize("name", [
    "signal_storm.c", "tail_calls.c", "deep_recursion.c", "many_threads.c", "fork.c",
    "jump_tables.c", "exceptions.cpp", "coroutines.c", "dlopen_threads.c", "tiny_packed.c"])
def test_awkward_programs_behave_the_same(tickline, build, name):
    program = build(f"awkward/{name}")
    alone, recorded = run([program]), tickline.record([program], *TIGHT)
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err


@pytest.mark.needs("a native build")  # sqlite3 is the host's
def test_sqlite_gives_the_same_results(tickline):
    command, load = [need("sqlite3"), ":memory:"], (ROOT / "examples/sqlite/load.sql").read_text()
    assert tickline.record(command, *TIGHT, feed=load).out == run(command, load).out
    assert len([span for span in tickline.whole_report().spans() if span["partial"]]) > 50


@pytest.mark.parametrize("flags", ["-f main --budget 0", "-f main --budget lots", "--budget 10"])
def test_a_wrong_budget_is_refused(tickline, flags):
    result = tickline.record(["echo", "ran"], *flags.split())
    assert (result.status, result.out) == (2, "") and "--budget" in result.err


def test_time_between_the_readings_of_a_meter_earns_credit(tickline, build):
    flags = ("--sample", "0", "-f", "left", "-f", "right", "--meter", "cpu", "--budget", "100")
    report = tickline.profile([build("steered.c"), "150000"], *flags)
    assert report.calls() == 150000


def test_the_function_of_a_trigger_stays_hooked(tickline, build):
    assert tickline.record([build("steered.c"), "300000"], *TIGHT, "--trigger", "left>1s").status == 0
    switched_off = {span["name"] for span in tickline.report().spans() if "switched_off_ns" in span}
    assert "right" in switched_off and "left" not in switched_off


@pytest.mark.parametrize("refuses_perf", [False, True])
def test_thousands_of_warm_functions_are_kept_to_the_budget(request, tickline, build, refuses_perf):
    """No hook is busy, and the short sleeps would pay for them all if they counted as running."""
    prefix = [request.getfixturevalue("without_perf")] if refuses_perf else []
    server = [build("cost/wide_server.c", "-O0", "-g0"), 1, 1000, 1000, 400]
    succeed([*prefix, *tickline.record_command(server, "-f", "*", "--budget", "25")])
    report = tickline.whole_report()
    assert sum("switched_off_ns" in span for span in report.spans()) > 500
    assert report.span("main")["calls"] == 1


def test_thousands_of_cheap_hooks_stay(tickline, build):
    server = [build("cost/wide_server.c", "-O0", "-g0"), 3000, 3000, 20, 400]
    report = tickline.profile(server, "-f", "*", "--budget", "25")
    assert report.calls() > 20 * 3000 and not any(span["partial"] for span in report.spans())


def test_the_watched_exits_of_a_busy_tail_target_go_too(tickline, build):
    program = build("cost/busy_tail_target.c")
    report = tickline.profile([program], "-f", "rare", "-f", "request", "--budget", "20")
    rare, request = report.span("rare"), report.span("request")
    assert (request["calls"], request["unfinished"], request["partial"]) == (40000, 0, False)
    assert rare["calls"] == 40000 > rare["unfinished"] > 0
    assert any("budget" in reason for reason in rare["unfinished_reasons"])
