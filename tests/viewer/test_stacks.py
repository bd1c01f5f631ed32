"""The flame graph and the call tree, their routes, and `export --to svg`."""

import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import prof_file
from support.process import succeed, wait_until
from support.programs import ROOT, built_library
from support.tickline import MS

GAME = ROOT / "tests/captures/game-2.1.prof"
HEAP = ROOT / "tests/captures/cli-memprof.syscap"
FIELDS = "path parent name children total self count unfinished old_total old_self".split()
SVG = "{http://www.w3.org/2000/svg}"
ROW = 18
MARKUP = "<img src=x>&\"']]></title>"
WIDE = 6000


@pytest.fixture(scope="module")
def known(build, tmp_path_factory):
    """Samples and waits with known weights; and in the second, samples with no period."""
    write = build("known_stacks.c", *built_library("tickline-capture"))
    folders = [tmp_path_factory.mktemp("stacks") for _ in range(2)]
    succeed([write], cwd=folders[0])
    succeed([write, "untimed"], cwd=folders[1])
    return [folder / "capture.tick" for folder in folders]


def write_calls(path, callees):
    """`main` calls each in turn, for so many nanoseconds."""
    blocks, now = [], 1000
    for name, duration in callees.items():
        blocks.append((name, now, now + duration))
        now += duration
    prof_file.write(path, [*blocks, ("main", 1000, now)])
    return path


@pytest.fixture
def wide():
    return write_calls("wide.prof", {"big": 20 * MS, **{f"f{i}": 2 * WIDE - i for i in range(WIDE)}})


@pytest.fixture
def pair():
    """The arguments that show a difference."""
    return [write_calls("new.prof", {"grown": 60 * MS, "added": 10 * MS}), "--baseline",
            write_calls("old.prof", {"grown": 20 * MS, "gone": 30 * MS})]


@pytest.fixture
def odd_names():
    path = Path(write_calls("odd.prof", {MARKUP: 30 * MS, "a~~~~~~z": 20 * MS}))
    path.write_bytes(path.read_bytes().replace(b"~~~~~~", b"\x01\xff\xef\xbf\xbf\xc3"))
    return path


def nodes_of(reply):
    """By the names on the way to each."""
    ways, nodes = [], {}
    for row in reply["nodes"]:
        node = dict(zip(FIELDS, row))
        node["name"] = reply["names"][node["name"]]
        ways.append((*ways[node["parent"]], node["name"]["text"]) if ways else ())
        nodes[ways[-1]] = node
    return nodes


def amounts(reply, *keys):
    return {way: tuple(node[key] for key in keys) for way, node in nodes_of(reply).items() if way}


def reported(rows, *keys):
    way, found = (), {}
    for row in rows:
        way = (*way[:row["depth"]], row["name"])
        found[way] = tuple(row[key] for key in keys)  # of namesakes, the lighter
    assert found
    return found


def test_stacks_are_those_of_the_report(tickline, view, known):
    server = view(known[0])
    second, = [thread["id"] for thread in server.ask("capture")["threads"] if thread["tid"] == 2]
    for weight, section, flags, parameters in [
            ("samples", "samples", [], {}),
            ("samples", "samples", ["--since=30ms", "--until=60ms"], {"since": 30 * MS, "until": 60 * MS}),
            ("samples", "samples", ["--thread=2"], {"threads": second}),
            ("blocked", "off_cpu", [], {})]:
        report = tickline.report(known[0], "--tree", "--bottom-up", *flags)[section]
        for side, key in [("top", "tree"), ("bottom", "bottom_up")]:
            reply = server.ask("flame", weight=weight, **parameters, **{"from": side})
            assert amounts(reply, "total", "self") == reported(report[key], "total_ns", "self_ns")
    assert nodes_of(server.ask("flame"))["[cut stack]",]["name"]["kind"] == "cut"
    weights = server.ask("weights")
    assert weights["default"] == "samples"
    assert [weight["name"] for weight in weights["weights"] if weight["recorded"]] == ["samples", "blocked"]


