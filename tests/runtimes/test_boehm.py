"""`record --runtime boehm`, on the real collector."""

import pytest

from support.programs import need_file


@pytest.fixture(autouse=True)
def collector():
    need_file("/usr/include/gc.h")


def record(tickline, *command):
    result = tickline.record(command, "--runtime", "boehm")
    assert result.status == 0, result.err
    return tickline.whole_report(), [int(word) for word in result.out.split()]


@pytest.mark.parametrize("flags", [(), ("-fno-plt", "-Wl,-z,now")], ids=["lazy", "read-only"])
def test_counts_are_the_collectors_own(tickline, build, flags):
    report, (collections, heard_by_program, heap_size) = record(tickline, build("runtimes/boehm.c", *flags))
    gc = report["gc"]
    assert gc["collections"] == gc["pauses"] == collections == heard_by_program > 3
    assert 0 < gc["p50_pause_ns"] <= gc["max_pause_ns"] == gc["slowest"][0]["duration_ns"] < gc["pause_ns"]
    assert gc["heaps"][0]["last_bytes"] == heap_size > gc["heaps"][0]["last_used_bytes"] > 0
    sites = {site["name"]: (site["allocations"], site["bytes"]) for site in report["heap"]["sites"]}
    assert sites == {"normal": (40000, 4000000), "atomic": (31, 30005)}
    assert "Collected heap" in tickline.output("report")

    since = gc["slowest"][0]["start_ns"] + gc["max_pause_ns"]
    assert tickline.report("--since", f"{since}ns").get("gc", {"pauses": 0})["pauses"] < gc["pauses"]


def test_incremental_collections_count_too(tickline, build):
    report, (collections, _, _) = record(tickline, build("runtimes/boehm.c"), "incremental")
    assert report["gc"]["collections"] == collections


def test_batches_and_aligned_objects_count_and_late_libraries_are_told_of(tickline, build):
    program = build("cost/boehm_batches.c")
    report, (objects,) = record(tickline, program)
    assert {site["name"]: site["allocations"] for site in report["heap"]["sites"]} == {"normal": objects}
    assert not any("dlopen" in warning for warning in report["warnings"])
    report, _ = record(tickline, program, f"{program}.so")
    assert any("dlopen" in warning for warning in report["warnings"])
