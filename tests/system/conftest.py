import pytest


@pytest.fixture(scope="session")
def habits(build):
    return build("system/habits.c", "-Wl,-z,now")
