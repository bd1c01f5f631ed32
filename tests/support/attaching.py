"""Attaches to programs that take their orders a line at a time."""

import contextlib
import re
import signal
import subprocess
from pathlib import Path
from typing import Any, Iterator, Sequence

from support.process import Result, finish, read_line, started
from support.tickline import Tickline

Process = subprocess.Popen[str]


@contextlib.contextmanager
def serving(command: Sequence[object], **options: Any) -> Iterator[Process]:
    with started(command, **options) as process:
        assert read_line(process) == "ready"
        yield process


def send(process: Process, order: str) -> None:
    assert process.stdin
    process.stdin.write(f"{order}\n")
    process.stdin.flush()


def ask(process: Process, order: str) -> str:
    send(process, order)
    return read_line(process)


def await_words(recorder: Process, words: str) -> str:
    """What it says, up to a line that ends so."""
    said = ""
    while not said.endswith(f"{words}\n"):
        said += read_line(recorder, recorder.stderr) + "\n"
    return said


@contextlib.contextmanager
def attaching(tickline: Tickline, pid: int, *flags: object,
              prefix: Sequence[object] = ()) -> Iterator[Process]:
    """Gives the recorder once it says that it is attached."""
    with started([*prefix, tickline.binary, "record", "-p", pid, *flags], **tickline.options) as recorder:
        await_words(recorder, "Ctrl-C detaches")
        yield recorder


def detach(recorder: Process, number: int = signal.SIGINT) -> Result:
    recorder.send_signal(number)
    result = finish(recorder)
    assert result.status == 0, result.err
    return result


@contextlib.contextmanager
def attached(tickline: Tickline, pid: int, *flags: object) -> Iterator[None]:
    with attaching(tickline, pid, *flags) as recorder:
        yield
        detach(recorder)


def code_of(pid: int) -> dict[int, int]:
    """A hash of each executable mapping, by its address."""
    ranges = re.findall(r"^([0-7]\w+)-(\w+) r.x", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    with open(f"/proc/{pid}/mem", "rb") as memory:
        return {memory.seek(int(start, 16)): hash(memory.read(int(end, 16) - int(start, 16)))
                for start, end in ranges}
