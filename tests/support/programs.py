"""Builds the programs under tests/programs, following the `// key: value` lines that open them."""

import fcntl
import os
import re
import shutil
import zlib
from pathlib import Path
from typing import Sequence

import pytest

from support.emulation import EMULATED, ROOT
from support.process import run, succeed

PROGRAMS = ROOT / "tests/programs"
COMPILERS = {"gcc": {".c": "gcc", ".cpp": "g++"}, "clang": {".c": "clang", ".cpp": "clang++"}}


def need(tool: str) -> str:
    """The path of a program; skips the test if it is not installed."""
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


def redis_server() -> str:
    """One binary is both the checker and the server, and tells by its name."""
    Path("redis-server").symlink_to(need("redis-check-rdb"))
    return "./redis-server"


def directives(source: Path, key: str) -> list[list[str]]:
    """The words of each `// key:` line."""
    return [line.split() for line in re.findall(rf"^// {key}:(.*)$", source.read_text(), re.MULTILINE)]


def compile_native(source: Path, program: Path, compiler: str, flags: Sequence[str]) -> None:
    command = [need(COMPILERS[compiler][source.suffix]), "-O2", "-g", "-pthread", source]
    if compiler == "clang":
        command.append("-Dnoipa=noinline")
    own = [flag for line in directives(source, "build") for flag in line]
    for second in directives(source, "build-shared"):
        succeed([*command, *second, *flags, "-o", f"{program}.so"])
    for second in directives(source, "build-linked"):
        succeed([*command, *second, *flags, "-o", f"{program}-part"])
        own.append(f"{program}-part")
    succeed([*command, *own, *flags, "-o", program])


def compile_rust(source: Path, program: Path, flags: Sequence[str]) -> None:
    if EMULATED:
        pytest.skip("rustc has no library for AArch64")
    rustc = need("rustc")
    # rustup finds its toolchains through the environment, and may have none.
    if run([rustc, "--version"], env=os.environ).status:
        pytest.skip("rustc has no toolchain")
    own = directives(source, "build")[0]
    succeed([rustc, "-O", "-g", *own, *flags, source, "-o", program], env=os.environ)


class Builder:
    """Builds each program once for each set of flags, for all who share the directory. Copy a program before
    changing it."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def __call__(self, name: str, *flags: str, compiler: str = "gcc") -> Path:
        source = PROGRAMS / name
        words = " ".join([name, compiler, *flags])
        folder = re.sub(r"\W", "_", words)[:100] + f"_{zlib.crc32(words.encode()):08x}"
        program = self.directory / folder / source.stem
        program.parent.mkdir(exist_ok=True)
        with open(f"{program.parent}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if program.exists():
                return program
            if source.suffix == ".rs":
                compile_rust(source, program, flags)
            else:
                compile_native(source, program, compiler, flags)
        return program
