"""A call that ends in a tail call is finished wherever that leads, or the report says why not."""

import re
import subprocess
from pathlib import Path

import pytest

from support.machine import run_alone
from support.process import ENVIRONMENT, run, succeed
from support.programs import PROGRAMS, compile_native, need, need_file
from support.tickline import MS

x86_only = pytest.mark.needs("an x86_64 processor")
SLEEPERS = "runs_on bare bare_pointed bare_switch sizeless stub table_stub".split()
NO_AVX = "-AVX512F,-AVX512VL,-AVX2,-AVX,-FMA,-FMA4,-AVX_Fast_Unaligned_Load"
# Each makes glibc choose other implementations.
PROCESSORS = ["", "-AVX512F,-AVX512VL", NO_AVX,
              NO_AVX + ",-SSE4_2,-SSE4_1,-Fast_Unaligned_Copy,-Fast_Unaligned_Load"]


def outcomes(report):
    return {span["name"]: (span["calls"], span["unfinished"]) for span in report.spans()}


@pytest.mark.parametrize("flags", [[], ["--meter", "cpu"], ["--budget", "50"]],
                         ids=["plain", "meter", "budget"])
def test_code_without_bounds_and_generated_stubs(tickline, build, flags):
    program = build("tails/targets.c")
    recorded = tickline.record([program], "-f", "to_*", *flags)
    assert (recorded.status, recorded.out) == (0, succeed([program]))
    report = tickline.whole_report()
    for name in SLEEPERS:
        span = report.span(f"to_{name}")
        assert (span["calls"], span["unfinished"]) == (5, 0), span
        assert span["total_ns"] >= 10 * MS and "unfinished_reasons" not in span
    for name in ["time", "time_pointed", "to_time", "gettimeofday"]:
        assert outcomes(report)[f"to_{name}"] == (5, 0), name


def test_the_vdso_at_the_end_of_a_chain_gives_its_result(tickline, build):
    report = tickline.profile([build("tails/targets.c")], "-f", "to_to_time", "--arg", "to_to_time@ret")
    assert outcomes(report) == {"to_to_time": (5, 0)}
    groups = tickline.output("report", "--by-arg", "ret")
    assert re.search(r"\b\d{10}\b|\b\d(,\d{3}){3}\b", groups), groups


def test_a_function_that_runs_on_can_be_hooked(tickline, build):
    for names in (["runs_on"], ["runs_on", "sequel"]):
        report = tickline.profile([build("tails/targets.c")], *(f"-f{name}" for name in names))
        assert outcomes(report) == {name: (5, 0) for name in names}
        assert report.span("runs_on")["total_ns"] >= 10 * MS


@pytest.mark.parametrize("pattern", ["to_to_generated", "to_*generated"])
def test_the_report_says_why_each_is_unfinished(tickline, build, pattern):
    report = tickline.profile([build("tails/targets.c")], "-f", pattern, "-fto_framed", "-fnever_returns")
    text = tickline.output("report")
    for name, words in [("to_to_generated", "generated code"), ("never_returns", "had not returned"),
                        ("to_framed", "leads to framed, whose exits cannot be patched: it runs on")]:
        reason, = report.span(name)["unfinished_reasons"]
        assert words in reason
        assert re.search(rf"unfinished in .*\b{name}\b.*: {re.escape(reason)}", text)
    tickline.output("export", "--to", "tick", "--since", "1us", "-o", "cut.tick")
    assert "generated code" in tickline.report("cut.tick").span("to_to_generated")["unfinished_reasons"][0]


@x86_only
def test_a_patch_over_several_instructions_needs_the_thread_to_be_alone(tickline, build):
    program = build("tails/crowded.c")
    assert outcomes(tickline.profile([program], "-f", "to_crowded")) == {"to_crowded": (3, 0)}
    threaded = tickline.profile([program, "thread"], "-f", "to_crowded")
    reason, = threaded.span("to_crowded")["unfinished_reasons"]
    assert "leads to crowded" in reason and "hook it too" in reason
    both = tickline.profile([program, "thread"], "-f", "*crowded")
    assert outcomes(both) == {"to_crowded": (3, 0), "crowded": (3, 0)}


