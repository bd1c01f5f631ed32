"""Builds the programs under tests/programs, following the `// key: value` lines that open them."""

import contextlib
import fcntl
import importlib
import os
import re
import shutil
import zlib
from pathlib import Path
from types import ModuleType
from typing import Callable, Sequence

from support.emulation import BUILD, EMULATED, ROOT, TRIPLET
from support.machine import installed, require
from support.process import ENVIRONMENT, succeed

PROGRAMS = ROOT / "tests/programs"
COMPILERS = {"gcc": {".c": "gcc", ".cpp": "g++"}, "clang": {".c": "clang", ".cpp": "clang++"}}


def need(tool: str) -> str:
    """The path of a program; skips the test if it is not installed."""
    return installed(tool, shutil.which(tool))


def need_file(path: str) -> str:
    return installed(path, path if os.path.exists(path) else None)


def need_module(package: str, name: str) -> ModuleType:
    """A module of a Python package."""
    with contextlib.suppress(ModuleNotFoundError):
        return importlib.import_module(f"{package}.{name}")
    return installed(package, None)


def need_linker(name: str) -> str:
    """The compiler's flag for it."""
    need(f"{TRIPLET}-ld.{name}" if EMULATED else f"ld.{name}")
    return f"-fuse-ld={name}"


def need_library(name: str, compiler: str = "gcc") -> str:
    """The path of a library's file."""
    path = succeed([need(compiler), f"-print-file-name={name}"]).strip()
    return installed(name, path if os.path.isabs(path) else None)


def need_conda(name: str) -> Path:
    """A file of the packages that ./dev takes from conda-forge."""
    path = BUILD.parent / "conda" / name
    return installed(f"conda's {name}", path if path.exists() else None)


def need_sqlite() -> str:
    """The shell, if it has the names of its library. Some distributions link that in, and strip it."""
    shell = need("sqlite3")
    require("a sqlite3 that uses libsqlite3")
    return shell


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
    require("a native build")  # rustc has no library for AArch64
    rustc = need("rustc")
    require("a toolchain for rustc")
    own = directives(source, "build")[0]
    given = " ".join(flags)
    defaults = [flag for flag, key in [("-O", "opt-level"), ("-g", "debuginfo")] if key not in given]
    succeed([rustc, *defaults, *own, *flags, source, "-o", program], env=os.environ)


def compile_go(source: Path, program: Path, compiler: str, flags: Sequence[str]) -> None:
    """A flag such as CGO_ENABLED=0 is a variable. All builds in a directory share one cache."""
    require("a native build")  # Go builds for the host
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

    def once(self, folder: str, make: Callable[[Path], None]) -> Path:
        """A directory that `make` has filled, now or for an earlier caller."""
        directory = self.directory / folder
        directory.mkdir(exist_ok=True)
        with open(f"{directory}.lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not Path(f"{directory}.made").exists():
                make(directory)
                Path(f"{directory}.made").touch()
        return directory

    def __call__(self, name: str, *flags: str, compiler: str = "gcc") -> Path:
        source = PROGRAMS / name

        def make(directory: Path) -> None:
            if source.suffix == ".rs":
                compile_rust(source, directory / source.stem, flags)
            elif source.suffix == ".go":
                compile_go(source, directory / source.stem, compiler, flags)
            else:
                compile_native(source, directory / source.stem, compiler, flags)

        words = " ".join([name, compiler, *flags])
        folder = re.sub(r"\W", "_", words)[:100] + f"_{zlib.crc32(words.encode()):08x}"
        return self.once(folder, make) / source.stem


def profiler_archive(prefix: Path) -> list[str]:
    """The flags that link the profiler's static library into a plugin."""
    return [f"-l:lib{flag[2:]}.a" if flag == "-ltickline-profiler" else flag
            for flag in installed_library(prefix, False, "tickline-profiler") if flag != "-static"]
