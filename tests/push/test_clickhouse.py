"""push --clickhouse, against a real server, with the very queries of docs/fleet.md."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support import clickhouse, prof_file
from support.process import ENVIRONMENT
from support.programs import ROOT

MANUAL = (ROOT / "docs/fleet.md").read_text()
P99, SLOWEST, BY_REGION = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
TABLES = ["captures", "spans", "samples", "counters", "allocations"]


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    with clickhouse.running(tmp_path_factory.mktemp("clickhouse")) as server:
        yield server


@pytest.fixture
def server(running_server):
    running_server.query("DROP DATABASE IF EXISTS tickline")
    return running_server


def push(tickline, url, path, *labels, status=0, **options):
    flags = [word for label in ("service=shop", *labels) for word in ("--label", label)]
    result = tickline("push", path, "--clickhouse", url, *flags, **options)
    assert result.status == status, result.err
    return result.err


def write_calls(path, durations):
    prof_file.write(path, [("handle", 9000 * i, 9000 * i + ns) for i, ns in enumerate(durations, 1)])


def total(server, table, figure="count()", where="1"):
    return server.query(f"SELECT {figure} AS it FROM tickline.{table} FINAL WHERE ({where}) AND revision IN "
                        "(SELECT revision FROM tickline.captures FINAL)")[0]["it"]


def test_the_server_listens_on_loopback_alone_and_is_the_documented_one(server, tickline):
    write_calls("a.prof", [5])
    push(tickline, server.url, "a.prof")
    assert clickhouse.listening(server.pid) == [f"0100007F:{server.port:04X}"]
    version = server.query("SELECT version() AS it")[0]["it"]
    assert f"ClickHouse {'.'.join(version.split('.')[:2])}," in MANUAL
    for table in TABLES:
        rows = server.query(f"DESCRIBE tickline.{table}")
        columns = ", ".join(f"{row['name']} {row['type']}" for row in rows)
        assert f"{table} {columns} " in " ".join(MANUAL.split())


def test_a_recording_agrees_with_its_report(server, tickline, build):
    report = tickline.profile([build("arguments/kept.c")], "--heap", "--arg=handle@code",
                              "--arg=handle@path")
    for _ in range(2):
        said = push(tickline, server.url, "capture.tick", "version=1", "host=a", "region=eu")
    identifier = Path("capture.tick").read_bytes()[16:32].hex()
    assert identifier in said
    assert server.query(P99) == [{"version": "1", "calls": 10, "p99_ns": report.span("handle")["max_ns"]}]
    slowest = server.query(SLOWEST)
    assert (slowest[0]["duration_ns"], slowest[0]["start_ns"]) == (report.span("handle")["max_ns"],
                                                                   report.span("handle")["max_start_ns"])
    assert [json.loads(row["args"]) for row in sorted(slowest, key=lambda row: row["start_ns"])] == [
        {"code": -7 if i == 4 else 200, "path": "/odd" if i % 2 else "/even"} for i in range(10)]
    assert {(row["service"], row["host"], row["capture"]) for row in slowest} == {("shop", "a", identifier)}
    assert total(server, "spans", where="visitParamExtractString(args, 'path') = '/odd'") == 5
    assert total(server, "allocations", "sum(bytes)", "action = 'allocate'") == report["heap"]["bytes"] > 0
    cpu_ns = sum(row["total_ns"] for row in server.query(BY_REGION))
    assert cpu_ns == report.get("samples", {}).get("cpu_ns", 0)


def test_converted_files_keep_their_ids(server, tickline):
    source = prof_file.CAPTURES / "writer-2026.syscap"
    os.utime(shutil.copy(source, "copy.syscap"), (1e9, 1e9))
    write_calls("old.prof", range(1, 201))
    write_calls("new.prof", range(1001, 1101))
    for name in ("old", "new"):
        os.utime(shutil.copy(f"{name}.prof", f"{name}-copy.prof"), (1e9, 1e9))
    for path, label in [(source, "region=us"), ("copy.syscap", "region=eu"), ("old.prof", "version=0"),
                        ("old-copy.prof", "version=1"), ("new.prof", "version=2"),
                        ("new-copy.prof", "version=2")]:
        push(tickline, server.url, path, label)
    assert server.query(P99) == [{"version": "1", "calls": 200, "p99_ns": 199},
                                 {"version": "2", "calls": 100, "p99_ns": 1100}]
    report = tickline.report(source)
    assert total(server, "captures") == 3
    assert total(server, "samples") == report["samples"]["count"] > 0
    assert total(server, "counters") == sum(counter["count"] for counter in report["counters"]) > 0
    assert total(server, "counters", "max(value)") == max(counter["max"] for counter in report["counters"])
    assert {row["region"] for row in server.query(BY_REGION)} == {"eu"}


def test_a_capture_that_grew_replaces_its_earlier_self(server, tickline, build):
    tickline.profile([build("arguments/kept.c")], "-f", "handle")
    Path("early.tick").write_bytes(Path("capture.tick").read_bytes()[:-1])
    push(tickline, server.url, "early.tick")
    assert (len(server.query(SLOWEST)), server.query(P99)) == (10, [])
    push(tickline, server.url, "capture.tick")
    assert [row["calls"] for row in server.query(P99)] == [10] and total(server, "spans") == 10


def test_failures_and_retries_count_nothing_twice(server, tickline):
    # The long name makes few rows fill several batches.
    blocks = [("handle" if i % 2 else "x" * 60_000, 1000 + 10 * i, 1005 + 10 * i) for i in range(600)]
    prof_file.write("big.prof", blocks)
    batches = []

    def answer(request, body):
        if "tickline.spans" not in request.path:
            return server.post(request.path, body)
        batches.append(len(body))
        if len(batches) == 2:
            return 400, b"the disk\nis full"
        reply = server.post(request.path, body)
        return None if len(batches) == 3 else reply

    with clickhouse.go_between(answer) as url:
        assert "answered 400: the disk is full" in push(tickline, url, "big.prof", status=1)
        assert server.query("SELECT count() AS it FROM tickline.spans")[0]["it"] > 0
        assert server.query(P99) == server.query(SLOWEST) == []
        push(tickline, url, "big.prof")
    assert len(batches) == 5
    assert server.query(P99) == [{"version": "", "calls": 300, "p99_ns": 5}]


def test_names_and_labels_stay_text(server, tickline):
    names = ["=1+1", "a'); DROP TABLE tickline.spans; --", 'tab\t"line\n\\N', "a, \\"]
    blocks = [(name, 1000 + 10 * i, 1009 + 9 * i) for i, name in enumerate(names + ["SPOILT"])]
    prof_file.write("odd.prof", blocks)
    Path("odd.prof").write_bytes(Path("odd.prof").read_bytes().replace(b"SPOILT", b"\xc3\xa9 B\xffD"))
    push(tickline, server.url, "odd.prof", f"version={names[1]}", f"host={names[2]}")
    rows = server.query(SLOWEST)
    assert [row["name"] for row in rows] == names + ["é B\\xffD"]
    assert {(row["version"], row["host"]) for row in rows} == {(names[1], names[2])}


def test_a_user_who_may_only_insert(server, tickline):
    write_calls("a.prof", [5])
    loader = {**ENVIRONMENT, "TICKLINE_CLICKHOUSE_USER": "loader",
              "TICKLINE_CLICKHOUSE_PASSWORD": "guess-51c9"}
    said = push(tickline, server.url, "a.prof", status=1, env=loader)
    assert "Wrong password" in said and "guess-51c9" not in said
    push(tickline, server.url, "a.prof", "version=1")
    loader["TICKLINE_CLICKHOUSE_PASSWORD"] = clickhouse.PASSWORD
    push(tickline, server.url, "a.prof", "version=2", env=loader)
    assert server.query(P99) == [{"version": "2", "calls": 1, "p99_ns": 5}]
