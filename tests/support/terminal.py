"""Runs a command on a pseudo-terminal, as a user's shell would."""

import contextlib
import fcntl
import os
import re
import select
import subprocess
import termios
from dataclasses import dataclass
from typing import Iterator, Optional, Sequence

from support.process import TIMEOUT, started


@dataclass
class Terminal:
    process: "subprocess.Popen[str]"
    master: int
    shown: str = ""

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def read(self, until: Optional[str] = None) -> str:
        """Reads until that regular expression matches what was shown, or to the end."""
        while until is None or not re.search(until, self.shown):
            assert select.select([self.master], [], [], TIMEOUT)[0], f"timed out after {self.shown!r}"
            try:
                self.shown += os.read(self.master, 65536).decode(errors="replace")
            except OSError:  # EIO: the last process has closed the terminal
                assert until is None, f"{until!r} never came in {self.shown!r}"
                break
        return self.shown

    def wait(self) -> int:
        self.read()
        return self.process.wait(TIMEOUT)


@contextlib.contextmanager
def on_terminal(command: Sequence[object]) -> Iterator[Terminal]:
    master, slave = os.openpty()
    with started(command, stdin=slave, stdout=slave, stderr=slave,
                 preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as process:
        os.close(slave)
        try:
            yield Terminal(process, master)
        finally:
            os.close(master)
