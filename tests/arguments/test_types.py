"""A kept value has its own type and its own bytes, or is named as missing."""

import json
from collections import defaultdict

import pytest

from support.emulation import EMULATED, PROCESSOR
from support.machine import require
from support.process import succeed

BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]
MISSING = object()


def kept(tickline, program, *wanted):
    """The last of each value, by function and name. A word without @ is for --args."""
    flags = [word for text in wanted for word in ("--arg" if "@" in text else "--args", text)]
    values = defaultdict(dict)
    for row in tickline.profile([program], "--sample", "0", *flags).get("values", []):
        values[row["function"]][row["name"]] = MISSING if row["type"] == "missing" else row["last"]
    return values


def groups(tickline, expression, function):
    return sorted((group["value"] for group in tickline.report("--by-arg", expression)["by_arg"]
                   if group["name"] == function), key=str)


def filled(values, expected, compiler, level):
    """Optimised code from Clang for Arm does not place the upper half of a register that holds two fields."""
    if (PROCESSOR, compiler, level) != ("aarch64", "clang", "-O2"):
        return values
    return {name: expected[name] if value is MISSING else value for name, value in values.items()}


def warnings(tickline):
    return "\n".join(tickline.report()["warnings"])


def test_a_parameter_that_was_made_constant(tickline, build):
    values = kept(tickline, build("arguments/constant_parameter.c", compiler="clang"), "send_page",
                  "send_page@arg0", "send_page@arg1:i32")
    assert values["send_page"] == {"retries": 3, "user": 77, "page": 5, "arg0": 3, "arg1": 77}


def test_an_array_ends_with_its_field(tickline, build):
    assert kept(tickline, build("arguments/array_field.c"), "f@r->tag", "f@ret")["f"] == {"r->tag": "RIFF",
                                                                                          "ret": -5}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_enum_has_the_sign_of_its_base(tickline, build, compiler):
    assert kept(tickline, build("arguments/small_enum.cpp", compiler=compiler),
                "reply")["reply"] == {"status": 200}


@pytest.mark.parametrize("compiler, level", BUILDS)
def test_awkward_values(tickline, build, compiler, level):
    numbered = {"arg0": -5, "farg0": 0.25, "arg1": 2 << 32 | 1, "arg2": "text", "[arg3+4]": -4, "ret": -300,
                "pair.high": 2, "other->low:hex": 2 ** 32 - 3, "small:i64": -5}
    fields = {"magic:str": "PK", "rows[0]": "abc", "rows[1][2]": ord("f"), "wide": -7, "straddling": -9,
              "code": 404,
              "numbers[2]": 3, "rest": "tail"}
    seed = "arg1" if PROCESSOR == "x86_64" else "arg0"
    values = kept(tickline, build("arguments/awkward.c", level, compiler=compiler), "put", "make_big",
                  f"make_big@{seed}", "make_big@ret.words[0]", "take_extremes", "log_line",
                  "log_line@arg1:i32", "windows",
                  "reassign", "widen", "ignored@ret", "heeded@ret", *(f"mixed@{text}" for text in numbered),
                  *(f"take_packet@packet->{text}" for text in fields))
    assert values["put"] == {"x": -1, "y": 4_000_000_000}
    expected = {text.split(":")[0]: value for text, value in numbered.items()}
    assert filled(values["mixed"], expected, compiler, level) == expected
    assert values["take_packet"] == {"packet->" + text.split(":")[0]: value for text, value in fields.items()}
    assert values["make_big"] == {"seed": -8, seed: -8, "ret.words[0]": -8 if PROCESSOR == "x86_64"
                                  else MISSING}
    assert values["take_extremes"] == {"huge": "1e+4000", "tenth": 0.1}
    assert values["log_line"] == {"format": "%d", "...": MISSING, "arg1": -6}
    assert values["windows"] == {"a": 11, "b": 12}
    is_lossy = (compiler, level) == ("clang", "-O2")
    for name, passed in {"a": 10, "b": 20, "c": 30}.items():
        assert values["reassign"][name] == passed or (is_lossy and values["reassign"][name] is MISSING)
    # These describe just the constants that the function's first statements make of its parameters.
    gcc_version = int(succeed(["gcc", "-dumpversion"]).split(".")[0])
    folds = is_lossy or (level == "-O2" and gcc_version >= 16)
    assert values["widen"] == {"flags": MISSING if folds else 1, "count": MISSING if folds else 0, "kept": 2}
    assert values["heeded"] == {"ret": 19}
    assert values["ignored"] == {"ret": 16 if level == "-O0" else MISSING}