def test_spans_are_those_of_the_report(tickline, view):
    server, report = view(GAME), tickline.report(GAME, "--tree")
    assert server.ask("weights")["default"] == "spans"
    assert amounts(server.ask("flame", weight="spans"), "total", "self", "count") == reported(
        report["tree"], "total_ns", "self_ns", "calls")
    own = Counter()
    for row in report["tree"]:
        own[row["name"]] += row["self_ns"]
    bottom = nodes_of(server.ask("flame", weight="spans", **{"from": "bottom"}))
    assert {way[0]: node["total"] for way, node in bottom.items() if len(way) == 1} == own


def test_allocations_are_those_of_the_report(tickline, view):
    heap = tickline.report(HEAP)["heap"]
    reply = view(HEAP).ask("flame", weight="allocations", **{"from": "bottom"})
    nodes = nodes_of(reply)
    assert reply["unit"] == "bytes"
    assert (nodes[()]["total"], nodes[()]["count"]) == (heap["bytes"], heap["allocations"])
    assert {way[0]: node["total"] for way, node in nodes.items() if len(way) == 1} == {
        site["name"]: site["bytes"] for site in heap["sites"]}


def test_what_a_reply_leaves_out_can_be_asked_for(view, wide):
    server = view(wide)
    first = server.ask("flame", weight="spans")
    main = nodes_of(first)["main",]
    kept = len(first["nodes"]) - 2
    assert first["left_out"] == WIDE + 1 - kept > 0 and main["children"] == WIDE + 1
    rest = server.ask("flame", weight="spans", path=main["path"], skip=kept)
    assert (rest["top"], rest["left_out"]) == (1, 0)
    names = [way[1] for reply in (first, rest) for way in nodes_of(reply) if len(way) == 2]
    assert names == ["big", *(f"f{i}" for i in range(WIDE))]
    assert server.ask("flame", weight="spans", path=12345, skip=7) == first


def test_a_difference_has_what_is_new_and_what_is_gone(view, pair):
    server = view(*pair)
    assert amounts(server.ask("flame", weight="spans", difference=1), "old_total", "total") == {
        ("main",): (50 * MS, 70 * MS), ("main", "grown"): (20 * MS, 60 * MS),
        ("main", "gone"): (30 * MS, 0), ("main", "added"): (0, 10 * MS)}
    late = server.ask("flame", weight="spans", difference=1, since=10 * MS, threads=1, **{"from": "bottom"})
    assert amounts(late, "old_total", "total") == {("gone",): (30 * MS, 0), ("added",): (0, 10 * MS)}


def test_bad_parameters_are_refused(view, known):
    server = view(known[0])
    for bad in [{"weight": "mass"}, {"from": "side"}, {"path": 2 ** 53}, {"path": "main"}, {"skip": -1},
                {"difference": 2}, {"difference": 1}]:
        assert server.route("flame", **bad)[0] == 400, bad
    status, _, body = view(known[0], "--baseline", known[1]).route("flame", difference=1)
    assert status == 400 and b"no period" in body


def point_at(page, share, row):
    """Moves to that share of the flame graph's width, in that row."""
    canvas = page.find("#flame canvas")
    width, height = canvas.size["width"], canvas.size["height"]
    page.actions().move_to_element_with_offset(
        canvas, round((share - 0.5) * width), round((row + 0.5) * ROW - height / 2)).perform()
    page.settle()
    return page.texts(".tooltip:not([hidden]) :is(strong, .stacks-figures span)")


def colour_at(page, share, row):
    return page.run("""
        const canvas = document.querySelector("#flame canvas");
        const [share, y] = arguments;
        return [...canvas.getContext("2d").getImageData(share * canvas.width, y, 1, 1).data];
        """, share, (row + 0.5) * ROW)


def rows(page):
    return page.texts("#tree [aria-level] .name")


