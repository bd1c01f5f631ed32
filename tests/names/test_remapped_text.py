"""Code that a program copies to huge pages keeps its names, stacks and hooks."""

import subprocess

import pytest

from support.programs import need

LINKINGS = ["-pie", "-no-pie", "-Wl,-z,noseparate-code"]


@pytest.mark.parametrize("flags", [[], ["-f", "hot"]], ids=["alone", "hooked"])
def test_from_the_start(sample, build, flags):
    stacks = sample([build("names/remapped_text.c")], *flags)
    assert stacks.through("_start", "main", "hot") > stacks.total() / 2 and "[jit]" not in stacks.names()
    assert stacks.report.calls("hot") == (100 if flags else 0)


@pytest.mark.parametrize("linking", LINKINGS)
def test_when_attaching(attacher, sampler, build, linking):
    command = [build("names/remapped_text.c", linking), "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            attacher.output("record", "-p", program.pid, "-f", "hot", "--duration", "500ms")
        finally:
            program.kill()
    report = attacher.report()
    functions = {function["name"]: function["total"] for function in report["samples"]["functions"]}
    assert report.calls("hot") and functions["hot"] and functions["_start"] and "[jit]" not in functions


@pytest.mark.needs("an x86_64 processor")
def test_other_code_in_its_place_does_not_get_its_name(sample, build):
    names = sample([build("names/remapped_text.c"), "other"]).names()
    assert "[jit]" in names and "replaced" not in names


def test_node(sample):
    script = "for (let i = 0; i < 300000; i++) JSON.parse(JSON.stringify({i, text: 'abc' + i}))"
    stacks = sample([need("node"), "--use-largepages=on", "-e", script])
    assert sum(count for stack, count in stacks.items() if stack[-1] == "[jit]") < stacks.total() / 4
