"""A new kind of event stops the build in each place that must decide on it, as CONTRIBUTING.md lists them."""

import re
from pathlib import Path

import pytest

from support.process import run
from support.programs import ROOT, need

pytestmark = pytest.mark.tools

TABLE = "core/format/tick/event_kinds.h"
AFTER_LAST_ROW = "\n// clang-format on"


def with_row(row):
    """Writes a table with that row added, which the compiler finds before the real one."""
    table = (ROOT / "src" / TABLE).read_text()
    assert table.count(AFTER_LAST_ROW) == 1
    Path(TABLE).parent.mkdir(parents=True)
    Path(TABLE).write_text(table.replace(AFTER_LAST_ROW, f" {row}{AFTER_LAST_ROW}"))


def complaints(path):
    return run([need("gcc"), "-fsyntax-only", "-Werror=switch", "-D_GNU_SOURCE", '-DTL_VERSION=""', "-I.",
                f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", path]).err


def test_the_places_that_must_decide_are_those_in_the_manual():
    with_row("KIND(TL_EVENT_NEW, TL_REACH_START, TL_SCOPE_THREAD, TL_REFERENCE(STACK, sample.stack))")
    deciding = re.compile(r"case TL_EVENT_|TL_DECIDE_EVERY_EVENT|TL_EVENT_TABLE")
    stopped = {str(path.relative_to(ROOT)) for path in (ROOT / "src").rglob("*.c")
               if deciding.search(path.read_text()) and "error" in complaints(path)}
    section = (ROOT / "CONTRIBUTING.md").read_text().split("## A new kind of event")[1].split("\n## ")[0]
    assert stopped and stopped == set(re.findall(r"^\| `(src/\S+\.c)` \|", section, re.MULTILINE))


def test_a_field_must_have_the_size_of_its_type():
    with_row("KIND(TL_EVENT_NEW, TL_REACH_START, TL_SCOPE_THREAD, TL_COLUMN(U64, sample.cpu))")
    assert "sample.cpu is no U64" in complaints(ROOT / "src/core/format/tick/event_schema.c")
