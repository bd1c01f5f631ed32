"""tools/check_layers.py, and the order of folders that docs/architecture.md gives."""

import re
import sys
from pathlib import Path

import pytest

from support.process import run
from support.programs import ROOT

pytestmark = pytest.mark.tools


@pytest.mark.parametrize("folder, line, complaint", [
    ("high", '#include "low/a.h"', None),
    ("low", '#include "low/b.h"', None),
    ("low", "#include <sys/mman.h>", None),
    ("low", '#include "high/a.h"', "low/ may not include from high/"),
    ("low/x86_64", " # include <high/deep/a.h>", "low/ may not include from high/"),
    ("low", '#include "./high/a.h"', "low/ may not include from high/"),
    ("low", '#include "low/../high/a.h"', "with no .."),
    ("stray", "", "src/stray is not among the folders"),
])
def test_an_include_against_the_order_fails(folder, line, complaint):
    Path("CMakeLists.txt").write_text("foreach(folder low\n high)")
    source = Path("src", folder, "a.c")
    source.parent.mkdir(parents=True)
    source.write_text(f"{line}\n")
    result = run([sys.executable, ROOT / "tools/check_layers.py", source])
    assert result.status == bool(complaint)
    assert complaint in result.out if complaint else not result.out


def test_the_manual_lists_the_folders_in_their_order():
    order = re.search(r"foreach\(folder\s([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
    section = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE) == order
    assert sorted(order) == sorted(path.name for path in (ROOT / "src").iterdir())
