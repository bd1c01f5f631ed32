"""Runs the tests on a build for AArch64, under qemu. See docs/arm.md."""

import os
import platform
from pathlib import Path
from typing import Sequence

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TICKLINE_BUILD", ROOT / "build/gcc")).resolve()
EMULATE = BUILD / "emulation/emulate"
EMULATED = EMULATE.exists()
TRIPLET = "aarch64-linux-gnu"
PROCESSOR = "aarch64" if EMULATED else platform.machine()
SYSROOT = BUILD.parent / "arm-sysroot"
HOST_BUILD = BUILD.parent / "gcc"
# Where the linker finds what the product's libraries need.
LINK_FLAGS = [f"{flag}{SYSROOT}/{folder}/{TRIPLET}" for folder in ("usr/lib", "lib")
              for flag in ("-L", "-Wl,-rpath-link,")]
# What emulate and qemu read.
SETTINGS = {name: os.environ[name] for name in ("QEMU_PAGESIZE", "EMULATED_NO_RSEQ", "EMULATED_SVE")
            if name in os.environ}
# Awkward programs. The emulation puts its libraries before ASan's and changes the environment, and the kernel
# cannot start an Arm program by itself.
NOT_UNDER_QEMU = {"address_sanitizer", "introspection", "exec_chain", "exec_syscall", "system_popen"}
# The tools that work on one processor's files.
CROSS_TOOLS = {"cc": "gcc", "c++": "g++",
               **{name: name for name in "gcc g++ nm objcopy objdump strip".split()}}


def is_for_arm(program: str) -> bool:
    if not os.path.isfile(program):
        return False
    with open(program, "rb") as file:
        header = file.read(20)
    return header.startswith(b"\x7fELF") and header[18:] == b"\xb7\0"


def adapted(command: Sequence[str]) -> list[str]:
    """The command that does the same for the build under test."""
    first, *rest = command
    if not EMULATED:
        return list(command)
    name = os.path.basename(first)
    if name in CROSS_TOOLS:
        tool = CROSS_TOOLS[name]
        return [f"{TRIPLET}-{tool}", *rest, *(LINK_FLAGS if tool in ("gcc", "g++") else [])]
    if name == "cmake" and "-B" in rest:
        return [*command, f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/aarch64.cmake",
                f"-DTICKLINE_SYSROOT={SYSROOT}"]
    if name in ("clang", "clang++"):
        return [first, f"--target={TRIPLET}", *rest]
    return [str(EMULATE), *command] if is_for_arm(first) else list(command)
