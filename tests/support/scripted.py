"""Captures with known figures, written by programs/diff/scripted.c."""

from support.process import run
from support.programs import built_library


def line(what, name, count, amount, symbol="", module="app"):
    return f"{what}\t{name}\t{symbol}\t{module}\t{count}\t{round(amount)}\n"


def write_capture(build, path, script):
    written = run([build("diff/scripted.c", *built_library("tickline-capture")), path], script)
    assert written.status == 0, written.err
