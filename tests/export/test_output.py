"""Where an export goes."""

from pathlib import Path

import pytest

from support.programs import ROOT

EXPORT = ("export", ROOT / "tests/captures/game-2.1.prof", "--to", "folded", "-o")


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_is_appended_to(tickline, name):
    tickline.output(*EXPORT, "alone")
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        assert tickline(*EXPORT, name, stdout=log).status == 0
    assert Path("log").read_text() == "before\n" + Path("alone").read_text() != "before\n"
