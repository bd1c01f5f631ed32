"""Builds the tickline command again, with ThreadSanitizer in the code that the recorder's threads share."""

import os
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.emulation import BUILD, ROOT
from support.process import succeed
from support.programs import PROGRAMS

# The rest is linked as it was built. Guests never have a sanitizer.
INSTRUMENTED = re.compile(r"/src/(recorder/|core/|code/(symbols|plan)/|output/(view|http)/|cli/record)")
FLAGS = ["-fsanitize=thread", "-O0", "-g1", "-w", "-pipe", "-include", PROGRAMS / "faults/thread_log.h"]


def commands_of_build() -> list[list[str]]:
    """Those that make the command, of which the last links it."""
    lines = succeed(["ninja", "-C", BUILD, "-t", "commands", "bin/tickline"]).splitlines()
    return [shlex.split(line.removeprefix(": && ").removesuffix(" && :")) for line in lines]


def build_command(directory: Path) -> None:
    """Makes bin/tickline, which finds the agent and the adapters of the build under test."""
    *steps, link = commands_of_build()
    replaced, compilations = {}, []
    for words in steps:
        if words[-2] == "-c" and words[-1].endswith(".c") and INSTRUMENTED.search(words[-1]):
            old = words[words.index("-o") + 1]
            new = replaced[old] = directory / f"{len(replaced)}.o"
            compilations.append([*words[:words.index("-MD")], *FLAGS, "-c", words[-1], "-o", new])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda words: succeed(words, cwd=BUILD), compilations))
    binary = directory / "bin/tickline"
    binary.parent.mkdir()
    (directory / "lib").symlink_to(BUILD / "lib")
    # Objects come before the archives, so the linker takes none of their old versions.
    rest = [word for word in link[1:] if word not in replaced and "--dependency-file" not in word]
    succeed([link[0], "-fsanitize=thread", *replaced.values(), *rest, "-o", binary], cwd=BUILD)


def files_that_start_threads() -> set[str]:
    sources = (ROOT / "src/recorder").rglob("*.c")
    return {path.stem for path in sources if "pthread_create(" in path.read_text()}
