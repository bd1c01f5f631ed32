"""What this machine can do and has installed. Every skip comes from here, and conftest.py fails any other.

No probe runs tickline, so a fault in the product cannot turn a failing test into a skipped one."""

import atexit
import contextlib
import functools
import os
import platform
import re
import resource
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator, Optional, Sequence, TypeVar

import pytest

from support.emulation import EMULATED, HOST_BUILD, PROCESSOR, ROOT, SYSROOT, TRIPLET
from support.process import ENVIRONMENT, HAS_SLOW_CLOCK, Result, run, succeed

T = TypeVar("T")
NOBODY = 65534
AS_ORDINARY_USER: dict[str, Any] = {} if os.geteuid() else dict(user=NOBODY, group=NOBODY, extra_groups=[])
CANNOT_RUN_HERE = 77  # the exit status of a test program
USER_NAMESPACE = ["unshare", "--user", "--map-root-user"]


class Lack(pytest.skip.Exception):
    """The one kind of skip that is allowed."""


@functools.cache
def scratch() -> Path:
    """A directory that every user can read."""
    directory = Path(tempfile.mkdtemp(prefix="tickline-probes-"))
    directory.chmod(0o755)
    atexit.register(shutil.rmtree, directory)
    return directory


def run_without_tickline(command: Sequence[object], **options: Any) -> Result:
    assert "tickline" not in {os.path.basename(str(word)) for word in command}, "a probe may not run tickline"
    return run(command, **options)


def works(*command: object, **options: Any) -> bool:
    return run_without_tickline(command, **options).status == 0


def says(*command: object, **options: Any) -> str:
    return run_without_tickline(command, **options).out


@functools.cache
def probe_program(*flags: str) -> Path:
    """It is built for the processor under test, so under qemu it tells what qemu allows."""
    program = scratch() / "".join(["probe", *flags])
    succeed(["gcc", "-pthread", *flags, ROOT / "tests/programs/machine/probe.c", "-o", program])
    program.chmod(0o755)
    return program


def allows(name: str, **options: Any) -> bool:
    result = run([probe_program(), name], cwd=scratch(), **options)
    assert result.status in (0, CANNOT_RUN_HERE, 128 + signal.SIGSYS), f"the probe {name} is broken: {result}"
    return result.status == 0


def has_cpu_timers() -> bool:
    """docs/system.md gives these versions."""
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    return version >= ((5, 10) if PROCESSOR == "x86_64" else (5, 16)) and allows("cpu_timer")


def can_start_tasks(count: int) -> bool:
    """Under each limit that applies, with room for the other tests that are running."""
    files = [Path("/proc/sys/kernel", name) for name in ("threads-max", "pid_max")]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        folder = Path("/sys/fs/cgroup", controllers, group.lstrip("/"))
        files += [parent / "pids.max" for parent in (folder, *folder.parents)]
    limits = [int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()]
    if os.geteuid():
        limits.append(resource.getrlimit(resource.RLIMIT_NPROC)[0])
    return not any(limit in range(count + 2000) for limit in limits)


@contextlib.contextmanager
def limited_cgroup(quota_us: int) -> Iterator[Path]:
    """A new cgroup below our own, with that much CPU time in each 100 ms and a child called `inner`. It is of
    version 1, since version 2 lets no cgroup that has processes hand the controller down."""
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = next((group for _, controllers, group in lines if "cpu" in controllers.split(",")), "/")
    parent = Path("/sys/fs/cgroup/cpu", own.lstrip("/"))
    with contextlib.ExitStack() as cleanup:
        group = parent / f"tickline-test-{os.getpid()}"
        for folder in (group, group / "inner"):
            folder.mkdir()
            cleanup.callback(folder.rmdir)
        (group / "cpu.cfs_quota_us").write_text(str(quota_us))
        yield group


def can_limit_a_cgroup() -> bool:
    with contextlib.suppress(OSError), limited_cgroup(10000):
        return True
    return False


def runs_32_bit_programs() -> bool:
    source, program = ".globl _start\n_start: mov $1, %eax\nxor %ebx, %ebx\nint $0x80\n", scratch() / "narrow"
    return (works("gcc", "-m32", "-nostdlib", "-static", "-x", "assembler", "-o", program, "-", feed=source)
            and works("env", program))


def thread_sanitizer_finds_races() -> bool:
    """Older runtimes need addresses that are not randomised, which a container may refuse."""
    command = ["setarch", "-R", probe_program("-fsanitize=thread"), "race"]
    return not EMULATED and "data race" in says("sh", "-c", '"$@" 2>&1', "sh", *command)


