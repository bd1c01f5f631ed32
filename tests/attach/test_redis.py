"""A few of the hundred rounds of bench/bench_attach.py."""

import subprocess
from pathlib import Path

import pytest

from support.attaching import attached, code_of
from support.process import run, started, succeed, wait_until
from support.programs import need, redis_server

pytestmark = pytest.mark.tools


def test_a_server_under_load_is_left_as_it_was(attacher):
    client = [need("redis-cli"), "-s", "socket"]
    load = [need("redis-benchmark"), "-s", "socket", "-q", "-c", "2", "-n", 10**9, "INCR", "counter"]
    with started([redis_server(), "--port", "0", "--unixsocket", "socket", "--save", ""]) as server:
        wait_until(lambda: run([*client, "PING"]).out == "PONG\n")
        code = code_of(server.pid)
        with started(load, stdout=subprocess.DEVNULL) as loader:
            wait_until(lambda: succeed([*client, "GET", "counter"]).strip())
            for _ in range(3):
                with attached(attacher, server.pid, "-f", "*Command", "--sample", "0"):
                    assert succeed([*client, "-r", "200", "ECHO", "x"]) == "x\n" * 200
                assert attacher.whole_report().calls("echoCommand") == 200
                assert code_of(server.pid) == code
                assert "/SYSV" not in Path(f"/proc/{server.pid}/maps").read_text()
            assert loader.poll() is None and "total_error_replies:0" in succeed([*client, "INFO", "stats"])
