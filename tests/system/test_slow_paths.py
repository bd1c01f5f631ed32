"""Events take the fast path wherever they can, and the user is told where they do not."""

import pytest

from support.attaching import ask, attached, serving
from support.machine import require
from support.process import ENVIRONMENT

NO_RSEQ = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}


@pytest.fixture
def fast():
    require("rseq")
    require("a clock that is the cycle counter")


def slow_paths(tickline):
    return [warning for warning in tickline.report()["warnings"] if "slow path" in warning]


@pytest.mark.parametrize("setting", [{}, NO_RSEQ], ids=["plain", "no_rseq"])
def test_attaching_to_a_program_with_much_thread_local_data(attacher, build, fast, setting):
    with serving([build("attach/thread_locals.c")], env=ENVIRONMENT | setting) as program:
        with attached(attacher, program.pid, "-f", "tiny"):
            assert ask(program, "") == "ok"
    assert attacher.report().calls("tiny") == 100
    assert ["rseq" in warning for warning in slow_paths(attacher)] == [True] * len(setting)


@pytest.mark.parametrize("flags", [(), ("-static", "-s")], ids=["dynamic", "static"])
def test_launching_one(attacher, build, fast, flags):
    assert attacher.profile([build("system/thread_locals.c", *flags)]).calls() > 100
    assert not slow_paths(attacher)


@pytest.mark.parametrize("setting, cause", [(NO_RSEQ, "rseq"),
                                            ({"TICKLINE_CLOCK": "monotonic"}, "cycle counter")])
def test_a_slow_path_is_named_once_it_is_taken(tickline, build, fast, setting, cause):
    program = build("system/thread_locals.c")
    assert cause in tickline.record([program], "-f", "tiny", env=ENVIRONMENT | setting).err
    assert [cause in warning for warning in slow_paths(tickline)] == [True]
    assert "slow path" not in tickline.record([program], "-f", "never", "--sample", "0",
                                              env=ENVIRONMENT | setting).err


def test_values_that_cannot_be_read_directly(tickline, build, fast):
    program = build("system/thread_locals.c")
    for where, is_slow in [("heap", False), ("file", True)]:
        tickline.profile([program, where], "--arg", "tiny@[arg0]:u8")
        assert ["values" in warning for warning in slow_paths(tickline)] == [True] * is_slow
