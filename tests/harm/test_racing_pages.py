"""A page may go at any moment while --arg reads it."""

import pytest

from support.emulation import PROCESSOR


@pytest.mark.parametrize("way", ["munmap", "syscall", "truncate", *["inline"] * (PROCESSOR == "x86_64")])
def test_no_child_dies_of_a_page_that_goes(tickline, build, way):
    program = build("harm/racing_pages.c", *["-DINLINE"] * (way == "inline"))
    result = tickline.record([program, way], "--arg", "peek@arg0:str", "--sample", "0")
    assert (result.status, result.out) == (0, "0\n"), result.err
    read, unread = sorted(group["calls"] for group in tickline.report("--by-arg", "arg0")["by_arg"])[::-1]
    assert read >= 150 * 100 and 150 <= unread <= 2 * 150