# Each name completes "this machine lacks", and has the probe that decides it. Arguments fill the braces.
FEATURES: dict[str, Callable[..., object]] = {
    "an x86_64 processor": lambda: PROCESSOR == "x86_64",
    "an aarch64 processor": lambda: PROCESSOR == "aarch64",
    "AVX or Neon": lambda: allows("vectors"),
    "AVX-512 or SVE": lambda: allows("widest_vectors"),
    "a second CPU": lambda: len(os.sched_getaffinity(0)) > 1,
    "CPUs 0 and 1": lambda: {0, 1} <= os.sched_getaffinity(0),
    "a clock that is the cycle counter": lambda: not HAS_SLOW_CLOCK,
    "a native build": lambda: not EMULATED,
    "an emulated build": lambda: EMULATED,
    "a build for the host": lambda: (HOST_BUILD / "bin/tickline").exists(),

    "root": lambda: os.geteuid() == 0,
    "setuid programs": lambda: not os.statvfs(scratch()).f_flag & os.ST_NOSUID,
    "a disk under its temporary files":
        lambda: says("stat", "-f", "-c", "%T", scratch()).strip() not in ("tmpfs", "ramfs"),
    "perf events": lambda: allows("perf"),
    "perf events for ordinary users": lambda: allows("perf", **AS_ORDINARY_USER),
    "samples of the kernel": lambda: allows("perf_kernel"),
    "samples of the whole system": lambda: allows("perf_system"),
    "a kernel that ordinary users cannot sample": lambda: not allows("perf_kernel", **AS_ORDINARY_USER),
    "a system that ordinary users cannot sample": lambda: not allows("perf_system", **AS_ORDINARY_USER),
    "the kernel's addresses": lambda: not Path("/proc/kallsyms").read_text().startswith("0" * 16),
    "a counter of busy cycles": lambda: allows("perf_cycles"),
    "CPU timers": has_cpu_timers,
    "samples and waits":
        lambda: has("perf events") or has("CPU timers") and Path("/proc/self/schedstat").exists(),
    "ptrace of children": lambda: allows("trace_child"),
    "ptrace of other processes": lambda: allows("trace_sibling"),
    "seccomp filters": lambda: allows("seccomp"),
    "rseq": lambda: allows("rseq"),
    "IPC namespaces": lambda: works("unshare", "--ipc", "true"),
    "mount namespaces": lambda: works("unshare", "--mount", "true"),
    "cgroups with a CPU quota": can_limit_a_cgroup,
    "mounts in a user namespace":
        lambda: works(*USER_NAMESPACE, "--mount", "mount", "-t", "tmpfs", "none", "/mnt"),
    "pid namespaces": lambda: works(*USER_NAMESPACE, "--pid", "--fork", "--mount-proc", "true"),
    "{} KiB of locked memory": lambda size: works("prlimit", f"--memlock={size << 10}", "true"),
    "a limit of {} descriptors": lambda limit: works("prlimit", f"--nofile={limit}", "true"),
    "room for {} tasks": can_start_tasks,
    "32-bit x86 programs": runs_32_bit_programs,

    "AddressSanitizer": lambda: not EMULATED and works(probe_program("-fsanitize=address"), "nothing"),
    "preloading of {}": lambda library: works("true", env={**ENVIRONMENT, "LD_PRELOAD": library}),
    "ThreadSanitizer": thread_sanitizer_finds_races,
    "an objcopy that compresses with {}": lambda form: works(
        "objcopy", f"--compress-debug-sections={form}", probe_program("-g"), scratch() / "compressed"),
    "a man that is no stand-in": lambda: "has been minimized" not in says("man", "man"),
    "a dynamically linked qemu": lambda: "INTERP" in says("readelf", "-lW", shutil.which("qemu-aarch64")),
    "a sqlite3 that uses libsqlite3": lambda: "libsqlite3" in says("ldd", shutil.which("sqlite3")),
    "the same SQLite for both processors":
        lambda: says(SYSROOT / "usr/bin/sqlite3", "--version") == says("sqlite3", "--version"),
    "a Redis with '{}'": lambda words: words in says(
        "bash", "-c", 'exec -a redis-server redis-check-rdb --version'),
    # rustup finds its toolchains through the environment, and may have none.
    "a toolchain for rustc": lambda: works("rustc", "--version", env=os.environ),
    "a rustc that leaves split DWARF {}":
        lambda form: form in says("rustc", "--print=split-debuginfo", env=os.environ).split(),
    # Optimising, rustc 1.63 inlines the body of an async fn into a function of its own library.
    "a rustc that leaves {1} a symbol in {0.name}":
        lambda program, function: f" {function}::{{{{closure}}}}" in says("nm", "-C", program),
    "branch protection that {.name} survives":
        lambda program: run_without_tickline([program]).status != 128 + signal.SIGILL,
    "an unwinder that takes {.name} out of a signal handler":
        lambda program: says(program, "trace") == "500 0\n",
}

