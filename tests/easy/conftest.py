"""Builds programs against the easy_profiler drop-in."""

import pytest

from support.process import run
from support.programs import ROOT


@pytest.fixture(scope="session")
def easy(tickline, build):
    library = tickline.binary.parents[1] / "lib/libtickline.a"
    flags = [f"-I{ROOT / 'include'}", "-DBUILD_WITH_EASY_PROFILER", str(library)]
    return lambda name, *more: build(f"easy/{name}", *flags, *more)


@pytest.fixture
def scene(easy):
    """Plays a scene, and returns the numbers that it printed and its complaints."""
    def play(name):
        result = run([easy("scenes.cpp"), name])
        assert result.status == 0, result.err
        return {key: int(number) for key, number in map(str.split, result.out.splitlines())}, result.err
    return play
