"""Scripts that were written for an earlier release still work."""

import json
import re
from pathlib import Path

import pytest

from support.baseline import KEPT, assert_kept
from support.programs import ROOT
from support.viewer import serving

pytestmark = pytest.mark.tools

CAPTURE = KEPT / "invented-1.tick"
CONVERTED = KEPT / "converted-1.tick"
# Between them they print every key.
JSON_COMMANDS = [
    ["report", CAPTURE],
    ["report", CAPTURE, "--tree", "--by-thread"],
    ["report", CAPTURE, "--tree"],
    ["report", CAPTURE, "--bottom-up"],
    ["report", CAPTURE, "--by-arg", "id"],
    ["report", KEPT / "invented-4.tick", "--by-thread"],
    ["why", "serve", CAPTURE],
    ["why", "--frames", CAPTURE],
    ["why", "handle", KEPT / "stalls-1.tick"],
    ["diff", CAPTURE, CAPTURE, "--fail-over", "10"],
    ["diff", CONVERTED, CONVERTED],
]
# Objects whose keys are the program's own names.
BY_NAME = ("why .slowest[].args", "why .slowest[].values", "why .causes[].args",
           *(f"why {link}.{key}" for link in (".slowest[].chain[]", ".slowest[].root", ".hang.threads[]")
             for key in ("args", "values")))


def options(tickline):
    for command in re.findall(r"^  (\w+) ", tickline.output("--help"), re.MULTILINE):
        usage = tickline.output("help", command)
        for letter, name, value in re.findall(r"^  (?:(-\w), |    )(--\S+) (\S?)", usage, re.MULTILINE):
            yield from (f"{command} {word}{' VALUE' if value else ''}" for word in (letter, name) if word)


def choices(tickline):
    tickline.output("help", "--write", ".")
    script = Path("tickline.bash").read_text()
    for command, body in re.findall(r"^    (\w+)\)$(.*?);;", script, re.MULTILINE | re.DOTALL):
        for option, words in re.findall(r"values\[(--\S+)\]='([\w -]+)'", body):
            yield from (f"{command} {option}={word}" for word in words.split())


def test_commands_and_options(tickline):
    assert_kept("commands", [*options(tickline), *choices(tickline)])


def keys(path, value):
    if isinstance(value, dict):
        yield f"{path}: object"
        for key in () if path in BY_NAME else value:
            yield from keys(f"{path}.{key}", value[key])
    elif isinstance(value, list):
        yield f"{path}: list"
        for item in value:
            yield from keys(f"{path}[]", item)
    else:
        yield f"{path}: " + {bool: "flag", int: "integer", float: "real"}.get(type(value), "text or null")


def test_json_keys(tickline, build):
    listing = ["list", build("compatibility/refused.c")]
    assert_kept("json", [fact for command in [*JSON_COMMANDS, listing]
                         for fact in keys(f"{command[0]} ", json.loads(tickline.output(*command, "--json")))])


def test_no_json_object_repeats_a_key(tickline):
    def check(pairs):
        assert len(dict(pairs)) == len(pairs), pairs

    for command in JSON_COMMANDS:
        json.loads(tickline.output(*command, "--json"), object_pairs_hook=check)


def columns(tickline):
    for fact in choices(tickline):
        if table := re.fullmatch(r"export --table=(\w+)", fact):
            tickline.output("export", CAPTURE, "--to", "csv", "--table", table[1], "-o", "table.csv")
            heading = Path("table.csv").read_text().splitlines()[0]
            yield from (f"{table[1]} {place:2} {name}" for place, name in enumerate(heading.split(","), 1))


def test_csv_columns(tickline):
    assert_kept("columns", columns(tickline))


def test_routes(tickline):
    sources = "".join(path.read_text() for path in (ROOT / "src/output/view").rglob("routes.c"))
    with serving(tickline, CAPTURE) as server:
        assert server.route("absent")[0] == 404
        assert_kept("routes", [f"api/{route}" for route in re.findall(r'"api/(\w+)"', sources)
                               if server.route(route, site=1, thread=1, start=1_000_000)[0] == 200])
