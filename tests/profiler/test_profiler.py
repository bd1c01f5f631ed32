"""The in-process profiler. The programs under tests/programs/profiler check their own figures."""

import re
import time

import pytest

from support.emulation import PROCESSOR
from support.machine import require
from support.process import ENVIRONMENT, run, succeed
from support.programs import PROGRAMS, ROOT, built_library, directives, need, need_conda

AWKWARD = """alternate_stack.c backtrace.c cold_parts.c computed_goto.c coroutine_migration.c coroutines.c
             custom_malloc.c deep_recursion.c errno.c exceptions.cpp exceptions_static_runtime.cpp
             fault_exception.cpp ipa_ra.c jump_tables.c live_flags.c longjmp.c many_threads.c pthread_cancel.c
             pthread_exit.cpp signal_backtrace.c signal_storm.c small_stack.c stackless_coroutines.cpp
             tail_calls.c tls_destructors.cpp""".split()
CROWDS = ["threads_in_turn", "threads_at_once"]
NEEDS = {"busy_cycles": "a counter of busy cycles", "ptrace_refused": "seccomp filters",
         "vectors": "AVX or Neon", "widest_vectors": "AVX-512 or SVE"}
if PROCESSOR == "x86_64":  # Only there must the other threads be stopped to make room for a jump.
    NEEDS |= dict.fromkeys(["busy_threads", "sleeping_threads", "threads_in_handlers",
                            "handler_returns_into_the_entry"], "ptrace of children")
ROUNDS = 100
SCENE = re.compile(r"^SCENE\((\w+)\)", re.MULTILINE)


def scenes(*names):
    return [(name, scene) for name in names
            for scene in dict.fromkeys(re.findall(SCENE, (PROGRAMS / "profiler" / name).read_text()))]


TRACED = ("running.c", "without_stopping")
EXACT = scenes("figures.c", "inspectors.c", "flow.cpp")


@pytest.fixture(scope="session")
def program(tickline, build):
    lib = tickline.binary.parents[1] / "lib"
    decoder = ["-lZydis"] if PROCESSOR == "x86_64" else []
    links = {"shared": built_library("tickline-profiler"),
             "static": [str(lib / "libtickline-profiler.a"), "-ldw", "-lelf", "-llzma", "-lz", "-lzstd",
                        *decoder, "-liberty"]}

    def make(name, link="shared", *flags):
        return build(f"profiler/{name}", f"-I{ROOT / 'include'}", *flags, *links[link])
    return make


def play(command):
    for word in command:
        if word in NEEDS:
            require(NEEDS[word])
    result = run(command)
    assert result.status == 0, result.err


@pytest.mark.parametrize("name, scene", EXACT)
def test_figures(program, name, scene):
    play([program(name), scene])


@pytest.mark.parametrize("name, scene", [pair for pair in EXACT if pair[1] not in CROWDS])
def test_figures_unoptimised_and_static(program, name, scene):
    play([program(name, "static", "-O0"), scene])


@pytest.mark.parametrize("scene", ["library_functions", "tail_calls", "callees", "bad_input"])
def test_figures_at_a_fixed_address(program, scene):
    play([program("figures.c", "static", "-fno-pie", "-no-pie"), scene])


@pytest.mark.parametrize("name, scene", [pair for pair in scenes("running.c") if pair != TRACED])
def test_hooks_come_and_go(program, name, scene):
    play([program(name), scene, ROUNDS])


@pytest.mark.needs("ptrace of children")
def test_hooks_come_and_go_under_a_tracer(program):
    tracer = [need("strace"), "-f", "-o", "/dev/null", "-e", "trace=none"]
    play([*tracer, program(TRACED[0]), TRACED[1], 5])


# cast_e ends with a jump to cast_f, which the recorder then follows without hooking it.
@pytest.mark.parametrize("patterns", [["cast_*"], ["cast_e"], ["*"], []], ids=str)
@pytest.mark.parametrize("scene, calls", [("callees", 1), ("tail_calls", 3)])
def test_beside_a_recorder(tickline, program, scene, calls, patterns):
    flags = [word for pattern in patterns for word in ("-f", pattern)]
    succeed([tickline.binary, "record", *flags, "--", program("figures.c"), scene])
    report = tickline.whole_report()
    assert report.calls("cast_e") == (calls if patterns else 0)
    assert not [span["name"] for span in report.spans() if span["unfinished"] and "cast" in span["name"]]


@pytest.mark.parametrize("pattern", ["*", "main"])
@pytest.mark.parametrize("name, scene", [*scenes("flow.cpp")[:-2], ("inspectors.c", "vectors"),
                                         ("inspectors.c", "allocations"), ("figures.c", "remove_and_reset")])
def test_awkward_flow_beside_a_recorder(tickline, program, name, scene, pattern):
    play(tickline.record_command([program(name), scene], "-f", pattern))
    assert tickline.whole_report().calls("main") == 1


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_programs(program, build, name):
    check_awkward(program, name, build(f"awkward/{name}"))


@pytest.mark.needs("a native build")  # the library is the host's
def test_an_unwinder_that_visits_each_module(program, build):
    name, library = "signal_backtrace.c", need_conda("lib/libgcc_s.so.1")
    flags = ["-Wl,--no-as-needed", str(library), f"-Wl,-rpath,{library.parent}"]
    check_awkward(program, name, build(f"awkward/{name}", *flags))


def check_awkward(program, name, subject):
    stated = {function: int(n) for function, n in directives(PROGRAMS / "awkward" / name, "calls")}
    symbols = [line.split() for line in succeed([need("nm"), "--defined-only", subject]).splitlines()]
    addresses = {symbol: address for address, _, symbol in symbols}
    alone = run([subject])
    began = time.monotonic_ns()
    hooked = run([subject], env={**ENVIRONMENT, "ADDRESSES": " ".join(addresses[key] for key in stated),
                                 "LD_PRELOAD": str(program("everything.c", "shared", "-shared", "-fPIC"))})
    elapsed = time.monotonic_ns() - began
    assert (hooked.status, hooked.out) == (alone.status, alone.out), hooked.err
    figures = {key: [int(word) for word in line.split()] for key, line in zip(stated, open("figures"))}
    assert {key: row[:2] for key, row in figures.items()} == {key: [n, 0] for key, n in stated.items()}
    assert all(total <= calls * elapsed for calls, _, total in figures.values())
    assert any(total for _, _, total in figures.values())
