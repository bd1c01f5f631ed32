"""tools/check_layers.py, and the order of folders that docs/architecture.md gives."""

import re
import sys
from pathlib import Path

import pytest

from support.process import run
from support.programs import ROOT

pytestmark = pytest.mark.tools

GROUPS = """
tickline_group(core low high zstd)
tickline_group(code plan USES core)
tickline_group(guest agent profiler
    USES core code)
tickline_group(recorder sources USES core code)
tickline_group(reader analysis USES core)
tickline_group(cli USES core reader)
"""


def check(files):
    Path("CMakeLists.txt").write_text(GROUPS)
    for name, line in files.items():
        Path("src", name).parent.mkdir(parents=True, exist_ok=True)
        Path("src", name).write_text(f"{line}\n")
    return run([sys.executable, ROOT / "tools/check_layers.py", *(Path("src", name) for name in files)])


@pytest.mark.parametrize("folder, line, complaint", [
    ("core/high", '#include "core/low/a.h"', None),
    ("core/low", '#include "core/low/b.h"', None),
    ("core/low", "#include <sys/mman.h>", None),
    ("cli/help", '#include "reader/analysis/why/a.h"', None),
    ("guest/profiler", '#include "code/plan/a.h"', None),
    ("core/zstd", "#include <zstd.h>", None),
    ("core/low", '#include "core/high/a.h"', "core/low/ may not include from core/high/"),
    ("core/low/x86_64", " # include <core/high/deep/a.h>", "core/low/ may not include from core/high/"),
    ("core/low", '#include "./core/high/a.h"', "core/low/ may not include from core/high/"),
    ("core/low", '#include "core/low/../high/a.h"', "with no .."),
    ("reader/analysis", '#include "recorder/sources/a.h"', "may not include from recorder/sources/"),
    ("recorder/sources", '#include "guest/agent/a.h"', "may not include from guest/agent/"),
    ("reader/analysis", '#include "cli/a.h"', "may not include from cli/"),
    ("guest/agent", '#include "code/plan/a.h"', "nothing but libc"),
    ("guest/agent", '#include "core/zstd/a.h"', "nothing but libc"),
    ("core/low", "#include <elfutils/libdw.h>", "nothing but libc"),
    ("core/stray", "", "not among those in CMakeLists.txt"),
    ("core", "", "not among those in CMakeLists.txt"),
])
def test_an_include_against_the_order_fails(folder, line, complaint):
    result = check({f"{folder}/a.c": line})
    assert result.status == bool(complaint)
    assert complaint in result.out if complaint else not result.out


def test_subfolders_may_not_include_each_other_in_a_circle():
    assert check({"reader/analysis/why/a.c": '#include "reader/analysis/spans/a.h"'}).status == 0
    result = check({"reader/analysis/spans/a.c": '#include "reader/analysis/why/a.h"'})
    assert result.status == 1 and "in a circle" in result.out


def test_the_manual_lists_the_folders_in_their_order():
    order = []
    for call in re.findall(r"^tickline_group\(([^)]*)\)", (ROOT / "CMakeLists.txt").read_text(), re.M):
        group, *names = call.partition("USES")[0].split()
        order += [f"{group}/{name}" for name in names] or [group]
    section = (ROOT / "docs/architecture.md").read_text().split("| Folder | Its job |")[1].split("\n## ")[0]
    assert re.findall(r"^\| `([\w/]+)` \|", section, re.MULTILINE) == order
    folders = [str(path.relative_to(ROOT / "src")) for path in (ROOT / "src").glob("*/*")]
    assert sorted(order) == sorted({"cli" if name.startswith("cli/") else name for name in folders})
