"""A program overwrites the memory that it shares with the recorder. That may crash the program, and never the
recorder. `./dev soak` sets TICKLINE_SOAK, for every place with every ink."""

import itertools
import os
import signal

import pytest

from support.process import finish, started
from support.programs import ROOT

pytestmark = pytest.mark.tools

PLACES = "header state life counts taken pieces rings first_rings events tables mailboxes".split()
SAMPLE = [("header", "noise", 0), ("state", "zeros", 0), ("counts", "ones", 0), ("taken", "zeros", 0),
          ("pieces", "noise", 0),
          ("rings", "noise", 0), ("events", "noise", 0), ("tables", "ones", 0), ("mailboxes", "noise", 0)]
SEEDS = int(os.environ.get("TICKLINE_SOAK", 0)) // 100
EVERY = [*itertools.product(PLACES, ["zeros", "ones"], [0]),
         *itertools.product(PLACES, ["noise", "flips"], range(SEEDS))]
OPTIONS = [[], ["--budget", "1000", "--heap"], ["--keep", "60s"], ["--meter", "cpu", "--io"]]


@pytest.fixture
def program(build, linking):
    return build("faults/scribble.c", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}",
                 str(ROOT / "src/core/ring/pieces.c"), *linking["static"])


@pytest.mark.parametrize("place, ink, seed", EVERY if SEEDS else SAMPLE)
def test_the_recorder_lives_and_says_what_it_distrusts(tickline, program, place, ink, seed):
    flags = ["--arg", "work@arg0", "--sample", "0", *OPTIONS[seed % len(OPTIONS)]]
    with started(tickline.record_command([program, place, ink, seed], *flags)) as recorder:
        result = finish(recorder)
    assert recorder.returncode in (0, 128 + signal.SIGSEGV), result.err
    report = tickline.report()
    assert report["complete"] and len(report.get("threads", [])) <= 2 * 21
    if ink == "flips":  # One bit may turn an event into another that is just as likely.
        return
    assert report["lost_events"] < 1_000_000
    assert all(span["max_ns"] <= report["duration_ns"] for span in report.spans())
    if any("overwrote" in warning for warning in report["warnings"]):
        assert report["lost_events"] and report.calls("work") <= 4000
    elif place != "tables":  # They hold just names and recipes.
        assert (report.calls("work"), report["lost_events"]) == (int(result.out), 0), report["warnings"]


@pytest.mark.parametrize("ink", ["zeros", "ones", "noise"])
def test_a_spoilt_table_of_pieces_is_named_as_the_cause(tickline, program, ink):
    command = [program, "pieces", ink, 0]
    with started(tickline.record_command(command, "-f", "work", "--sample", "0")) as recorder:
        finish(recorder)
    assert any("overwrote" in warning for warning in tickline.report()["warnings"])


def test_rings_that_are_hidden_before_the_recorder_sees_them_are_missed_aloud(tickline, program):
    command = [program, "taken", "zeros", 0, "unwatched"]
    with started(tickline.record_command(command, "-f", "work", "--sample", "0")) as recorder:
        assert finish(recorder).out == "4000\n"
    report = tickline.report()
    assert report["lost_events"] and any("overwrote" in warning for warning in report["warnings"])