def test_hovering_zooming_and_searching(page, view, known):
    url = view(known[0]).url
    page.open(url + "#panel=flame")
    assert page.texts("#flame [name='flame.weight']") == ["Samples", "Blocked"]
    assert page.texts("#flame .sum") == ["125 ms in 100 samples"]
    assert point_at(page, 0.3, 2) == ["even", "Total", "68.0 ms", "54.4%", "Self", "10.0 ms", "8.0%"]
    assert point_at(page, 0.99, 1)[0] == "[cut stack]" and not point_at(page, 0.99, 4)

    point_at(page, 0.3, 3)
    page.actions().click().perform()
    assert point_at(page, 0.95, 4)[:3] == ["step", "Total", "18.0 ms"]
    wait_until(lambda: "flame.zoom" in page.driver.current_url)
    page.open(page.driver.current_url)
    assert point_at(page, 0.95, 3)[0] == "odd"
    page.click("#flame .back")
    assert point_at(page, 0.95, 1)[0] == "[cut stack]"

    page.click("#flame [value=bottom]")
    assert point_at(page, 0.2, 1) == ["even", "Self", "50.0 ms", "40.0%"]
    page.click("#flame [value=blocked]")
    assert point_at(page, 0.5, 1)[:3] == ["__syscall", "Self", "100 ms"]

    page.open(url + "#panel=flame&search=EVEN")  # it is twice on some stacks, which count once
    assert page.texts("#flame .matched") == ["Matches: 68.0 ms (54.4%)"]
    assert colour_at(page, 0.3, 2)[3] == 255 > colour_at(page, 0.3, 1)[3]
    page.open(url + f"#panel=flame&range=0_{10 * MS}")
    assert page.texts("#flame .sum") == ["10.0 ms in 10 samples"]
    page.open(url + f"#panel=flame&range={150 * MS}_{160 * MS}")
    assert page.texts("#flame .notice strong") == ["No samples in the selection"]


def test_a_deep_branch_that_was_left_out_is_reached_by_scrolling_and_zooming(page, view):
    busy = [(f"f{i}", 1000 + i * 1000, 2000 + i * 1000) for i in range(WIDE)]
    start = busy[-1][2]
    chain = [(f"level{depth}", start, start + 3 * MS) for depth in range(100, 0, -1)]
    prof_file.write("deep.prof", [*busy, ("tiny", start, start + 10), *chain])
    server = view("deep.prof")
    nodes = {way[-1]: node for way, node in nodes_of(server.ask("flame", weight="spans")).items() if way}
    assert "tiny" not in nodes
    below = nodes_of(server.ask("flame", weight="spans", path=nodes["level100"]["path"]))
    tiny = below[max(below, key=len)]
    page.open(server.url + "#panel=flame")
    page.run("document.querySelector('#flame .flame').scrollTop = arguments[0]", 50 * ROW)
    assert point_at(page, 0.1, 3)[0] == "level53"
    page.open(server.url + f"#panel=flame&flame.zoom={tiny['path']}")
    scrolled = page.run("return document.querySelector('#flame .flame').scrollTop")
    assert point_at(page, 0.9, 101 - scrolled / ROW)[:3] == ["tiny", "Total", "10 ns"]


def test_the_tree_by_mouse_and_keyboard(page, view, known):
    from selenium.webdriver import Keys
    page.open(view(known[0]).url + "#panel=tree")
    assert rows(page) == ["main", "even", "odd", "even", "step", "step", "[kernel, unsampled]", "[cut stack]"]
    assert page.texts("#tree [aria-level='2'] > span")[:5] == ["68.0 ms", "54.4%", "10.0 ms", "8.0%", "68"]
    page.click("#tree [aria-level='1']")
    assert rows(page) == ["main", "[kernel, unsampled]", "[cut stack]"]
    page.press(Keys.END + Keys.RIGHT + Keys.RIGHT)
    assert page.texts("#tree [aria-selected=true] .name") == ["odd"]
    page.press(Keys.LEFT + Keys.LEFT + Keys.UP + Keys.UP + Keys.ENTER)
    assert rows(page)[:2] == ["main", "even"] and rows(page)[-1] == "[cut stack]"


def test_the_tree_fetches_what_was_left_out(page, view, wide):
    from selenium.webdriver import Keys
    page.open(view(wide).url + "#panel=tree&flame.from=bottom&search=big")
    assert page.texts("#tree .matched")[0].startswith("Matches: at least 20.0 ms")
    page.click("#tree [aria-level='1']")
    page.press((Keys.END + Keys.ENTER) * 4)
    page.press(Keys.END + Keys.UP + Keys.RIGHT)
    assert rows(page)[-4:] == [f"f{WIDE - 2}", f"f{WIDE - 1}", "main", "main"] and len(rows(page)) < 100


