"""A program that is linked with libtickline gives its zones while a recorder is attached."""

import math
import re
import signal
from pathlib import Path

import pytest

from support.attaching import ask, attached, attaching, serving
from support.process import finish, read_line, started, wait_until
from support.rounds import HOOKS, check_capture

SEGMENTS_IN_ARENA = 6


def arenas(pid):
    """Each is several System V segments, which the maps tell apart by their ids."""
    ids = re.findall(r"(\d+) +/SYSV", Path(f"/proc/{pid}/maps").read_text())
    return math.ceil(len(set(ids)) / SEGMENTS_IN_ARENA)


@pytest.mark.parametrize("way", ["static", "shared", "wholly static"])
def test_zones_come_with_each_attach_and_stop_after_it(attacher, build, linking, way):
    flags = [*linking["static"], "-static"] if way == "wholly static" else linking[way]
    with serving([build("attach/zoned.c", *flags)]) as program:
        assert ask(program, "work") == "off"
        for orders, calls in ((["work"], {}), (["other", "work"], {"other": 1})):
            with attached(attacher, program.pid, "--sample", "0"):
                assert {ask(program, order) for order in orders} == {"on"}
            report = attacher.whole_report()
            counted = {span["name"]: span["calls"] for span in report.spans()}
            assert counted == {"outer": 1000, "inner": 1000, **calls}
            assert [thread["name"] for thread in report["threads"]] == ["named early"]
            assert ask(program, "work") == "off" and not arenas(program.pid)


def test_zones_and_hooks_nest_on_one_thread(attacher, build, linking):
    with serving([build("attach/zoned.c", *linking["shared"])]) as program:
        for _ in range(2):
            with attached(attacher, program.pid, "-f", "hooked", "--sample", "0"):
                ask(program, "work")
            report = attacher.whole_report()
            outer, hooked, inner = (report.span(name) for name in ("outer", "hooked", "inner"))
            assert outer["calls"] == hooked["calls"] == inner["calls"] == 1000 and len(report["threads"]) == 1
            for parent, child in ((outer, hooked), (hooked, inner)):
                assert parent["total_ns"] - parent["self_ns"] == pytest.approx(child["total_ns"], abs=2000)
        assert ask(program, "work") == "off" and not arenas(program.pid)


def test_what_the_program_keeps_for_itself_goes_on(attacher, build, linking):
    env = {"TICKLINE_CLOCK": "monotonic"}
    with serving([build("attach/zoned.c", *linking["static"])], env=env) as program:
        for order in ("keep", "work"):
            ask(program, order)
        with attached(attacher, program.pid, "--sample", "0"):
            for order in ("work", "other"):
                ask(program, order)
        assert ask(program, "work") == ask(program, "dump") == "on"
    seen, own = attacher.whole_report(), attacher.report("own.tick")
    assert (seen.calls("outer"), seen.calls("other")) == (1000, 1)
    assert (own.calls("outer"), own.calls("other")) == (3000, 1)


@pytest.mark.needs("a clock that is the cycle counter")
def test_threads_write_through_every_attach_and_a_killed_recorder(attacher, build, linking):
    with serving([build("attach/zoned.c", *linking["static"])]) as program:
        ask(program, "storm")
        with attaching(attacher, program.pid) as recorder:
            assert ask(program, "work") == "on"
            recorder.send_signal(signal.SIGKILL)
            finish(recorder)
        wait_until(lambda: ask(program, "work") == "off")
        for _ in range(5):
            with attached(attacher, program.pid, "--sample", "0"):
                ask(program, "other")
            assert attacher.report().calls("other") == 1
        assert ask(program, "work") == "off" and arenas(program.pid) <= 1


def mappings(pid, ending):
    """The writable ones whose line ends so."""
    found = re.findall(rf"^(\w+)-(\w+) rw.*{ending}$", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    return [range(int(start, 16), int(end, 16)) for start, end in found]


def test_a_late_page_fault_finds_memory_where_the_rings_were(attacher, build, linking):
    """Restarting a write does not call off the page fault that it is in."""
    sizes = []
    with serving([build("attach/zoned.c", *linking["static"])]) as program:
        for _ in range(3):
            with attached(attacher, program.pid, "--sample", "0"):
                assert ask(program, "other") == "on"
                rings = max(mappings(program.pid, "/SYSV.*"), key=len)
            assert ask(program, "other") == "off" and not arenas(program.pid)
            blanks = mappings(program.pid, " 0 *")
            assert any(rings[0] in blank and rings[-1] in blank for blank in blanks)
            sizes.append(sum(map(len, blanks)))
    assert sizes[0] == sizes[-1]


def test_hooks_and_zones_begin_and_end_together(attacher, build, linking):
    with started([build("faults/rounds.c", *linking["static"])]) as program:
        pid = int(read_line(program))
        for _ in range(25):
            attacher.output("record", "-p", pid, *HOOKS, "--sample", "0", "--duration", "2ms")
            warnings = check_capture(attacher, is_from_the_start=False)["warnings"]
            assert not any("zones are missing" in warning for warning in warnings)
