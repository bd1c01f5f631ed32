"""Each kind of wait leads to the thread that was late, and not to the bystanders beside it."""

import pytest

from support.stalls import assert_chain, outline

LOCKS = {
    "lock": """mutex pi-mutex robust-mutex forked-mutex mutex-in-another-program twin-mutex convoy request
               reader-behind-writer writer-behind-writer writer-behind-readers once stdio malloc""",
    "condition": "condition forked-condition",
    "semaphore": "semaphore forked-semaphore named-semaphore semaphore-in-another-program",
    "barrier": "barrier",
    "file_lock": "flock flock-closed flock-left fcntl ofd",
    "ipc": "semop msgrcv",
}
PROCESSES = {
    "signal": "sigwait sigqueue pthread_kill signalfd signalfd-poll signalfd-epoll pause sigsuspend",
    "exit": "waitpid waitid wait killed-child pidfd join system",
    "pipe|exit": "popen",
    "socket,socket": "three-processes",
    "socket,socket,lock,semaphore": "five-threads",
}
CXX = {"lock": "mutex shared_mutex", "condition": "condition_variable", "future": "promise",
       "future|exit": "async", "barrier": "latch barrier", "semaphore": "semaphore", "exit": "jthread"}
RUST = {"lock": "mutex rwlock", "condition": "condvar", "channel": "mpsc full-mpsc", "barrier": "barrier",
        "exit": "join"}


def stream_cases():
    """Every way of waiting meets every channel. Threads and processes take turns as the peer."""
    sockets = "socketpair datagram-pair unix unix-datagram tcp udp connected-udp".split()
    pairs = [*(f"{channel}/data" for channel in ["pipe", "fifo", "eventfd", *sockets]),
             *(f"{channel}/room" for channel in ("pipe", "unix", "tcp")),
             "unix-listener/connection", "tcp-listener/connection"]
    names = [f"{pair}/{way}/{('thread', 'process')[(row + column) % 2]}" for row, pair in enumerate(pairs)
             for column, way in enumerate(("block", "poll", "select", "epoll"))]
    for channel in "pipe", "unix", "tcp":
        names += [f"{channel}/close/block/thread", f"{channel}/close/poll/process",
                  f"{channel}/exit/block/process", f"{channel}/exit/epoll/process"]
    names.append("late-tcp/data/epoll/process")
    for name in names:
        channel, event = name.split("/")[:2]
        way = {"pipe": "pipe", "fifo": "pipe", "eventfd": "eventfd"}.get(channel, "socket")
        yield name, f"{way}|exit" if event == "exit" else way


def by_case(table):
    return {name: ways for ways, names in table.items() for name in names.split()}


WAYS = {"locks.c": by_case(LOCKS), "streams.c": dict(stream_cases()), "processes.c": by_case(PROCESSES),
        "standard.cpp": by_case(CXX), "standard.rs": by_case(RUST),
        "openmp.c": {"region": "barrier|futex"}}
FLAGS = {"locks.c": ("--args", "serve", "--args", "build_report")}
MORE_CASES = {"processes.c": ["shell"]}


def explain(recorder, source, name):
    return recorder.case(source, [*WAYS[source], *MORE_CASES.get(source, [])], name, *FLAGS.get(source, ()))


@pytest.mark.parametrize("source, name", [(source, name) for source in WAYS for name in WAYS[source]])
def test_the_chain_leads_to_the_late_thread(recorder, source, name):
    assert_chain(*explain(recorder, source, name), *WAYS[source][name].split(","))


def test_the_chain_goes_through_a_shell(recorder):
    call, roles = explain(recorder, "processes.c", "shell")
    assert [roles.get(link["tid"]) for link in call["chain"]] == ["victim", None, "culprit"], outline(call)
    assert (call["chain"][1]["thread"], call["root"]["culprit"]) == ("sh", "slow_work")


def test_each_link_has_its_process_thread_and_function(recorder):
    chain = explain(recorder, "processes.c", "three-processes")[0]["chain"]
    assert [link["thread"] for link in chain] == ["victim", "middle", "culprit"]
    assert all(link["pid"] == link["tid"] for link in chain)
    assert "query_database" in chain[1]["stack"] and chain[2]["stack"][0] == "slow_work"


def test_a_holder_has_its_outermost_span_and_that_span_its_arguments(recorder):
    first, holder = explain(recorder, "locks.c", "request")[0]["chain"]
    assert (first["span"], first["args"]) == ("handle", {"arg0": "request"})
    assert (holder["span"], holder["args"]) == ("serve", {"path": "/admin/report"})
    assert explain(recorder, "locks.c", "mutex")[0]["root"]["span"] is None
