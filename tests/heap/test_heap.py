"""`record --heap` gives exact figures, and leaves programs as they are."""

import json

import pytest

from support.awkward import skip_unless_runnable
from support.machine import require, run_alone
from support.process import finish, run, started, succeed, wait_until
from support.programs import PROGRAMS, directives, need, redis_server
from support.tickline import MS

PAGE = 4096
HEAP = ("--heap", "--sample", "0")
FAMILY = {"temporary": (1000, 24_000, 0, 1000), "leak": (7, 7000, 7000, 0), "peak": (100, 20_000_000, 0, 1),
          "grow": (11, 55_100, 0, 11), "aligned": (4, 943, 942, 0), "shared": (30, 40, 0, 30),
          "late": (1, 77, 77, 0)}
AWKWARD = """address_sanitizer.c alternate_stack.c backtrace.c coroutine_migration.c custom_malloc.c daemon.c
             dlopen_cycle.c errno.c exceptions_static_runtime.cpp fork.c non_pie.c pthread_cancel.c seccomp.c
             small_stack.c tls_destructors.cpp vfork_exec.c""".split()


def sites(heap, *names):
    """Allocations, bytes, leaked bytes and temporary allocations; of every site, or of those named."""
    return {site["name"]: (site["allocations"], site["bytes"], site["leaked_bytes"],
                           site["temporary_allocations"])
            for site in heap["sites"] if not names or site["name"] in names}


def site(heap, name):
    return next(site for site in heap["sites"] if site["name"] == name)


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-fno-omit-frame-pointer", "-no-pie")], ids=str)
def test_the_malloc_family(tickline, build, flags):
    heap = tickline.profile([build("heap/family.c", *flags)], *HEAP)["heap"]
    assert sites(heap) == FAMILY
    totals = [heap[key] for key in ("allocations", "bytes", "leaked_bytes", "temporary_allocations")]
    assert totals == [sum(column) for column in zip(*FAMILY.values())]
    assert heap["peak_bytes"] == max(step["bytes"] for step in heap["over_time"]) == 20_007_000
    assert {row["name"]: row["peak_bytes"] for row in heap["sites"] if row["peak_bytes"]} == {
        "peak": 20_000_000, "leak": 7000}
    assert heap["unknown_frees"] == 0
    assert sites(heap["mapped"]) == {"map": (1, 10 * PAGE, 6 * PAGE, 0), "remap": (2, 5 * PAGE, 4 * PAGE, 0)}
    stack = site(heap, "leak")["stack"]
    assert (stack[:2], stack[-1]) == (["leak", "main"], "_start")
    tree = {node["name"]: node["total"] for node in tickline.report("--tree")["heap"]["tree"]}
    assert (tree["left"], tree["right"]) == (20, 10)


def test_with_samples_and_hooks_on_the_allocator(tickline, build):
    report = tickline.profile([build("heap/family.c")], "--heap", "-f", "*", "-f", "malloc", "-f", "calloc",
                              "-f", "free")
    assert sites(report["heap"]) == FAMILY
    assert report.calls("calloc") == 8
    assert not [name for name in ("malloc", "free", "calloc", "temporary", "grow")
                if report.span(name)["unfinished"]]


def test_a_range_counts_its_own_allocations_and_the_size_of_all(tickline, build):
    tickline.profile([build("heap/family.c")], *HEAP, "-f", "late")
    call, = json.loads(tickline.output("why", "--json", "late"))["slowest"]
    moment = call["start_ns"] - 10 * MS  # in the sleep before that call
    later = tickline.report("--since", f"{moment}ns")["heap"]
    assert [later[key] for key in ("allocations", "leaked_bytes", "peak_bytes")] == [1, 77, 8019]
    assert "late" not in sites(tickline.report("--until", f"{moment}ns")["heap"])


def test_text(tickline, build):
    tickline.profile([build("heap/family.c")], *HEAP)
    lines = [" ".join(line.split()) for line in tickline.output("report").splitlines()]
    assert "Heap: 20.1 MB in 1,153 allocations, 1,042 temporary; 8.02 kB leaked" in lines
    assert lines[lines.index("Leaks: not freed by the end") + 2] == "7 7.00 kB family leak"
    assert "Anonymous mappings: 61.4 kB in 3 mappings" in lines


