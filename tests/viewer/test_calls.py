"""The viewer's table, details and summary, against `report --json` and `why --json`."""

import json

import pytest

from support import prof_file
from support.process import succeed
from support.programs import ROOT, need
from support.viewer import serving

HOSTILE = '<img src=x onerror="alert(1)">\'&amp;\\xff'
FIGURES = ("calls", "unfinished", "partial", "total_ns", "self_ns", "p50_ns", "p99_ns", "max_ns",
           "max_start_ns", "max_paused")
TIMED = "[data-list=functions]"


def shown(ns):
    """As the commands print a time."""
    unit = next((unit for unit in range(3) if ns / 1000**unit < 999.5), 3)
    value = ns / 1000**unit
    decimals = 0 if not unit or value >= 99.95 else 1 if value >= 9.995 else 2
    # A half rounds up in the browser.
    return f"{value * (1 + 1e-12):.{decimals}f} {('ns', 'µs', 'ms', 's')[unit]}"


def why(tickline, *arguments):
    return json.loads(tickline.output("why", "--json", *arguments))


def column(page, key, table=TIMED):
    return page.texts(f"{table} .body {'.name' if key == 'name' else f'[data-key={key}]'}")


def site_id(server, name):
    return next(site["id"] for site in server.ask("capture")["sites"] if site["name"] == name)


def ask_call(server, call):
    return server.ask("call", thread=call["thread"], site=call["site"], start=call["start_ns"],
                      duration=call["duration_ns"], frame=int(call.get("is_frame", False)))


@pytest.fixture(scope="module")
def scripted(tickline, tmp_path_factory):
    """Known durations: 1,000 requests, of which one is slow in a child; then many functions that run once."""
    blocks, now = [], 1000
    for index in range(1000):
        inside = 7_000_000 if index == 600 else 300
        duration = inside + 2000 + index % 7 * 400
        blocks += [(HOSTILE.replace("\\xff", "~"), now + 100, now + 100 + inside),
                   ("request", now, now + duration)]
        now += duration + 50
    for index in range(1500):
        blocks.append((f"once {index:04}", now, now + 10 + index * 3))
        now += 5000
    path = tmp_path_factory.mktemp("scripted") / "scripted.prof"
    prof_file.write(path, blocks)
    path.write_bytes(path.read_bytes().replace(b"&amp;~", b"&amp;\xff"))
    with serving(tickline, path) as server:
        yield path, server


def test_the_table_sorts_scrolls_and_follows_the_range_and_the_search(tickline, scripted, page):
    path, server = scripted
    since, until = 1_000_000, 2_000_000
    page.open(f"{server.url}#range={since}_{until}")
    rows = tickline.report(path, "--since", f"{since}ns", "--until", f"{until}ns").spans()
    assert column(page, "name") == [row["name"] for row in rows] == ["request", HOSTILE]
    assert column(page, "calls") == [f"{row['calls']:,}" for row in rows] and rows[0]["calls"] < 1000
    keys = {"total": "total_ns", "self": "self_ns", "median": "p50_ns", "p99": "p99_ns", "worst": "max_ns"}
    for key, figure in keys.items():
        assert column(page, key) == [shown(row[figure]) for row in rows]
    assert not page.texts("img")

    page.click(".chip")
    rows = tickline.report(path).spans()
    for key in ("median", "worst", "total"):
        page.click(f"{TIMED} .head [data-key={key}]")
        cells = column(page, key)
        falling = sorted((row[keys[key]] for row in rows), reverse=True)
        assert 5 < len(cells) < 50 and cells == [shown(ns) for ns in falling[:len(cells)]]
    page.click(f"{TIMED} .head [data-key=total]")
    assert column(page, "name")[:2] == ["once 0000", "once 0001"]
    page.click(f"{TIMED} .head [data-key=name]")
    page.run("document.querySelector(arguments[0]).scrollTop = 1e6", f"{TIMED} .calls-long")
    page.settle()
    assert column(page, "name")[-2:] == ["once 1499", "request"]

    page.open(f"{server.url}#search=ONCE+012&functions.sort=-name")
    assert column(page, "name") == [f"once 012{digit}" for digit in range(9, -1, -1)]


def test_a_bar_leads_to_its_calls_and_a_call_to_its_explanation(tickline, scripted, page):
    path, server = scripted
    page.open(server.url)
    page.click(f"{TIMED} .body [data-key=name]")
    bars = page.run("""return [...document.querySelectorAll('.calls-site .bar')].map((bar) =>
                       [+bar.dataset.from, +bar.dataset.calls, bar.firstChild.offsetHeight])""")
    assert sum(calls for _, calls, _ in bars) == 1000
    assert bars[-1][1] == 1 and bars[-1][2] >= 5

    page.click(f".calls-site .bar[data-from='{bars[0][0]}']")
    assert page.texts(".calls-site td:first-child") == [shown(2300)] * 50
    assert page.texts(".calls-site h3")[0].startswith(f"50 of {bars[0][1]} calls")
    page.click(".calls-site tbody td")
    assert len(page.texts(".calls-site tr[aria-selected=true]")) == 1
    page.click("[data-panel=details]")
    assert page.texts("#details .duration") == [shown(2300)]

    page.click("[data-panel=functions]")
    page.click(f"{TIMED} .body [data-key=worst]")
    worst = why(tickline, "request", path)["slowest"][0]
    assert page.texts("#details .duration") == [shown(worst["duration_ns"])]
    assert page.texts("#details .sentence") == [worst["sentence"]]
    assert page.texts("[data-section=children] strong") == [worst["culprit"]] == [HOSTILE]
    assert page.texts("[data-section=fellows] h3") == ["The slowest of 1,000 calls in the capture"]
    assert not page.texts("img")


