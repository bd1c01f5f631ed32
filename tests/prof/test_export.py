"""`tickline export`, and what becomes of hooked calls in easy_profiler's format."""

import os
import resource
import signal
from pathlib import Path

import pytest
from support.prof_file import CAPTURES, Reader, export, write
from support.process import succeed

GAME = CAPTURES / "game-2.1.prof"


def test_hooked_calls_keep_their_durations(tickline, build):
    report = tickline.profile([build("awkward/tail_calls.c")], "-f", "main")
    found, _ = export(tickline)
    (block,) = found.blocks()
    assert block.name == "main"
    assert (block.end - block.begin) * 1e9 / (found.frequency or 1e9) == pytest.approx(
        report.span("main")["total_ns"], abs=2)


def test_the_outer_255_levels_are_kept(tickline):
    write("deep.prof", [("level", 2000 - i, 2001 + i) for i in range(300)])
    found, said = export(tickline, "deep.prof")
    assert [(root.begin, root.levels) for root in found.threads[0].roots] == [(1701, 255)]
    assert "255 levels deep: 45" in said


def test_overlapping_blocks_do_not_pile_up_past_the_limit(tickline):
    write("chain.prof", [("request", 1000 + 10 * i, 1015 + 10 * i) for i in range(600)])
    assert tickline.report("chain.prof").calls() == 600
    found, said = export(tickline, "chain.prof")
    assert found.records == 598 and "255 levels deep: 2" in said


@pytest.mark.parametrize("program, words", [
    ("end_exit", "unfinished"), ("fork", "one process"), ("coroutines", "coroutine")])
def test_what_the_format_cannot_hold_is_told(tickline, build, program, words):
    tickline.record([build(f"awkward/{program}.c")], "-f", f"{program}!*")
    found, said = export(tickline)
    assert words in said
    assert {block.name for block in found.blocks()} == tickline.report().names()


def test_a_selection_exports_what_it_reports(tickline):
    selection = [GAME, "--thread", "Main", "--since", "500us", "--until", "2ms"]
    found, _ = export(tickline, *selection)
    assert [thread.name for thread in found.threads] == ["Main"]
    assert len(found.blocks()) == tickline.report(*selection).calls()
    assert 0 < len(found.blocks()) < tickline.report(*selection[:3]).calls()


def test_the_output_may_be_a_pipe(tickline):
    succeed(["sh", "-c", '"$0" export "$1" --to easy -o /dev/stdout | cat > piped', tickline.binary, GAME])
    assert Reader("piped").records == export(tickline, GAME)[0].records


@pytest.mark.parametrize("arguments, words", [
    (["--to", "word", "-o", "out"], "'word' is not a format; there are: "), (["-o", "out"], "easy"),
    (["--to", "easy"], "needs -o"), (["--to", "easy", "-o", "./game.prof"], "the capture itself")])
def test_bad_usage(tickline, arguments, words):
    Path("game.prof").write_bytes(GAME.read_bytes())
    result = tickline("export", "game.prof", *arguments)
    assert result.status == 2 and words in result.err
    assert os.listdir() == ["game.prof"]


def test_a_failure_keeps_the_earlier_file(tickline):
    Path("out.prof").write_text("earlier")
    command = ["export", GAME, "--to", "easy", "-o", "out.prof"]
    tickline(*command, "--since", "1m").assert_error(1, "out.prof", "nothing to export")
    tickline(*command[:-1], "missing/out.prof").assert_error(1, "missing/out.prof", "no such file")
    tickline(*command[:-1], "/dev/full").assert_error(1, "no space")
    killed = tickline(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)))
    assert killed.status == 128 + signal.SIGXFSZ
    assert os.listdir() == ["out.prof"] and Path("out.prof").read_text() == "earlier"
