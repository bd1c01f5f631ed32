"""Real programs give the same results with every function hooked."""

from pathlib import Path

from support.process import finish, run, started, succeed, wait_until
from support.programs import PROGRAMS, ROOT, need, need_sqlite, redis_server

LOAD = (ROOT / "examples/sqlite/load.sql").read_text().replace("50000", "5000")

REDIS_COMMANDS = "".join(f"SET key{i} {i * 7919}\nZADD ranks {i * 31 % 17} m{i}\n" for i in range(200)) + """\
ZRANGE ranks 0 20 WITHSCORES
INCR ranks
EVAL "local sum = 0; for i = 1, 1000 do sum = sum + i end; return sum" 0
EVAL "return {pcall(error, 'caught by longjmp')}" 0
BGSAVE
DEBUG DIGEST
"""


def assert_same_results(tickline, command, feed=None):
    alone, recorded = run(command, feed), tickline.record(command, feed=feed)
    assert alone.status == 0 and alone.out
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err
    return tickline.whole_report()


def test_sqlite(tickline):
    report = assert_same_results(tickline, [need_sqlite(), ":memory:"], LOAD)
    assert report.calls("sqlite3_step") > 0 and report.calls() > 1_000_000


def test_sqlite_as_an_ordinary_user(unprivileged):
    statements = "SELECT 1;\nSELECT 2 UNION SELECT 3;\n"
    command, pattern = [need_sqlite(), ":memory:"], "libsqlite3*!sqlite3_*"
    before = unprivileged.profile(command, "-f", pattern, feed=statements)
    after = unprivileged.profile(command, "-f", pattern, feed=statements * 2)
    assert after.calls("sqlite3_step") - before.calls("sqlite3_step") == 5  # three rows and two ends
    assert all(name.startswith("sqlite3_") for name in after.names())
    assert "sqlite3_step" in unprivileged.output("report")


def test_python(tickline):
    report = assert_same_results(tickline, [need("/usr/bin/python3"), "-I", PROGRAMS / "workload.py"])
    assert report.calls("_PyEval_EvalFrameDefault") > 100 and len(report["threads"]) > 1


def test_cxx(tickline, build):
    report = assert_same_results(tickline, [build("names.cpp")])
    assert any(name.startswith("std::") for name in report.names())


def converse_with_redis(command):
    client = [need("redis-cli"), "-s", "socket"]
    with started(command) as server:
        wait_until(lambda: server.poll() is not None or run([*client, "PING"]).out == "PONG\n")
        assert server.poll() is None, finish(server)
        answers = succeed(client, feed=REDIS_COMMANDS)
        wait_until(lambda: "rdb_bgsave_in_progress:0" in succeed([*client, "INFO", "persistence"]))
        Path("dump.rdb").unlink()  # The forked child wrote it.
        succeed([*client, "SHUTDOWN", "NOSAVE"])
        assert finish(server).status == 0
    return answers


def test_redis(tickline):
    server = [redis_server(), "--port", "0", "--unixsocket", "socket", "--enable-debug-command", "local"]
    alone = converse_with_redis(server)
    assert "500500" in alone
    assert converse_with_redis(tickline.record_command(server)) == alone
    assert tickline.whole_report().calls("zaddCommand") == 200
