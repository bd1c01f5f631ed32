"""Our rings, stubs and libraries are no part of the program's memory, faults or mappings."""

import pytest

from support.programs import need

MB = 1 << 20


def figures(report):
    """The peak memory and the faults of the only process."""
    counters = {row["name"]: row for row in report["counters"] if row["category"] == "process"}
    return counters["resident_bytes"]["max"], counters["minor_faults"]["last"]


@pytest.mark.parametrize("flags", ["-f step", "--sample 999", "--heap", "-f * --budget 1000"])
def test_rings_are_left_out(unprivileged, build, linking, flags):
    alone = build("cost/busy_threads.c", "-DTL_DISABLE", linking["static"][0])
    program = alone if "-f" in flags else build("cost/busy_threads.c", *linking["static"])
    own_peak, own_faults = figures(unprivileged.profile([alone, 20000], "--sample", "0"))
    peak, faults = figures(unprivileged.profile([program, 20000], *flags.split()))
    assert abs(peak - own_peak) < 1.5 * MB
    assert abs(faults - own_faults) < 400


def test_stubs_and_plans_are_left_out(tickline):
    command = ["/usr/bin/python3", "-c", "import time; time.sleep(0.5)"]
    own_peak, own_faults = figures(tickline.profile(command, "--sample", "0"))
    peak, faults = figures(tickline.profile(command, "--sample", "0", "-f", "*"))
    assert own_peak / 2 < peak < own_peak + MB
    assert own_faults / 2 < faults < own_faults + 500


@pytest.mark.parametrize("kind", ["early", "late", "shared"])
@pytest.mark.parametrize("flags", ["--sample 0", "--sample 0 -f fill"])
def test_a_brief_peak_and_the_programs_own_shared_memory_count(unprivileged, build, kind, flags):
    peak, _ = figures(unprivileged.profile([build("cost/spike.c"), kind], *flags.split()))
    assert 24 * MB < peak < 27 * MB


@pytest.mark.needs("perf events")
def test_our_libraries_are_not_among_the_mappings(tickline):
    command = [need("lua5.4"), "-e", "os.execute('sleep 0.1')"]
    tickline.profile(command, "--runtime", "lua", "--heap", "-f", "lua_gettop")
    tickline.output("export", "--to", "sysprof", "-o", "out.syscap")
    with open("out.syscap", "rb") as file:
        mapped = mapped_paths(file.read())
    assert any(b"libc.so" in path for path in mapped) and not any(b"libtickline" in path for path in mapped)


def mapped_paths(capture):
    """Of a .syscap: after a header of 256 bytes, each frame has its size, and at 16 its type."""
    paths, at = [], 256
    while at < len(capture):
        size = int.from_bytes(capture[at:at + 2], "little")
        if capture[at + 16] == 3:
            paths.append(capture[at + 56:at + size].split(b"\0")[0])
        at += size
    return paths


def test_the_recorder_before_its_exec_is_not_the_programs_peak(tickline, build):
    report = tickline.profile([build("cost/tiny.c")], "--sample", "0")
    assert all(row["max"] < MB / 2 for row in report["counters"] if row["name"] == "resident_bytes")
