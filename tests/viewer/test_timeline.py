"""The timeline: its routes against the report, and its page under a real mouse and keyboard."""

import collections
import urllib.parse

import pytest

from support import prof_file
from support.prof_file import CAPTURES
from support.tickline import MS

Cell = collections.namedtuple("Cell", "start end count first second third")
LABEL_PADDING, SAMPLES_ROW, FRAMES_ROW, ROW = 3, 12, 16, 18
MAIN = '<b>"main"\\xff'
HOSTILE = '<img src=x onerror="alert(1)">'


@pytest.fixture
def record(tickline, build, linking):
    program = build("viewer/timeline.c", *linking["static"])
    return lambda scene, *flags: tickline.profile([program, scene], *(flags or ("--sample", "0")))


def track_of(server, kind, name=None):
    [track] = [track for track in server.ask("overview")["tracks"]
               if track["kind"] == kind and name in (None, track.get("name"))]
    return track


def cells_of(server, track, **parameters):
    [(_, cells)] = server.ask("tracks", tracks=track["id"], **parameters)["cells"]
    return [Cell(*cell[:6]) for cell in cells]


class Timeline:
    """Places are the window's pixels."""

    def __init__(self, page, server, fragment=""):
        self.page = page.open(f"{server.url}#{fragment}")
        self.duration = server.ask("capture")["duration_ns"]
        self.box = self.rectangle(".timeline .blocks")
        self.pixel = self.duration / self.box["width"]

    def rectangle(self, selector):
        return self.page.run("return document.querySelector(arguments[0]).getBoundingClientRect()", selector)

    def state(self, key):
        """The numbers in the address. The page's timer for that was set before this one."""
        address = self.page.driver.execute_async_script("setTimeout(() => arguments[0](location.hash), 151)")
        fields = urllib.parse.parse_qs(address[1:])
        words = [word for text in fields.get(key, []) for word in text.split("_")]
        return [int(word) if word.isdigit() else word for word in words]

    def x(self, time):
        """While all of the capture is in view."""
        return round(self.box["x"] + time / self.pixel)

    def y(self, label, below=LABEL_PADDING + ROW // 2):
        return round(below + self.page.run("""
            return [...document.querySelectorAll(".label .name")]
              .find((e) => e.textContent === arguments[0]).parentElement.getBoundingClientRect().y""", label))

    def caption_y(self, text):
        return round(7 + self.page.run("""
            return [...document.querySelectorAll(".label .caption")]
              .find((e) => e.textContent === arguments[0]).getBoundingClientRect().y""", text))

    def send(self, kind, x, y, shift=False, **more):
        self.page.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                         {"type": kind, "x": x, "y": y, "modifiers": 8 * shift, **more})

    def hover(self, x, y):
        self.send("mouseMoved", x, y)
        return self.page.texts(".tooltip:not([hidden]) > *")

    def drag(self, x, y, to_x, shift=False, clicks=1):
        self.send("mouseMoved", x, y)
        self.send("mousePressed", x, y, shift, button="left", buttons=1, clickCount=clicks)
        self.send("mouseMoved", to_x, y, shift, button="left", buttons=1)
        self.send("mouseReleased", to_x, y, shift, button="left", clickCount=clicks)
        self.page.settle()

    def click(self, x, y, clicks=1):
        self.drag(x, y, x, clicks=clicks)

    def wheel(self, x, y, down, shift=False):
        self.page.run("window.turned = new Promise((done) => addEventListener('wheel', done))")
        self.send("mouseWheel", x, y, shift, deltaX=0, deltaY=down)
        self.page.run("return turned.then(() => null)")
        self.page.settle()

    def colour(self, x, y):
        return self.page.run("""
            const pen = document.querySelector(".timeline .blocks").getContext("2d");
            return [...pen.getImageData(arguments[0], arguments[1], 1, 1).data]""",
                             x - self.box["x"], y - self.box["y"])

    def names(self):
        return self.page.texts(".label.thread .name")


@pytest.fixture
def drawn(view):
    """100 ms: a long span with a child, and then a crowd of tiny ones with one that is 40 times as long."""
    blocks = [(HOSTILE, 20 * MS, 30 * MS), ("outer", 0, 50 * MS)]
    blocks += [("tiny", start, start + (40_000 if start == 80 * MS else 1000))
               for start in range(60 * MS, 100 * MS, 2000) if not 80 * MS < start <= 80 * MS + 40_000]
    prof_file.write("drawn.prof", [(name, 1000 + start, 1000 + end) for name, start, end in blocks])
    return view("drawn.prof")


