"""record -p with no hooks."""

import os
import signal
from pathlib import Path

import pytest

from support.attaching import ask, attached, attaching, detach, send, serving
from support.process import ENVIRONMENT, finish, read_line, started, succeed, wait_until
from support.programs import PROGRAMS, need
from support.tickline import MS

pytestmark = [pytest.mark.tools, pytest.mark.usefixtures("sampler")]


def cpu_ms(report, name):
    functions = report.get("samples", {}).get("functions", [])
    return sum(row["total_ns"] for row in functions if row["name"] == name) / MS


def switches(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return [line for line in status.splitlines() if "ctxt_switches" in line]


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_old_and_new_threads_and_children_are_sampled(attacher, build, flags):
    with serving([build("attach/service.c", *flags)]) as service:
        try:
            for order in ("family", "generate", "flood", "handle"):
                ask(service, order)
            with attached(attacher, service.pid):
                ask(service, "work")
        finally:
            os.unlink(f"/tmp/perf-{service.pid}.map")
    report = attacher.report("-n", "0")
    assert report["complete"]
    for name in ("in_old_thread", "in_old_child", "in_new_thread", "in_new_child", "generated_early"):
        assert cpu_ms(report, name) > 20, name
    assert {"service", "old worker", "old sleeper"} <= {thread["name"] for thread in report["threads"]}
    assert any("wait_for_ever" in wait["stack"] and "spin_once_told" not in wait["stack"]
               for wait in report["off_cpu"]["stacks"])
    written, = [row["last"] for row in report["counters"]
                if row["pid"] == service.pid and row["name"] == "written_bytes"]
    assert written == len("done\n")


def test_a_process_that_is_only_sampled_is_never_woken(attacher, service):
    wait_until(lambda: "S (sleeping)" in Path(f"/proc/{service.pid}/status").read_text())
    before = switches(service.pid)
    result = attacher("record", "-p", service.pid, "--duration", "100ms")
    assert result.status == 0 and switches(service.pid) == before
    report = attacher.whole_report()
    assert report["command"].endswith("/service") and report["off_cpu"]["blocked_ns"] >= 100 * MS


def test_an_ordinary_user_samples_a_process_whose_first_thread_has_ended(sampler, build):
    with serving([build("attach/service.c"), "headless"], **sampler.options) as service:
        wait_until(lambda: "Z (zombie)" in Path(f"/proc/{service.pid}/status").read_text())
        with attached(sampler, service.pid):
            ask(service, "spin")
    assert cpu_ms(sampler.report("-n", "0"), "in_old_thread") > 20


def test_threads_that_start_during_the_attach_are_sampled_once(attacher, service):
    ask(service, "crowd")
    send(service, "churn")
    with attached(attacher, service.pid):
        ask(service, "go")
    report = attacher.report("-n", "0")
    cpu_ns, = [row["last"] for row in report["counters"] if row["name"] == "cpu_ns" and row["pid"]]
    assert 100 < cpu_ms(report, "in_latecomer") < 1.5 * cpu_ns / MS


def test_a_thread_that_is_starting_threads_keeps_its_samples(attacher, build):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    for _ in range(3):
        with serving([build("attach/spawner.c"), *cpus]) as spawner, attached(attacher, spawner.pid):
            ask(spawner, "work")
        assert cpu_ms(attacher.report("-n", "0"), "work") > 50 * len(cpus) - 40


def tells_of_missed_threads(report):
    return any("threads that the attach missed" in warning for warning in report["warnings"])


def test_threads_that_outrun_the_listing_are_sampled_or_said_to_be_missed(attacher, build):
    silent_misses = 0
    for _ in range(5):
        with serving([build("attach/relay.c")]) as relay, attached(attacher, relay.pid):
            ask(relay, "work")
        report = attacher.report("-n", "0")
        silent_misses += not cpu_ms(report, "work") and not tells_of_missed_threads(report)
    # Very rarely the threads inherit one CPU's events alone, and their switches there hide the miss.
    assert silent_misses <= 1


def test_the_cost_of_switches_is_not_taken_for_missed_threads(attacher, build):
    with started([build("samples/waits.c"), "rally-on"]) as rally:
        assert attacher("record", "-p", rally.pid, "--duration", "400ms").status == 0
    assert not tells_of_missed_threads(attacher.report())


def test_short_of_descriptors_the_busiest_threads_are_followed(attacher, service):
    for order in ("crowd", "spin"):
        ask(service, order)
    limit = [need("prlimit"), f"--nofile={64 + 16 * os.cpu_count()}"]
    with attaching(attacher, service.pid, prefix=limit) as recorder:
        ask(service, "spin")
        assert "of 401 threads have no samples" in detach(recorder).err
    assert cpu_ms(attacher.report("-n", "0"), "in_old_thread") > 20


def test_a_go_program_is_sampled_and_not_hooked(attacher, own_directory):
    succeed([need("go"), "build", "-o", "loop", PROGRAMS / "attach/loop.go"],
            env={**ENVIRONMENT, "HOME": str(own_directory), "GOPROXY": "off"})
    with serving(["./loop"]) as loop:
        attacher("record", "-p", loop.pid, "-f", "main.*").assert_error(125, "Go")
        with attached(attacher, loop.pid):
            ask(loop, "work")
    assert cpu_ms(attacher.report("-n", "0"), "main.work") > 0


@pytest.mark.parametrize("flags", [(), ("-DONLY_ON_OTHERS",)])
def test_where_perf_events_are_refused_it_says_what_is_lost(attacher, service, build, flags):
    with attaching(attacher, service.pid, prefix=[build("system/without_perf.c", *flags)]) as recorder:
        ask(service, "stall")
        said = detach(recorder, signal.SIGTERM).err
    assert "perf_event_open is refused" in said and "no samples" in said
    assert attacher.whole_report()["off_cpu"]["blocked"]


def test_attaching_to_our_own_parent_leaves_the_recorder_out(attacher):
    with started(["sh", "-c", f"{attacher.binary} record -p $$ --duration 50ms && echo $$"]) as shell:
        pid = int(read_line(shell))
        finish(shell)
    assert {thread["pid"] for thread in attacher.whole_report()["threads"]} == {pid}
