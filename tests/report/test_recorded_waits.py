"""The uses of a futex are told apart in real libraries, with and without their symbols."""

from pathlib import Path

import pytest

from support.process import ENVIRONMENT, succeed
from support.programs import need, need_library
from support.trace_file import read_chrome

LOCKS = {"lock_mutex", "lock_shared", "lock_once", "lock_guarded", "lock_stream", "lock_retaken"}
OTHERS = {"condition_plain", "condition_atomic", "semaphore_posix", "semaphore_counting", "barrier_posix",
          "barrier_latch", "future_plain"}


def without_debug_symbols():
    """The environment for a copy of the C library that leads to no debug file."""
    succeed([need("objcopy"), "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", need_library("libc.so.6"),
             "libc.so.6"])
    return {**ENVIRONMENT, "LD_LIBRARY_PATH": str(Path.cwd())}


@pytest.mark.needs("a native build")
@pytest.mark.parametrize("is_stripped", [False, True])
def test_locks_are_told_from_other_waits(tickline, build, is_stripped):
    options = {"env": without_debug_symbols()} if is_stripped else {}
    report = tickline.profile([build("futex_uses.cpp")], "--sample", "99", **options)
    holders = {waiter["stack"][0]: [holder["stack"][0] for holder in lock["holders"]]
               for lock in report["locks"] for waiter in lock["waiters"]}
    assert LOCKS <= set(holders) and not (OTHERS - {"condition_plain"}) & set(holders)
    assert all("release" in holders[name] for name in LOCKS - {"lock_guarded"})

    tickline.output("export", "--to", "chrome", "-o", "trace")
    trace = read_chrome(Path("trace"))
    waits = {(event.arguments.get("from"), event.arguments.get("for")) for event in trace.of("off_cpu")}
    assert {(name, name.split("_")[0]) for name in LOCKS | OTHERS} <= waits
    assert len(trace.flows) >= len(LOCKS | OTHERS)
