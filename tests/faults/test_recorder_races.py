"""Every thread of a real recorder, under ThreadSanitizer. It reports data races, and locks that are taken
in two orders."""

import shlex
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.attaching import ask, await_words, detach, serving
from support.machine import has, require
from support.process import ENVIRONMENT, read_line, run, started, wait_until
from support.programs import need_file
from support.thread_sanitizer import build_command, files_that_start_threads
from support.viewer import Server

# It links that build's libraries, and sanitizers do not mix.
pytestmark = [pytest.mark.unsanitized, pytest.mark.needs("ThreadSanitizer")]

# By default any read of a file counts as coming after every earlier write, which would hide most races.
OPTIONS = {"env": {**ENVIRONMENT, "TSAN_OPTIONS": "io_sync=0 log_path=./race exitcode=0 atexit_sleep_ms=0"}}
EVERYTHING = "-f * -x mix* -x dash!* --arg plugin_work@arg0 --heap --io --meter cycles --sysprof".split()
# The files whose threads each scenario must start.
USUAL = {"server", "poller", "symbolizer", "queue_worker"}
THREADS = {"perf": USUAL | {"sampler", "receiver"}, "timers": USUAL | {"receiver"}, "collector": {"receiver"},
           "flight": USUAL | {"flight"}, "attach": USUAL | {"inject"}, "static": {"server", "inject"}}


@pytest.fixture(scope="session")
def record(build):
    """The start of a command line."""
    return ["setarch", "-R", build.once("recorder-races", build_command) / "bin/tickline", "record"]


@pytest.fixture
def crowd(build, linking):
    """A script of programs that at once start threads, fork, load and generate code, allocate and wait."""
    commands = [[build("awkward/dlopen_threads.c")], [build("awkward/fork.c")], [build("heap/family.c")],
                [build("samples/waits.c"), "compete"], ["sleep", "0.2"]]
    if has("an x86_64 processor"):
        commands += [[build("names/jit.c", *linking["static"]), means] for means in ("map", "dump", "call")]
    Path("out").touch()
    yield "".join(shlex.join(map(str, words)) + " >>out & " for words in commands) + "wait"
    for line in Path("out").read_text().splitlines():
        if line.startswith("/tmp/perf-"):
            Path(line).unlink(missing_ok=True)


def assert_no_race(scenario):
    if reports := [path.read_text() for path in Path().glob("race.*")]:
        pytest.fail("".join(reports), pytrace=False)
    assert {Path(line).stem for line in Path("threads").read_text().splitlines()} >= THREADS[scenario]


def test_the_scenarios_start_every_thread():
    assert set().union(*THREADS.values()) == files_that_start_threads()


@pytest.mark.parametrize("source", ["perf", "timers"])
def test_every_source_at_once(request, tickline, record, crowd, source):
    require("perf events" if source == "perf" else "CPU timers")
    prefix = [request.getfixturevalue("without_perf")] if source == "timers" else []
    result = run([*prefix, *record, *EVERYTHING, "--", "sh", "-c", crowd], **OPTIONS)
    assert result.status == 0, result.err
    assert_no_race(source)
    report = tickline.whole_report()
    assert report.calls("plugin_work") == 3000 and report["heap"]["allocations"] > 1000
    assert report["samples"]["count"] and report["off_cpu"]["blocked"] and report["counters"]


def test_sysprofs_collector(tickline, record, build):
    need_file("/usr/include/sysprof-4")
    result = run([*record, "-f", "work", "--", build("sysprof/collector.c")], **OPTIONS)
    assert result.status == 0, result.err
    assert_no_race("collector")
    assert tickline.whole_report().calls("demo/first") == 1000


@pytest.mark.needs("samples and waits")
def test_a_flight_recording_that_saves_while_it_is_viewed(tickline, record, crowd):
    flags = [*EVERYTHING, "--keep", "200ms", "--trigger", "use_plugin>1us", "--view", "--no-open"]
    script = f"{crowd}; echo ended; read -r _; {crowd}"
    with started([*record, *flags, "--", "sh", "-c", script], **OPTIONS) as recorder:
        server = Server(read_line(recorder, recorder.stderr).split()[-1])
        wait_until(lambda: server.route("capture")[0] == 200)
        assert read_line(recorder) == "ended"
        recorder.send_signal(signal.SIGUSR1)
        recorder.stdin.write("\n")
        recorder.stdin.flush()
        with ThreadPoolExecutor(4) as pool:
            routes = ["capture", "report", "functions", "flame"] * 2
            assert {status for status, *_ in pool.map(server.route, routes)} == {200}
        await_words(recorder, "Ctrl-C ends it")
        detach(recorder)
    assert_no_race("flight")
    assert tickline.report()["flight"]["triggers"][0]["fired"]


@pytest.mark.needs("samples and waits")
def test_attaching_and_detaching(attacher, record, build, linking):
    with serving([build("attach/prefork.c", *linking["static"])]) as master:
        ask(master, "work")  # It stops forking.
        with started([*record, "-p", master.pid, "-f", "work", "--budget", "50"], **OPTIONS) as recorder:
            await_words(recorder, "Ctrl-C detaches")
            for order in "work", "fork", "orphan", "spawn", "work":
                ask(master, order)
            detach(recorder)
    assert_no_race("attach")
    assert attacher.report().calls("work")


@pytest.mark.needs("ptrace of children")
def test_a_static_program(tickline, record, build):
    result = run([*record, "-f", "work", "--", build("steered.c", "-static"), 1000], **OPTIONS)
    assert result.status == 0, result.err
    assert_no_race("static")
    assert tickline.whole_report().calls("work") == 1
