"""Recording as an ordinary user, under a seccomp filter that refuses perf_event_open."""

import pytest

from support.machine import run_alone
from support.process import run
from support.programs import need_sqlite
from support.tickline import MS

AWKWARD = """address_sanitizer.c alternate_stack.c close_all_fds.c coroutines.c custom_malloc.c daemon.c
             dlopen_threads.c end_sigkill.c exec_chain.c fork.c introspection.c many_threads.c posix_spawn.c
             pthread_cancel.c raw_clone.c seccomp.c seccomp_strict.c signal_storm.c small_stack.c
             tls_destructors.cpp vfork_exec.c""".split()


@pytest.fixture
def record(unprivileged, without_perf):
    def run_refused(*command, flags=()):
        return run([without_perf, unprivileged.binary, "record", *flags, "--", *command],
                   **unprivileged.options)
    return run_refused


@pytest.fixture
def profile(unprivileged, record):
    def profile_refused(*command, flags=()):
        result = record(*command, flags=flags)
        assert result.status == 0, result.out + result.err
        return unprivileged.whole_report()
    return profile_refused


def cpu_ns(report, name):
    return sum(row["total_ns"] for row in report["samples"]["functions"] if row["name"] == name)


def test_shares_are_true_and_the_loss_is_explained(profile, habits):
    report = profile(habits, "split")
    for name, share in {"sixty": 60, "thirty": 30, "ten": 10}.items():
        assert cpu_ns(report, name) / (10 * MS) == pytest.approx(share, abs=3)
    [warning] = report["warnings"]
    assert "CPU timers" in warning and "seccomp filter" in warning


def test_whole_stacks_in_sqlite(profile):
    query = """with recursive n(i) as (select 1 union all select i + 1 from n limit 2000000)
               select sum(i) from n"""
    report = profile(need_sqlite(), ":memory:", query)
    assert report["samples"]["truncated"] <= report["samples"]["count"] / 100
    assert cpu_ns(report, "sqlite3_step") > 0.9 * report["samples"]["cpu_ns"]


@pytest.mark.parametrize("habit", ["blocked_signals", "own_sigprof", "reset_signals", "sleeps",
                                   "threaded_setuid", "tiny_coroutine", "forked", "many_threads"])
def test_sampled_and_undisturbed(profile, habits, habit):
    assert cpu_ns(profile(habits, habit), "work") > 50 * MS


def test_samples_follow_exec_and_go_with_hooks(profile, habits):
    report = profile("env", "-i", "sh", "-c", f"{habits} work; exec {habits} work", flags=("-f", "work"))
    assert report.calls("work") == 2 and cpu_ns(report, "work") > 150 * MS


def test_a_wait_has_its_length_and_stack(profile, habits):
    waits = profile(habits, "work", "nap", "work")["off_cpu"]
    assert 350 * MS < sum(wait["blocked_ns"] for wait in waits["stacks"] if "nap" in wait["stack"]) < 600 * MS


def test_a_static_program_is_said_to_have_no_samples(profile, build):
    static = build("system/habits.c", "-static")
    report = profile(static, "work", "nap")
    assert "samples" not in report and "no samples" in report["warnings"][0]
    assert report["off_cpu"]["blocked_ns"] > 350 * MS
    assert "1 program ran without samples" in profile("env", static)["warnings"][1]


def test_a_kernel_whose_timers_interrupt_calls_gets_none(unprivileged, without_perf):
    result = run([without_perf, "setarch", "--uname-2.6", unprivileged.binary, "record", "--",
                  "grep", "SigCgt", "/proc/self/status"], **unprivileged.options)
    assert result.status == 0 and "no samples (on a kernel this old" in result.err
    assert not int(result.out.split()[1], 16) >> 32 & 1


def test_the_whole_system_is_refused(record):
    record("true", flags=("--all",)).assert_error(125, "whole system")


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_programs_behave_the_same(unprivileged, without_perf, record, build, name):
    program = build(f"awkward/{name}")
    alone = run_alone([without_perf, program], **unprivileged.options)
    recorded = record(program)
    # The one difference: the kernel lists glibc's own signal 33 as caught.
    seen = recorded.out.replace("SigCgt:\t00000001", "SigCgt:\t00000000")
    assert (recorded.status, seen) == (alone.status, alone.out), recorded.err


def test_threads_that_are_briefer_than_a_tick_have_their_share(profile, build):
    report = profile(build("cost/brief_threads.c"))
    assert 250 * MS < cpu_ns(report, "work") < 1000 * MS
