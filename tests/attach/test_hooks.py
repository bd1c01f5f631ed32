"""Whatever a process is doing when hooks come and go, it comes to no harm and is left as it was."""

import os
import shutil
import time
from pathlib import Path

import pytest

from support.attaching import ask, attached, attaching, code_of, detach, serving
from support.process import ENVIRONMENT, finish, started, wait_until

MINE = ("-f", "my_*", "--sample", "0")


def status_of(pid, label):
    line, = [line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(label)]
    return int(line.split()[1])


def maps_of(pid):
    return Path(f"/proc/{pid}/maps").read_text()


def has_agent(pid):
    return "libtickline-agent" in maps_of(pid)


@pytest.fixture
def changing(build, attacher):
    with serving([build("attach/changing.c")]) as process:
        yield process


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_threads_in_every_awkward_place(attacher, build, flags):
    with serving([build("attach/restless.c", *flags)]) as program:
        code = code_of(program.pid)
        for more in [(), ("-f", "malloc", "-f", "free", "-f", "pthread_*", "--arg", "my_leap@[arg0]:i64")]:
            with attached(attacher, program.pid, *MINE, *more):
                assert ask(program, "") == "ok"
            assert ask(program, "") == "ok"
            report = attacher.report()
            assert report.calls("my_work") >= 600 and report.calls("my_leap") and not report.calls("my_wait")
            # A thread that is held up in a stub, or a signal's stale frame, can keep the agent there.
            assert code_of(program.pid).items() >= code.items()
        assert finish(program, "").status == 0


def test_a_thread_that_loads_and_unloads_a_hooked_library(attacher, build):
    with serving([build("attach/restless.c"), "libm.so.6"]) as program:
        for _ in range(2):
            with attached(attacher, program.pid, "-f", "cbrt", "--sample", "0"):
                assert ask(program, "") == "ok"
            assert attacher.report().calls()
            assert ask(program, "") == "ok"


def test_a_handler_that_returns_into_patched_bytes_and_calls_from_before(attacher, build):
    with serving([build("attach/stuck.c")]) as program:
        code = code_of(program.pid)
        with attached(attacher, program.pid, *MINE):
            assert ask(program, "go") == "ok"
        report = attacher.whole_report()
        assert [(span["calls"], span["unfinished"]) for span in report.spans()] == [(10, 0), (10, 0)]
        assert code_of(program.pid) == code


def test_nothing_stays_behind(attacher, changing):
    def state():
        return maps_of(changing.pid), code_of(changing.pid), os.listdir(f"/proc/{changing.pid}/fd")

    before = state()
    for _ in range(3):
        with attached(attacher, changing.pid, *MINE, "--heap"):
            assert ask(changing, "step") == "0" and has_agent(changing.pid)
        assert attacher.whole_report().calls("my_step") == 1
        assert state() == before


def test_a_recorder_that_is_killed_while_it_holds_the_threads(attacher, build):
    with serving([build("attach/restless.c")], env={**ENVIRONMENT, "ONLY_RESTARTING": "1"}) as program:
        code = code_of(program.pid)
        for delay in [0, 0.0005, 0.001, 0.002, 0.004, 0.1]:
            command = [attacher.binary, "record", "-p", program.pid, *MINE, "--duration", "100ms"]
            with started(command) as recorder:
                while recorder.poll() is None and not status_of(program.pid, "TracerPid:"):
                    pass
                time.sleep(delay)
            assert ask(program, "") == "ok"
        with attaching(attacher, program.pid, *MINE):
            pass
        assert ask(program, "") == "ok" and not code_of(program.pid).items() >= code.items()
        with attached(attacher, program.pid, *MINE):
            assert ask(program, "") == "ok"
        assert attacher.report().calls("my_work") and code_of(program.pid).items() >= code.items()


def await_sleep(pid):
    tasks = Path(f"/proc/{pid}/task")
    wait_until(lambda: all(" S " in (task / "stat").read_text() for task in tasks.iterdir()))


def test_a_thread_that_blocks_in_a_watched_call_does_not_keep_the_agent(attacher, changing):
    code = code_of(changing.pid)
    with attached(attacher, changing.pid, *MINE, "--io"):
        assert ask(changing, "block") == "0"
        await_sleep(changing.pid)
    assert not has_agent(changing.pid) and code_of(changing.pid) == code
    assert ask(changing, "release") == "0"


def test_an_agent_stays_for_a_wrapped_call_and_goes_with_the_next(attacher, changing):
    code = code_of(changing.pid)
    with attached(attacher, changing.pid, *MINE, "--heap"):
        assert ask(changing, "block in allocator") == "0"
        await_sleep(changing.pid)
    assert has_agent(changing.pid) and "/SYSV" not in maps_of(changing.pid)
    assert code_of(changing.pid).items() >= code.items()
    assert ask(changing, "release") == "0"
    with attached(attacher, changing.pid, *MINE):
        pass
    assert code_of(changing.pid) == code


def test_a_child_that_was_forked_meanwhile_is_restored_too(attacher, changing):
    code = code_of(changing.pid)
    with attached(attacher, changing.pid, *MINE):
        child = int(ask(changing, "fork"))
        assert has_agent(child)
    assert code_of(child).items() >= code.items()


def test_code_that_the_program_has_made_writable_stays_so(attacher, changing):
    assert ask(changing, "unprotect") == "0"
    with attached(attacher, changing.pid, *MINE):
        assert ask(changing, "rewrite") == "0"
    assert ask(changing, "rewrite") == "0" and attacher.whole_report().calls("my_step") == 1


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_library_whose_name_leads_elsewhere_by_now(attacher, build, is_replaced):
    path = build("attach/changing.c")
    shutil.copy(f"{path}.so", "plugin.so")
    with serving([path, "./plugin.so"]) as program:
        if is_replaced:
            os.replace(shutil.copy(path, "other"), "plugin.so")
        with attaching(attacher, program.pid, *MINE) as recorder:
            assert ask(program, "plugin") == "0"
            said = detach(recorder).err
        if is_replaced and os.geteuid():
            assert "plugin.so ran without hooks" in said
        else:
            assert attacher.whole_report().calls("my_plugin") == 1


def test_a_deleted_program_is_hooked_under_its_name(attacher, build):
    shutil.copy(build("attach/changing.c"), "gone")
    with serving(["./gone"]) as program:
        os.unlink("gone")
        with attached(attacher, program.pid, "-f", "gone!my_*", "--sample", "0"):
            assert ask(program, "unprotect") == "0" and ask(program, "rewrite") == "0"
    assert attacher.whole_report().calls("my_step") == 1


def test_a_seccomp_filter_keeps_the_recorder_from_touching_it(attacher, changing):
    with attaching(attacher, changing.pid, *MINE) as recorder:
        assert ask(changing, "confine") == "0"
        recorder.terminate()
        result = finish(recorder)
    assert result.status == 125 and "hooks stay" in result.err and "seccomp" in result.err
    attacher("record", "-p", changing.pid, *MINE).assert_error(125, "seccomp")
    assert ask(changing, "step") == "0"


@pytest.mark.needs("IPC namespaces")
def test_another_ipc_namespace_is_refused(attacher, build):
    with serving(["unshare", "--ipc", build("attach/changing.c")]) as program:
        attacher("record", "-p", program.pid, *MINE).assert_error(125, "namespace")
