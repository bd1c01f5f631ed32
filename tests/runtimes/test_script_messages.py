"""What is said when Lua, Python or Boehm GC cannot be recorded."""

import pytest

from support.programs import need


def warning(tickline, runtime, *command):
    (text,) = tickline.profile(command, "--runtime", runtime, "--sample", "0")["warnings"]
    return text


@pytest.mark.parametrize("runtime", ["lua", "python", "boehm"])
def test_absent(tickline, runtime):
    assert "was absent" in warning(tickline, runtime, "true")


@pytest.mark.parametrize("runtime, detail",
                         [("lua", "Lua 5.3"), ("python", "3.8.18"), ("boehm", "has no GC_")])
def test_unsupported(tickline, build, runtime, detail):
    text = warning(tickline, runtime, build("runtimes/old_runtimes.c"))
    assert "not supported" in text and detail in text


@pytest.mark.parametrize("runtime, program, option",
                         [("lua", "lua5.4", "-e"), ("python", "/usr/bin/python3", "-c")])
def test_never_loaded(tickline, runtime, program, option):
    text = warning(tickline, runtime, need(program), "-E", option, "x = 1")
    assert "ran but never loaded the adapter" in text
