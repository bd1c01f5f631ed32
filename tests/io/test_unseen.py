"""What record --io cannot see is said, and the children of Go programs keep their hooks."""

import errno
import re
from pathlib import Path

import pytest

from support.machine import require
from support.process import ENVIRONMENT, succeed
from support.programs import need, need_conda
from support.tickline import UNHOOKED

MEGABYTE = 1_000_000


def written(report):
    return {Path(row["path"]).name: row["written_bytes"] for row in report["io"]["paths"]}


def says(report, words):
    return any(words in warning for warning in report["warnings"])


@pytest.fixture
def play(tickline, build):
    return lambda scene: tickline.profile([build("io/past_libc.c"), scene], "--io")


def test_the_kernels_count_shows_inline_system_calls(tickline, play):
    report = play("inline")
    assert written(report) == {"first": 10} and "unseen_read_bytes" not in report["io"]
    assert report["io"]["unseen_written_bytes"] == MEGABYTE and says(report, "IO is incomplete")
    assert "not seen: at least 0 B read and 1.00 MB written" in tickline.output("report")


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=str)
def test_a_descriptor_that_is_closed_and_opened_inline(tickline, build, flags):
    if flags:
        require("ptrace of children")
    report = tickline.profile([build("io/past_libc.c", *flags), "reopened"], "--io")
    assert written(report) == {"first": 10, "second": 20} and report["io"]["last_errno"] == errno.EINVAL


def test_queued_io_is_mentioned(play):
    assert says(play("queued"), "io_uring or Linux AIO")


def test_a_call_that_outlasts_its_process(tickline, play):
    pipe, = [row for row in play("blocked")["io"]["paths"] if row["path"] == "[pipe]"]
    assert (pipe["unfinished"], pipe["writes"], pipe["errors"]) == (1, 0, 0)
    assert "[pipe]  (1 never returned)" in tickline.output("report")


@pytest.fixture(scope="module", params=["cgo", "pure", "newest"])
def go_parent(request, build):
    compiler = need_conda("bin/go") if request.param == "newest" else need("go")
    return build("io/parent.go", f"CGO_ENABLED={int(request.param != 'pure')}", compiler=str(compiler))


def is_pure(program):
    return "CGO_ENABLED_0" in program.parent.name


def unhooked(report):
    return sum(int(text.split()[0]) for text in report["warnings"] if re.search(f"{UNHOOKED}, as", text))


def test_go_is_said_to_be_unseen(tickline, go_parent):
    report = tickline.profile([go_parent], "--io", "--heap")
    assert says(report, "Go reads and writes") and says(report, "Go has a heap of its own")
    assert 1 <= report["io"]["unseen_written_bytes"] / MEGABYTE < 1.01
    assert 1 <= report["io"]["unseen_read_bytes"] / MEGABYTE < 1.1


@pytest.mark.parametrize("prefix", [[], ["env"]], ids=["launched", "executed"])
def test_children_of_go_are_hooked(tickline, build, go_parent, prefix):
    report = tickline.profile([*prefix, go_parent, build("known_io.c"), "nested"], "--io", "-f", "save")
    assert report.span("save")["io"]["written_bytes"] == 303
    assert unhooked(report) == is_pure(go_parent)
    assert 0.99 <= report["io"]["unseen_written_bytes"] / MEGABYTE < 1.01


@pytest.mark.parametrize("preload", [{}, {"LD_PRELOAD": "libm.so.6"}], ids=["plain", "preloading"])
def test_children_of_go_see_the_environment_that_they_would(tickline, go_parent, preload):
    command = ["env", go_parent, need("env")]
    alone = succeed(command, env=ENVIRONMENT | preload)
    recorded = tickline.record(command, "--io", env=ENVIRONMENT | preload)
    assert set(recorded.out.splitlines()) == set(alone.splitlines())
    assert written(tickline.report())["[pipe]"] == len(recorded.out)


def test_a_child_that_go_gives_another_environment_is_counted(sampler, build, go_parent):
    command = [go_parent, build("known_io.c"), "nested"]
    report = sampler.profile(command, "-f", "save", env=ENVIRONMENT | {"CLEAN": "1"})
    assert unhooked(report) == 1 + is_pure(go_parent)
