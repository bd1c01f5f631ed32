"""Records the programs of tests/programs/stalls as an ordinary user, and reads their chains."""

import json
import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

import pytest

from support.emulation import BUILD
from support.machine import AS_ORDINARY_USER, NOBODY
from support.process import Result, run
from support.programs import Builder
from support.tickline import Tickline

Call = dict[str, Any]
LINK_KEYS = {"pid", "tid", "thread", "through", "ns", "cause", "culprit", "stack", "span", "args"}
BY_NAME = ("--arg", "handle@arg0:str")
BY_NUMBER = ("--arg", "handle@arg0:i32")
with_perf = pytest.mark.parametrize("recorder", ["perf"], indirect=True)


def slowest(why: Result) -> list[Call]:
    """The calls that `why --json` has printed, with the checks that every chain must pass."""
    assert why.status == 0, why.err
    calls: list[Call] = json.loads(why.out)["slowest"]
    for call in calls:
        first, *others = call["chain"]
        assert call["root"] == call["chain"][-1] and all(LINK_KEYS <= set(link) for link in call["chain"])
        assert (first["tid"], first["through"]) == (call["tid"], None)
        assert all(link["through"] and 0 < link["ns"] <= call["duration_ns"] for link in others), call
    return calls


def call_with(calls: list[Call], argument: object, key: str = "arg0") -> Call:
    """A loaded machine may make other calls slower than the planted one, so its rank says nothing."""
    found = [call for call in calls if call["args"].get(key) == argument]
    assert len(found) == 1, f"{len(found)} of the slowest calls have {argument}"
    return found[0]


def throughs(call: Call) -> list[str]:
    return [link["through"] for link in call["chain"][1:]]


def outline(call: Call) -> str:
    """For the message of a failed assertion."""
    links = [" ".join(f"{key}={link[key]}" for key in ("through", "tid", "thread", "ns", "cause", "stack"))
             for link in call["chain"]]
    return "\n".join([f"{call['duration_ns']} ns: {call['sentence']}", *links])


def roles_in(output: str) -> dict[str, dict[int, str]]:
    """Each case's roles by thread, from what a program of cases.h has printed."""
    lines = [line.split() for line in output.splitlines()]
    return {name: {int(word.split("=")[1]): word.split("=")[0] for word in words} for name, *words in lines}


def assert_chain(call: Call, roles: dict[int, str], *ways: str) -> None:
    """The chain leads from the victim to the culprit's work, through each middle and in these ways. It may
    name an innocent thread on the way. `a|b` allows either word."""
    links = [link for link in call["chain"] if roles.get(link["tid"]) != "innocent"]
    expected = [role for role in roles.values() if role not in ("innocent", "bystander")]
    assert [roles.get(link["tid"]) for link in links] == expected, outline(call)
    for link, way in zip(links[1:], ways, strict=True):
        assert link["through"] in way.split("|"), outline(call)
    root = call["root"]
    assert (root["cause"], (root["culprit"] or "").split("::")[-1]) == ("running", "slow_work"), outline(call)
    assert call["cause"] == "blocked" and any("suffer" in name for name in links[0]["stack"]), outline(call)


def assert_nobody_else_is_blamed(call: Call, culprit: str) -> None:
    assert (throughs(call), call["cause"], call["culprit"]) == ([], "blocked", culprit), outline(call)


@dataclass
class Recording:
    directory: Path
    record: Result
    why: Result

    def calls(self) -> list[Call]:
        assert self.record.status == 0, self.record.err
        return slowest(self.why)


class Recorder:
    """Makes each recording once, for all the workers of a run of the tests."""

    def __init__(self, build: Builder, tickline: Tickline, prefix: Sequence[object]) -> None:
        self.build = build
        self.tickline = tickline
        self.prefix = prefix
        self.calls: dict[str, list[Call]] = {}

    def record(self, command: Sequence[object], *flags: object, **options: Any) -> Result:
        words = [*self.prefix, self.tickline.binary, "record", *flags, "--", *command]
        return run(words, **self.tickline.options, **options)

    def why(self, *arguments: object, **options: Any) -> Result:
        return self.tickline("why", "--json", "-n", 300, *arguments, **options)

    def explain(self, command: Sequence[object], *flags: object, name: str = "handle") -> Recording:
        return Recording(Path.cwd(), self.record(command, *flags), self.why(name))

    def shared(self, title: str, record: Callable[[Path], Result]) -> Recording:
        """A failure is kept too, so that no test tries again."""
        def make(directory: Path) -> None:
            if AS_ORDINARY_USER:
                os.chown(directory, NOBODY, NOBODY)
            recording = Recording(directory, record(directory), self.why("handle", cwd=directory))
            (directory / "recording").write_bytes(pickle.dumps(recording))

        folder = f"stalls-{title}-{BUILD.name}-{'timers' if self.prefix else 'perf'}"
        recording: Recording = pickle.loads((self.build.once(folder, make) / "recording").read_bytes())
        return recording

    def case(self, source: str, names: Sequence[str], name: str, *flags: str,
             record: Optional[Callable[..., Result]] = None) -> tuple[Call, dict[int, str]]:
        """One case's slow call and roles, from a recording of all the named cases."""
        command = [self.build(f"stalls/{source}"), *names]
        record = record or self.record
        recording = self.shared(source, lambda cwd: record(command, *BY_NAME, *flags, cwd=cwd))
        if source not in self.calls:
            self.calls[source] = recording.calls()
        return call_with(self.calls[source], name), roles_in(recording.record.out)[name]