def test_spans_are_drawn_described_chosen_and_searched(page, drawn):
    timeline = Timeline(page, drawn)
    top = timeline.y("Main") + FRAMES_ROW
    second = top + ROW
    outer, child = (timeline.x(45 * MS), top), (timeline.x(25 * MS), second)
    assert timeline.hover(*outer)[:2] == ["outer", "50.0 ms from 0.000000s"]
    assert timeline.hover(*child)[0] == HOSTILE and not page.texts("img")
    assert timeline.hover(timeline.x(55 * MS), top) == []
    assert timeline.hover(timeline.x(70 * MS), top)[0].endswith(" spans")
    assert "Slow: it took far longer than its fellows" in timeline.hover(timeline.x(80 * MS), top)
    assert [0xD9, 0x36, 0x2B, 255] in [timeline.colour(timeline.x(80 * MS) + i, top) for i in range(3)]

    timeline.click(timeline.x(80 * MS), top)
    assert timeline.state("call")[2:] == [80 * MS, 40_000, 0] and timeline.state("panel") == ["details"]
    page.press("f")
    since, until = timeline.state("view")
    assert since < 80 * MS < until < since + 100_000
    assert timeline.hover(timeline.x(50 * MS), top)[:2] == ["tiny", "40.0 µs from 0.080000s"]

    page.press("\ue011\ue00c")  # Home, Escape
    assert timeline.state("view") == timeline.state("call") == []
    timeline.click(*child, clicks=2)
    assert timeline.state("view") == pytest.approx([17.5 * MS, 32.5 * MS])

    timeline = Timeline(page, drawn, "search=OUT")
    assert timeline.colour(*outer)[3] == 255 and 0 < timeline.colour(child[0], second + 6)[3] < 128


def test_the_wheel_drags_and_keys_move_and_select(page, drawn):
    timeline = Timeline(page, drawn)
    near = {"abs": 2 * timeline.pixel}
    y = timeline.y("Main")
    timeline.drag(timeline.x(30 * MS), y, timeline.x(10 * MS), shift=True)
    assert timeline.state("range") == pytest.approx([10 * MS, 30 * MS], **near)
    timeline.drag(timeline.x(60 * MS), timeline.rectangle(".ruler canvas")["y"] + 9, timeline.x(90 * MS))
    assert timeline.state("range") == pytest.approx([60 * MS, 90 * MS], **near)
    page.click(".label.thread .name")
    assert timeline.state("threads") == [1]

    timeline.wheel(timeline.x(25 * MS), y, -600)
    since, until = timeline.state("view")
    length = until - since
    assert length < 50 * MS and since + length / 4 == pytest.approx(25 * MS, **near)
    timeline.drag(timeline.x(60 * MS), y, timeline.x(10 * MS))
    dragged = timeline.state("view")
    assert dragged == pytest.approx([since + length / 2, until + length / 2], **near)
    assert timeline.state("call") == []

    views = [dragged]
    for key in "dasw":
        page.press(key)
        views.append(timeline.state("view"))
    starts, lengths = [since for since, _ in views], [until - since for since, until in views]
    assert starts[0] < starts[1] > starts[2] and lengths[2] < lengths[3] > lengths[4]

    page.click(".label.process .fold")
    assert timeline.names() == []


