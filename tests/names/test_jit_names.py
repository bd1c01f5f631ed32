"""Generated code has the name that it had when it ran."""

import os
import shutil
from pathlib import Path

import pytest

from support.process import ENVIRONMENT, succeed, wait_until
from support.programs import PROGRAMS, ROOT, need

INCLUDE = f"-I{ROOT / 'include'}"


@pytest.fixture
def jit(build, linking):
    return build("names/jit.c", *linking["static"])


@pytest.fixture
def generate(sample, jit):
    def record(*arguments):
        stacks = sample([jit, *arguments])
        if arguments[0] == "map":
            os.remove(stacks.out.strip())
        return stacks
    return record


def assert_named(stacks):
    assert stacks.through("main", "early", "first piece") > 100
    assert stacks.through("main", "late", "second <piece>") > 100
    assert not stacks.through("early", "second <piece>") and not stacks.through("late", "first piece")


@pytest.mark.parametrize("means", ["call", "map", "dump"])
def test_an_address_that_is_used_again(generate, means):
    stacks = generate(means)
    assert_named(stacks)
    assert not stacks.warnings


def test_a_perf_map_is_timed_while_symbols_are_looked_up(sample, jit, debuginfod):
    def stall(_):
        Path("asked").touch()
        wait_until(Path("done").exists)

    stacks = sample(["sh", "-c", 'until [ -e asked ]; do :; done; "$0" map; : > done', jit],
                    env=debuginfod(stall))
    os.remove(stacks.out.strip())
    assert_named(stacks)


@pytest.mark.parametrize("means, tail, message", [
    ("map", "not a line\n", "lines that are not"),
    ("map", "7f00 ffffffffffffffffff huge\n", "lines that are not"),
    ("map", "7f00 1", "is cut off"),
    ("dump", "half", "is cut off"),
    ("dump", "z" * 40, "impossible size"),
])
def test_a_bad_file_is_told_of_and_the_rest_kept(generate, means, tail, message):
    stacks = generate(means, tail)
    assert_named(stacks)
    assert message in stacks.warnings


@pytest.mark.parametrize("prepare, message", [
    ("echo rubbish > $map; touch -d '1 hour ago' $map", ""),
    ("mkfifo $map; touch -d '1 hour' $map", "is not a regular file"),
    ("echo rubbish > other; ln -s $PWD/other $map; touch -h -d '1 hour' $map", "is not a regular file"),
], ids=["stale", "fifo", "link"])
def test_a_map_that_the_program_did_not_write_is_not_read(sample, jit, prepare, message):
    stacks = sample(["sh", "-c", f'map=/tmp/perf-$$.map; {prepare}; exec "$0" call', jit])
    os.remove(stacks.out.strip())
    assert_named(stacks)
    assert message in stacks.warnings and len(stacks.report["warnings"]) == bool(message)


def test_code_has_no_name_when_the_library_is_compiled_out(sample, build):
    stacks = sample([build("names/jit.c", INCLUDE, "-DTL_DISABLE"), "call"])
    assert stacks.through("main", "generate_and_run", "[jit]") > 300


def test_javascript_and_native_functions_share_a_stack(sample):
    os.mkdir("else[where]")
    os.chmod("else[where]", 0o777)
    shutil.copy(PROGRAMS / "names/hash.js", "else[where]")
    stacks = sample(["sh", "-c", f"cd else* && {need('node')} hash.js"], "--runtime", "node",
                    env={**ENVIRONMENT, "NODE_OPTIONS": "--title=mine"})
    mixed = sum(count for stack, count in stacks.items()
                if "node::Start" in stack and "digestOf" in " ".join(stack).partition("hashMany")[2]
                and "node::" in " ".join(stack).partition("digestOf")[2])
    pid, title = stacks.out.split()
    assert mixed > 50 and title == "mine"
    assert os.listdir("else[where]") == ["hash.js"] and not Path(f"/tmp/perf-{pid}.map").exists()


def test_java_methods_are_named(sample):
    succeed([need("javac"), "-d", ".", PROGRAMS / "names/Busy.java"])
    stacks = sample([need("java"), "Busy"], "--runtime", "jvm")
    assert sum(count for stack, count in stacks.items() if "Busy." in stack[-1] and "JavaMain" in stack) > 100
    assert not Path(f"/tmp/perf-{stacks.out.split()[0]}.map").exists()


@pytest.mark.parametrize("flags, words", [
    (["ruby"], ["ruby", "node, jvm"]),
    (["node", "--sample", "0"], ["--sample"]),
])
def test_a_runtime_that_cannot_be_had_is_refused(tickline, flags, words):
    result = tickline("record", "--runtime", *flags, "--", "echo", "ran")
    assert (result.status, result.out) == (2, "") and all(word in result.err for word in words)
