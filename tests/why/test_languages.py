"""In C++ and Rust, the answers name the program's own functions, and not the standard library's."""

import pytest


def site_bytes(report):
    return {site["name"]: site["bytes"] for site in report["heap"]["sites"]}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cxx(sampler, build, why, level):
    name = "core::Till<int>::sell"
    report = sampler.profile([build("why/standard.cpp", level)], "--args", "core::Till::sell", "--heap",
                             "--arg", "core::Till::sell@order.item")
    assert site_bytes(report)[name] == 1001 + 32
    call, = why(sampler, "sell")["slowest"]
    texts = {key: value for key, value in call["args"].items() if key not in ("this", "order")}
    assert texts == {"item": "tea", "buyer": "Ada", "note": "a note too long to be inline", "count": 2,
                     "order.item": "cup"}
    assert call["culprit"] == name and f"waited for a lock in {name}, which" in call["sentence"]
    assert call["waits"][0]["call"].startswith("std::lock_guard<")
    assert f"lock_guard ← {name}" in sampler.output("report", "-n", "0")


@pytest.mark.parametrize("flags", [("-Copt-level=3",), ("-Copt-level=0", "-Csymbol-mangling-version=v0")])
def test_rust(sampler, build, why, flags):
    name = "<shop::Till as shop::Seller>::sell"
    report = sampler.profile([build("why/standard.rs", *flags)], "--args", "shop::Till::sell", "--heap")
    assert site_bytes(report)[name] == 2 * 3000 + 4 * 24
    call, = why(sampler, "Till::sell")["slowest"]
    assert (call["args"]["item"], call["args"]["count"], call["culprit"]) == ("tea", 1000, name)
    assert "slept in std::thread::" in call["sentence"]


def test_a_name_without_its_scope_gets_the_whole_one_first(tickline, build):
    result = tickline.record([build("why/standard.rs", "-Copt-level=3")], "-f", "sell", "--duration", "1s")
    assert "nearest: <shop::Till as shop::Seller>::sell" in result.err
