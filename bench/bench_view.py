"""the viewer's first picture, zooms and memory, with a billion spans against a million"""

import contextlib
import functools
import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, Iterator

from bench.harness import MB, ROOT, Bench, Failure, Figure, interleave

SIZES = {"million": 10**6, "billion": 10**9}
WIDTH = 1400
SLOW = 2
PLANTED_NS = 1_000_000
NARROWEST_NS = 2000
RATIO = 3


class Viewer:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        self.pid = process.pid
        self.url = process.stdout.readline().strip()
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(self, route: str, **parameters: int) -> bytes:
        with self.opener.open(f"{self.url}api/{route}?{urllib.parse.urlencode(parameters)}") as reply:
            return bytes(reply.read())

    def milliseconds(self, route: str, **parameters: int) -> float:
        start = time.perf_counter()
        self.fetch(route, **parameters)
        return (time.perf_counter() - start) * 1e3

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) * 1024 / MB


@contextlib.contextmanager
def viewing(bench: Bench, name: str) -> Iterator[Viewer]:
    with subprocess.Popen([bench.tickline, "view", "--no-open", f"{name}.tick"], cwd=bench.directory,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield Viewer(process)
        finally:
            process.terminate()


def record(bench: Bench, program: Path, name: str) -> dict[str, Any]:
    """Returns the report's row for the zone inside the planted call."""
    bench.run(bench.record([program, SIZES[name]]))
    rows = {row["name"]: row for row in bench.report()["spans"]}
    if sum(row["calls"] for row in rows.values()) < SIZES[name] or "planted" not in rows:
        raise Failure("tickline did not record every zone")
    capture = (bench.directory / "capture.tick").rename(bench.directory / f"{name}.tick")
    bench.show(f"{name}: the capture", Figure.of(capture.stat().st_size / MB), "MB")
    return dict(rows["planted"])


def first_picture(bench: Bench, name: str) -> float:
    start = time.perf_counter()
    with viewing(bench, name) as viewer:
        viewer.fetch("capture")
        viewer.fetch("spans", width=WIDTH)
        return (time.perf_counter() - start) * 1e3


def zooms(viewer: Viewer, centre: int) -> list[dict[str, int]]:
    """Each is half as long as the one before, from the whole capture down to microseconds."""
    whole = json.loads(viewer.fetch("capture"))["duration_ns"]
    return [{"since": centre - (centre >> step), "until": centre + ((whole - centre) >> step), "width": WIDTH}
            for step in range((whole // NARROWEST_NS).bit_length())]


def check_planted(viewer: Viewer, zoom: dict[str, int], centre: int) -> None:
    sites = {site["id"]: site["name"] for site in json.loads(viewer.fetch("capture"))["sites"]}
    boxes = (box for thread in json.loads(viewer.fetch("spans", **zoom))["threads"]
             for row in thread["rows"] for box in row)
    if not any(flags & SLOW and sites[site] == "lookup" and start < centre < start + duration
               for _, _, site, _, flags, start, duration in boxes):
        raise Failure(f"the planted call is not flagged from {zoom['since']} to {zoom['until']}")


def compare(bench: Bench, label: str, times: dict[str, Figure]) -> None:
    for name, figure in times.items():
        bench.show(f"{label}: {name}", figure, "ms")
    bench.show(f"{label}: billion / million", times["billion"] / times["million"], "times", at_most=RATIO)


def show_zooms(bench: Bench, viewers: dict[str, Viewer], centres: dict[str, int]) -> None:
    series = {name: zooms(viewer, centres[name]) for name, viewer in viewers.items()}
    for name, viewer in viewers.items():
        for zoom in series[name]:
            check_planted(viewer, zoom, centres[name])
    times = interleave({f"{name} {step}": functools.partial(viewers[name].milliseconds, "spans", **zoom)
                        for name in SIZES for step, zoom in enumerate(series[name])})
    figures = {name: [times[f"{name} {step}"] for step in range(len(series[name]))] for name in SIZES}
    compare(bench, "whole", {name: figures[name][0] for name in SIZES})
    compare(bench, "slowest zoom", {name: max(figures[name], key=lambda one: one.value) for name in SIZES})
    compare(bench, "microseconds", {name: figures[name][-1] for name in SIZES})


def run(bench: Bench) -> None:
    program = bench.compile("nested.c", f"-I{ROOT}/include", bench.tickline.parents[1] / "lib/libtickline.a")
    centres = {name: record(bench, program, name)["max_start_ns"] + PLANTED_NS // 2 for name in SIZES}
    pictures = interleave({name: functools.partial(first_picture, bench, name) for name in SIZES})
    compare(bench, "first picture", pictures)
    with viewing(bench, "million") as small, viewing(bench, "billion") as large:
        viewers = {"million": small, "billion": large}
        show_zooms(bench, viewers, centres)
        tables = interleave({name: functools.partial(viewers[name].milliseconds, "report") for name in SIZES})
        for name, viewer in viewers.items():
            bench.show(f"the table of all sites: {name}", tables[name], "ms")
            bench.show(f"peak memory: {name}", Figure.of(viewer.peak_megabytes()), "MB", at_most=500)
