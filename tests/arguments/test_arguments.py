"""record --arg, --args and --frame, and report --by-arg."""

import pytest

from support.machine import require

BUILDS = [("gcc", "-O2"), ("gcc", "-O0"), ("gcc", "-gdwarf-4"), ("clang", "-O2")]


def counts(tickline, expression, function):
    groups = tickline.report("--by-arg", expression).get("by_arg", [])
    return {group["value"]: group["calls"] for group in groups if group["name"] == function}


def check(tickline, program, expected):
    flags = [word for wanted in expected for word in ("--arg", wanted)]
    result = tickline.record([program], "--sample", "0", *flags)
    assert result.status == 0 and "cannot keep" not in result.err, result.err
    for wanted, values in expected.items():
        function, expression = wanted.split(":")[0].split("@")
        assert counts(tickline, expression, function) == values, wanted


def test_without_debug_information(unprivileged, build):
    check(unprivileged, build("arguments/kept.c", "-g0"), {
        "handle@arg1:i32": {200: 9, -7: 1},
        "handle@arg2:str": {"/odd": 5, "/even": 5},
        "handle@farg0:f32": {0.5: 10},
        "handle@[arg0]:f64": {2.5: 10},
        "handle@[[arg0+8]+0x8]:str": {"Ada": 10},
        "handle@[[arg0+8]+16]:u16": {1815: 10},
        "handle@ret:i32": {201: 9, -6: 1},
        "many@arg6": {77: 1},
        "many@farg0": {1.25: 1},
        "many@ret:f64": {107.25: 1},
        "forward@ret:str": {"even": 3, "odd": 2},
        "factorial@arg0": {4: 1, 3: 1, 2: 1, 1: 1},
        "factorial@ret": {24: 1, 6: 1, 2: 1, 1: 1},
    })


def test_a_value_that_is_asked_for_twice_is_kept_once(tickline, build):
    tickline.profile([build("arguments/kept.c")], "--arg", "handle@code", "--args", "handle", "--sample", "0")
    assert [row["count"] for row in tickline.report()["values"] if row["name"] == "code"] == [10]


@pytest.mark.parametrize("compiler, flag", BUILDS)
def test_by_name_and_field(tickline, build, compiler, flag):
    check(tickline, build("arguments/kept.c", flag, compiler=compiler), {
        "handle@code": {200: 9, -7: 1},
        "handle@request->weight": {2.5: 10},
        "handle@request->user->name": {"Ada": 10},
        "handle@request->user->id": {1815: 10},
        "handle@request->user->level": {-3: 10},
        "handle@request->user->flags": {5: 10},
        "handle@request->owner.initials": {"CB": 10},
        "handle@[path+1]:u8": {ord("o"): 5, ord("e"): 5},
        "many@seventh": {77: 1},
        "many@real": {1.25: 1},
    })


def test_all_arguments(tickline, build):
    tickline.profile([build("arguments/kept.c")], "--args", "handle")
    assert counts(tickline, "path", "handle") == {"/odd": 5, "/even": 5}
    assert counts(tickline, "share", "handle") == {0.5: 10}
    assert counts(tickline, "urgent", "handle") == {True: 10}
    assert list(counts(tickline, "request", "handle").values()) == [10]


def test_groups_have_the_durations_of_their_own_calls(tickline, build):
    tickline.profile([build("arguments/kept.c")], "--arg", "handle@code")
    slow = next(group for group in tickline.report("--by-arg", "code")["by_arg"] if group["value"] == -7)
    assert slow["max_ns"] == slow["total_ns"] >= 2_900_000
    assert "-7" in tickline.output("report", "--by-arg", "code")
    assert any("code" in warning for warning in tickline.report("--by-arg", "cod")["warnings"])


def test_bad_pointers_are_unreadable(unprivileged, build):
    unprivileged.profile([build("arguments/kept.c")], "--arg", "peek@arg0:str")
    found = counts(unprivileged, "arg0", "peek")
    assert (found.pop("end"), found.pop("x" * 256)) == (200, 1)
    assert list(found.values()) == [4]
    assert "unreadable" in unprivileged.output("report", "--by-arg", "arg0")


@pytest.mark.parametrize("way, flags", [
    *((way, []) for way in ("munmap", "syscall", "mprotect", "mmap", "ftruncate", "brk", "shmdt", "free")),
    ("free", ["--heap"]), ("munmap", ["--heap", "--io"])])
def test_a_page_that_was_readable_a_moment_ago_is_not_trusted(tickline, build, way, flags):
    if way in ("brk", "ftruncate"):
        # qemu keeps the pages that brk gives up, and crashes on those past a file's end.
        require("a native build")
    tickline.profile([build("arguments/vanishing.c"), way], "--arg", "peek@arg0:str", "--sample", "0", *flags)
    found = counts(tickline, "arg0", "peek")
    assert found.pop("here") == 1000 and list(found.values()) == [1]


def test_a_clone_never_gives_a_wrong_argument(tickline, build):
    program = build("arguments/kept.c")
    result = tickline.record([program], "--arg", "scale@arg0", "--arg", "scale@number")
    assert "cannot keep arg0 of scale" in result.err
    assert counts(tickline, "arg0", "scale") == {}
    assert counts(tickline, "number", "scale") == {number: 1 for number in range(1, 6)}


@pytest.mark.parametrize("flag, wanted, said", [
    ("-g", "handle@cod", "code"), ("-g", "handle@request->wait", "no field wait"),
    ("-g", "handle@request->owner", "no number"), ("-g0", "handle@code", "-g")])
def test_a_name_that_cannot_be_found_is_explained(tickline, build, flag, wanted, said):
    result = tickline.record([build("arguments/kept.c", flag)], "--arg", wanted)
    assert result.status == 0 and said in result.err
    assert tickline.report().calls("handle") == 10


@pytest.mark.parametrize("before, after", [
    ("handle", ""), ("", "@arg0"), ("f@", ""), ("f@[arg0", ""), ("f@[arg0+", "x]"),
    ("f@arg0:", "int"), ("f@arg0", "]"), ("f@a->", "1"), ("f@", "arg64"),
    ("f@[arg0+", "99999999999]"), ("f@" + "[" * 8, "[arg0" + "]" * 9)])
def test_a_malformed_expression_is_refused_at_its_place(tickline, before, after):
    result = tickline.record(["echo", "ran"], "--arg", before + after)
    assert (result.status, result.out) == (2, "")
    assert result.err.splitlines()[1:3] == ["    " + before + after, "    " + " " * len(before) + "^"]


def test_calls_of_a_function_can_be_the_frames(tickline, build):
    report = tickline.profile([build("arguments/kept.c")], "--frame", "handle", "--frame", "factorial",
                              "--frame", "handel")
    assert {frames["name"]: frames["count"] for frames in report["frames"]} == {"handle": 10, "factorial": 1}
    assert [warning for warning in report["warnings"] if "handel" in warning and "handle" in warning]
