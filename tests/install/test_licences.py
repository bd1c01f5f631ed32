"""The binaries hold only those parts of libiberty that the README and the copyright file name."""

import re
from collections import defaultdict

from support.emulation import BUILD
from support.process import succeed
from support.programs import need

# Their licences allow linking into any program. Most of libiberty's other objects are under the plain LGPL.
DEMANGLERS = {"cp-demangle.o", "rust-demangle.o"}


def symbols_by_object(path, *flags):
    """The names and sizes of what a file defines, or each member of an archive."""
    listing = succeed([need("nm"), "--portability", "--print-file-name", "--defined-only", *flags, path])
    found = defaultdict(set)
    for member, name, size in re.findall(r"(?m)^.*?(?:\[(.*)\])?: (\S+) \w \w+ (\w+)$", listing):
        found[member].add((name, size))
    return found


def test_only_the_demanglers_of_libiberty_are_linked():
    archive = re.search(r"(?m)^TICKLINE_LIBIBERTY:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    members = symbols_by_object(archive, "--extern-only")
    linked = {}
    for path in BUILD / "bin/tickline", *BUILD.glob("lib/**/*.so"):
        defined = symbols_by_object(path)[""]
        # The linker takes a member of an archive whole, or not at all.
        if objects := {member for member, symbols in members.items() if symbols <= defined}:
            linked[path.name] = objects
    assert linked == {"tickline": DEMANGLERS, "libtickline-profiler.so": DEMANGLERS}
