"""record -p: a call's cost, the pause against gdb's, and a hundred rounds on a Redis under load"""

import contextlib
import hashlib
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

from bench.bench_redis import SERVER, wait_for
from bench.harness import (Bench, Command, Failure, Figure, Process, attached, have_peer, interleave, need,
                           running)

PAUSE_ROUNDS = 15
REDIS_ROUNDS = 100
WINDOW_REQUESTS = 500
HOOKS = ("-f", "*Command", "-f", "call", "-f", "zmalloc", "-f", "libc!read", "-f", "libc!epoll_wait")


def gaps(ticker: Process) -> tuple[float, float]:
    """The longest since the last call, and the sum of the long ones."""
    assert ticker.stdin and ticker.stdout
    print(file=ticker.stdin, flush=True)
    longest, total = ticker.stdout.readline().split()
    return float(longest), float(total)


def pause_round(bench: Bench, ticker: Process,
                debuggers: dict[str, Command]) -> dict[str, tuple[float, float]]:
    seen = {}
    gaps(ticker)
    time.sleep(0.1)
    seen["nothing, for 100 ms"] = gaps(ticker)
    with attached(bench, ticker.pid):
        seen["samples only"] = gaps(ticker)
    gaps(ticker)
    with attached(bench, ticker.pid, "-f", "tick"):
        seen["attach"] = gaps(ticker)
    seen["detach"] = gaps(ticker)
    for name, command in debuggers.items():
        bench.run([*command, "-p", ticker.pid])
        seen[name] = gaps(ticker)
    return seen


def show_pauses(bench: Bench, threads: int) -> None:
    gdb = ["gdb", "-nx", "-batch"]
    debuggers: dict[str, Command] = {"gdb": gdb, "gdb -readnever": [*gdb, "-readnever"]}
    with running(bench, [bench.compile("ticker.c", "-pthread"), threads]) as ticker:
        peers = debuggers if have_peer("gdb") else {}
        rounds = [pause_round(bench, ticker, peers) for _ in range(PAUSE_ROUNDS)]
    longest = {name: Figure.of(*(seen[name][0] for seen in rounds)) for name in rounds[0]}
    for name, figure in longest.items():
        bench.show(f"{threads} threads, longest pause: {name}", figure, "ms")
    total = Figure.of(*(seen["attach"][1] for seen in rounds))
    bench.show(f"{threads} threads, all pauses: attach", total, "ms")
    if peers:
        bench.show(f"{threads} threads, all pauses over gdb's", total / longest["gdb"], "x", at_most=1)


def show_call_cost(bench: Bench) -> None:
    with running(bench, [bench.compile("thread_locals.c")]) as program:
        def call_ns() -> float:
            assert program.stdin and program.stdout
            print(file=program.stdin, flush=True)
            return float(program.stdout.readline())

        def attached_ns() -> float:
            with attached(bench, program.pid, "-f", "tiny", "--sample", 0):
                nanoseconds = call_ns()
            bench.report()
            return nanoseconds

        figures = interleave({"floor": bench.floor(), "alone": call_ns, "attached": attached_ns})
    added = figures["attached"] - figures["alone"]
    bench.show("a call, with much thread-local data", added, "ns")
    bench.show("the same, over the floor", added / figures["floor"], "F", at_most=1.5)


class Client:
    def __init__(self, path: Path) -> None:
        with socket.socket(socket.AF_UNIX) as connection, contextlib.chdir(path.parent):
            connection.connect(path.name)
            self.stream = connection.makefile("rwb")
        self.answered = 0
        self.failed = 0
        self.stops = False

    def expect(self, request: str, reply: str) -> None:
        self.stream.write(f"{request}\r\n".encode())
        self.stream.flush()
        self.failed += self.stream.read(len(reply)) != reply.encode()
        self.answered += 1

    def count_up(self) -> None:
        """A request that is lost or run twice spoils every later reply."""
        while not self.stops:
            self.expect("INCR counter", f":{self.answered + 1}\r\n")


def code_digest(pid: int) -> str:
    """Of where the executable mappings are, and what they hold."""
    digest = hashlib.sha256()
    maps = Path(f"/proc/{pid}/maps").read_text()
    with open(f"/proc/{pid}/mem", "rb") as memory:
        for line in re.finditer(r"^([0-7]\w+)-(\w+) r.x", maps, re.MULTILINE):
            start, end = (int(address, 16) for address in line.groups())
            memory.seek(start)
            digest.update(line[0].encode() + memory.read(end - start))
    return digest.hexdigest()


def kilobytes(pid: int) -> dict[str, int]:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    size, private, shared = (int(status[name].split()[0]) for name in ("VmSize", "RssAnon", "RssShmem"))
    return {"address space": size, "memory": private + shared}


def redis_round(bench: Bench, pid: int, client: Client) -> bool:
    """Whether the calls match the requests."""
    with attached(bench, pid, *HOOKS):
        for _ in range(WINDOW_REQUESTS):
            client.expect("ECHO x", "$1\r\nx\r\n")
    calls = {span["name"]: span["calls"] for span in bench.report()["spans"]}
    if not calls.get("incrCommand") or not calls.get("getCommand"):
        raise Failure("the server was not under load")
    return bool(calls.get("echoCommand") == WINDOW_REQUESTS)


def show_redis_rounds(bench: Bench, pid: int, load: Process) -> None:
    window, counter = Client(bench.directory / "socket"), Client(bench.directory / "socket")
    counting = threading.Thread(target=counter.count_up, daemon=True)
    counting.start()
    time.sleep(1)
    code, memory = code_digest(pid), [kilobytes(pid)]
    miscounted = changed = 0
    for _ in range(REDIS_ROUNDS):
        miscounted += not redis_round(bench, pid, window)
        changed += code_digest(pid) != code
        memory.append(kilobytes(pid))
    if load.poll() is not None or not counting.is_alive():
        raise Failure("a client lost its connection, or got an error")
    counter.stops = True
    counting.join()
    bench.show("Redis: requests checked", Figure.of(window.answered + counter.answered), "")
    bench.show("Redis: requests failed", Figure.of(window.failed + counter.failed), "", at_most=0)
    bench.show(f"Redis: of {REDIS_ROUNDS} rounds, miscounted", Figure.of(miscounted), "", at_most=0)
    bench.show(f"Redis: of {REDIS_ROUNDS} rounds, left other code", Figure.of(changed), "", at_most=0)
    for name in memory[0]:
        bench.show(f"Redis: {name}, first round", Figure.of(memory[1][name] - memory[0][name]), "kB")
        # Less than a page in two rounds is the allocator's own unrest.
        bench.show(f"Redis: {name}, all the others", Figure.of(memory[-1][name] - memory[1][name]), "kB",
                   at_most=2 * REDIS_ROUNDS)


def run(bench: Bench) -> None:
    show_call_cost(bench)
    for threads in (4, 100):
        show_pauses(bench, threads)
    (bench.directory / "redis-server").symlink_to(need("redis-check-rdb"))
    with running(bench, SERVER, subprocess.DEVNULL) as server:
        wait_for(bench.directory / "socket", server)
        command = [need("redis-benchmark"), "-s", "socket", "-q", "-l", "-c", 8, "-n", 10**9,
                   "GET", "counter"]
        with running(bench, command, subprocess.DEVNULL) as load:
            show_redis_rounds(bench, server.pid, load)
