"""A struct's or an enum's tag means one thing in all of src/."""

import re
from collections import defaultdict

import pytest

from support.programs import ROOT


@pytest.mark.tools
def test_no_tag_is_defined_twice():
    files = defaultdict(set)
    for path in (ROOT / "src").rglob("*.[ch]"):
        for tag in re.findall(r"\b(?:struct|union|enum) (tl_\w+) \{", path.read_text()):
            # Each processor has its own version of a header.
            files[tag].add(str(path.relative_to(ROOT)).replace("aarch64", "x86_64"))
    assert "tl_capture" in files
    assert {tag: paths for tag, paths in files.items() if len(paths) > 1} == {}
