"""What doctor says is what then happens."""

import re
import shutil

from support.process import run


def verdicts(result):
    assert (result.status, result.err) == (0, "")
    lines = re.findall(r"^(\S.*?) +(yes|no) ", result.out, re.MULTILINE)
    return {name: word == "yes" for name, word in lines}


def test_it_agrees_with_record(unprivileged):
    said = verdicts(unprivileged("doctor"))
    assert len(said) == 12 and said["hooks"] and said["shared memory"]
    assert said["sampling"] == ("perf_event_open" not in unprivileged("record", "--", "true").err)
    assert said["--all"] == (unprivileged("record", "--all", "--", "true").status == 0)


def test_under_a_filter(tickline, without_perf):
    result = run([without_perf, tickline.binary, "doctor"])
    said = verdicts(result)
    assert not any(said[name] for name in ("sampling", "kernel stacks", "--all", "hardware counters"))
    assert said["CPU timers"] and said["hooks"] and "seccomp filter" in result.out


def test_slow_paths_are_noticed(tickline):
    slow = {"TICKLINE_CLOCK": "monotonic", "GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
    said = verdicts(tickline("doctor", env=slow))
    assert not said["fast clock"] and not said["rseq"] and said["hooks"]


def test_a_missing_agent_is_named(tickline):
    result = run([shutil.copy(tickline.binary, "./tickline"), "doctor"])
    assert not verdicts(result)["hooks"] and "libtickline-agent.so" in result.out
