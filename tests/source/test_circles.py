"""No C files of src/ call each other in a circle, so each can be read after those that it uses."""

import json
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from support.emulation import BUILD
from support.process import succeed
from support.programs import ROOT

pytestmark = pytest.mark.unsanitized


def built_objects():
    """Gives each object file that the build has made from C in src/ its target and its source."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        path = f"{entry['directory']}/{re.search(' -o ([^ ]+)', entry['command'])[1]}"
        if source.suffix == ".c" and source.is_relative_to(ROOT / "src"):
            objects[path] = (path.split(".dir/")[0], str(source.relative_to(ROOT / "src")))
    return objects


def calls_between(objects):
    """Gives each source the sources whose functions it calls or takes the address of, with their names.

    Only the project's own names count, as an adapter may also stand in for a function of the C library."""
    definitions, uses = defaultdict(set), set()
    for line in succeed(["nm", "--extern-only", "--portability", "--print-file-name", *objects]).splitlines():
        path, name, kind = re.match(r"(.*): (\S+) (\S)", line).groups()
        if kind in "TW":
            definitions[name].add(objects[path])
        elif kind in "Uw" and name.startswith(("tl_", "tickline")):
            uses.add((*objects[path], name))
    calls = defaultdict(lambda: defaultdict(set))
    for target, source, name in uses:
        # Two targets may each define a name, as the agent and the profiler do with tl_tap.
        own = {found for found in definitions[name] if found[0] == target}
        for _, callee in own or definitions[name]:
            calls[source][callee].add(name)
    return calls


def circles_in(calls):
    """Describes one circle after another, cutting each, until none is left."""
    while True:
        try:
            TopologicalSorter(calls).prepare()
            return
        except CycleError as error:
            files = error.args[1][::-1]
        yield "".join(f"{caller} -({min(calls[caller][callee])})-> "
                      for caller, callee in zip(files, files[1:])) + files[0]
        del calls[files[0]][files[1]]


def test_no_files_call_each_other_in_a_circle():
    calls = calls_between(built_objects())
    assert "tl_tap" in calls["guest/profiler/engine.c"]["guest/profiler/probe.c"]
    assert {source.split("/")[0] for source in calls} == {group.name for group in (ROOT / "src").iterdir()}
    circles = list(circles_in(calls))
    assert not circles, "\n".join(circles)


@pytest.mark.parametrize("last, is_circle", [("return 0;", False), ("return tl_a();", True),
                                             ("return (long)tl_a;", True)])
def test_a_circle_is_found_across_targets(last, is_circle):
    for name, body in {"a": "return tl_b();", "b": "return tl_c();", "c": last}.items():
        Path(f"{name}.c").write_text(f"long tl_a(), tl_b(), tl_c();\nlong tl_{name}() {{ {body} }}\n")
    succeed(["gcc", "-c", "a.c", "b.c", "c.c"])
    objects = {"a.o": ("one", "a.c"), "b.o": ("one", "b.c"), "c.o": ("other", "c.c")}
    circles = list(circles_in(calls_between(objects)))
    assert len(circles) == is_circle
    assert all("c.c -(tl_a)-> a.c" in circle and "a.c -(tl_b)-> b.c" in circle for circle in circles)
