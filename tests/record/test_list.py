"""tickline list."""

import re
from pathlib import Path

import pytest

from support.process import succeed
from support.programs import need, need_sqlite


def test_addresses_and_sizes_match_the_symbol_table(tickline, build):
    program = build("phases.c")
    listed = {function["name"]: function for function in tickline.functions(program)}
    symbols = re.findall(r"^(\w+) (\w+) T ([a-z]\w+)$", succeed(["nm", "-S", program]), re.MULTILINE)
    assert len(symbols) == 6
    for address, size, name in symbols:
        assert (listed[name]["address"], listed[name]["bytes"]) == (int(address, 16), int(size, 16))
        assert listed[name]["hookable"]


def test_a_pattern_narrows_the_table(tickline, build):
    table = tickline.output("list", "-f", "l[ae]??", build("phases.c"))
    assert "leaf" in table and "late" in table and "early" not in table


def test_refusals_agree_with_a_recording(tickline, build):
    program = build("awkward/data_in_text.c")
    report = tickline.profile([program])
    listed = {function["name"]: function["hookable"] for function in tickline.functions(program)}
    for name in ("table_after", "table_inside", "skip_lock", "own_address", "bystander"):
        assert listed[name] == (name not in report.refused()) == (report.calls(name) > 0), name


def library_of(program, name):
    return re.search(rf"{name}\S* => (\S+)", succeed(["ldd", need(program)]))[1]


@pytest.mark.parametrize("find", [lambda: library_of(need_sqlite(), "libsqlite3"),
                                  lambda: need("redis-check-rdb"),
                                  lambda: need("/usr/bin/python3")], ids=["libsqlite3", "redis", "python3"])
def test_nearly_every_function_of_a_real_program_can_be_hooked(tickline, find):
    functions = tickline.functions(find())
    refused = [function for function in functions if not function["hookable"]]
    assert len(functions) > 1000
    assert len(refused) <= 0.03 * len(functions)
    assert all(function["reason"] for function in refused)


@pytest.mark.parametrize("content", [None, b"", b"#!/bin/sh\n", b"\x7fELF\x02\x01\x01"],
                         ids=["missing", "empty", "script", "cut off"])
def test_a_file_that_is_no_binary(tickline, content):
    if content is not None:
        Path("input").write_bytes(content)
    tickline("list", "input").assert_error(1, "input")


def test_a_program_is_sought_in_the_path(tickline):
    assert tickline.functions("true") == tickline.functions(need("true")) != []


def test_a_miss_in_a_stripped_program_says_so(tickline, build):
    succeed(["strip", build("phases.c"), "-o", "bare"])
    assert "bare is stripped" in tickline("list", "-f", "leaf", "bare").err
    assert "stripped" not in tickline("list", "-f", "absent", build("phases.c")).err