def test_a_call_is_found_after_its_time_has_drifted_as_in_a_growing_capture(scripted):
    _, server = scripted
    worst = server.ask("slowest")["calls"][0]
    for drift in (-900, 900):
        found = ask_call(server, {**worst, "start_ns": worst["start_ns"] + drift})
        assert (found["start_ns"], found["duration_ns"]) == (worst["start_ns"], worst["duration_ns"])


def test_wrong_questions(scripted):
    _, server = scripted
    site = site_id(server, "request")
    for route, parameters in (("call", {}), ("durations", {"site": "x"}), ("durations", {"site": 2**32}),
                              ("calls", {"site": site, "shortest": -1}),
                              ("call", {"site": site, "frame": 2})):
        assert server.route(route, **parameters)[0] == 400
    far = 2**63 - 1
    assert server.ask("call", site=site, thread=1, start=far, duration=far) == {"missing": True}
    assert server.ask("call", site=2**32 - 1, thread=99, frame=1) == {"missing": True}
    assert server.ask("calls", site=site, shortest=far, longest=0) == {"calls": []}
    assert server.ask("durations", site=0)["distribution"] == []


@pytest.mark.needs("a clock that is the cycle counter")
def test_threads_many_chunks_and_an_unfinished_call(tickline, build, view, page):
    tickline.profile([build("why/many.c")], "-f", "step")
    server = view("capture.tick")
    threads = {thread["name"]: thread["id"] for thread in server.ask("capture")["threads"]}
    for parameters, options in (({}, ()), ({"threads": threads["left"]}, ("--thread", "left"))):
        reply, report = server.ask("functions", **parameters), tickline.report(*options)
        assert [reply["spans"][0][key] for key in FIGURES] == [report.span("step")[key] for key in FIGURES]
        assert reply["warnings"] == report["warnings"]

    slowest = server.ask("slowest")["calls"]
    assert [ask_call(server, call)["why"] for call in slowest] == why(tickline, "step", "-n", "5")["slowest"]
    site = slowest[0]["site"]
    for band in [band for band in server.ask("durations", site=site)["distribution"] if band["calls"]][-3:]:
        calls = server.ask("calls", site=site, shortest=band["from_ns"], longest=band["until_ns"])["calls"]
        assert len(calls) == min(band["calls"], 50)

    main = threads["many"]
    start, end = 0, server.ask("capture")["duration_ns"] + 1
    while end - start > 1:
        middle = (start + end) // 2
        is_later = server.ask("functions", threads=main, since=middle)["calls"]
        start, end = (middle, end) if is_later else (start, middle)
    page.open(f"{server.url}#call={main}_{site}_{start}_0_0")
    row = tickline.report().span("step")
    assert column(page, "total") == [f"≥ {shown(row['total_ns'])}"]
    assert page.texts(".calls-remark") == ["1 unfinished"]
    page.click("[data-panel=details]")
    assert page.texts("#details .duration") == [f"at least {shown(row['unfinished_ns'])}"]
    assert not page.texts(".calls-parts")


def test_a_slow_frame_samples_and_the_summary(sampler, linking, view, page):
    succeed([need("gcc"), "-O2", "-pthread", ROOT / "examples/game/game.c", *linking["static"], "-o", "game"])
    report = sampler.profile(["./game"], "--sample", "9999")
    server = view("capture.tick")
    frame = why(sampler, "--frames")["slowest"][0]
    slowest = server.ask("slowest")["calls"]
    place = next(index for index, call in enumerate(slowest) if call["is_frame"])
    assert ask_call(server, slowest[place])["why"] == frame

    page.open(f"{server.url}#panel=details")
    page.click(f"[data-section=slowest] tbody tr:nth-child({place + 1})")
    assert page.texts("#details .sentence") == [frame["sentence"]]
    cause = f"[data-part={frame['cause']}] strong"
    assert page.texts(cause)[0].startswith(shown(frame[f"{frame['cause']}_ns"]))
    assert page.texts("[data-section=values] dt") == list(frame["values"])
    assert page.texts("[data-section=children] td.text") == [child["name"] for child in frame["children"]]

    page.click("[data-panel=summary]")
    series, = report["frames"]
    assert page.texts("[data-section=frames] td") == [
        "120", *(shown(series[key]) for key in ("p50_ns", "p99_ns", "max_ns")), "frame"]
    assert report["messages"][0]["text"] in page.texts("[data-section=messages] td")

    page.click("[data-panel=functions]")
    page.click("[data-kind=sampled]")
    hottest = report["samples"]["functions"][0]
    assert column(page, "name", "[data-list=sampled]")[0] == hottest["name"]
    assert column(page, "self", "[data-list=sampled]")[0] == shown(hottest["self_ns"])


def test_a_flight_recording_offers_only_calls_that_it_kept(tickline, build, linking, view):
    program = build("flight.c", *linking["static"])
    tickline.profile([program, "slow", 150, "serve", 200], "-f", "serve", "--keep", "50ms")
    server = view("capture.tick")
    reply = server.ask("functions")
    row, = [row for row in reply["spans"] if row["site"] == site_id(server, "serve")]
    assert reply["whole_run"] and row["max_ns"] == tickline.report().span("serve")["max_ns"]
    slowest = server.ask("slowest")["calls"]
    assert slowest and all("why" in ask_call(server, call) for call in slowest)