# Whatever a test may find missing, by the line of tools/packages.txt that provides it, or None if no line
# does. Anything else that a test needs is part of every system that can build tickline.
PACKAGES: dict[Optional[str], list[str]] = {
    "build-essential": ["dpkg-shlibdeps", "make"],
    "sqlite3": ["sqlite3"],
    "clang": ["clang", "clang++"],
    "git": ["git"],
    "lld": ["ld.lld"],
    "mold": ["ld.mold"],
    "libc++-dev": ["libc++.so", "libunwind.a"],
    "libunwind8": ["libunwind.so.8"],
    "llvm": ["llvm-dwp"],
    "xz-utils": ["xz"],
    "strace": ["strace"],
    "python3-protobuf": ["google.protobuf"],
    "protobuf-compiler": ["protoc"],
    "libc6-dbg": ["/usr/share/doc/libc6-dbg"],
    "gdb": ["gdb", "libdebuginfod.so.1"],
    "man-db": ["man"],
    "zsh": ["zsh"],
    "bash-completion": ["/usr/share/bash-completion/bash_completion"],
    "mono-runtime": ["mono"],
    "mono-mcs": ["mcs"],
    "lua5.4": ["lua5.4"],
    "liblua5.4-dev": ["/usr/include/lua5.4"],
    "libgc-dev": ["/usr/include/gc.h"],
    "libboost-context-dev": ["/usr/include/boost/context"],
    "python3-greenlet": ["greenlet for /usr/bin/python3"],
    "libgles-dev": ["/usr/include/GLES3/gl3.h"],
    "imagemagick": ["convert"],
    "golang-go": ["go"],
    "nodejs": ["node"],
    "default-jdk-headless": ["java", "javac"],
    "rustc": ["rustc"],
    "chromium": ["chromium"],
    "chromium-driver": ["chromedriver"],
    "python3-selenium": ["selenium"],
    "redis-tools": ["redis-cli", "redis-benchmark", "redis-check-rdb"],
    "clickhouse-server": ["clickhouse-server"],
    "postgresql": ["postgres"],
    "go-nocgo>=1.26": ["conda's bin/go"],
    "libgcc": ["conda's lib/libgcc_s.so.1"],
    None: ["ld.gold", "dwp", *(f"{TRIPLET}-ld.{name}" for name in ("gold", "lld", "mold")),
           "a Python before 3.12", "a Python from 3.12", "greenlet for another Python",
           "/usr/include/sysprof-4"],  # Debian 13's package has the headers of a later Sysprof
}


@functools.cache
def has(feature: str, *arguments: object) -> bool:
    return bool(FEATURES[feature](*arguments))


def require(feature: str, *arguments: object) -> None:
    """Skips the test if the machine lacks it. `@pytest.mark.needs(FEATURE, ...)` does the same."""
    if not has(feature, *arguments):
        raise Lack(f"this machine lacks {feature.format(*arguments)}")


def installed(name: str, found: Optional[T]) -> T:
    """Returns what a search for `name` has found. If that is nothing, the test is skipped, unless the thing
    had to be there: ./dev lists what it has installed in TICKLINE_INSTALLED."""
    if found:
        return found
    packages = [package for package, names in PACKAGES.items() if name in names]
    if not packages:
        pytest.fail(f"{name} is missing, and PACKAGES in tests/support/machine.py does not allow for that")
    if packages[0] in os.environ.get("TICKLINE_INSTALLED", "").split():
        pytest.fail(f"{name} is missing, though ./dev has installed {packages[0]}")
    raise Lack(f"{name} is not installed")


def run_alone(command: Sequence[object], **options: Any) -> Result:
    """Runs a test program with no recorder, as its own probe: it ends with 77 if it cannot run here."""
    result = run_without_tickline(command, **options)
    if result.status == CANNOT_RUN_HERE:
        words = " ".join(os.path.basename(str(word)) for word in command)
        raise Lack(f"this machine or user cannot run {words}")
    return result
