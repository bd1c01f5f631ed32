"""Each failure of `record` gets one clear message, and harms neither the program nor an earlier capture."""

import os
import re
import resource
import shutil
from pathlib import Path

import pytest

from support.process import finish, read_line, started
from support.tickline import UNHOOKED


@pytest.fixture
def earlier_capture_survives():
    Path("capture.tick").write_text("earlier")
    yield
    assert Path("capture.tick").read_text() == "earlier"
    assert [name for name in os.listdir() if "tick" in name] == ["capture.tick"]


@pytest.mark.usefixtures("earlier_capture_survives")
class TestFailedStart:
    @pytest.mark.parametrize("program", ["./absent", "absent-from-the-path"])
    def test_missing_program(self, tickline, program):
        tickline.record([program]).assert_error(127, program)

    def test_program_that_is_not_executable(self, tickline, build):
        shutil.copyfile(build("phases.c"), "plain")
        tickline.record(["./plain"]).assert_error(126, "plain", "permission")

    def test_directory_as_the_program(self, tickline):
        Path("folder").mkdir()
        tickline.record(["./folder"]).assert_error(126, "folder")

    def test_script_whose_interpreter_is_missing(self, tickline):
        Path("script").write_text("#!/absent/interpreter\n")
        Path("script").chmod(0o755)
        tickline.record(["./script"]).assert_error(127, "script")

    def test_program_in_the_current_directory_without_its_path(self, tickline, build):
        shutil.copy(build("steered.c"), "local")
        tickline.record(["local"]).assert_error(127, "./local")

    def test_cut_off_program(self, tickline, build):
        Path("stump").write_bytes(build("steered.c").read_bytes()[:20])
        Path("stump").chmod(0o755)
        tickline.record(["./stump"]).assert_error(125, "stump", "damaged")

    @pytest.mark.needs("root", "setuid programs")
    def test_setuid_program(self, unprivileged, build):
        Path(shutil.copy(build("steered.c"), "privileged")).chmod(0o4755)
        unprivileged.record(["./privileged", "1"]).assert_error(125, "privileged", "setuid")

    @pytest.mark.parametrize("arguments, culprit", [
        ("record", "program"),
        ("record -f main --", "program"),
        ("record --frobnicate -- true", "frobnicate"),
        ("record --duration soon -- true", "soon"),
        ("record --duration -1s -- true", "-1s"),
        ("record --duration 0s -- true", "duration"),
        ("record -f [a -- true", "[a"),
        ("record --dur 1s -- true", "did you mean --duration?"),
        ("record --dur=1s -- true", "did you mean --duration?"),
        ("record --dro -- true", "did you mean --drop?"),
        ("record -o - -- true", "standard output"),
        ("recrod -- true", "recrod"),
    ])
    def test_wrong_call(self, tickline, arguments, culprit):
        result = tickline(*arguments.split())
        assert (result.status, result.out) == (2, "")
        assert culprit in result.err.lower()


@pytest.mark.parametrize("output, cause", [("absent/out.tick", "no such"), ("locked/out.tick", "permission"),
                                           ("locked", "directory")])
def test_unwritable_output_stops_the_program_from_starting(unprivileged, build, output, cause):
    Path("locked").mkdir(0o555)
    unprivileged.record([build("steered.c"), "1"], "-f", "*", "-o", output).assert_error(125, output, cause)


def test_disk_that_is_full_from_the_start(unprivileged, build):
    # Unprivileged, so that no fault of ours could replace the device.
    result = unprivileged.record([build("steered.c"), "1"], "-f", "*", "-o", "/dev/full")
    assert result.status == 125
    assert result.err.count("No space left") == 1, result.err


def test_output_that_fills_up_leaves_the_program_running_and_the_capture_readable(tickline, build):
    with started(tickline.record_command([build("steered.c"), "1"])) as recorder:
        pid = read_line(recorder)
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (600_000, 600_000))
        result = finish(recorder, "15000000")
    assert (result.status, result.out) == (125, f"{pid}\n")
    assert result.err.count("File too large") == 1, result.err
    report = tickline.report()
    assert not report["complete"] and report.calls("left") > 0


def test_a_static_child_runs_and_is_reported(tickline, build):
    result = tickline.record(["sh", "-c", '"$0" exit', build("steered.c", "-static")])
    assert result.status == 7 and re.search(f"1 program {UNHOOKED}", result.err)
    assert any(re.search(UNHOOKED, warning) for warning in tickline.report()["warnings"])
