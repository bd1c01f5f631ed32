"""Runs commands so that none outlives its test."""

import contextlib
import os
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Callable, Iterator, Optional, Sequence

from support.emulation import PROCESSOR, SETTINGS, adapted

TIMEOUT = 60
# Fixed, so that a user's locale, NO_COLOR or DEBUGINFOD_URLS changes nothing.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "xterm", **SETTINGS}
# On some virtual machines every recording rightly has this warning, which is then no test's concern.
SLOW_CLOCK = "as the cycle counter is not used"
CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
HAS_SLOW_CLOCK = PROCESSOR == "x86_64" and not (CLOCK_SOURCE.exists() and CLOCK_SOURCE.read_text() == "tsc\n")


@dataclass
class Result:
    status: int  # 128 + N for signal N, as a shell gives it
    out: str
    err: str

    def assert_error(self, status: int, *words: str) -> None:
        """It failed with one message, which holds these words, and gave no result."""
        assert (self.status, self.out) == (status, ""), self.err
        assert len(self.err.splitlines()) == 1, self.err
        assert all(word.lower() in self.err.lower() for word in words), self.err


@contextlib.contextmanager
def started(command: Sequence[object], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """Starts a command on pipes, in a process group of its own that is killed on the way out."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(adapted([str(word) for word in command]), start_new_session=True, encoding="utf-8",
                          errors="surrogateescape", **{"env": ENVIRONMENT, **pipes, **options}) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finish(process: "subprocess.Popen[str]", feed: Optional[str] = None) -> Result:
    out, err = process.communicate(feed, timeout=TIMEOUT)
    assert "Sanitizer:" not in (err or "") and "runtime error:" not in (err or ""), err
    if HAS_SLOW_CLOCK and err:
        err = "".join(line for line in err.splitlines(keepends=True) if SLOW_CLOCK not in line)
    status = process.returncode
    return Result(status if status >= 0 else 128 - status, out or "", err or "")


def run(command: Sequence[object], feed: Optional[str] = None, **options: Any) -> Result:
    with started(command, **options) as process:
        return finish(process, feed)


def succeed(command: Sequence[object], **options: Any) -> str:
    result = run(command, **options)
    assert result.status == 0, f"{command} ended with {result.status}:\n{result.out}{result.err}"
    return result.out


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def kill_processes_in(directory: Path) -> int:
    """Kills the other processes that work in a directory or below it. Returns how many still did."""
    count = 0
    for pid in {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}:
        with contextlib.suppress(OSError):
            if Path(os.readlink(f"/proc/{pid}/cwd")).is_relative_to(directory.resolve()):
                os.kill(pid, signal.SIGKILL)
                count += 1
    return count


def read_line(process: "subprocess.Popen[str]", stream: Optional[IO[str]] = None) -> str:
    """One line of output, unbuffered so that finish() still sees the rest."""
    stream = stream or process.stdout
    assert stream
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([stream], [], [], TIMEOUT)[0], "timed out"
        byte = os.read(stream.fileno(), 1)
        assert byte, f"the output ended early: {finish(process)}"
        line += byte
    return line.decode().strip()
