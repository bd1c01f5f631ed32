"""qemu has no perf events, so samples come from CPU timers. The recorder unwinds both kinds alike."""

import pytest

from support.emulation import EMULATED
from support.process import succeed
from support.programs import need

pytestmark = pytest.mark.skipif(not EMULATED, reason="the build is not an emulated one")


@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-mbranch-protection=standard"])
def test_stacks_are_whole(tickline, build, flag):
    if "INTERP" not in succeed(["readelf", "-lW", need("qemu-aarch64")]):
        pytest.skip("this qemu is static, so host_side.c cannot mark code as executable")
    samples = tickline.profile([build("system/habits.c", flag), "work"], "--sample", "1000")["samples"]
    totals = {row["name"]: row["total_ns"] for row in samples["functions"]}
    assert samples["truncated"] <= samples["count"] / 4
    assert totals["_start"] >= totals["main"] >= totals["work"] > samples["cpu_ns"] / 2
