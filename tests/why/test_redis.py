"""docs/redis-tutorial.md, on a real server."""

import shlex

from support.machine import require
from support.manual import blocks, check_output
from support.process import finish, run, started, succeed, wait_until
from support.programs import ROOT, need, redis_server

COMMAND = "[[[arg0+80]]+8]"
PAGE = ROOT / "docs/redis-tutorial.md"
RECORD, LOAD, ASK = [block.text.replace("\\\n", "") for block in blocks(PAGE, "sh")]


def test_the_rare_slow_commands_are_named(sampler, why):
    redis_server()
    require("a Redis with '{}'", " v=7.0.")  # for the offset of a client's arguments
    client = [need("redis-cli"), "-s", "socket"]
    record = [sampler.binary, *shlex.split(RECORD.replace("redis-server", "./redis-server"))[1:]]
    with started(record, **sampler.options) as recorder:
        wait_until(lambda: recorder.poll() is not None or run([*client, "PING"]).out == "PONG\n")
        assert recorder.poll() is None, finish(recorder)
        succeed(["sh", "-ec", LOAD.replace("examples/", f"{shlex.quote(str(ROOT))}/examples/")])
        assert finish(recorder).status == 0

    answer = why(sampler, "call", "-n", "10")
    check_output(PAGE, sampler.output(*shlex.split(ASK)[1:]) + str(answer))
    assert answer["calls"] > 40000
    keys, again = [call for call in answer["slowest"] if call["args"] == {COMMAND: "KEYS"}]
    sleep, = [call for call in answer["slowest"] if call["cause"] == "blocked" and call["waits"]]
    for call in (keys, again):
        assert call["cause"] in ("running", "preempted") and "keysCommand" in call["culprit_stack"]
    assert (sleep["args"], sleep["culprit"]) == ({COMMAND: "DEBUG"}, "debugCommand")
    assert "slept" in sleep["sentence"]