@pytest.mark.parametrize("compiler, level", BUILDS)
def test_classes(tickline, build, compiler, level):
    values = kept(tickline, build("arguments/classes.cpp", level, compiler=compiler), "inherit", "own",
                  "nameless",
                  "with_nul", "Widget::Widget", "Widget::title*@number", "Widget::title*@ret")
    expected = {"derived.Base::id": 1, "derived.depth": 2, "derived.id": 3}
    assert filled(values["inherit"], expected, compiler, level) == expected
    assert values["own"]["after"] == -9
    assert values["nameless"] == {"#0": MISSING if (compiler, level) == ("clang", "-O2") else 8, "after": -10}
    assert values["with_nul"] == {"text": "a\\x00b"}
    assert (groups(tickline, "width", "Widget::Widget"),
            groups(tickline, "height", "Widget::Widget")) == ([1, 3], [2, 4])
    title, = (own for name, own in values.items() if "title" in name)
    assert title == {"number": 7, "ret": "title 7" if PROCESSOR == "x86_64" else MISSING}


@pytest.mark.parametrize("compiler, level", BUILDS)
def test_resuming_a_coroutine_gives_no_false_arguments(tickline, build, compiler, level):
    kept(tickline, build("arguments/coroutine.cpp", level, compiler=compiler), "job", "job@arg1")
    for name in "size", "arg1":
        assert [value for value in groups(tickline, name, "job") if value is not None] == [-6]


@pytest.mark.parametrize("level", ["-Copt-level=0", "-Copt-level=1"])
def test_an_async_fn_has_its_arguments(tickline, build, level):
    program = build("arguments/future.rs", level)
    if level != "-Copt-level=0":
        require("a rustc that leaves {1} a symbol in {0.name}", program, "app::fetch")
    values = kept(tickline, program, "app::fetch", "app::fetch@arg0")
    assert values["app::fetch"] == {"id": 7, "name": "cart", "arg0": MISSING}
    assert [group["calls"] for group in tickline.report("--by-arg", "id")["by_arg"]] == [1]


@pytest.mark.parametrize("flags", [("-O2", "-g0"), ("-O0", "-g0"), ("-O2", "-g0", "-g1")], ids="".join)
def test_a_word_of_no_known_type_is_not_given_a_wrong_one(tickline, build, flags):
    values = kept(tickline, build("arguments/untyped.c", *flags), "narrow@arg0", "wide@arg0", "forward@arg0",
                  "narrow@ret", "single@farg0", "single")
    assert groups(tickline, "arg0", "narrow") == ["-5 or 4294967291", "5 (low half)", 7] or EMULATED
    assert groups(tickline, "arg0", "wide") == [4294967290, 4294967291, 5000000000, 6000000000]
    assert groups(tickline, "arg0", "forward") == ["-6 or 4294967290" if "-O2" in flags else 4294967290,
                                                   6000000000]
    assert values["single"] == {"farg0": 0.25, "the arguments": MISSING}
    assert "-5 or 4294967291" in groups(tickline, "ret", "narrow") and "as in ret:i32" in warnings(tickline)


def test_a_string_is_shown_whole_and_said_to_be_cut(tickline, build):
    kept(tickline, build("arguments/awkward.c"), "take_text")
    found = {(len(group["value"]), group.get("cut", False)): group["calls"]
             for group in tickline.report("--by-arg", "text")["by_arg"]}
    assert found == {(255, False): 1, (256, False): 1, (256, True): 2}
    table = tickline.output("report", "--by-arg", "text")
    assert f'"{"x" * 255}"' in table and f'"{"x" * 256}…" (over 256 bytes)' in table


def test_what_is_missing_is_named_everywhere(tickline, build):
    values = kept(tickline, build("arguments/awkward.c", compiler="clang"), "heeded")
    assert values["heeded"] == {"number": 6, "unused": MISSING}
    assert "cannot keep unused of heeded: the compiler has optimised it away" in warnings(tickline)
    assert "unused = missing" in tickline.output("why", "heeded")
    assert json.loads(tickline.output("why", "--json", "heeded"))["slowest"][0]["args"] == {"number": 6,
                                                                                            "unused": None}
    assert "'unused' is missing from every call" in "".join(tickline.report("--by-arg", "unused")["warnings"])


@pytest.mark.needs("a native build")  # there is no Python for AArch64
@pytest.mark.parametrize("flags", [("--args", "handle"), ("--arg", "handle@arg0")])
def test_a_function_of_a_runtime_is_said_to_keep_nothing(tickline, flags):
    report = tickline.profile(["/usr/bin/python3", "-c", "def handle(path): pass\nhandle('/')"], "--runtime",
                              "python",
                              "--sample", "0", *flags)
    assert report.calls("handle") == 1
    assert "cannot keep the arguments or result of 'handle'" in warnings(tickline)
