"""With every function hooked, the awkward programs behave as they do alone, and every call is counted."""

import pytest

from support.awkward import CALLERS, SOURCES, SWEPT, check_counts, run_both_ways, skip_unless_runnable
from support.machine import run_alone
from support.programs import PROGRAMS, need_linker

SIGNED = [path for path in SOURCES if path.suffix != ".rs"]


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_same_behaviour_and_exact_counts(tickline, build, source):
    check_counts(tickline, build, source)


@pytest.mark.parametrize("name", CALLERS)
def test_same_behaviour_with_no_options(tickline, build, name):
    skip_unless_runnable(PROGRAMS / "awkward" / name)
    program = build(f"awkward/{name}")
    alone, recorded = run_alone([program]), tickline("record", "--", program)
    assert (recorded.status, recorded.out) == (alone.status, alone.out), recorded.err
    assert tickline.report()["complete"]


@pytest.mark.needs("an aarch64 processor")
@pytest.mark.parametrize("source", SIGNED, ids=[source.stem for source in SIGNED])
def test_exact_counts_with_signed_returns(tickline, build, source):
    check_counts(tickline, build, source, "-mbranch-protection=standard")


@pytest.mark.parametrize("level", ["-O0", "-Os"])
@pytest.mark.parametrize("name", SWEPT)
def test_same_behaviour_however_compiled(tickline, build, name, level):
    program = build(f"awkward/{name}", level)
    assert run_both_ways(tickline, program, PROGRAMS / "awkward" / name).calls("main") == 1


@pytest.mark.parametrize("name", ["bare_return_case.c", "computed_goto.c", "jump_tables.c",
                                  "table_into_cold.c"])
def test_every_return_behind_an_indirect_jump_is_seen(tickline, build, name):
    spans = tickline.profile([build(f"awkward/{name}")]).spans()
    assert spans and not [span["name"] for span in spans if span["unfinished"]]


@pytest.mark.unsanitized
@pytest.mark.parametrize("placement", ["-pie", "-no-pie"])
@pytest.mark.parametrize("linker", ["lld", "mold"])
def test_address_zero_with_other_linkers(tickline, build, linker, placement):
    check_counts(tickline, build, PROGRAMS / "awkward/address_zero.c", need_linker(linker), placement)
