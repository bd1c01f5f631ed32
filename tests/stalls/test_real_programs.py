"""Chains in PostgreSQL, and in the examples."""

import contextlib
import shutil
import signal
from pathlib import Path

import pytest

from support.attaching import ask, await_words, send
from support.emulation import BUILD
from support.machine import installed
from support.process import ENVIRONMENT, finish, read_line, started, succeed, wait_until
from support.programs import ROOT
from support.stalls import call_with, outline, slowest, throughs, with_perf

# A portal has its query's text at this offset, since PostgreSQL 15.
QUERY = "[arg0+56]"


@pytest.fixture
def postgresql(unprivileged):
    """The folder of the programs and the options to run them, with a new cluster in `data`."""
    unpacked = BUILD.parent / "postgresql"
    installed("postgres", (unpacked / "unpacked").exists())
    # The checkout may be in a home that only its owner can enter.
    root = Path(shutil.copytree(unpacked, "postgresql", symlinks=True)).resolve()
    programs, = root.glob("usr/lib/postgresql/*/bin")
    libraries = ":".join(map(str, root.glob("**/lib/*-linux-gnu")))
    options = {"env": {**ENVIRONMENT, "LD_LIBRARY_PATH": libraries}, **unprivileged.options}
    succeed([programs / "initdb", "--no-sync", "--no-locale", "-D", "data"], **options)
    return programs, options


@with_perf
def test_a_row_lock_leads_to_the_backend_that_held_it(recorder, postgresql):
    programs, options = postgresql
    server = [programs / "postgres", "-D", "data", "-F", "-h", "", "-k", Path.cwd()]
    client = [programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", Path.cwd(), "postgres"]
    update, sleep = "UPDATE stock SET count = 2 RETURNING count;", "SELECT 'slept' FROM pg_sleep(0.4);"
    with contextlib.ExitStack() as stack:
        command = recorder.tickline.record_command(server, "--arg", f"PortalRun@{QUERY}:str")
        process = stack.enter_context(started(command, **options))
        await_words(process, "ready to accept connections")
        holder, waiter, bystander = (stack.enter_context(started(client, **options)) for _ in range(3))
        holder_pid = int(ask(holder, "CREATE TABLE stock AS SELECT 0 AS count; SELECT pg_backend_pid();"))
        assert [ask(waiter, "SELECT 1;") for _ in range(30)] == ["1"] * 30
        assert ask(holder, "BEGIN; UPDATE stock SET count = 1 RETURNING count;") == "1"
        send(waiter, update)
        wait_until(lambda: ask(bystander, "SELECT count(*) FROM pg_locks WHERE NOT granted;") == "1")
        send(holder, f"{sleep} COMMIT;")
        assert ask(bystander, "SELECT count(*) FROM generate_series(1, 200000);") == "200000"
        assert (read_line(holder), read_line(waiter)) == ("slept", "2")
        process.send_signal(signal.SIGINT)
        assert finish(process).status == 0

    calls = slowest(recorder.why("PortalRun"))
    waited, slept = (call_with(calls, query, QUERY) for query in (update, sleep))
    root = waited["root"]
    assert (throughs(waited), root["pid"]) == (["signal"], holder_pid), outline(waited)
    assert (root["span"], root["args"]) == ("PortalRun", {QUERY: sleep})
    assert root["cause"] == "blocked" and "pg_sleep" in root["stack"]
    assert not throughs(slept), outline(slept)
    # Both wait in WaitEventSetWait, so only their callers tell them apart.
    assert "pg_sleep" in slept["sentence"] and "pg_sleep" in slept["culprit_stack"], outline(slept)
    assert waited["culprit"] != slept["culprit"] and "XactLockTableWait" in waited["culprit_stack"]


def test_a_slow_frame_leads_to_the_slow_job(recorder, build):
    game = build(str(ROOT / "examples/why/jobs.c"))
    result = recorder.record([game], "--frame", "run_frame", "--args", "run_frame", "--args", "run_job")
    assert result.status == 0, result.err
    calls = slowest(recorder.why("run_frame"))
    for number in 50, 130:
        call = call_with(calls, number, "number")
        root = call["root"]
        assert throughs(call) == ["condition"], outline(call)
        assert (root["cause"], root["culprit"]) == ("running", "find_path"), outline(call)
        assert (root["span"], root["args"]["name"]) == ("run_job", "think") and "worker" in root["thread"]
    frames = slowest(recorder.why("--frames"))
    assert sum(frame["root"]["culprit"] == "find_path" for frame in frames) == 2


def test_the_demo_ends_with_a_chain(recorder, build):
    calls = recorder.explain([build(str(ROOT / "examples/why/cache.c"))], "--args", "handle_request",
                             name="handle_request").calls()
    call = call_with(calls, 31415, "id")
    assert [(link["thread"], link["through"], link["culprit"]) for link in call["chain"]] == [
        ("server", None, "cache_get"), ("janitor", "lock", "evict"), ("indexer", "lock", "rebuild_index")]
