"""`record --runtime mono`, on the real Mono."""

import shutil

import pytest

from support.process import succeed
from support.programs import PROGRAMS, need
from support.tickline import Tickline

MONO = ("--runtime", "mono", "--sample", "0")
CALLS = {"Main": 1, "Fib": 1973, "Add(int)": 2, "Add(int,string)": 1, "Work": 3, "Spawn": 15000,
         "Survive": 100, "Fall": 500, "Tidy": 400, "Null": 100, "Recover": 200}
OTHER_CALLS = {"Game.Enemy:.ctor": 15000, "Game.Box<System.Int32>:.ctor": 1, "Game.Box<System.Int32>:Get": 1}


@pytest.fixture(scope="session")
def known(public_directory):
    program = public_directory / "Known.exe"
    succeed([need("mcs"), f"-out:{program}", PROGRAMS / "runtimes/Known.cs"])
    return [need("mono"), program]


def methods(report):
    assert not any(span["unfinished"] for span in report.spans() if span["kind"] == "method")
    return {span["name"]: span["calls"] for span in report.spans() if span["kind"] == "method"}


def test_exact_counts(unprivileged, known):
    result = unprivileged.record(known, *MONO)
    young, old, answer = map(int, result.out.split())
    report = unprivileged.whole_report()
    assert (result.status, answer, report["warnings"]) == (0, 627, [])
    assert methods(report) == {**{f"Game.Known:{name}": calls for name, calls in CALLS.items()},
                               **OTHER_CALLS}
    types = {site["name"]: (site["allocations"], site["bytes"]) for site in report["heap"]["sites"]}
    assert types["Game.Enemy"] == (15000, 15000 * 32)
    assert types["System.InvalidOperationException"][0] == 100
    # Mono collects once more as it shuts down.
    assert report["gc"]["collections"] == young + old + 1 and report["gc"]["max_pause_ns"] > 0
    assert report["gc"]["heaps"][0]["peak_bytes"] > 15000 * 32
    assert {"worker 0", "worker 1", "worker 2"} <= {thread["name"] for thread in report["threads"]}


def test_an_exception_ends_the_methods_that_it_passes(tickline, known):
    tickline.profile(known, *MONO)
    depths = {}
    for node in tickline.report("--tree")["tree"]:
        depths.setdefault(node["name"].split(":")[-1], set()).add(node["depth"])
    assert depths["Recover"] == depths["Null"] == {min(depths["Fall"])}


def test_patterns_reach_the_class_library(tickline, known):
    report = tickline.profile(known, *MONO, "-f", "Known!*:F*", "-x", "*:Fall", "-f", "*Known:Add",
                              "-f", "System.Int32:Parse(string)")
    assert methods(report) == {"Game.Known:Fib": 1973, "Game.Known:Add(int)": 2,
                               "Game.Known:Add(int,string)": 1, "System.Int32:Parse(string)": 7}
    assert not report["warnings"]


def test_samples_have_the_names_of_compiled_methods(sampler, known):
    report = sampler.profile([*known, "spin"], "--runtime", "mono", "-x", "*")
    functions = {function["name"]: function for function in report["samples"]["functions"]}
    assert functions["Game.Known:Main"]["total"] >= functions["Game.Known:Spin"]["self"] > 20
    assert not methods(report)


def test_through_a_shell_from_an_awkward_installation(prefix, known, own_directory):
    tickline = Tickline(shutil.copytree(prefix, own_directory / "a b:c", symlinks=True) / "bin/tickline")
    result = tickline.record(["sh", "-c", '"$@" | cat && "$@" | wc -l', "-", *known], *MONO)
    assert result.out.endswith(" 627\n1\n") and len(result.err.splitlines()) == 1
    assert tickline.whole_report().span("Game.Known:Fib")["calls"] == 2 * 1973


def warning(tickline, command):
    (text,) = tickline.profile(command, *MONO)["warnings"]
    return text


def test_absent(tickline):
    assert "Mono was absent" in warning(tickline, ["true"])


def test_unsupported(tickline, build):
    text = warning(tickline, [build("runtimes/old_mono.c"), "tickline"])
    assert "version of Mono is not supported: it has no mono_profiler_create" in text


def test_never_loaded(tickline, known):
    text = warning(tickline, ["env", "-u", "MONO_ENV_OPTIONS", *known])
    assert "Mono ran but never loaded the adapter" in text


def test_a_static_program_takes_no_adapter(tickline, build):
    assert "static or setuid" in warning(tickline, [build("runtimes/old_mono.c", "-static")])
