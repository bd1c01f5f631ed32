"""Of random signatures, each parameter and result is right, or is named as missing.

SIGNATURE_SEEDS=N tries N programs for each compiler and level."""

import os
import re
from collections import defaultdict
from pathlib import Path

import pytest

from support.emulation import PROCESSOR
from support.programs import compile_native, compile_rust
from support.random_signatures import OPAQUE, generate

SEEDS = range(int(os.environ.get("SIGNATURE_SEEDS", "1")))
FUNCTIONS = 40
# The least share of used parameters that must have values, so that "missing" is no way out.
BUILDS = [("c", "gcc", "-O0", 1), ("c", "gcc", "-O2", 0.7), ("c", "clang", "-O0", 0.95),
          ("c", "clang", "-O2", 0.6),
          ("cpp", "gcc", "-O0", 1), ("cpp", "gcc", "-O2", 0.7), ("cpp", "clang", "-O0", 0.95),
          ("cpp", "clang", "-O2", 0.6),
          ("rs", "rustc", "-Copt-level=0", 0.9), ("rs", "rustc", "-Copt-level=2", 0.6)]


def build_program(language, compiler, flags, seed):
    text, functions = generate(language, seed, FUNCTIONS)
    source = Path(f"signatures.{language}")
    source.write_text("// build:\n" + text)
    if language == "rs":
        compile_rust(source, Path("signatures"), flags)
    else:
        compile_native(source, Path("signatures"), compiler,
                       ["-w", *["-std=c++17"] * (language == "cpp"), *flags])
    return functions


def kept_rows(tickline):
    """By function."""
    pattern = "signatures!*generated_*"
    flags = [f"--arg={pattern}@{text}" for text in ("ret", "arg0", "arg1", "arg2", "farg0", "farg1")]
    report = tickline.profile(["./signatures"], "--sample", "0", "--args", pattern, *flags)
    rows = defaultdict(list)
    for row in report["values"]:
        assert row["count"] == 1, row
        rows[re.search(r"generated_\d+", row["function"])[0]].append(row)
    return rows


def names_as_missing(row, path):
    stem = row["name"].removesuffix("...")
    return row["type"] == "missing" and (path == row["name"] or stem
                                         and re.match(re.escape(stem) + r"[.[]", path))


def check(tickline, language, compiler, flags, seed):
    """Returns the share of used parameters that have values."""
    functions = build_program(language, compiler, flags, seed)
    rows, faults, used = kept_rows(tickline), [], []
    # Of an unused structure that is passed by address and comes last, this build tells nothing at all.
    leaves_no_trace = (PROCESSOR, language, compiler, flags) == ("aarch64", "c", "clang", ["-O0"])
    keeps_all = (PROCESSOR, language, compiler) == ("x86_64", "c", "gcc")
    for function in functions:
        for row in rows[function.name]:
            row["name"] = re.sub(r"^#\d+", lambda found: function.aliases.get(found[0], found[0]),
                                 row["name"])
        own = {row["name"]: row for row in rows[function.name]}
        for name, row in own.items():
            if "arg" in name and name not in function.numbered:
                continue
            expected = {**function.expected, **function.numbered}.get(name, OPAQUE)
            if row["type"] != "missing" and (row["last"] != expected
                                             or type(row["last"]) is not type(expected)):
                faults.append(f"{function.name}: {name} is {row['last']!r} ({row['type']}), not {expected!r}")
        for path, expected in function.expected.items():
            is_kept = path in own and own[path]["type"] != "missing"
            parameter = re.match(r"[\w#]*", path)[0]
            is_named = any(names_as_missing(row, path) for row in own.values()) or (
                parameter in function.unused and ("an unused parameter" in own or leaves_no_trace))
            if not is_kept and not is_named:
                faults.append(f"{function.name}: {path} is dropped in silence")
            if expected is not OPAQUE and parameter not in {"ret", *function.unused}:
                used.append(is_kept)
                if not is_kept and keeps_all and not function.is_static:
                    faults.append(f"{function.name}: {path} is missing, though the convention holds")
    assert not faults, "\n".join(faults)
    return sum(used) / len(used)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language, compiler, level, share", BUILDS)
def test_each_value_is_right_or_named_as_missing(tickline, language, compiler, level, share, seed):
    assert check(tickline, language, compiler, [level], seed) >= share
