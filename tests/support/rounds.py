"""Checks every event in a capture of programs/faults/rounds.c.

A worker's round number n is a call of round_of(n), which holds one zone, which holds the calls step(4n) to
step(4n + n % 3). Both functions return three times their argument, plus one."""

import csv
import io
import json
import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from support.tickline import Report, Tickline

HOOKS = ["-f", "spin", "-f", "spin_inner",
         *(word for name in ("round_of", "step") for value in ("arg0", "ret")
           for word in ("--arg", f"{name}@{value}:i64"))]


@dataclass
class Span:
    name: str
    start: int
    end: int
    finished: bool
    values: dict[str, int]
    children: list["Span"] = field(default_factory=list)


def progress() -> list[tuple[int, int]]:
    """Each thread's id, and how many rounds it has completed. The spinner comes first."""
    content = Path("progress").read_bytes() if Path("progress").exists() else b""
    used = len(content.rstrip(b"\0")) // 16 * 16 + 16
    return list(struct.iter_unpack("qq", content[:used].ljust(used, b"\0")))


def spins() -> int:
    return progress()[0][1]


def outermost_spans(tickline: Tickline) -> dict[int, list[Span]]:
    """By worker. Rows come in the order in which they ended."""
    table = tickline.output("export", "--to", "csv", "--thread", "worker", "-o", "/dev/stdout")
    levels: dict[int, dict[int, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(io.StringIO(table)):
        start, depth, own = int(row["start_ns"]), int(row["depth"]), levels[int(row["tid"])]
        own[depth].append(Span(row["name"], start, start + int(row["duration_ns"]), row["finished"] == "1",
                               json.loads(row["args"] or "{}"), own.pop(depth + 1, [])))
    assert all(list(own) == [0] for own in levels.values())
    return {tid: own[0] for tid, own in levels.items()}


def check_in_order(spans: list[Span], start: int, end: int) -> None:
    for span in spans:
        assert start - 1 <= span.start <= span.end <= end + 1, span  # each is rounded
        check_in_order(span.children, span.start, span.end)
        start = span.end


def check_call(span: Span, name: str, number: int, has_values: bool) -> None:
    right = {"arg0": number, "ret": 3 * number + 1}
    assert span.name == name and span.values.items() <= right.items(), (span, number)
    assert span.values == right or not (has_values and span.finished), (span, number)


def check_round(span: Span, number: int, has_values: bool) -> None:
    check_call(span, "round_of", number, has_values)
    assert [zone.name for zone in span.children] in [["zone"]] + [[]] * (not span.finished), span
    for zone in span.children:
        assert zone.finished or not span.finished, span
        assert len(zone.children) in range(number % 3 + 1 if zone.finished else 0, number % 3 + 2), span
        for i, step in enumerate(zone.children):
            check_call(step, "step", 4 * number + i, has_values)
            assert not step.children and (step.finished or not zone.finished), span


def check_despite_losses(spans: list[Span]) -> None:
    """Rounds may be missing, and so may the beginning of one."""
    numbered = [span for span in spans if span.name == "round_of" and "arg0" in span.values]
    numbers = [span.values["arg0"] for span in numbered]
    assert numbers == sorted(set(numbers))
    for number, span in zip(numbers, numbered):
        check_round(span, number, has_values=False)


def check_capture(tickline: Tickline, is_from_the_start: bool = True) -> Report:
    """Nothing in it is wrong. If it says that it is whole, nothing is missing."""
    report = tickline.report()
    assert report.names() <= {"round_of", "zone", "step", "spin", "spin_inner"}
    is_whole = report["complete"] and not report["lost_events"]
    warnings = "\n".join(report["warnings"])
    assert is_whole == (not re.search("cut off|lost because", warnings)), warnings
    assert not re.search("damaged|overwrote|clock ran|impossible", warnings), warnings
    has_gaps = report["lost_events"] or not is_from_the_start
    done = dict(progress()[1:])
    workers = outermost_spans(tickline) if report.names() - {"spin", "spin_inner"} else {}
    for tid, spans in workers.items():
        check_in_order(spans, 0, report["duration_ns"])
        assert len(spans) <= done[tid] + 1 or has_gaps
        if has_gaps:
            check_despite_losses(spans)
            continue
        assert all(span.finished for span in spans[:-1])
        for number, span in enumerate(spans):
            check_round(span, number, has_values=is_whole)
    assert report.calls("spin") <= spins() + 1
    if not has_gaps:
        assert report.calls("spin") - report.calls("spin_inner") in (0, 1)
    if is_whole and not has_gaps:
        assert report.calls("spin") >= spins()
        for tid, count in done.items():
            assert sum(span.finished for span in workers.get(tid, [])) >= count
    return report
