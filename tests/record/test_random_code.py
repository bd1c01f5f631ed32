"""Random functions compute the same after hooks have moved their instructions, and each call is counted."""

import os
from fnmatch import fnmatch
from pathlib import Path

import pytest

from support.emulation import PROCESSOR
from support.process import succeed
from support.programs import PROGRAMS
from support.random_code import GENERATORS

FUNCTIONS = 900
# With a few hooked, targets of tail calls are patched later, by the rules for code that may be running.
PATTERNS = ["f_*", "f_*7"]


def column(output, index):
    return {line.split()[0]: line.split()[index] for line in output.splitlines()}


def compile_and_run(name, *flags):
    succeed(["gcc", "-O1", PROGRAMS / "random_code_driver.c", "code.S", *flags, "-o", name])
    return succeed([f"./{name}"])


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(int(os.environ.get("TICKLINE_SEEDS", 2))))
def test_same_results_and_exact_counts(tickline, seed):
    Path("code.S").write_text(GENERATORS[PROCESSOR](seed, FUNCTIONS).program())
    placement = ["-fno-pie", "-no-pie"] if seed % 2 else ["-fPIE", "-pie"]
    hashes = column(compile_and_run("program", *placement), 1)
    counting = compile_and_run("counting", *placement, "-DCOUNTING")
    assert column(counting, 1) == hashes, "the results depend on addresses"

    for pattern in PATTERNS:
        recorded = tickline.record(["./program"], "-f", pattern)
        assert recorded.status == 0, recorded.err
        assert column(recorded.out, 1) == hashes
        report = tickline.whole_report()
        refused = report.refused()
        chosen = {name: int(calls) for name, calls in column(counting, 2).items() if fnmatch(name, pattern)}
        hooked = {name: calls for name, calls in chosen.items() if name not in refused}
        # The code is far denser than a compiler's, so some functions have no room.
        assert len(hooked) > 0.7 * len(chosen), set(refused.values())
        assert {span["name"]: span["calls"] for span in report.spans() if span["calls"]} == hooked
