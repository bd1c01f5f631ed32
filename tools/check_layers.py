"""Checks that each folder of src/ includes only from itself and the folders before it in CMakeLists.txt."""

import re
import sys
from pathlib import Path
from typing import Iterator

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def folder_order() -> list[str]:
    listed = re.search(r"foreach\(folder\s([^)]*)\)", Path("CMakeLists.txt").read_text())
    if not listed:
        sys.exit("CMakeLists.txt has no foreach(folder ...) list")
    return listed[1].split()


def violations(path: Path, order: list[str]) -> Iterator[str]:
    folder = path.parts[1]
    if folder not in order:
        yield f"{path}: src/{folder} is not among the folders in CMakeLists.txt"
        return
    later = order[order.index(folder) + 1:]
    for number, line in enumerate(path.read_text().splitlines(), 1):
        included = INCLUDE.match(line)
        parts = Path(included[1]).parts if included else ()
        if ".." in parts:
            yield f"{path}:{number}: an include names its file from src/, with no .."
        elif len(parts) > 1 and parts[0] in later:
            yield f"{path}:{number}: {folder}/ may not include from {parts[0]}/"


def main(names: list[str]) -> int:
    order = folder_order()
    found = [violation for name in names for violation in violations(Path(name), order)]
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
