"""Builds the programs under tests/programs, following the `// key: value` lines that open them."""

import fcntl
import os
import re
import shutil
import zlib
from pathlib import Path
from typing import Sequence

import pytest

from support.emulation import BUILD, EMULATED, ROOT, TRIPLET
from support.process import ENVIRONMENT, run, succeed

PROGRAMS = ROOT / "tests/programs"
COMPILERS = {"gcc": {".c": "gcc", ".cpp": "g++"}, "clang": {".c": "clang", ".cpp": "clang++"}}


def need(tool: str) -> str:
    """The path of a program; skips the test if it is not installed."""
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


def need_linker(name: str) -> str:
    """The compiler's flag for it."""
    need(f"{TRIPLET}-ld.{name}" if EMULATED else f"ld.{name}")
    return f"-fuse-ld={name}"


def need_library(name: str, compiler: str = "gcc") -> str:
    """The path of a library's file."""
    path = succeed([need(compiler), f"-print-file-name={name}"]).strip()
    return path if os.path.isabs(path) else pytest.skip(f"{name} is not installed")


def need_conda(name: str) -> Path:
    """A file of the packages that ./dev takes from conda-forge."""
    path = BUILD.parent / "conda" / name
    return path if path.exists() else pytest.skip(f"conda-forge's {name} is not installed")


def need_sqlite() -> str:
    """The shell, if it has the names of its library. Some distributions link that in, and strip it."""
    if "libsqlite3" not in succeed(["ldd", need("sqlite3")]):
        pytest.skip("sqlite3 does not use libsqlite3")
    return need("sqlite3")


def redis_server() -> str:
    """One binary is both the checker and the server, and tells by its name."""
    Path("redis-server").symlink_to(need("redis-check-rdb"))
    return "./redis-server"


def built_library(name: str) -> list[str]:
    """The compiler's flags for a shared library of the build under test."""
    return [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", f"-l{name}"]


def installed_library(prefix: Path, is_shared: bool, *modules: str) -> list[str]:
    """The compiler's flags, as pkg-config gives them for an installation."""
    folder, = prefix.glob("**/pkgconfig")

    def ask(*question: str) -> list[str]:
        variables = {**ENVIRONMENT, "PKG_CONFIG_PATH": folder}
        return succeed([need("pkg-config"), *question], env=variables).split()

    if is_shared:
        return [*ask("--cflags", "--libs", *modules), "-Wl,-rpath," + ask("--variable=libdir", modules[0])[0]]
    return ["-static", *ask("--cflags", "--libs", "--static", *modules)]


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
        succeed([*command, *flags, *second, "-o", f"{program}-part"])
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
    given = " ".join(flags)
    defaults = [flag for flag, key in [("-O", "opt-level"), ("-g", "debuginfo")] if key not in given]
    succeed([rustc, *defaults, *own, *flags, source, "-o", program], env=os.environ)


def compile_go(source: Path, program: Path, compiler: str, flags: Sequence[str]) -> None:
    """A flag such as CGO_ENABLED=0 is a variable. All builds in a directory share one cache."""
    if EMULATED:
        pytest.skip("Go builds for the host")
    variables = {"HOME": str(program.parents[1]), "GOPROXY": "off", "CGO_ENABLED": "1", "CC": "gcc"}
    variables.update(flag.split("=") for flag in flags if flag[0] != "-")
    go = need("go") if compiler in COMPILERS else compiler
    succeed([go, "build", *(flag for flag in flags if flag[0] == "-"), "-o", program, source],
            env=ENVIRONMENT | variables)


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
            elif source.suffix == ".go":
                compile_go(source, program, compiler, flags)
            else:
                compile_native(source, program, compiler, flags)
        return program


def profiler_archive(prefix: Path) -> list[str]:
    """The flags that link the profiler's static library into a plugin."""
    return [f"-l:lib{flag[2:]}.a" if flag == "-ltickline-profiler" else flag
            for flag in installed_library(prefix, False, "tickline-profiler") if flag != "-static"]
