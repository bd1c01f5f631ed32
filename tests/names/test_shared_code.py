"""Functions that share their code are never counted as one in silence."""

import json

import pytest

from support.programs import need


def test_folded_functions_are_named_everywhere(tickline, build):
    program = build("names/folded.c")
    report = tickline.profile([program], "-f", "add_order", "-f", "alone")
    assert (report.calls("add_order"), report.span("add_order")["shares_code_with"]) == (1003, ["add_user"])
    assert "shares_code_with" not in report.span("alone")
    for command in (["report"], ["report", "--tree"], ["list", "-f", "add_order", program]):
        assert "add_order  (shares code with add_user)" in tickline.output(*command)
    for name in ("add_order", "add_user"):
        warnings = json.loads(tickline.output("why", name, "--json"))["warnings"]
        assert [text for text in warnings if "add_order shares its code with add_user" in text], name
    assert tickline.functions("-f", "add_user", program)[0]["shares_code_with"] == ["add_order"]


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_functions_that_the_linker_folds(tickline, build, linker):
    need(f"ld.{linker}")
    program = build("names/folded.c", "-fno-ipa-icf", "-ffunction-sections", f"-fuse-ld={linker}",
                    "-Wl,--icf=all")
    assert tickline.profile([program], "-f", "add_user").span("add_user")["shares_code_with"] == ["add_order"]


@pytest.mark.parametrize("name, twin", [("memcpy", "memmove"), ("memmove", "memcpy")])
def test_ifuncs_that_choose_the_same_code(tickline, build, name, twin):
    spans = tickline.profile([build("names/folded.c")], "-f", name).spans(name)
    busiest = max(spans, key=lambda span: span["calls"])
    assert busiest["calls"] >= 5003 and busiest["shares_code_with"] == [twin]


def test_a_large_file_name_is_the_same_function(tickline):
    span = tickline.profile(["cat", "/dev/null"], "-f", "open").span("open")
    assert span["calls"] and "shares_code_with" not in span


def test_samples(sampler, build):
    assert sampler.record([build("names/folded.c")], "--sample", "2000").status == 0
    functions = sampler.report()["samples"]["functions"]
    twins = {function["name"]: function.get("shares_code_with") for function in functions}
    assert twins["add_user"] == ["add_order"] and twins["alone"] is None
    in_libc = [function for function in functions if function["module"] == "libc.so.6"]
    copier = max(in_libc, key=lambda function: function["self"])
    assert copier["shares_code_with"] == ["memcpy", "memmove"]
    assert "add_user  (shares code with add_order)" in sampler.output("report")
