"""Which functions -f and -x choose, and what they are called."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.process import succeed
from support.programs import need_file

COUNTS = {"main": 1, "early": 1, "late": 1, "leaf": 123, "background": 3, "run_thread": 1}


@pytest.mark.parametrize("flags, expected", [
    ("-f leaf", "leaf"),
    ("-f early -f late", "early late"),
    ("-f l[ae]??", "late leaf"),
    ("-f l* -f leaf -x late", "leaf"),
    ("-f phases!ba*", "background"),
    ("-f main -f libother*!leaf", "main"),
])
def test_patterns_choose_functions(tickline, build, flags, expected):
    report = tickline.profile([build("phases.c")], *flags.split())
    assert {name: report.calls(name) for name in report.names()} == {n: COUNTS[n] for n in expected.split()}
    assert {(span["kind"], Path(span["module"]).name) for span in report.spans()} == {("hook", "phases")}


@pytest.mark.parametrize("pattern, calls", [("usleep", 5), ("libc.so*!uslee*", 5), ("uslee*", 0)])
def test_a_wildcard_reaches_libc_only_if_it_is_named(tickline, build, pattern, calls):
    assert tickline.profile([build("phases.c")], "-f", pattern).calls("usleep") == calls


def test_a_pattern_that_matches_nothing_gets_the_nearest_names(tickline, build):
    result = tickline.record([build("phases.c")], "-f", "backgruond", "-f", "leaf")
    assert result.status == 0
    assert "backgruond" in result.err and "background" in result.err
    report = tickline.report()
    assert report.calls("leaf") == 123
    assert any("backgruond" in warning for warning in report["warnings"])


def test_a_pattern_that_matches_in_a_library_loaded_later_is_no_miss(tickline, build):
    result = tickline.record([build("awkward/dlopen_cycle.c")], "-f", "plugin_work")
    assert "plugin_work" not in result.err
    assert tickline.report().span("plugin_work")["calls"] == 2000


@pytest.mark.parametrize("pattern, name, counts", [
    ("shop::Cart::add", "shop::Cart::add", [40, 300]),
    ("_ZN4shop5taxed*", "shop::taxed<long>", [40]),
    ("shop::taxed*", "shop::taxed<long>", [40]),
    ("shop::Cart::operator!", "shop::Cart::operator!", [1]),
    ("names!*::operator!", "shop::Cart::operator!", [1]),
])
def test_cxx_names(tickline, build, pattern, name, counts):
    spans = tickline.profile([build("names.cpp")], "-f", pattern).spans()
    assert sorted(span["calls"] for span in spans) == counts
    assert all(span["name"].startswith(name) for span in spans)


@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0",)], ids=["default", "v0"])
def test_rust_names(tickline, build, flags):
    report = tickline.profile([build("awkward/panic.rs", *flags)], "-f", "shop::checked")
    assert [(span["name"], span["calls"]) for span in report.spans()] == [("shop::checked", 90)]


def test_functions_of_one_name_stay_apart(tickline, build):
    report = tickline.profile([build("awkward/same_name.c")], "-f", "helper")
    assert sorted(span["calls"] for span in report.spans("helper")) == [300, 400]


def test_clones_of_one_function_merge(tickline, build):
    assert tickline.profile([build("awkward/clones.c")], "-f", "spin").span("spin")["calls"] == 2000


def test_an_ifunc_stands_for_the_function_that_it_picks(tickline, build):
    assert tickline.profile([build("awkward/ifunc.c")], "-f", "mix").calls() == 2000


def strip_with_debug_file(program, debug_file):
    Path(debug_file).parent.mkdir(exist_ok=True)
    succeed(["objcopy", "--only-keep-debug", program, debug_file])
    succeed(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program, "stripped"])


@pytest.mark.parametrize("debug_file", ["phases.debug", ".debug/phases.debug"])
def test_names_come_from_a_separate_debug_file(tickline, build, debug_file):
    strip_with_debug_file(build("phases.c"), debug_file)
    assert tickline.profile(["./stripped"], "-f", "leaf").calls("leaf") == 123


def test_the_debug_file_of_another_build_is_ignored(tickline, build):
    strip_with_debug_file(build("phases.c"), "phases.debug")
    succeed(["objcopy", "--only-keep-debug", build("steered.c"), "phases.debug"])
    names = tickline.profile(["./stripped"]).names()
    assert names and not names & {"left", "right", "work", "main"}


def test_names_come_from_the_systems_debug_files(tickline, build):
    need_file("/usr/share/doc/libc6-dbg")
    report = tickline.profile([build("phases.c")], "-f", "libc.so*!__run_exit_handlers")
    assert report.calls("__run_exit_handlers") == 1


def test_stripped_code_is_named_by_its_address(tickline, build):
    program = build("phases.c")
    address = int(re.search(r"^(\w+) T leaf$", succeed(["nm", program]), re.MULTILINE)[1], 16)
    succeed(["strip", "-o", "bare", program])
    name = f"bare+{address:#x}"
    assert tickline.profile(["./bare"]).calls(name) == 123
    assert tickline.profile(["./bare"], "-f", name).names() == {name}


def test_a_capture_needs_no_binary(tickline, build):
    shutil.copy(build("phases.c"), "copy")
    before = tickline.profile(["./copy"])
    Path("copy").unlink()
    assert tickline.report() == before and before.calls("leaf") == 123


def test_hostile_names_stay_text(tickline, build):
    name = 'le\x1b[31m"af\udcff'
    succeed(["objcopy", f"--redefine-sym=leaf={name}", build("phases.c"), "odd"])
    assert tickline.record(["./odd"]).status == 0
    for command in (["report"], ["report", "--tree"], ["list", "odd"]):
        table = tickline.output(*command)
        assert '"af' in table and "\x1b" not in table
    for command in (["report", "--json"], ["list", "--json", "odd"]):
        strictly_decoded = tickline.output(*command).encode(errors="surrogateescape").decode()
        assert '\\"af' in json.dumps(json.loads(strictly_decoded))
