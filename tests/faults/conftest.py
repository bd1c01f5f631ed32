import pytest

from support.programs import ROOT


@pytest.fixture(scope="session")
def rounds(build, linking):
    return build("faults/rounds.c", *linking["static"])


@pytest.fixture(scope="session")
def scale(build, linking):
    return build(str(ROOT / "bench/programs/scale.c"), *linking["static"])
