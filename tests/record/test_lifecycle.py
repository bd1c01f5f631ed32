"""What passes between the user and the program, and how a recording ends."""

import os
import select
import shutil
import signal
from pathlib import Path

import pytest

from support.attaching import ask
from support.process import ENVIRONMENT, TIMEOUT, finish, read_line, run, started, wait_until
from support.terminal import on_terminal
from support.tickline import Tickline


def work_done(report):
    return report.calls("left") + report.calls("right")


def test_standard_streams_pass_through(tickline):
    text = "first\n\x00\udcff" * 50_000
    result = tickline.record(["sh", "-c", "cat; echo complaint >&2"], feed=text)
    assert (result.status, result.out) == (0, text)
    assert "complaint\n" in result.err


def test_arguments_pass_through(tickline):
    words = ["-f", "--", "", "two words", "*", "--help"]
    assert tickline.record(["printf", "%s\\n", *words]).out.splitlines() == words


def test_a_closed_standard_stream_stays_closed(tickline):
    command = ["sh", "-c", "test -e /proc/$$/fd/0 || echo closed"]
    assert tickline.record(command, preexec_fn=lambda: os.close(0)).out == "closed\n"


def test_no_descriptor_leaks(tickline):
    command = ["ls", "/proc/self/fd"]
    assert tickline.record(command).out == run(command).out


def test_a_pipe_ends_when_the_program_closes_it(tickline):
    reader, writer = os.pipe()
    command = tickline.record_command(["bash", "-c", f"exec >&- {writer}>&-; read -r"], "-f", "main")
    with started(command, pass_fds=[writer]) as recorder, open(reader, "rb") as extra:
        os.close(writer)
        for pipe in (recorder.stdout, extra):
            assert select.select([pipe], [], [], TIMEOUT)[0] and not os.read(pipe.fileno(), 1)
        assert finish(recorder, "\n").status == 0


def test_the_environment_is_the_users_and_stays_out_of_the_capture(tickline):
    environment = {"LD_PRELOAD": "libm.so.6", **ENVIRONMENT, "SECRET": "hunter2"}
    environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    recorded = tickline.record(["env"], env={"TICKLINE_ARENA": "1", **environment})
    assert recorded.out == run(["env"], env=environment).out
    assert "hunter2" not in tickline.output("report", "--json")


def test_a_script_with_no_interpreter_line_goes_to_the_shell(tickline):
    Path("script").write_text('echo "$1"')
    Path("script").chmod(0o755)
    assert tickline.record(["./script", "hello"]).out == "hello\n"


def test_an_installation_whose_path_the_loader_cannot_take(prefix, build):
    moved = Tickline(shutil.copytree(prefix, Path("my tools: $LIB").resolve()) / "bin/tickline")
    assert work_done(moved.profile(["sh", "-c", '"$0" 10; true', build("steered.c")])) == 10


def test_ignored_and_blocked_signals_are_inherited(tickline):
    def prepare():
        for ignored in (signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(ignored, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    expected = run(command, preexec_fn=prepare)
    recorded = tickline.record(command, preexec_fn=prepare)
    assert (recorded.status, recorded.out) == (0, expected.out)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", 143),
                                            ("kill -SEGV $$", 139), ("(sleep 0.1; exit 5) & exit 4", 4)])
def test_the_status_is_the_programs(tickline, script, status):
    assert tickline.record(["sh", "-c", script]).status == status
    assert tickline.report()["complete"]


def test_the_program_owns_the_terminal(tickline):
    script = 'test -t 0 -a -t 1 -a -t 2 && read line </dev/tty && echo "got $line"'
    with on_terminal(tickline.record_command(["sh", "-c", script])) as terminal:
        terminal.type("hello\n")
        assert terminal.wait() == 0
        assert "got hello" in terminal.shown


@pytest.mark.parametrize("words, status", [(["1000"], 130), (["trap", "1000"], 9)], ids=["dies", "traps"])
def test_ctrl_c_reaches_the_program_and_the_capture_is_whole(tickline, build, words, status):
    command = [build("steered.c"), *words]
    with on_terminal(tickline.record_command(command, "-f", "left", "-f", "right")) as terminal:
        terminal.read(until=r"(?m)(^\d+\r\n){%d}" % len(words))
        terminal.type("\x03")
        assert terminal.wait() == status
    assert work_done(tickline.whole_report()) == 1000


def test_sigterm_to_the_recorder_leaves_a_whole_capture(tickline, build):
    with started(tickline.record_command([build("steered.c")])) as recorder:
        ask(recorder, 1000)
        recorder.terminate()
        wait_until(lambda: recorder.poll() is not None)
    assert work_done(tickline.whole_report()) == 1000


