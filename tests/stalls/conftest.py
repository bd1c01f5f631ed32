import pytest

from support.machine import require
from support.stalls import Recorder


@pytest.fixture(scope="session")
def recorders():
    return {}


@pytest.fixture(params=["perf", "timers"])
def recorder(request, recorders, build, unprivileged):
    """An ordinary user's, with perf events and with them refused."""
    require("a native build")
    require("perf events for ordinary users" if request.param == "perf" else "CPU timers")
    prefix = [request.getfixturevalue("without_perf")] if request.param == "timers" else []
    return recorders.setdefault(request.param, Recorder(build, unprivileged, prefix))
