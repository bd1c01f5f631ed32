"""`record --runtime python`, on the system's interpreter and on one with sys.monitoring."""

import functools
import os
import shutil
from pathlib import Path

import pytest

from support.machine import installed
from support.process import ENVIRONMENT, run, succeed
from support.programs import PROGRAMS

PYTHON = ("--runtime", "python", "--sample", "0")
KNOWN = PROGRAMS / "runtimes/known.py"


@functools.cache
def find_python(has_monitoring):
    """TICKLINE_PYTHON may name one that is not on the PATH."""
    names = [os.environ.get("TICKLINE_PYTHON", ""), "/usr/bin/python3"]
    names += [f"python3.{minor}" for minor in range(9, 20)]
    names += map(str, Path.home().glob(".pyenv/versions/3.1[2-9]*/bin/python3"))
    probe = f"import sys; hasattr(sys, 'monitoring') == {has_monitoring} and print(sys.executable)"
    for path in filter(None, map(shutil.which, names)):
        if found := run([path, "-c", probe], env=os.environ).out.strip():
            return found
    return None


def need_python(has_monitoring):
    age = "from" if has_monitoring else "before"
    return installed(f"a Python {age} 3.12", find_python(has_monitoring))


@pytest.fixture(params=[False, True], ids=["setprofile", "monitoring"])
def python(request):
    return need_python(request.param)


def test_calls_are_exact_through_exceptions_generators_threads_and_forks(tickline, python):
    result = tickline.record([python, KNOWN], *PYTHON, "-f", "known!*", "-x", "worker")
    assert (result.status, result.out) == (0, "625\n"), result.err
    report = tickline.whole_report()
    assert {span["name"]: span["calls"] for span in report.spans()} == {
        "<module>": 1, "main": 1, "fib": 1973 + 2 * 177, "thrower": 7, "passer": 7, "producer": 6,
        "producer(resumed)": 16, "waiter": 1, "waiter(resumed)": 1, "in_child": 1, "between": 1}
    assert not report["warnings"] and not any(span["unfinished"] for span in report.spans())
    assert (report.span("fib")["kind"], report.span("fib")["file"]) == ("method", str(KNOWN))
    # It is called after an exception, and while a generator is suspended.
    assert [node["depth"] for node in tickline.report("--tree")["tree"] if node["name"] == "between"] == [2]


def test_collections_are_those_that_python_counts(tickline, python):
    script = """import gc, os
gc.disable()
for generation in [0] * %d + [1] * %d + [2] * %d: gc.collect(generation)
os._exit(0)"""
    counts = []
    for calls in (1, 1, 1), (6, 4, 3):
        gc = tickline.profile([python, "-c", script % calls], *PYTHON)["gc"]
        counts.append([generation["collections"] for generation in gc["generations"]])
    assert [many - few for few, many in zip(*counts)] == [5, 3, 2]
    assert gc["pauses"] == gc["collections"] and 0 < gc["max_pause_ns"] < gc["pause_ns"]
    text = tickline.output("report")
    assert f"Garbage collection: {gc['collections']} collections" in text and "generation" in text


@pytest.mark.parametrize("own", [True, False])
def test_the_program_sees_its_own_path_and_sitecustomize(tickline, python, own):
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("print('customized')")
    environment = {**ENVIRONMENT, **({"PYTHONPATH": os.path.abspath("own")} if own else {})}
    command = [python, "-c",
               "import sys\ndef show(): print(sys.path, sys.modules.get('sitecustomize'))\nshow()"]
    result = tickline.record(command, *PYTHON, env=environment)
    assert result.out == succeed(command, env=environment) and "Error" not in result.err
    report = tickline.whole_report()
    assert report.calls("show") == 1 and not report["warnings"]


def test_an_installation_records_child_interpreters(unprivileged):
    script = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'def child(): pass\\nchild()'])"
    assert unprivileged.profile(["/usr/bin/python3", "-c", script], *PYTHON, "-f", "child").calls() == 1


def test_a_new_function_at_an_old_address_gets_its_own_name(tickline, python):
    script = "for i in range(50): exec(f'def made{i}(): pass\\nmade{i}()\\ndel made{i}')"
    report = tickline.profile([python, "-c", script], *PYTHON, "-f", "made*")
    assert {span["name"]: span["calls"] for span in report.spans()} == {f"made{i}": 1 for i in range(50)}


def test_monitoring_leaves_no_trace_in_unchosen_functions(tickline):
    script = """import dis
def chosen(): return 1
def other(): return 1
for function in chosen, other:
    function()
    codes = function.__code__._co_code_adaptive[::2]
    print(any(dis.opname[code].startswith('INSTRUMENTED') for code in codes))"""
    assert tickline.record([need_python(True), "-c", script], *PYTHON, "-f", "chosen").out == "True\nFalse\n"


def test_a_thread_that_c_code_starts_is_recorded_or_reported(tickline, python):
    script = """import ctypes
def foreign(_): pass
libc, thread, start = ctypes.CDLL(None), ctypes.c_ulong(), ctypes.CFUNCTYPE(None, ctypes.c_void_p)(foreign)
libc.pthread_create(ctypes.byref(thread), None, start, None)
libc.pthread_join(thread, None)"""
    report = tickline.profile([python, "-c", script], *PYTHON, "-f", "foreign")
    warned = any("threads that C code started" in text for text in report["warnings"])
    assert (report.calls("foreign"), warned) == ((1, False) if python == find_python(True) else (0, True))


def test_an_interrupt_as_a_function_begins_leaves_its_callers_whole(tickline, python):
    script = """import _thread, operator, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def victim(): pass
def generator():
    yield
    try: list(map(operator.methodcaller('__call__'), [_thread.interrupt_main, victim]))
    except KeyboardInterrupt: pass
list(generator())"""
    report = tickline.profile([python, "-c", script], *PYTHON, "-f", "<string>!*")
    assert report.calls("generator(resumed)") == 1
    assert not report["warnings"] and not any(span["unfinished"] for span in report.spans())


def test_losing_the_profile_function_to_the_program_is_reported(tickline):
    report = tickline.profile([need_python(False), "-c", "import sys; sys.setprofile(None)"], *PYTHON)
    assert any("profile function of its own" in text for text in report["warnings"])


def test_deep_resumptions_are_no_calls(tickline, python):
    script = """import sys
sys.setrecursionlimit(5000)
def produce():
    yield; yield
def dive(n):
    return dive(n - 1) if n else list(produce())
dive(3000)"""
    report = tickline.profile([python, "-c", script], *PYTHON, "-f", "dive", "-f", "produce")
    assert [report.calls(name) for name in ("dive", "produce", "produce(resumed)")] == [3001, 1, 2]


def test_a_greenlet_is_not_charged_for_the_others(tickline, python):
    which = python if python == "/usr/bin/python3" else "another Python"
    installed(f"greenlet for {which}", run([python, "-c", "import greenlet"]).status == 0)
    result = tickline.record([python, PROGRAMS / "cost/greenlets.py"], *PYTHON, "-f", "greenlets!*_task")
    assert (result.status, result.out) == (0, "4 switches\n"), result.err
    report = tickline.whole_report()
    assert {span["name"]: span["calls"] for span in report.spans()} == {
        "quick_task": 1, "quick_task(resumed)": 1, "slow_task": 1}
    assert not any(span["unfinished"] for span in report.spans())
    quick_ns = report.span("quick_task")["total_ns"] + report.span("quick_task(resumed)")["total_ns"]
    assert quick_ns < report.span("slow_task")["total_ns"]
