"""Time that the capture has no evidence for is unknown, and never running."""

import os
import signal
import struct
from pathlib import Path

import pytest

from support.process import finish, read_line, started, succeed, wait_until
from support.tick_file import CHUNK_HEADER, FILE_HEADER, flipped, payloads
from support.tickline import MS
from support.viewer import serving

CAPTURE = Path("capture.tick")
SWITCHES = 64 + 8
WAITS = 64 + 18


@pytest.fixture(scope="module")
def hitch(build, linking):
    return build("why/hitch.c", *linking["static"])


@pytest.fixture(params=["perf", "refused"])
def record(request, unprivileged, hitch):
    """Starts a recording of the program, which goes on until its input ends."""
    wrapper = [request.getfixturevalue("without_perf")] if request.param == "refused" else []
    return lambda *flags: started([*wrapper, unprivileged.binary, "record", *flags, "--", hitch],
                                  **unprivileged.options)


def answer(why, tickline, path=CAPTURE):
    """About the hitch; None if the capture lacks it."""
    if tickline("why", "hitch", path).status:
        return None
    return next(iter(why(tickline, "hitch", path)["slowest"]), None)


def is_right_or_unknown(call):
    return call["cause"] in ("blocked", "unknown") and call["running_ns"] < 20 * MS


def test_a_flight_save_holds_the_evidence_for_the_span_that_fired_it(tickline, record, why):
    with record("--trigger", "hitch>80ms", "--keep", "100ms") as recorder:
        while "saved" not in read_line(recorder, recorder.stderr):
            pass
        call = answer(why, tickline)
    assert call["cause"] == "blocked" and call["blocked_ns"] > 70 * MS


def test_a_growing_capture_is_unknown_until_it_is_right(tickline, record, why):
    def is_explained():
        call = answer(why, tickline)
        assert not call or is_right_or_unknown(call), call
        return call and call["cause"] == "blocked"

    with record() as recorder:
        wait_until(is_explained)
        os.kill(recorder.pid, signal.SIGKILL)
    assert is_explained()
    with serving(tickline, CAPTURE) as server:
        capture = server.ask("capture")
    assert capture["without_switches"][-1][1] == capture["duration_ns"]
    assert any("is complete up to" in text for text in tickline.report()["warnings"])


def test_no_prefix_of_a_capture_says_that_a_sleeper_ran(tickline, record, why):
    with record() as recorder:
        assert finish(recorder, "").status == 0
    content, end, causes = CAPTURE.read_bytes(), FILE_HEADER, set()
    while end < len(content):
        end += CHUNK_HEADER + struct.unpack_from("<8xI", content, end)[0]
        Path("part.tick").write_bytes(content[:end])
        call = answer(why, tickline, "part.tick")
        if not call:
            continue
        tickline.output("export", "--to", "tick", "-o", "copy.tick", "part.tick")
        assert is_right_or_unknown(call) and answer(why, tickline, "copy.tick")["cause"] == call["cause"]
        assert call["cause"] == "blocked" or "switches" in call["advice"]
        causes.add(call["cause"])
    assert causes == {"unknown", "blocked"}


def test_damaged_switches_and_waits_leave_the_time_unknown(tickline, record, why):
    with record() as recorder:
        assert finish(recorder, "").status == 0
    content = CAPTURE.read_bytes()
    for offset in [*payloads(content, SWITCHES), *payloads(content, WAITS)]:
        content = flipped(content, offset + 1)
    CAPTURE.write_bytes(content)
    call = answer(why, tickline)
    assert call["cause"] == "unknown" and call["running_ns"] < 20 * MS and "lost" in call["advice"]


def test_waits_that_a_stopped_recorder_missed_are_not_running(tickline, record, why):
    with record() as recorder:
        wait_until(CAPTURE.exists)
        os.kill(recorder.pid, signal.SIGSTOP)
        succeed(["sleep", "0.4"])
        os.kill(recorder.pid, signal.SIGCONT)
        assert finish(recorder, "").status == 0
    assert is_right_or_unknown(answer(why, tickline))


@pytest.mark.parametrize("is_stolen", [True, False])
@pytest.mark.needs("root", "mount namespaces", "a kernel that ordinary users cannot sample")
def test_time_that_the_host_took_is_not_the_programs(sampler, hitch, why, is_stolen):
    """An ordinary user gets no samples in the kernel, just as while the host has the CPU."""
    cpus = ["", *range(os.cpu_count())]
    for name in "stat", "other":
        Path(name).write_text("".join(f"cpu{cpu} 0 0 0 0 0 0 0 1 0 0\n" for cpu in cpus))
        Path(name).chmod(0o666)
    script = 'mount --bind stat /proc/stat && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"'
    succeed(["unshare", "-m", "sh", "-c", script, "sh", sampler.binary, "record", "--", hitch,
             "stat" if is_stolen else "other"])
    call = answer(why, sampler)
    if is_stolen:
        assert call["cause"] == "preempted" and call["running_ns"] < call["duration_ns"] / 3
    else:
        assert call["running_ns"] > 5 * MS and "host" not in call["sentence"]