@pytest.mark.parametrize("flags", [(), ("-static-libstdc++", "-static-libgcc"), ("-DOWN",)], ids=str)
def test_new_and_delete_after_an_exception(tickline, build, flags):
    result = tickline.record([build("heap/operators.cpp", *flags)], *HEAP)
    assert (result.status, result.out) == (0, "caught\n")
    assert sites(tickline.whole_report()["heap"], "refused", "objects", "arrays", "wide") == {
        "objects": (10, 80, 0, 10), "arrays": (2, 350, 300, 1), "wide": (1, 256, 0, 1)}


def test_a_static_allocator_whose_callers_keep_registers(tickline, build):
    program = build("heap/own_allocator.c")
    assert tickline.record([program], *HEAP).out == succeed([program])
    heap = tickline.whole_report()["heap"]
    assert sites(heap, "busy", "cleared", "dlcalloc") == {
        "busy": (100, 1600, 400, 75), "cleared": (1, 24, 0, 1)}
    assert heap["unknown_frees"] == 1


def test_blocks_that_other_threads_free(tickline, build):
    heap = tickline.profile([build("heap/lives.c"), "threads"], *HEAP)["heap"]
    assert sites(heap)["swap_blocks"][:3] == (160_000, 80_000 * 3100, 0)
    assert heap["unknown_frees"] == 0
    assert heap["peak_bytes"] < 30_000
    first = tickline.report("--thread", "first")["heap"]
    assert sites(first)["swap_blocks"][:3] == (40_000, 20_000 * 3100, 0)
    threads = tickline.report("--by-thread")["by_thread"]
    assert [thread["heap"]["allocations"] for thread in threads if thread["name"] == "other"] == [40_000] * 3


def test_fork_and_exec(tickline, build):
    heap = tickline.profile([build("heap/lives.c"), "processes"], *HEAP)["heap"]
    assert sites(heap) == {"leak": (6, 22_200, 20_200, 0)}
    assert (heap["unknown_bytes"], heap["unknown_reasons"]) == (2000, ["exec"])
    assert (heap["unknown_frees"], heap["peak_bytes"]) == (2, 10_000)


def test_a_coroutine_with_a_small_stack(tickline, build):
    heap = tickline.profile([build("heap/lives.c"), "coroutine"], *HEAP)["heap"]
    assert sites(heap)["cramped"] == (1, 9, 9, 0)


@pytest.mark.needs("a native build")  # Redis is the host's
def test_redis_with_jemalloc(tickline):
    client = [need("redis-cli"), "-s", "socket"]
    require("a Redis with '{}'", "malloc=jemalloc")
    command = [redis_server(), "--port", "0", "--unixsocket", "socket"]
    with started(tickline.record_command(command, *HEAP)) as server:
        wait_until(lambda: server.poll() is not None or run([*client, "PING"]).out == "PONG\n")
        succeed(client, feed="".join(f"SETRANGE key{i} 999999 x\n" for i in range(20)))
        succeed(client, feed="".join(f"DEL key{i}\n" for i in range(15)))
        memory = dict(line.split(":") for line in succeed([*client, "INFO", "memory"]).split() if ":" in line)
        succeed([*client, "SHUTDOWN", "NOSAVE"])
        assert finish(server).status == 0
    heap = tickline.whole_report()["heap"]
    assert heap["unknown_frees"] == 0
    assert heap["peak_bytes"] > 20_000_000
    # Redis counts what the allocator rounds up to.
    assert 0.85 < heap["leaked_bytes"] / int(memory["used_memory"]) < 1.05


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_programs_behave_the_same(tickline, build, name):
    skip_unless_runnable(PROGRAMS / "awkward" / name)
    program = build(f"awkward/{name}")
    alone = run_alone([program])
    assert alone.status == int(directives(PROGRAMS / "awkward" / name, "exit")[0][0])
    recorded = tickline.record([program], *HEAP)
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err
    assert tickline.report()["complete"]


@pytest.mark.needs("a native build")  # sqlite3 is the host's
def test_samples_within_the_walk_of_a_stack_are_not_called_cut(sampler):
    sampler.profile([need("sqlite3"), ":memory:", "create table t(a)"], "--heap", "--sample", "10000")
    stacks = sampler.output("export", "--to", "folded", "--weight", "samples", "-o", "-")
    assert "[tickline]" in stacks and "[cut stack];[tickline] " not in stacks