def test_the_tree_stays_as_it_was_when_the_capture_changes(page, view):
    page.open(view(write_calls("live.prof", {"a": 2 * MS, "b": MS})).url + "#panel=tree")
    page.click("#tree [aria-level='1']")
    shutil.move(write_calls("next.prof", {"b": 5 * MS, "a": 2 * MS}), "live.prof")
    wait_until(lambda: page.texts("#tree .total") == ["7.00 ms"])
    assert page.texts("#tree [aria-selected=true] .name") == ["main"]


def test_a_difference_is_red_for_more_and_blue_for_less(page, view, pair):
    page.open(view(*pair).url + "#panel=flame")
    assert point_at(page, 0.5, 2)[:4] == ["grown", "Total", "20.0 ms → 60.0 ms", "+200.0%"]
    assert point_at(page, 0.85, 2)[:4] == ["gone", "Total", "30.0 ms → 0 ns", "gone"]
    more, less = colour_at(page, 0.5, 2), colour_at(page, 0.85, 2)
    assert more[0] > more[2] + 50 and less[2] > less[0] + 50
    assert "does not tell change from noise" in page.texts("#flame footer")[0]
    page.click("[data-panel=tree]")
    assert page.texts("#tree .growth") == ["+40.0%", "+200.0%", "gone", "new"]
    page.click("#tree [name='flame.difference']")
    assert rows(page) == ["main", "grown", "added"]


def test_names_stay_text_in_the_page(page, view, odd_names):
    page.open(view(odd_names).url + "#panel=flame")
    assert point_at(page, 0.3, 2)[0] == MARKUP
    page.click("[data-panel=tree]")
    assert rows(page) == ["main", MARKUP, "a\x01\\xff\uffff\\xc3z"] and not page.texts("img")


def boxes_of(tickline, *arguments):
    """The lines of each box's tooltip, and its share of the width."""
    tickline.output("export", *arguments, "--to", "svg", "-o", "flame.svg")
    root = ElementTree.parse("flame.svg").getroot()
    assert {part.tag for part in root.iter()} == {SVG + tag for tag in "svg style g title rect text".split()}
    boxes = [(box.findtext(SVG + "title").split("\n"), float(box.find(SVG + "rect").get("width")))
             for box in root.iter(SVG + "g")]
    return [(lines, width / boxes[0][1]) for lines, width in boxes]


def test_the_svg_has_the_widths_of_the_report(tickline, known):
    for flags in [[], ["--thread=2"], ["--since=30ms", "--until=60ms"]]:
        samples = tickline.report(known[0], "--tree", *flags)["samples"]
        drawn = sorted((lines[0], share) for lines, share in boxes_of(tickline, known[0], *flags)[1:])
        assert drawn == [(name, pytest.approx(total / samples["cpu_ns"], abs=0.002))
                         for name, total in sorted((row["name"], row["total_ns"]) for row in samples["tree"])]
    assert boxes_of(tickline, known[0], "--weight=blocked")[-1][0] == [
        "__syscall", "in libc.so.6", "total 100 ms (100.0%)", "self 100 ms (100.0%)"]
    assert boxes_of(tickline, known[1])[0][0][1] == "total 100 (100.0%)"


def test_the_svg_is_well_formed_and_counts_what_it_leaves_out(tickline, odd_names, wide):
    assert [lines[0] for lines, _ in boxes_of(tickline, odd_names)] == [
        "all", "main", MARKUP, r"a\x01\xff\xef\xbf\xbf\xc3z"]
    drawn = len(boxes_of(tickline, wide))
    assert f"Too narrow to draw: {WIDE + 3 - drawn} " in Path("flame.svg").read_text()


@pytest.mark.parametrize("flags, status, message", [
    (["--to=svg", "--weight=allocations"], 1, "record with --heap"),
    (["--to=svg", "--since=150ms", "--until=160ms"], 1, "the selection has no samples"),
    (["--to=svg", "--weight=mass"], 2, "'mass' is not a weight"),
    (["--to=easy", "--weight=spans"], 2, "--weight has no meaning")])
def test_no_svg_replaces_an_older_file_with_nothing(tickline, known, flags, status, message):
    Path("flame.svg").write_text("older")
    result = tickline("export", known[0], *flags, "-o", "flame.svg")
    assert (result.status, Path("flame.svg").read_text()) == (status, "older") and message in result.err
