"""No library ends its host for lack of memory, and the recorder ends with its own status."""

import os
import re

import pytest

from support.emulation import BUILD
from support.process import ENVIRONMENT, run, succeed
from support.programs import ROOT, built_library, need

pytestmark = pytest.mark.unsanitized

LIBRARIES = ["tickline", "tickline-capture", "tickline-profiler"]


def play(build, *scene):
    program = build("harm/starved.c", *(flag for name in LIBRARIES for flag in built_library(name)))
    return int(succeed([program, *scene], env={**ENVIRONMENT, "TMPDIR": ".."}))


@pytest.mark.parametrize("scene", ["dump", "dump_easy", "profile"])
def test_each_allocation_fails_in_turn(build, scene):
    assert play(build, scene) > 40


@pytest.mark.parametrize("suffix", ["tick", "syscap", "prof"])
def test_each_allocation_of_a_copy_fails_in_turn(build, suffix):
    smallest = min(ROOT.glob(f"tests/**/*.{suffix}"), key=os.path.getsize)
    assert play(build, "copy", smallest) > 40


def test_no_library_can_end_a_process():
    for library in [*(BUILD / f"lib/lib{name}.so" for name in LIBRARIES), *BUILD.glob("lib/tickline/*.so")]:
        imports = re.findall(r"(\w+)@", succeed([need("nm"), "-D", "--undefined-only", library]))
        endings = {"exit", "_exit", "_Exit", "abort", "__assert_fail", "error", "err", "errx"}
        assert not endings & set(imports), library


def test_a_recorder_that_runs_out_lets_the_program_finish(tickline, build, linking):
    program = build(str(ROOT / "bench/programs/scale.c"), *linking["static"])
    script = f"{program} depth 4000000; echo done"
    command = tickline.record_command(["prlimit", "--data=unlimited", "sh", "-c", script],
                                      "-f", "work", "--sample", "0")
    result = run(["prlimit", f"--data={100 << 20}:unlimited", *command])
    assert result.status == 125 and result.out.endswith("done\n") and "out of memory" in result.err
    assert not tickline.report()["complete"]