@x86_only
@pytest.mark.parametrize("flags", [["-Wl,-z,lazy"], ["-DBY_POINTER"], ["-static"]],
                         ids=["lazy", "pointer", "static"])
def test_every_function_on_strings_numbers_and_time(request, tickline, flags):
    if "-static" in flags:
        request.getfixturevalue("attacher")
    libm = succeed([need("gcc"), "-print-file-name=libm.so.6"]).strip()
    names = re.findall(r" [TWi] ([a-z]\w*)@@", succeed(["nm", "-D", libm]))
    # The types of _FloatN are other names for the same code, and fe* would change how the rest runs.
    names = [name for name in names if not re.match(r"fe[a-z]|.*f(32|64)", name)]
    assert len(names) > 400
    # These begin with a small integer. In the others, any integer may be a pointer.
    counts = ("jn", "yn", "ldexp", "scalb", "rootn", "pown", "compoundn")
    Path("math_functions.h").write_text("#define MATH_FUNCTIONS(F) " + " ".join(
        f"F({name}, {'3' if name.startswith(counts) else 'A'}, B, OUT)" for name in names))
    compile_native(PROGRAMS / "tails/library_sweep.c", Path("sweep"), "gcc",
                   ["-include", "math_functions.h", "-g0", *flags])
    for features in PROCESSORS:
        variables = {**ENVIRONMENT, "GLIBC_TUNABLES": f"glibc.cpu.hwcaps={features}"}
        recorded = tickline.record(["./sweep"], "-f", "to_*", "--sample", "0", env=variables)
        assert (recorded.status, recorded.out) == (0, succeed(["./sweep"], env=variables))
        report = tickline.whole_report()
        assert len(report.spans()) > len(names) + 100 and not report.refused()
        assert not {span["name"]: span.get("unfinished_reasons") for span in report.spans()
                    if (span["calls"], span["unfinished"]) != (3, 0)}, features


@x86_only
def test_results_and_backtraces_pass_through_the_calls_that_the_agent_makes(tickline, build):
    program = build("tails/clock_storm.c")
    recorded = tickline.record([program], "-f", "to_*")
    assert (recorded.status, recorded.out) == (0, succeed([program])), recorded.err
    assert outcomes(tickline.whole_report()) == {"to_time": (500000, 0), "to_gettimeofday": (500000, 0)}


@x86_only
def test_detaching_while_threads_are_in_the_vdso(attacher, build):
    with subprocess.Popen([build("tails/clock_storm.c"), "threads"], stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            for _ in range(10):
                attacher.output("record", "-p", program.pid, "-f", "to_*", "--sample=0", "--duration=50ms")
                span = attacher.report().span("to_gettimeofday")
                assert span["calls"] > 100 and span["unfinished"] <= 3
            assert program.poll() is None
        finally:
            program.kill()


@x86_only
def test_opengl_through_glvnd_and_mesa(tickline, build):
    need_file("/usr/include/GLES3/gl3.h")
    program = build("tails/gl_finish.c")
    run_alone([program])
    recorded = tickline.record([program], "-fglFinish", "-fglClear", "--sample", "0")
    assert recorded.status == 0, recorded.err
    report = tickline.whole_report()
    assert outcomes(report) == {"glFinish": (100, 0), "glClear": (100, 0)}
    assert 0.5 < report.span("glFinish")["total_ns"] / MS / float(recorded.out) < 1.01


@x86_only
def test_imagemagick(tickline):
    command = [need("convert"), "-size", "8x8", "xc:red", "out.ppm"]
    assert run(command).status == 0
    span = tickline.profile(command, "-f", "LocaleCompare", "--sample", "0").span("LocaleCompare")
    assert span["calls"] > 100 and not span["unfinished"]
