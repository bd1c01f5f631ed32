"""Asks `tickline why`, and checks what must hold of every answer."""

import json

import pytest

PARTS = ("running", "blocked", "preempted", "gc", "profiler", "unknown")


@pytest.fixture
def why():
    def ask(tickline, *arguments):
        answer = json.loads(tickline.output("why", "--json", *arguments))
        durations = [call["duration_ns"] for call in answer["slowest"]]
        assert answer["schema"] == 1 and durations == sorted(durations, reverse=True)
        assert sum(band["calls"] for band in answer["distribution"]) == answer["calls"] - answer["unfinished"]
        for call in answer["slowest"]:
            assert sum(call[f"{part}_ns"] for part in PARTS) == call["duration_ns"]
            assert call["cause"] in PARTS
            assert (call["chain"][0]["culprit"], call["chain"][-1]) == (call["culprit"], call["root"])
        return answer

    return ask
