"""api/spans, against the report of the same capture."""

from collections import Counter, namedtuple
from pathlib import Path

import pytest

from support.programs import ROOT
from support.tick_file import DIGEST, SPANS, flipped, payloads
from support.viewer import serving

UNFINISHED, SLOW, MATCHES, ROUGH = 1, 2, 4, 8
Box = namedtuple("Box", "start end site count flags longest_start longest_duration")


def rows_of(reply, *kinds):
    rows = [[Box(*box) for box in row]
            for thread in reply["threads"] for kind in kinds or ("rows", "marks") for row in thread[kind]]
    for row in rows:
        assert all(box.start <= box.end for box in row)
        assert all(before.end <= after.start for before, after in zip(row, row[1:]))
    return rows


def boxes_of(reply, *kinds):
    return [box for row in rows_of(reply, *kinds) for box in row]


def count(reply):
    return sum(box.count for box in boxes_of(reply))


def site_ids(server):
    return {site["name"]: site["id"] for site in server.ask("capture")["sites"]}


@pytest.fixture(scope="module")
def capture(tickline, build, linking, tmp_path_factory):
    """Too large to be decoded for one picture."""
    path = tmp_path_factory.mktemp("spans") / "zoomed.tick"
    assert tickline.record([build("viewer/zoomed.c", *linking["static"]), 3000], "-o", path).status == 0
    return path


@pytest.fixture(scope="module")
def server(tickline, capture):
    with serving(tickline, capture) as started:
        yield started


@pytest.fixture(scope="module")
def report(tickline, capture):
    return tickline.report(capture)


def test_the_whole_picture_is_small_and_counts_every_call(server, report):
    reply = server.ask("spans", width=1000)
    assert count(reply) == report.calls() > 3_000_000
    assert len(boxes_of(reply)) < 6000 and any(box.flags & ROUGH for box in boxes_of(reply))
    assert not reply["threads"][0]["deeper"]
    ids = site_ids(server)
    assert [[box.site for box in row] for row in rows_of(reply, "marks")] == [[ids["early"]], [ids["late"]]]


def test_a_narrow_range_is_exact_with_the_true_ends_of_what_surrounds_it(server, report, tickline, capture):
    whole = rows_of(server.ask("spans"), "rows")[0]
    assert [(box.site, box.flags) for box in whole] == [(site_ids(server)["all"], UNFINISHED)]
    assert whole[0].longest_duration == report.span("all")["total_ns"]

    since = report.span("lookup")["max_start_ns"] - 2000
    reply = server.ask("spans", since=since, until=since + 4000, width=4000)
    assert rows_of(reply, "rows")[0] == whole
    assert all(box.count == 1 for box in boxes_of(reply))
    part = tickline.report(capture, "--since", f"{since}ns", "--until", f"{since + 4000}ns")
    ids = site_ids(server)
    assert Counter(box.site for box in boxes_of(reply) if box.start >= since) == \
        {ids[name]: part.calls(name) for name in part.names()}


@pytest.mark.parametrize("width", [1, 1400])
def test_the_slow_call_is_flagged_and_placed_at_every_zoom(server, report, width):
    lookup = report.span("lookup")
    start = lookup["max_start_ns"]
    for reach in 10**11, 10**8, 10**7, 10**5, 10**3:
        reply = server.ask("spans", since=max(start - reach, 0), until=start + reach, width=width)
        assert any(box.flags & SLOW and box.start <= start < box.end and
                   (box.longest_start, box.longest_duration) == (start, lookup["max_ns"])
                   for box in rows_of(reply, "rows")[2]), reach


def test_matches_are_flagged_in_their_own_row(server):
    ids = site_ids(server)
    rows = rows_of(server.ask("spans", width=20, sites=f"{ids['lookup']},{ids['late']}"))
    assert [any(box.flags & MATCHES for box in row) for row in rows] == [False, False, True, False, True]


def test_other_threads_and_times_are_empty(server):
    assert server.ask("spans", threads=999) == {"threads": []}
    assert server.ask("spans", since=2**63 - 2, until=2**63 - 1) == {"threads": []}
    assert server.ask("spans", since=0, until=0) == {"threads": []}


@pytest.mark.parametrize("parameters", [{"width": 0}, {"width": 10**6}, {"sites": "1,x"}])
def test_bad_parameters_are_refused_by_name(server, parameters):
    status, _, body = server.route("spans", **parameters)
    assert status == 400 and next(iter(parameters)).encode() in body


def test_damaged_digests_cost_no_span(view, capture, report):
    content = capture.read_bytes()
    for offset in list(payloads(content, DIGEST)):
        content = flipped(content, offset)
    Path("damaged.tick").write_bytes(content)
    reply = view("damaged.tick").ask("spans")
    assert count(reply) == report.calls() and not any(box.flags & ROUGH for box in boxes_of(reply))


def test_a_cut_off_capture_shows_what_is_whole(view, tickline, capture):
    content = capture.read_bytes()
    Path("cut.tick").write_bytes(content[:list(payloads(content, SPANS))[-3]])
    reply = view("cut.tick").ask("spans")
    assert count(reply) == tickline.report("cut.tick").calls()
    assert rows_of(reply)[0][0].flags & UNFINISHED


def test_a_damaged_chunk_leaves_a_gap(view, tickline, build, linking):
    program = build("viewer/zoomed.c", *linking["static"])
    assert tickline.record([program, 600], "-o", "small.tick").status == 0
    content = Path("small.tick").read_bytes()
    whole = tickline.report("small.tick").calls()
    Path("small.tick").write_bytes(flipped(content, list(payloads(content, SPANS))[1]))
    assert count(view("small.tick").ask("spans")) == tickline.report("small.tick").calls() < whole


def test_a_coroutine_has_a_box_for_each_stay(view, tickline, build):
    program = build("awkward/coroutines.c")
    report = tickline.profile([program], "-f", "coroutine", "-f", "resume", "-f", "yield")
    server = view("capture.tick")
    assert count(server.ask("spans", width=8192)) > report.calls() == 606


def test_a_flight_recording_shows_what_it_kept(view, tickline, build, linking):
    program = build("viewer/zoomed.c", *linking["static"])
    assert tickline.record([program, 20], "--keep", "60s").status == 0
    assert count(view("capture.tick").ask("spans")) == tickline.report().calls() > 20_000


@pytest.mark.parametrize("name", ["game-2.1.prof", "writer-2026.syscap"])
def test_other_profilers_files_have_every_call(view, tickline, name):
    path = ROOT / "tests/captures" / name
    assert count(view(path).ask("spans")) == tickline.report(path).calls() > 0
