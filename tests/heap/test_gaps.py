"""`record --heap` misses nothing in silence, and calls no block leaked whose free it may have missed."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.attaching import ask, attached, serving
from support.emulation import EMULATED
from support.pprof_file import Profile
from support.process import finish, wait_until

PAGE = 4096
HEAP = ("--heap", "--sample", "0")
CAPTURE = Path("capture.tick")


def figures(heap, *keys):
    return {site["name"]: tuple(site[key] for key in keys) for site in heap["sites"]}


def leaks(heap):
    return figures(heap, "allocations", "leaked_bytes")


def fates(heap):
    found = figures(heap, "leaked_bytes", "unknown_bytes")
    return {name: found[name] for name in ("hold", "leak") if name in found}


def test_time_outs_that_jump_out_of_malloc(tickline, build):
    heap = tickline.profile([build("heap/jump_out_of_malloc.c")], *HEAP)["heap"]
    assert leaks(heap)["leak"] == (1000, 100_000_000)


@pytest.mark.parametrize("scene, others", [
    ("jump", {}), ("builtin_jump", {}), ("thread_exit", {}), ("fiber", {}),
    ("handler", {"interrupted": (1, 100), "allocate_in_handler": (1, 7), "doom": (1, 0)}),
    ("upper_handler", {"interrupted": (1, 100), "allocate_in_handler": (1, 7), "doom": (1, 0)})])
@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=str)
def test_the_program_runs_inside_the_allocator_or_leaves_it(tickline, build, scene, others, flags):
    heap = tickline.profile([build("heap/interrupted.c", *flags), scene], *HEAP)["heap"]
    found = {name: row for name, row in leaks(heap).items() if scene != "thread_exit" or name == "later"}
    assert found == {"later": (10, 10_000), **others, **({} if scene == "thread_exit" else {"main": (1, 0)})}
    assert heap["unknown_frees"] == 0
    if scene == "handler":
        stack, = [site["stack"] for site in heap["sites"] if site["name"] == "allocate_in_handler"]
        assert EMULATED or stack[stack.index("dlmalloc"):][:3] == ["dlmalloc", "interrupted", "main"]


def test_a_fiber_that_returns_to_the_allocator_leaks_its_block_once(tickline, build):
    heap = tickline.profile([build("heap/interrupted.c"), "resumed_fiber"], *HEAP)["heap"]
    assert (heap["leaked_bytes"], heap["leaked_allocations"]) == (10_100, 11)


@pytest.mark.parametrize("scene", ["jump", "fiber"])
def test_the_meter_of_allocations_goes_on_too(tickline, build, scene):
    report = tickline.profile([build("heap/interrupted.c"), scene], "-f", "later", "--meter", "mallocs")
    assert report["meters"][0]["functions"][0]["total"] == 10


@pytest.mark.needs("a native build")  # qemu ignores RLIMIT_DATA
@pytest.mark.parametrize("flags", [(), ("-static-libstdc++",), ("-DOWN",)], ids=str)
def test_a_new_handler(tickline, build, flags):
    found = leaks(tickline.profile([build("heap/new_handler.cpp", *flags)], *HEAP)["heap"])
    assert [found[name] for name in ("set_aside", "make_room", "large")] == [(1, 0), (1, 11), (1, 50_000_000)]


def test_a_block_that_is_resized_in_place(tickline, build):
    assert leaks(tickline.profile([build("heap/in_place.c")], *HEAP)["heap"]) == {
        "grown": (2, 3000), "grown_with_extra": (2, 4096), "refused": (1, 100)}


@pytest.mark.needs("a native build")  # qemu has its own mremap
@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",)], ids=str)
def test_each_kind_of_remapping(tickline, build, flags):
    result = tickline.record([build("heap/remaps.c", *flags)], *HEAP)
    assert result.status == 0, result.err
    kept_old, has_twin, stayed = map(int, result.out)
    heap = tickline.whole_report()["heap"]
    assert {name: size // PAGE for name, (size,) in figures(heap["mapped"], "leaked_bytes").items()} == {
        "dont_unmap": 3 + 3 * kept_old, "duplicate": 4 + 2 * has_twin, "move_over": 8, "move_middle": 9,
        "move_file_over": 3, "shrink_with_file": 1, "map_over": 6, "fail": 4, "by_number": 2,
        "fail_late": 512 + 512 * stayed}
    assert leaks(heap)["fail"] == (1, 10)
    stack, = figures(heap["mapped"], "stack")["by_number"]
    assert (stack[1], stack[-1]) == ("main", "_start")


@pytest.fixture
def program(build):
    return build("heap/on_command.c")


def test_a_failed_exec_ends_nothing(tickline, program):
    heap = tickline.profile([program], *HEAP, feed="hold\nbad_exec\nleak\n")["heap"]
    assert fates(heap) == {"hold": (1_000_000, 0), "leak": (777, 0)}
    assert (heap["unknown_reasons"], heap["partial"]) == ([], False)


def in_use(tickline, capture=CAPTURE):
    result = tickline("export", "--to", "pprof", "--weight", "allocations", "-o", "heap.pb.gz", capture)
    return Profile(Path("heap.pb.gz").read_bytes()).flat("inuse_space"), result.err


def test_a_recording_that_ends_before_the_program(attacher, program):
    with serving([program]) as process:
        with attached(attacher, process.pid, *HEAP):
            ask(process, "hold")
        ask(process, "free")
    heap = attacher.whole_report()["heap"]
    assert fates(heap) == {"hold": (0, 1_000_000)}
    assert (heap["unknown_reasons"], heap["partial"]) == (["stopped"], True)
    text = attacher.output("report")
    assert "Fate unknown: live when the capture ends" in text and "Leaks" not in text and "leaked" not in text
    assert in_use(attacher)[0]["hold"] == 1_000_000


def test_a_program_that_ends_while_attached_has_leaks(attacher, program):
    with serving([program]) as process, attached(attacher, process.pid, *HEAP):
        ask(process, "leak")
        finish(process)
    assert fates(attacher.whole_report()["heap"]) == {"leak": (777, 0)}


def await_site(tickline, name):
    wait_until(lambda: CAPTURE.exists() and name in leaks(tickline.report().get("heap", {"sites": []})))


def test_a_capture_that_is_still_growing(tickline, program):
    with serving(tickline.record_command([program], *HEAP)) as recorder:
        ask(recorder, "hold")
        await_site(tickline, "hold")
        assert fates(tickline.report()["heap"]) == {"hold": (0, 1_000_000)}
        finish(recorder, "free\nleak\n")
    assert fates(tickline.whole_report()["heap"]) == {"hold": (0, 0), "leak": (777, 0)}


def test_a_free_among_lost_events(tickline, program):
    with serving(tickline.record_command([program], *HEAP, "--drop")) as recorder:
        ask(recorder, "hold")
        recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
        ask(recorder, "churn free")
        recorder.send_signal(signal.SIGCONT)
        await_site(tickline, "churn")
        finish(recorder, "leak\n")
    report = tickline.report()
    heap = report["heap"]
    assert report["lost_events"] and fates(heap) == {"hold": (0, 1_000_000), "leak": (777, 0)}
    assert (heap["unknown_reasons"], heap["partial"]) == (["lost"], True)


def test_a_free_between_the_parts_of_a_flight_recording(tickline, program):
    """A trigger keeps the call that fired it however late the recorder is, and 100 ms on either side."""
    triggers = [word for name in ("hold", "leak") for word in ("-f", name, "--trigger", f"{name}>1ns")]
    with serving(tickline.record_command([program], *HEAP, *triggers, "--keep", "100ms")) as recorder:
        ask(recorder, "hold")
        wait_until(CAPTURE.exists)
        assert fates(tickline.report()["heap"]) == {"hold": (0, 1_000_000)}
        time.sleep(0.3)
        ask(recorder, "free")
        time.sleep(0.3)
        finish(recorder, "leak\n")
    tickline.output("export", "--to", "tick", "--since", "1ns", "-o", "cut.tick")
    for capture in CAPTURE, "cut.tick":
        heap = tickline.report(capture)["heap"]
        assert fates(heap) == {"hold": (0, 1_000_000), "leak": (777, 0)}
        assert (heap["unknown_reasons"], heap["partial"]) == (["not_kept"], True)
        sizes, said = in_use(tickline, capture)
        assert not sizes.get("hold") and "inuse_space leaves them out" in said


@pytest.mark.needs("ptrace of children")
def test_a_stripped_static_program_is_said_to_be_unseen(tickline, build):
    assert "heap" not in tickline.profile([build("heap/family.c", "-static", "-s")], *HEAP)
    assert "Heap: no allocation was seen" in tickline.output("report")
