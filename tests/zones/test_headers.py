"""The headers in a strict build, and compiled out."""

from pathlib import Path

import pytest

from support.process import succeed
from support.programs import PROGRAMS, ROOT, need

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", f"-I{ROOT / 'include'}"]
pytestmark = pytest.mark.parametrize("compiler, language", [
    ("gcc", "c"), ("clang", "c"), ("g++", "c++"), ("clang++", "c++")])


def strictly(compiler, language, name, *flags):
    source = PROGRAMS / "zones" / name
    succeed([need(compiler), f"-std={language}11", *STRICT, *flags, "-x", language, source])


def test_no_warnings(compiler, language):
    strictly(compiler, language, "api.c", "-D_POSIX_C_SOURCE=200809L", "-c")
    strictly(compiler, language, "disabled.c", "-O2", "-c")
    if language == "c++":
        strictly(compiler, language, "scopes.cpp", "-Dnoipa=noinline", "-fsyntax-only")


def test_disabled_needs_no_library(compiler, language):
    strictly(compiler, language, "api.c", "-D_POSIX_C_SOURCE=200809L", "-DTL_DISABLE", "-pthread")
    assert "tickline" not in succeed(["nm", "a.out"])
    succeed(["./a.out", "zones", "dump"])
    assert not Path("capture.tick").exists()


def test_disabled_leaves_no_code(compiler, language):
    strictly(compiler, language, "disabled.c", "-DTL_DISABLE", "-O2", "-c", "-o", "marked.o")
    strictly(compiler, language, "disabled.c", "-DTL_DISABLE", "-DBARE", "-O2", "-c", "-o", "bare.o")
    assert Path("marked.o").read_bytes() == Path("bare.o").read_bytes()


def test_every_header_goes_with_every_other(compiler, language):
    headers = sorted((ROOT / "include/tickline").glob("*.h"))
    source = Path("headers.c").resolve()
    source.write_text("".join(f"#include <tickline/{header.name}>\n" for header in headers))
    strictly(compiler, language, source, "-fsyntax-only")