@pytest.mark.parametrize("name", ["HUP", "INT", "TERM", "USR1", "RTMIN"])
def test_a_signal_sent_to_the_recorder_reaches_the_program(tickline, name):
    script = f"trap 'exit 3' {name}; echo ready; while :; do sleep 0.02; done"
    with started(tickline.record_command(["bash", "-c", script], "-f", "main")) as recorder:
        read_line(recorder)
        recorder.send_signal(getattr(signal, f"SIG{name}"))
        assert finish(recorder).status == 3


def test_ctrl_c_ends_the_wait_for_descendants(tickline):
    command = tickline.record_command(["sh", "-c", "sleep 600 & exit 4"], "-f", "main")
    with on_terminal(command) as terminal:
        terminal.read(until=r"waiting for \w+ \(pid \d+\)")
        terminal.type("\x03")
        terminal.read(until="wrote capture.tick")
        assert terminal.wait() == 4
    assert tickline.report()["complete"]


def test_children_of_the_shell_that_ran_us_are_not_waited_for(tickline):
    result = run(["bash", "-c", 'exec "$@" 2> >(cat)', "-", *tickline.record_command(["true"])])
    assert result.status == 0 and "wrote capture.tick" in result.out and "waiting" not in result.out


def test_sigkill_of_the_program_keeps_every_call(tickline, build):
    with started(tickline.record_command([build("steered.c")])) as recorder:
        ask(recorder, 1_234_567)
        os.kill(int(ask(recorder, "wait")), signal.SIGKILL)
        assert finish(recorder).status == 137
    report = tickline.whole_report()
    assert work_done(report) == 1_234_567
    for name in ("main", "wait_inside"):
        assert (report.span(name)["calls"], report.span(name)["unfinished"]) == (1, 1)
    assert "at least" in tickline.output("report") or "unfinished" in tickline.output("report")


def test_sigkill_of_the_recorder_leaves_the_program_running(tickline, build):
    with started(tickline.record_command([build("steered.c")])) as recorder:
        pid = ask(recorder, 5_000_000)
        wait_until(lambda: Path("capture.tick").exists() and Path("capture.tick").stat().st_size > 300_000)
        recorder.kill()
        # Far more than a ring holds, with nobody left to drain it.
        assert ask(recorder, 5_000_000) == pid
        assert finish(recorder, "1").out == f"{pid}\n"
    report = tickline.report()
    assert not report["complete"] and 0 < work_done(report) <= 5_000_000


@pytest.mark.parametrize("flags", [["--drop"], []], ids=["drop", "wait"])
def test_a_stalled_recorder_loses_events_and_says_so(tickline, build, flags):
    with started(tickline.record_command([build("steered.c")], "-f", "*", *flags)) as recorder:
        ask(recorder, 1)
        recorder.send_signal(signal.SIGSTOP)
        ask(recorder, 3_000_000)
        recorder.send_signal(signal.SIGCONT)
        assert finish(recorder, "exit").status == 7
    report = tickline.report()
    assert report["lost_events"] > 0 and report["warnings"] and report.span("left")["partial"]
    assert work_done(report) + report["lost_events"] / 2 == pytest.approx(3_000_001, abs=10)


def test_duration_ends_the_capture_but_not_the_program(tickline, build):
    command = tickline.record_command([build("steered.c"), "1000"], "-f", "*", "--duration", "2s")
    with started(command) as recorder:
        read_line(recorder)
        wait_until(lambda: '"complete":true' in "".join(tickline("report", "--json").out.split()))
        ask(recorder, 2_000_000)
        assert finish(recorder, "exit").status == 7
    assert work_done(tickline.whole_report()) == 1000


def test_output_goes_where_o_says(tickline, build):
    assert tickline.record([build("steered.c"), "10"], "-f", "*", "-o", "my run.tick").status == 0
    assert os.listdir() == ["my run.tick"]
    assert work_done(tickline.report("my run.tick")) == 10


def test_output_follows_a_link_and_keeps_the_mode(tickline):
    Path("private.tick").touch(0o600)
    Path("capture.tick").symlink_to("private.tick")
    assert tickline.record(["true"]).status == 0
    assert tickline.report("private.tick")["complete"]
    assert Path("capture.tick").is_symlink() and Path("private.tick").stat().st_mode & 0o777 == 0o600


def test_output_may_be_a_pipe(tickline, build):
    command = tickline.record_command([build("steered.c"), "10"], "-f", "*", "-o", "/dev/fd/3")
    assert run(["sh", "-c", '"$@" 3>&1 >/dev/null | cat >capture.tick', "-", *command]).status == 0
    assert work_done(tickline.whole_report()) == 10


def test_a_new_capture_replaces_a_longer_one(tickline, build):
    tickline.profile([build("steered.c"), "100000"])
    assert work_done(tickline.profile([build("steered.c"), "10"])) == 10


def test_children_land_in_the_one_capture(tickline, build):
    report = tickline.profile(["sh", "-c", '"$0" 100 & "$0" 20; wait', build("steered.c")])
    assert work_done(report) == 120
    assert len({thread["pid"] for thread in report["threads"]}) >= 2
