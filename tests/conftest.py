"""Fixtures for the end-to-end tests. TICKLINE_BUILD names the build directory under test."""

import os
import resource
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.emulation import BUILD  # noqa: E402
from support.machine import AS_ORDINARY_USER, NOBODY, require  # noqa: E402
from support.process import kill_processes_in, succeed, wait_until  # noqa: E402
from support.programs import ROOT, Builder, built_library  # noqa: E402
from support.tickline import Tickline  # noqa: E402

pytest_plugins = ["support.skips"]

# Which tests run in just one pass of ./dev test, by a part of their ids.
PASSES = {
    "unsanitized": """/install/ /profiler/ /test_drop_in. /test_dump. /test_headers. /test_nesting.
                      /test_static. ::test_awkward_programs /toolchains/ /tails/ /test_blocked_calls.
                      /test_restrictions. _however_compiled _and_exact_counts zones/test_coroutines.
                      zones/test_api. zones/test_bad_input. ::test_each_kind_of_recording
                      ::test_allocations_in_mono ::test_hooks_and_zones_begin_and_end""".split(),
    "tools": """/diff/ /export/ /flight/ /names/ /prof/ /push/ /report/ /samples/ /stalls/ /sysprof/ /system/
                /viewer/ /why/ /test_list. /test_selection. /test_lifecycle. /test_unseen.
                /test_durations. _with_no_options /test_budget.""".split()}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        marks = [mark for mark, parts in PASSES.items() if any(part in item.nodeid for part in parts)]
        # With both marks it would never run.
        if marks and not any(map(item.get_closest_marker, PASSES)):
            item.add_marker(marks[0])


@pytest.fixture(scope="session")
def public_directory():
    """Every user can read it, unlike pytest's own."""
    os.umask(0o022)
    # A background job or nohup ignores these, and programs would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with tempfile.TemporaryDirectory(prefix="tickline-tests-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(autouse=True)
def own_directory(public_directory, monkeypatch):
    """Each test runs in an empty directory."""
    with tempfile.TemporaryDirectory(dir=public_directory) as name:
        monkeypatch.chdir(name)
        yield Path(name)
        # A shell or a daemon that left its process group could write here while the directory is removed.
        wait_until(lambda: not kill_processes_in(Path(name)))


@pytest.fixture(scope="session")
def build(public_directory):
    """`./dev test` shares one directory among its workers and its two builds."""
    return Builder(Path(os.environ.get("TICKLINE_TEST_PROGRAMS", public_directory)))


@pytest.fixture(scope="session")
def tickline():
    binary = BUILD / "bin/tickline"
    if not binary.exists():
        pytest.exit(f"{binary} does not exist: build it, or set TICKLINE_BUILD", returncode=1)
    return Tickline(binary)


@pytest.fixture(scope="session")
def prefix(public_directory):
    """An installation, moved afterwards to show that it is relocatable."""
    succeed(["cmake", "--install", BUILD, "--prefix", public_directory / "staged"])
    return (public_directory / "staged").rename(public_directory / "installed")


@pytest.fixture
def unprivileged(prefix, own_directory):
    """The installed tickline, run as nobody if the tests run as root."""
    if AS_ORDINARY_USER:
        os.chown(own_directory, NOBODY, NOBODY)
    return Tickline(prefix / "bin/tickline", **AS_ORDINARY_USER)


@pytest.fixture
def sampler(unprivileged):
    """tickline, run by an ordinary user who may use perf events."""
    require("perf events for ordinary users")
    return unprivileged


@pytest.fixture(scope="session")
def linking(tickline):
    """The compiler's flags for each way to link."""
    lib = tickline.binary.parents[1] / "lib"
    include = f"-I{ROOT / 'include'}"
    return {"static": [include, str(lib / "libtickline.a")],
            "shared": built_library("tickline")}


@pytest.fixture(scope="session")
def without_perf(build):
    """Runs a command where perf_event_open is refused."""
    require("seccomp filters")
    return build("system/without_perf.c")


@pytest.fixture
def attacher(tickline):
    """tickline, where it may trace a process that it has not started."""
    require("ptrace of other processes")
    return tickline
