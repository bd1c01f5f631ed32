"""Python runs this at its start, since `tickline record --runtime python` puts this folder on PYTHONPATH.

Versions that the adapter refuses run it too, so it keeps to syntax that they all have.
"""

import sys

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

FOLDER = __file__.rpartition("/")[0]
CALLS = 200  # in a trial of what observing costs the interpreter
ITSELF = sys.modules[__name__]  # Python 2 would clear a module that nothing refers to


def load_adapter():
    # type: () -> Any
    import _imp
    path = FOLDER.rpartition("/")[0] + "/libtickline-python.so"
    spec = type(globals()["__spec__"])("_tickline", None, origin=path)
    try:
        return _imp.create_dynamic(spec)
    except (ImportError, SystemError):  # it has told the recorder why
        return None


def leaf(value):
    # type: (int) -> int
    return value + 1


def make_calls():
    # type: () -> None
    for step in range(CALLS):
        leaf(step)


def run_instructions():
    # type: () -> None
    """Instructions that the evaluation loop carries out by itself."""
    first, second = None, True  # type: Any, Any
    for _ in (None,) * CALLS:
        first, second = second, first
        if first is second or first is FOLDER:
            break
        first = second if first is None else first
        second = None if second is first else second


def monitor(adapter, monitoring):
    # type: (Any, Any) -> None
    # The other ids are set aside for debuggers, coverage tools and cProfile.
    tool = 3 if monitoring.get_tool(4) else 4
    monitoring.use_tool_id(tool, "tickline")
    adapter.monitor(monitoring.DISABLE)
    events = monitoring.events
    for event in events.PY_START, events.PY_RETURN:
        monitoring.register_callback(tool, event, adapter.on_nothing)
    adapter.time_dispatch(2 * CALLS, make_calls,
                          lambda: monitoring.set_events(tool, events.PY_START | events.PY_RETURN))
    monitoring.set_events(tool, 0)
    callbacks = {events.PY_START: adapter.on_start, events.PY_RESUME: adapter.on_resume,
                 events.PY_RETURN: adapter.on_return, events.PY_YIELD: adapter.on_return,
                 events.PY_THROW: adapter.on_throw, events.PY_UNWIND: adapter.on_unwind}
    for event, callback in callbacks.items():
        monitoring.register_callback(tool, event, callback)
    monitoring.set_events(tool, sum(callbacks))


def profile(adapter):
    # type: (Any) -> None
    import _thread
    import atexit

    def last_call():
        # type: () -> None
        adapter.check_profile()

    adapter.time_dispatch(2 * CALLS, make_calls, run_instructions)
    atexit.register(last_call)
    adapter.profile(_thread.start_new_thread, last_call.__code__)


def attach():
    # type: () -> None
    import gc
    adapter = load_adapter() if sys.version_info >= (3, 9) else None
    if not adapter:
        return
    gc.callbacks.append(adapter.on_collection)
    if not adapter.start_calls():
        return
    if hasattr(sys, "monitoring"):
        monitor(adapter, getattr(sys, "monitoring"))
    else:
        profile(adapter)


# The module that this one hides takes its place. If there is none, `site` expects the ImportError.
sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
del sys.modules[__name__]
try:
    __import__(__name__)
finally:
    attach()
