"""qemu has no perf events, so samples come from CPU timers. The recorder unwinds both kinds alike."""

import pytest

from support.machine import require

pytestmark = pytest.mark.needs("an emulated build")


@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-mbranch-protection=standard"])
def test_stacks_are_whole(tickline, build, flag):
    require("a dynamically linked qemu")  # or host_side.c cannot mark code as executable
    samples = tickline.profile([build("system/habits.c", flag), "work"], "--sample", "1000")["samples"]
    totals = {row["name"]: row["total_ns"] for row in samples["functions"]}
    assert samples["truncated"] <= samples["count"] / 4
    assert totals["_start"] >= totals["main"] >= totals["work"] > samples["cpu_ns"] / 2
