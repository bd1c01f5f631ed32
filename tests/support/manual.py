"""The manual's pages and their fenced blocks. CONTRIBUTING.md says how each kind of block is checked."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Words of prose, and not names of functions or files.
WORD = re.compile(r"(?<![\w./-])[A-Za-z][a-z]+(?![\w/-]|\.\w)")


@dataclass
class Block:
    note: str  # the comment above it, which says why it is not run with the rest of its page
    kind: str
    text: str


def blocks(page: Path, *kinds: str) -> list[Block]:
    found = [Block(*parts) for parts in FENCED.findall(page.read_text())]
    return [block for block in found if not kinds or block.kind in kinds]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


@functools.cache
def text_of(*patterns: str) -> str:
    paths = [path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()]
    return "\n".join(path.read_text(errors="replace") for path in paths)


def check_output(page: Path, printed: str) -> None:
    """Figures and verdicts vary. Headings of tables do not, and each word must be one that is printed."""
    sources = text_of("src/cli/**/*.c", "src/output/**/*.c", "src/reader/analysis/**/*.c")
    literals = re.findall(r'"((?:[^"\\\n]|\\.)*)"', sources)
    known = set(WORD.findall(" ".join([printed, *literals])))
    lines = [line.split() for line in printed.splitlines()]
    for block in blocks(page, "output"):
        assert not (unknown := set(WORD.findall(block.text)) - known), unknown
        for line in block.text.splitlines():
            if len(re.split(r"\s{2,}", line.strip())) > 2 and not re.search(r"\d", line):
                assert line.split() in lines, printed
