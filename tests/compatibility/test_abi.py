"""Programs that were written or compiled for an earlier release still build and run."""

import json
import re
from pathlib import Path

import pytest

from support.baseline import assert_kept
from support.process import succeed
from support.programs import need

pytestmark = pytest.mark.unsanitized

# The library lends these, so they may get fields at the end. So may the members of a record, and any struct
# that begins with its size.
LENT = {"tickline_description", "tickline_node", "tickline_stack_frame"}
# Its value grows with the events.
UNPROMISED = {"TICKLINE_ALL_EVENTS"}


def includes(prefix, *patterns):
    headers = sorted(path for pattern in patterns for path in (prefix / "include").glob(pattern))
    return "".join(f'#include "{path}"\n' for path in headers)


def type_of(node):
    """Releases of clang differ in how they spell bool."""
    return node["type"]["qualType"].replace("_Bool", "bool")


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def fields(record):
    """With those of anonymous members."""
    for child in record.get("inner", []):
        if child["kind"] == "RecordDecl":
            yield from fields(child)
        elif child["kind"] == "FieldDecl" and "name" in child:
            yield child


def is_ours(node):
    return node.get("name", "").lower().startswith("tickline_")


def declarations(unit):
    for kind, word in {"FunctionDecl": "function", "VarDecl": "variable", "TypedefDecl": "typedef"}.items():
        for node in filter(is_ours, children(unit, kind)):
            if node.get("storageClass") != "static":
                yield f"{word} {node['name']}: {type_of(node)}"


def measures(unit):
    """Pairs of a fact that lacks its number, and the expression that gives it."""
    for enum in children(unit, "EnumDecl"):
        for constant in filter(is_ours, children(enum, "EnumConstantDecl")):
            if constant["name"] not in UNPROMISED:
                yield f"constant {constant['name']} =", constant["name"]
    records = {node["name"]: list(fields(node)) for node in filter(is_ours, children(unit, "RecordDecl"))
               if node.get("completeDefinition")}
    growing = LENT | {type_of(field) for field in records["tickline_record"]}
    for name, members in records.items():
        if name not in growing and members[0]["name"] != "size":
            yield f"size {name} =", f"sizeof({name})"
        for field in members:
            yield f"field {name}.{field['name']}: {type_of(field)} at", f"offsetof({name}, {field['name']})"


def test_types_and_functions(prefix):
    headers = includes(prefix, "tickline/*.h", "easy/details/library.h")
    clang = [need("clang"), f"-I{prefix}/include", "-std=c11", "all.c"]
    Path("all.c").write_text(headers)
    unit = json.loads(succeed([*clang, "-fsyntax-only", "-Xclang", "-ast-dump=json"]))
    prints = "".join(f'printf("{fact} %lld\\n", (long long){number});\n' for fact, number in measures(unit))
    Path("all.c").write_text(f"{headers}int main(void) {{\n{prints}}}\n")
    succeed([*clang, "-o", "measure"])
    assert_kept("declarations", [*declarations(unit), *succeed(["./measure"]).splitlines()])


def macros(prefix, *flags):
    """Without the private ones, which end in _, and the include guards."""
    text = succeed([need("g++"), f"-I{prefix}/include", "-E", "-dM", *flags, "all.cpp"])
    for name, parameters in re.findall(r"^#define ((?:TL|TICKLINE|EASY)_\w+)(\(.*?\))?", text, re.MULTILINE):
        if not name.endswith(("_", "_H")):
            yield name + re.sub(r"\w+", "_", parameters)


def test_macros(prefix):
    Path("all.cpp").write_text(includes(prefix, "tickline/*.h", "easy/profiler.h", "easy/arbitrary_value.h"))
    enabled = set(macros(prefix, "-DBUILD_WITH_EASY_PROFILER"))
    disabled = set(macros(prefix, "-DTL_DISABLE"))
    assert_kept("macros", [*enabled, *(f"{macro} when disabled" for macro in enabled & disabled)])


def libraries(prefix):
    for archive in prefix.glob("**/*.a"):
        shared = archive.with_suffix(".so")
        soname = re.search(r"SONAME +(\S+)", succeed([need("objdump"), "-p", shared]))[1]
        for name, files in {soname: ["-D", shared], archive.name: [archive]}.items():
            symbols = succeed([need("nm"), "--defined-only", "--extern-only", "--just-symbols", *files])
            yield from (f"symbol {name} {symbol}" for symbol in symbols.split())


def packages(prefix):
    yield from (f"header {path.relative_to(prefix / 'include')}" for path in prefix.glob("include/*/*.h"))
    yield from (f"pkg-config {path.stem}" for path in prefix.glob("**/*.pc"))
    for path in prefix.glob("**/cmake/*/*.cmake"):
        yield from (f"cmake {path.parent.name} {target}"
                    for target in re.findall(r"add_library\((\S+)", path.read_text()))


def test_libraries_and_packages(prefix):
    assert_kept("installation", [*libraries(prefix), *packages(prefix)])
