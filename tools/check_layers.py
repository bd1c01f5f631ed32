"""Checks the includes of src/ against the groups and folders that the top CMakeLists.txt declares."""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterator, Optional

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
GROUP = re.compile(r"^tickline_group\(([^)]*)\)", re.MULTILINE)

# These groups run inside the profiled program, so they may need nothing but libc. Two folders are excepted:
# no guest but libtickline-profiler decodes code, and none compresses.
LIBC_ONLY_GROUPS = ("core", "guest")
WITH_LIBRARIES = ("core/zstd", "guest/profiler")
# The libraries that the project links. xxHash is missing because it is compiled in from its header.
LIBRARY_HEADER = re.compile(r"(curl|elfutils|libiberty|Zydis|Zycore)/.*"
                            r"|(dwarf|gelf|libelf|lzma|microhttpd|zlib|zstd)\.h")


def read_layers() -> dict[str, set[str]]:
    """Gives each folder the folders that it may include from."""
    groups: dict[str, list[str]] = {}
    layers: dict[str, set[str]] = {}
    for call in GROUP.findall(Path("CMakeLists.txt").read_text()):
        declared, _, uses = call.partition("USES")
        group, *names = declared.split()
        below = [folder for used in uses.split() for folder in groups[used]]
        groups[group] = [f"{group}/{name}" for name in names] or [group]
        for folder in groups[group]:
            below.append(folder)
            layers[folder] = set(below)
    return layers


def folder_of(parts: tuple[str, ...], layers: dict[str, set[str]]) -> Optional[str]:
    return next((name for name in ("/".join(parts[:2]), parts[0]) if name in layers), None)


def needs_just_libc(folder: str) -> bool:
    return folder.split("/")[0] in LIBC_ONLY_GROUPS and folder not in WITH_LIBRARIES


def includes(path: Path) -> Iterator[tuple[int, Path]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if included := INCLUDE.match(line):
            yield number, Path(included[1])


def violations(path: Path, layers: dict[str, set[str]]) -> Iterator[str]:
    folder = folder_of(path.parts[1:], layers)
    if not folder:
        yield f"{path}: its folder is not among those in CMakeLists.txt"
        return
    for number, header in includes(path):
        used = folder_of(header.parts, layers)
        if ".." in header.parts:
            yield f"{path}:{number}: an include names its file from src/, with no .."
        elif used and used not in layers[folder]:
            yield f"{path}:{number}: {folder}/ may not include from {used}/"
        elif needs_just_libc(folder) and (not needs_just_libc(used) if used
                                          else LIBRARY_HEADER.fullmatch(str(header))):
            yield f"{path}:{number}: {folder}/ may need nothing but libc, and {header} needs more"


def subfolder_circles() -> Iterator[str]:
    """The subfolders of a folder, such as reader/analysis/, need no declared order, but must have one."""
    uses: dict[str, set[str]] = defaultdict(set)
    for path in Path("src").glob("*/*/*/**/*.[ch]"):
        own = path.parts[1:4]
        for _, header in includes(path):
            if len(header.parts) > 3 and header.parts[:2] == own[:2] and header.parts[:3] != own:
                uses["/".join(own)].add("/".join(header.parts[:3]))
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield "these folders include from each other in a circle: " + " <- ".join(error.args[1])


def main(names: list[str]) -> int:
    layers = read_layers()
    found = [violation for name in names for violation in violations(Path(name), layers)]
    found += subfolder_circles()
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
