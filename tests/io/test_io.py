"""record --io, and what the report makes of it."""

import errno
import os
import re
import shutil
from pathlib import Path

import pytest

from support.awkward import CALLERS
from support.emulation import EMULATED, SYSROOT
from support.machine import require, run_alone
from support.process import succeed
from support.programs import need


def rows(report):
    """By path, relative to the test's directory."""
    return {row["path"] and row["path"].removeprefix(f"{Path.cwd()}/"): row for row in report["io"]["paths"]}


def amounts(report):
    return {path: (row["read_bytes"], row["written_bytes"]) for path, row in rows(report).items()}


@pytest.fixture
def play(unprivileged, build):
    return lambda scene, *flags: unprivileged.profile([build("known_io.c"), scene], "--io", *flags)


@pytest.mark.needs("a native build")  # qemu has no preadv2 or pwritev2
@pytest.mark.parametrize("flags", [(), ("-f", "*", "-f", "libc.so*!*")], ids=["alone", "with_hooks"])
def test_direct_calls_and_their_errors(play, flags):
    report = play("direct", *flags)
    assert amounts(report) == {"direct": (2543, 6521), "/dev/full": (0, 0), None: (0, 0)}
    assert (report["io"]["read_bytes"], report["io"]["written_bytes"]) == (2543, 6521)
    found = rows(report)
    assert [found["direct"][key] for key in ("reads", "writes", "syncs", "errors")] == [6, 6, 2, 1]
    assert (found["/dev/full"]["last_errno"], found[None]["last_errno"]) == (errno.ENOSPC, errno.EBADF)
    if not flags:
        assert not report.refused()
    else:
        assert (report.calls("fsync"), report.span("fsync")["unfinished"]) == (1, 0)
        assert report.span("direct")["io"]["written_bytes"] == 6521


@pytest.mark.parametrize("scene, expected", [
    ("copies", {"from": (370, 1000), "to": (0, 370)}),
    ("streams", {"plain": (70000, 70000), "nocancel": (70000, 70000)}),
    ("reuse", {None: (0, 0), **{str(n): (0, n) for n in range(1, 8)}}),
    ("threads", {str(n): (0, 4000 * n) for n in range(1, 5)}),
    ("kinds", {"[pipe]": (11, 11), "[socket]": (22, 22), "[eventfd]": (0, 8), "[terminal]": (0, 33)}),
    ("children", {"parent": (0, 4), "child": (0, 45)}),
    ("long_path", {("d" * 200 + "/") * 3 + "deep": (0, 9)}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_exact_bytes_by_path(play, scene, expected):
    if scene == "children":
        require("a native build")  # the shell is the host's
    report = play(scene)
    assert amounts(report) == expected
    assert not report["io"]["unfinished"] and not [key for key in report["io"] if key.startswith("unseen")]


def test_blocked_reads_may_be_interrupted_jumped_out_of_and_cancelled(play):
    found = rows(play("interrupted"))
    assert found["log"]["written_bytes"] == 112
    assert [found["[pipe]"][key] for key in ("reads", "last_errno", "unfinished")] == [1, errno.EINTR, 2]
    assert found["log"]["unfinished"] == 0


def test_cpp_streams(unprivileged, build):
    report = unprivileged.profile([build("known_io_streams.cpp")], "--io")
    assert amounts(report) == {"stream": (60000, 60000), "[pipe]": (0, 6)}


@pytest.mark.needs("a native build")  # ldd and env are the host's
def test_a_libc_with_no_debug_symbols(unprivileged, build):
    program = build("known_io.c")
    shutil.copy(re.search(r"libc\.so\.6 => (\S+)", succeed(["ldd", program]))[1], "libc.so.6")
    # Without these names and the build id, nothing leads to the system's debug file.
    image = Path("libc.so.6").read_bytes().replace(b".gnu_debuglink\0", b".was_debuglink\0")
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", succeed(["readelf", "-n", "libc.so.6"]))[1])
    Path("libc.so.6").write_bytes(image.replace(build_id, build_id[::-1]))
    assert not [row for row in unprivileged.functions("libc.so.6") if row["name"] == "_int_malloc"]
    command = ["env", f"LD_LIBRARY_PATH={Path.cwd()}", program, "streams"]
    report = unprivileged.profile(command, "--io")
    found = amounts(report)
    assert found["plain"] == found["nocancel"] == (70000, 70000) and not report.refused()


def test_spans_get_their_share_and_recursion_counts_once(play, unprivileged):
    report = play("nested", "-f", "nested", "-f", "save")
    outer, inner = report.span("nested"), report.span("save")
    assert [outer["io"][key] for key in ("operations", "read_bytes", "written_bytes")] == [7, 7, 303]
    assert [outer["self"]["io"][key] for key in ("operations", "read_bytes", "written_bytes")] == [1, 7, 0]
    assert inner["io"]["written_bytes"] == inner["self"]["io"]["written_bytes"] == 303
    assert outer["io"]["total_ns"] == report["io"]["total_ns"] <= outer["total_ns"]
    assert "heap" not in outer and "gc" not in outer
    text = unprivileged.output("report")
    assert re.search(r"^Within spans\n.*\n.* 7 B +303 B .* nested$", text, re.MULTILINE), text
    assert re.search(rf"^IO: 7 B read and 303 B written.*\n.*\n.* {Path.cwd()}/nested$", text, re.MULTILINE)


def test_nothing_is_said_of_io_that_was_not_asked_for(tickline, build):
    report = tickline.profile([build("known_io.c"), "nested"], "-f", "save")
    assert "io" not in report and "io" not in report.span("save")


def test_threads_and_ranges_divide_the_total(play, unprivileged):
    whole = play("threads")["io"]
    threads = [thread for thread in unprivileged.report("--by-thread")["by_thread"] if "io" in thread]
    assert sorted(thread["io"]["written_bytes"] for thread in threads) == [4000, 8000, 12000, 16000]
    assert unprivileged.report("--thread", threads[0]["tid"])["io"] == threads[0]["io"]
    moment = f"{whole['max_start_ns'] - 1}ns"
    before, after = (unprivileged.report(option, moment).get("io", {}) for option in ("--until", "--since"))
    assert before.get("writes", 0) + after["writes"] == 16000 and after["max_ns"] == whole["max_ns"]


def test_sqlite_writes_each_page_of_its_file(unprivileged):
    script = """pragma journal_mode = off; create table t(x);
                insert into t select randomblob(1000) from generate_series(1, 500);"""
    sqlite = SYSROOT / "usr/bin/sqlite3" if EMULATED else need("sqlite3")
    found = rows(unprivileged.profile([sqlite, "file.db", script], "--io"))["file.db"]
    # The second statement writes the first two pages again.
    assert found["written_bytes"] == os.path.getsize("file.db") + 2 * 4096 == 4096 * found["writes"]
    assert found["syncs"] == 2


@pytest.mark.parametrize("name", CALLERS)
def test_awkward_programs_behave_as_alone(tickline, build, name):
    program = build(f"awkward/{name}")
    alone = run_alone([program])
    recorded = tickline.record([program], "--io")
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err
    assert tickline.report()["complete"]
