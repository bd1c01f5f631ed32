"""libtickline-capture as it is installed, and its examples."""

import json
import re
import struct
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support.process import run, succeed
from support.programs import ROOT, installed_library, need
from support.tickline import MS

EXAMPLES = ROOT / "examples/capture"
CAPTURES = ROOT / "tests/captures"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(scope="module")
def reader(prefix, public_directory):
    program = public_directory / "read-example"
    succeed([need("gcc"), "-std=c11", *STRICT, EXAMPLES / "read.c",
             *installed_library(prefix, True, "tickline-capture"), "-o", program])
    return program


def records(reader, path):
    """The byte order, and by kind each record's duration and details."""
    text = succeed([reader, path])
    found = re.findall(r"^(\d+) \+(\d+) \d+/\d+ ([^:]+): ?(.*)$", text, re.MULTILINE)
    times = [int(time) for time, *_ in found]
    assert times == sorted(times)
    kinds = defaultdict(list)
    for _, duration, kind, details in found:
        kinds[kind].append((int(duration), details))
    return text.split()[0], kinds


@pytest.mark.parametrize("is_shared", [True, False])
def test_what_is_written_is_reported_and_read(prefix, tickline, reader, is_shared):
    succeed([need("gcc"), "-std=c11", *STRICT, EXAMPLES / "write.c",
             *installed_library(prefix, is_shared, "tickline-capture"), "-o", "write"])
    succeed(["./write"])
    report = tickline.whole_report()
    assert (report.span("request")["total_ns"], report.span("request")["self_ns"]) == (80 * MS, 30 * MS)
    assert [(each["name"], each["self"], each["total"]) for each in report["samples"]["functions"]] == [
        ("parse", 10, 10), ("serve", 0, 10)]
    _, kinds = records(reader, "capture.tick")
    assert kinds["span"] == [(8 * MS, "request"), (5 * MS, "query")] * 10
    assert kinds["sample"] == [(0, "parse < serve")] * 10


@pytest.mark.parametrize("name", ["writer-3.46", "writer-2026", "writer-2026-bigendian"])
def test_sysprofs_maps_and_sets_are_as_in_the_file(reader, name):
    expected = json.loads((CAPTURES / f"{name}.expected.json").read_text())
    order, kinds = records(reader, CAPTURES / f"{name}.syscap")
    assert order == expected["byte_order"]
    for ours, theirs in {"JIT map": "jitmap", "counter set": "ctrset", "sample": "sample",
                         "allocation": "allocation", "log": "log", "map": "map", "fork": "fork",
                         "overlay": "overlay", "trace": "trace", "D-Bus": "dbus_message"}.items():
        assert len(kinds[ours]) == expected["frame_counts"].get(theirs, 0), ours
    # Each pair of traces is a span too.
    assert len(kinds["span"]) == expected["frame_counts"]["mark"] + len(kinds["trace"]) // 2
    names = "".join(details for _, details in kinds["JIT map"])
    assert dict(re.findall(r"(0x\w+)=(.*?);", names)) == expected["jitmap"]

    raws = defaultdict(list)
    for _, details in kinds["counter set"]:
        for number, value, raw in re.findall(r"(\d+)=(\S+)/(\w+)", details):
            raws[int(number)].append((value, bytes.fromhex(raw)))
    assert raws.keys() == {counter["id"] for counter in expected["counters"]}
    for counter in expected["counters"]:
        parse, code = (int, "q") if counter["type"] == "int64" else (float, "d")
        layout = {"big": ">", "little": "<"}[order] + code
        assert [(parse(value), raw) for value, raw in raws[counter["id"]]] == [
            (value, struct.pack(layout, value)) for value in counter["values"]]


def test_easy_profilers_spans_are_those_of_the_report(reader, tickline):
    path = CAPTURES / "game-2.1.prof"
    report = tickline.report(path)
    spans = Counter(name for _, name in records(reader, path)[1]["span"])
    assert spans and spans == {name: report.calls(name) for name in report.names()}


def test_bad_files_are_explained(reader):
    Path("text").write_text("no capture at all")
    result = run([reader, "text"])
    assert result.status == 1 and "text is not a capture" in result.err
    whole = (CAPTURES / "writer-2026.syscap").read_bytes()
    Path("half").write_bytes(whole[:len(whole) // 2 + 1])
    result = run([reader, "half"])
    assert result.status == 0 and "cut off" in result.err and " sample: " in result.out


def test_only_public_names_are_exported_and_none_is_libticklines(prefix):
    def names(library, *flags):
        path, = prefix.glob(f"**/{library}")
        return set(re.findall(r"^\w+ \w (\S+)$", succeed(["nm", "-g", "--defined-only", *flags, path]), re.M))

    header = (ROOT / "include/tickline/capture.h").read_text()
    declared = set(re.findall(r"(tickline_\w+)\(", header))
    assert names("libtickline-capture.so", "-D") == names("libtickline-capture.a") == declared
    assert not declared & names("libtickline.a")


def test_a_cmake_project_in_cpp_links_both_libraries(prefix):
    Path("both.cpp").write_text("""#include <tickline/capture.h>
        #include <tickline/tickline.h>
        #include <cstring>
        int main() {
            tickline_set_enabled(true);
            { TL_ZONE("mine"); }
            tickline_reader *reader;
            tickline_cursor *cursor;
            tickline_cursor_opts opts = {};
            opts.size = sizeof opts;
            opts.kinds = TICKLINE_RECORD_BIT(TICKLINE_RECORD_SPAN);
            return tickline_dump("own") || tickline_reader_open("own", nullptr, &reader) ||
                   tickline_cursor_open(reader, &opts, &cursor) ||
                   strcmp(tickline_cursor_next(cursor)->span.name, "mine");
        }""")
    lines = ["cmake_minimum_required(VERSION 3.10)", "project(user C CXX)", "find_package(tickline REQUIRED)",
             "set(CMAKE_CXX_STANDARD 11)", f"add_compile_options({' '.join(STRICT)})"]
    for suffix in "", "_static":
        lines += [f"add_executable(both{suffix} both.cpp)",
                  f"target_link_libraries(both{suffix} tickline::tickline{suffix} tickline::capture{suffix})"]
    Path("CMakeLists.txt").write_text("\n".join(lines))
    succeed(["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"])
    succeed(["cmake", "--build", "build"])
    succeed(["build/both"])
    succeed(["build/both_static"])
