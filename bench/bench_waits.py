"""what watching waits adds to a system call and to a lock, and how often `why` names a wrong root"""

import json
import random
from collections import Counter
from pathlib import Path
from typing import Any, Callable

from bench.harness import Bench, Failure, Figure, interleave

# Each loop of watched.c, and the most that it may grow, in F. The lock's allowance is for noise.
LOOPS = {"wake": ("a futex wake", 4), "pipe": ("a pipe's write or read", 4),
         "hand-off": ("a call of a hand-off", 4), "lock": ("an uncontended lock", 0.05)}
STREAMS = [f"{channel}/{way}/{peer}" for way, peer in (("block", "thread"), ("epoll", "process"))
           for channel in ("pipe/data", "pipe/room", "eventfd/data", "unix/data", "tcp/data", "udp/data",
                           "tcp-listener/connection", "unix/close")]
# The cases of each program in tests/programs/stalls.
STALLS = {
    "locks.c": """mutex forked-mutex twin-mutex convoy reader-behind-writer writer-behind-readers condition
                  semaphore named-semaphore barrier stdio malloc flock fcntl""".split(),
    "streams.c": STREAMS,
    "processes.c": "sigwait signalfd pause waitpid wait join three-processes five-threads".split(),
    "alone.c": "nanosleep poll epoll condition semaphore mutex receive".split(),
}
RUNS = 12
BUSY_PAIRS = 2


def has_waits(bench: Bench) -> bool:
    answer = json.loads(bench.run([bench.tickline, "why", "nap", "--json"]).out)
    return any(wait["call"] for wait in answer["slowest"][0]["waits"])


def show_cost(bench: Bench, program: Path, loop: str) -> None:
    def timer(*flags: str) -> Callable[[], float]:
        def measure() -> float:
            each = bench.number(bench.record([program, loop], "-f", "nap", "--sample", "0", *flags))
            bench.report()
            if has_waits(bench) != bool(flags):
                raise Failure(f"waits are {'missing' if flags else 'in the baseline'}")
            return each
        return measure

    times = interleave({"floor": bench.floor(), "without": timer(), "with": timer("--waits")})
    label, at_most = LOOPS[loop]
    bench.show(f"{label}, without waits", times["without"], "ns")
    bench.show(f"{label}: waits add", (times["with"] - times["without"]) / times["floor"], "F", at_most)


def judge(call: dict[str, Any], roles: dict[str, int]) -> str:
    """A chain that stops on the way to the culprit has named no root. One that leaves the way is wrong."""
    root = call["root"]
    if root["tid"] == roles.get("culprit", roles["victim"]):
        return "right"
    on_the_way = [tid for role, tid in roles.items() if role == "victim" or role.startswith("middle")]
    return "none" if root["tid"] in on_the_way and root["cause"] != "running" else "wrong"


def plant(bench: Bench, program: Path, names: list[str]) -> Counter[str]:
    command = ["env", f"BUSY={BUSY_PAIRS}", *bench.record([program, *names], "--arg", "handle@arg0:str")]
    lines = [line.split() for line in bench.run(command).out.splitlines()]
    bench.report()
    answer = json.loads(bench.run([bench.tickline, "why", "handle", "--json", "-n", 10 * len(names)]).out)
    calls = {call["args"]["arg0"]: call for call in answer["slowest"]}
    verdicts: Counter[str] = Counter()
    for name, *words in lines:
        verdict = judge(calls[name], {role: int(tid) for role, tid in (word.split("=") for word in words)})
        verdicts[verdict] += 1
        if verdict != "right":
            print(f"  {verdict}: {program.name} {name}: {calls[name]['sentence']}")
    return verdicts


def show_roots(bench: Bench) -> None:
    generator = random.Random(1)
    verdicts: Counter[str] = Counter()
    for source, names in STALLS.items():
        program = bench.compile(f"../../tests/programs/stalls/{source}", "-pthread",
                                "-fno-optimize-sibling-calls")
        for _ in range(RUNS):
            verdicts += plant(bench, program, generator.sample(names, len(names)))
    total = verdicts.total()
    bench.show(f"{total} stalls: a wrong root", Figure.of(100 * verdicts["wrong"] / total), "%", at_most=1)
    bench.show(f"{total} stalls: no root", Figure.of(100 * verdicts["none"] / total), "%")


def run(bench: Bench) -> None:
    program = bench.compile("watched.c", "-pthread")
    for loop in LOOPS:
        show_cost(bench, program, loop)
    show_roots(bench)