def test_frames_events_and_plots_show_what_the_report_does(page, view, record):
    report = record("frames", "--heap", "--io")
    server = view()
    [frames] = report["frames"]
    spike = frames["slowest"][0]
    [(_, [whole])] = server.ask("overview", width=1)["cells"]
    assert whole[2] == 20 and whole[6:8] == [spike["start_ns"], spike["duration_ns"]]
    assert track_of(server, "heap")["max"] == report["heap"]["peak_bytes"] >= 5_000_000
    assert sum(cell.third for cell in cells_of(server, track_of(server, "io"))) == 5

    assert track_of(server, "managed heap")["max"] == 7000

    timeline = Timeline(page, server)
    page.run("document.querySelector('.panels').style.height = '5%'")
    page.settle()
    pause = track_of(server, "pauses")
    told = timeline.hover(timeline.x((pause["since"] + pause["until"]) / 2), timeline.y("Collector pauses"))
    assert told[0] == "Collector pause" and told[-1] == "Generation 2"
    wait = max(cells_of(server, track_of(server, "switches")), key=lambda cell: cell.second)
    has_samples = any(track["kind"] == "samples" for track in server.ask("overview")["tracks"])
    schedule = timeline.y(MAIN, LABEL_PADDING + SAMPLES_ROW * has_samples + 3)
    asleep = timeline.x((wait.start + wait.end) / 2), schedule
    assert timeline.hover(*asleep)[0] == "Blocked" and timeline.colour(*asleep) == [0x9A, 0xA7, 0xBA, 255]
    logged = track_of(server, "logs")["since"]
    assert timeline.names() == [MAIN]
    assert timeline.hover(timeline.x(logged), timeline.caption_y("Log"))[0] == '<img src=x> "quoted" \\xff'
    assert timeline.hover(timeline.x(logged), timeline.y("Native heap"))[0].startswith("Native heap: 5.0")
    loaded = track_of(server, "instants")["since"]
    assert timeline.hover(timeline.x(loaded), timeline.caption_y("Events"))[0] == "loaded"
    assert timeline.hover(timeline.x(logged), timeline.y("enemies"))[0] == "enemies: 77"
    assert "CPU" not in page.texts(".label .name")
    page.click("[aria-label='Fold Resources']")
    assert "CPU" in page.texts(".label .name")

    strip = timeline.rectangle(".strip")["y"] + 20
    timeline.click(timeline.x(spike["start_ns"] + spike["duration_ns"] / 2), strip)
    assert timeline.state("call")[2:] == [spike["start_ns"], spike["duration_ns"], 1]
    since, until = timeline.state("view")
    assert since < spike["start_ns"] and until - since <= 2 * spike["duration_ns"]


def test_a_flight_recording_shows_what_it_did_not_keep(page, view, record):
    [kept] = record("frames", "--sample", "0", "--keep", "100ms")["flight"]["kept"]
    server = view()
    assert cells_of(server, track_of(server, "not kept"))[0][:2] == (0, kept["since_ns"])
    timeline = Timeline(page, server)
    assert timeline.hover(timeline.x(0) + 5, timeline.box["y"] + 10)[0] == "Not kept"


def test_only_the_threads_in_sight_are_asked_for(page, view, record):
    record("crowd")
    server = view()
    timeline = Timeline(page, server)
    first = timeline.names()
    assert 5 < len(first) < 30
    timeline.wheel(timeline.x(0) + 50, timeline.y(first[1]), 600, shift=True)
    assert first[0] not in timeline.names() and timeline.state("view") == []
    asked = page.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert 0 < max(url.count("%2C") for url in asked if "api/spans" in url) < 30

    facts = server.ask("capture")
    [thread] = [thread["id"] for thread in facts["threads"] if thread["name"] == "worker 250"]
    start, end, site, *_ = server.ask("spans", threads=thread)["threads"][0]["rows"][0][0]
    assert "worker 250" in Timeline(page, server, f"call={thread}_{site}_{start}_{end - start}_0").names()


def test_samples_alone_make_a_chart_of_stacks(page, view, tickline):
    file = CAPTURES / "cli-primes.syscap"
    server = view(file)
    track = track_of(server, "samples")
    counts = [cell.count for cell in cells_of(server, track, width=20)]
    assert len(counts) <= 21 and sum(counts) == tickline.report(file)["samples"]["count"]
    timeline = Timeline(page, server)
    middle = timeline.x((track["since"] + track["until"]) / 2)
    assert any(line.startswith("in ") for line in timeline.hover(middle, timeline.y("primes", 8)))
    assert timeline.hover(middle, timeline.y("primes", 36))[0] == "main"


def test_a_long_series_keeps_its_peak_and_is_exact_up_close(view, record):
    record("readings")
    server = view()
    track = track_of(server, "counter", "level")
    cells = cells_of(server, track, since=track["since"], until=track["until"] + 1, width=100)
    assert len(cells) <= 102 and sum(cell.count for cell in cells) == 400_000
    [peak] = [cell for cell in cells if cell.second == 4_000_000]
    while peak.end > peak.start:
        cells = cells_of(server, track, since=peak.start - 1, until=peak.end + 2, width=1000)
        assert all(one.end <= other.start for one, other in zip(cells, cells[1:]))
        [closer] = [cell for cell in cells if cell.second == 4_000_000]
        assert closer.end - closer.start < peak.end - peak.start
        peak = closer
    before = cells[cells.index(peak) - 1].third
    assert before < 123_456 <= before + peak.count

    for parameters in [{"width": 0}, {"width": 8193}, {"tracks": "1,x"}, {"since": 2, "until": 1}]:
        assert server.route("tracks", **parameters)[0] == 400
    assert server.ask("tracks", tracks=4_000_000_000)["cells"] == []
    assert cells_of(server, track, since=2**63 - 1)[0].third == 399_999
