"""A program that locks its memory, or has little address space, gets as much of either as it does alone."""

import errno
import resource

import pytest

from support.machine import require
from support.process import run

pytestmark = pytest.mark.unsanitized  # Sanitizers reserve more than any limit.

MB = 1 << 20
ROUNDING_KB = 64  # Threads' stacks grow by our thread-local storage, and the loader allocates for the agent.
EVERYTHING = ["--heap", "--io", "--arg", "work@arg0:str", "--budget", "10000"]


def usual_lock_limit():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (8 * MB, 8 * MB))


@pytest.fixture
def locker(build, linking):
    require("{} KiB of locked memory", 8192)
    return build("harm/locker.c", *linking["static"])


@pytest.mark.parametrize("flags", [["--sample", "100"], ["-f", "work"], ["-f", "*!work", *EVERYTHING]])
@pytest.mark.parametrize("perf", ["allowed", "refused"])
def test_locking_works_and_leaves_as_much(unprivileged, locker, filtered, flags, perf):
    options = {**unprivileged.options, "preexec_fn": usual_lock_limit}
    left, state = run([locker], **options).out.split()
    before = [filtered, "perf_event_open"] * (perf == "refused")
    result = run([*before, *unprivileged.record_command([locker], *flags)], **options)
    recorded_left, recorded_state = result.out.split()
    assert (result.status, recorded_state, state) == (0, "locked", "locked"), result.err
    assert int(left) > 3000 and abs(int(left) - int(recorded_left)) <= ROUNDING_KB
    assert unprivileged.whole_report().calls("zone") == 800_000


def test_a_program_that_is_too_large_to_lock_still_is(unprivileged, locker):
    result = unprivileged.record([locker, 16], "-f", "work", preexec_fn=usual_lock_limit)
    assert result.out == f"errno {errno.ENOMEM}\n"


@pytest.mark.parametrize("flags", [["--sample", "100"], ["-f", "work"]])
@pytest.mark.parametrize("who, limit, wanted",
                         [("program", 32, 22), ("program", 200, 185), ("both", 200, 185)])
def test_allocating_under_a_limit_on_address_space(tickline, build, linking, flags, who, limit, wanted):
    program = [build("harm/allocator.c", *linking["static"]), wanted]
    limited = ["prlimit", f"--as={limit * MB}"]
    assert run([*limited, *program]).out == "allocated\n"
    result = run([*limited, *tickline.record_command(program, *flags)] if who == "both"
                 else tickline.record_command([*limited, *program], *flags))
    assert (result.status, result.out) == (0, "allocated\n"), result.err
    assert tickline.whole_report().calls("zone") == 1_000_000
