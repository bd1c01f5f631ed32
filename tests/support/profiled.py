"""Recordings of programs/export/profiled.c, each made once."""

import functools

HOOKS = [word for name in ("burn", "descend", "allocate", "assist", "leave_early") for word in ("-f", name)]


@functools.cache
def recording(tickline, build, directory, how="plain"):
    """The capture and its report."""
    path = directory / f"profiled-{how}.tick"
    result = tickline.record([build("export/profiled.c"), how], *HOOKS, "--heap", "-o", path)
    assert result.status == 0, result.err
    return path, tickline.report(path)
