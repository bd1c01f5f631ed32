"""export --to csv, read by Python's csv module and by SQLite."""

import csv
import json
import math
from collections import Counter
from pathlib import Path

import pytest

from support import prof_file
from support.process import succeed
from support.programs import need

SYSCAP = prof_file.CAPTURES / "writer-2026.syscap"


def export(tickline, *arguments):
    tickline.output("export", *arguments, "--to", "csv", "-o", "out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def check_spans(tickline, *arguments):
    rows, report = export(tickline, *arguments), tickline.report(*arguments)
    assert rows and {row["name"] for row in rows} == report.names()
    for name in report.names():
        own, spans = [row for row in rows if row["name"] == name], report.spans(name)
        finished = [int(row["duration_ns"]) for row in own if row["finished"] == "1"]
        assert len(own) == report.calls(name)
        assert len(own) - len(finished) == sum(span["unfinished"] for span in spans)
        assert max(finished, default=0) == max(span["max_ns"] or 0 for span in spans), name
        # Each row is rounded down to a nanosecond.
        shortfall = sum(span["self_ns"] for span in spans) - sum(int(row["self_ns"]) for row in own)
        assert 0 <= shortfall <= len(own), name
    return rows


def arguments_of(rows, name):
    return [json.loads(row["args"]) for row in rows if row["name"] == name]


def test_calls_have_their_arguments_and_results(tickline, build):
    kept = ["handle@code", "handle@ret:i32", "factorial@n", "factorial@ret", "peek@arg0", "peek@arg0:str"]
    tickline.profile([build("arguments/kept.c")], *[f"--arg={wanted}" for wanted in kept], "--args", "handle",
                     "-f", "main", "-f", "libc*!exit", "--sample", 0)
    rows = check_spans(tickline)
    assert [row["finished"] for row in rows if row["name"] == "exit"] == ["0"]
    assert [(call["code"], call["path"], call["ret"]) for call in arguments_of(rows, "handle")[3:5]] == [
        (200, "/odd", 201), (-7, "/even", -6)]
    assert arguments_of(rows, "factorial") == [{"n": n, "ret": math.factorial(n)} for n in range(1, 5)]
    assert arguments_of(rows, "peek")[0]["arg0:string"] == "end"
    assert None in arguments_of(rows, "peek")[-1].values()

    starts = [int(row["start_ns"]) for row in rows if row["name"] == "handle"]
    part = check_spans(tickline, "--since", f"{starts[4]}ns", "--until", f"{starts[6]}ns")
    assert [call["code"] for call in arguments_of(part, "handle")] == [-7, 200]


def test_coroutines(tickline, build):
    tickline.profile([build("awkward/coroutines.c")], "-f", "coroutines!*", "--sample", 0)
    check_spans(tickline)


def test_threads_and_marks(tickline):
    game = prof_file.CAPTURES / "game-2.1.prof"
    rows = check_spans(tickline, game)
    part = check_spans(tickline, game, "--thread", rows[0]["thread"])
    assert part == [row for row in rows if row["thread"] == rows[0]["thread"]] != rows
    assert any("message" in row["args"] for row in check_spans(tickline, SYSCAP))


def test_samples_and_counters(tickline):
    report = tickline.report(SYSCAP, "-n", 0)
    expected = Counter[str]()
    for function in report["samples"]["functions"]:
        expected[function["name"]] += function["self"]
    rows = export(tickline, SYSCAP, "--table", "samples")
    assert rows and Counter(row["function"] for row in rows) == +expected
    assert all(row["stack"].split(";")[-1] == row["function"] for row in rows)

    rows = export(tickline, SYSCAP, "--table", "counters")
    assert len(rows) == sum(counter["count"] for counter in report["counters"]) > 0
    for counter in (counter for counter in report["counters"] if counter["count"]):
        values = [json.loads(row["value"]) for row in rows if row["name"] == counter["name"]]
        assert (min(values), max(values), values[-1]) == (counter["min"], counter["max"], counter["last"])


def test_allocations(tickline):
    capture = prof_file.CAPTURES / "cli-memprof.syscap"
    rows = export(tickline, capture, "--table", "allocations")
    sizes = [int(row["bytes"]) for row in rows if row["action"] == "allocate"]
    heap = tickline.report(capture)["heap"]
    assert sizes and (len(sizes), sum(sizes)) == (heap["allocations"], heap["bytes"])


def test_names_stay_text(tickline):
    guarded = ["=1+1", "+a", "-[View draw]", "@SUM(1)", "\t=1", "'quoted'", '=HYPERLINK("a","b")']
    names = [*guarded, 'a "b", c', "line\r\nbreak\n", "a;=1", "SPOILT"]
    prof_file.write("odd.prof", [(name, 1000 + 10 * i, 1005 + 10 * i) for i, name in enumerate(names)])
    Path("odd.prof").write_bytes(Path("odd.prof").read_bytes().replace(b"SPOILT", b"\xc3\xa9 B\xffD"))
    expected = [f"'{name}" if name in guarded else name for name in names[:-1]] + ["é B\\xffD"]
    assert [row["name"] for row in export(tickline, "odd.prof")] == expected
    assert b',"a;=1",' in Path("out.csv").read_bytes() and Path("out.csv").read_bytes().endswith(b"\r\n")
    read = succeed([need("sqlite3"), "-json", ":memory:", ".import --csv out.csv t", "SELECT name FROM t"])
    assert [row["name"] for row in json.loads(read)] == expected


@pytest.mark.parametrize("flags, status, words", [
    (["--to", "csv", "--table", "frames", "-o", "out"], 2, "spans, samples, counters, allocations"),
    (["--to", "svg", "--table", "spans", "-o", "out"], 2, "no meaning"),
    (["--to", "csv", "-o", "/dev/full"], 1, "No space left"),
    (["--to", "csv", "--table", "samples", "-o", "/dev/null"], 0, "no rows"),
])
def test_mistakes_are_named(tickline, flags, status, words):
    result = tickline("export", prof_file.CAPTURES / "game-2.1.prof", *flags)
    assert result.status == status and words in result.err and not Path("out").exists()
