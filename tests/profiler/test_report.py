"""The in-process profiler's report. tests/programs/profiler/reports.c has the cast and their costs."""

import json
import os
import re
from xml.etree import ElementTree

import pytest

from support.process import succeed
from support.programs import built_library

LINKS = 2048


@pytest.fixture
def play(build):
    linking = built_library("tickline-profiler")

    def run(form, *steps):
        with_links = ["-DWITH_LINKS", "-O0", "-g0"] if {"deep", "wide", "busy"} & set(steps) else []
        text = succeed([build("profiler/reports.c", *linking, *with_links), form, *steps])
        if form == "json":
            return json.loads(text.encode())["threads"]
        return text
    return run


def chains(xml):
    """For each thread, each root's chain."""
    def describe(node):
        worst = node.find("worst-case")
        figures = [node.get("total-calls"), node.get("total-duration"), worst.get("duration"), worst.text]
        return f"{node.get('name')}({', '.join(filter(None, figures))})"
    return [[" > ".join(map(describe, root.iter("node"))) for root in thread]
            for thread in ElementTree.fromstring(xml)]


def rows(thread):
    return [(node["depth"], node["name"], node["calls"], node["total"], node["worst"], node["worst_info"])
            for node in thread["tree"]]


@pytest.mark.parametrize("steps, expected", [
    ("A", [["A(1, 9, 9) > C(1, 4, 4)"]]),
    ("A D", [["D(1, 11, 11) > C(2, 8, 4)", "A(1, 9, 9) > C(2, 8, 4)"]]),
    ("E", [["E(1, 12, 12) > F(1, 9, 9) > G(1, 5, 5)"]]),
    ("P1", [["P(2, 4, 4) > Q(1, 3, 3)"]]),
    ("P1 Q", [["Q(2, 6, 3) > P(3, 5, 4)", "P(3, 5, 4) > Q(2, 6, 3)"]]),
    ("+A +D", [["D(1, 11, 11) > C(1, 4, 4)"], ["A(1, 9, 9) > C(1, 4, 4)"]]),
    ("+W1 +W2 +W3", [["W(1, 3, 3, 3)"], ["W(1, 2, 2, 2)"], ["W(1, 1, 1, 1)"]]),
    ("W1 W3 W2", [["W(3, 6, 3, 3)"]]),
    ("R2", [["R(3, 3, 3, 2)"]]),
    ("R5000", [["R(5001, 5001, 5001, 5000)"]]),
    ("W0", [["W(1, 0, 0)"]]),
    ("W4 C", [["C(1, 4, 4)", "W(1, 4, 4, 4)"]]),
    ("S", [])])
def test_xml_has_gums_numbers(play, steps, expected):
    assert chains(play("xml", *steps.split())) == expected


def test_xml_has_gums_shape(play):
    assert play("xml") == "<profile-report>\n</profile-report>"
    assert play("xml", "T5", "La & b") == """\
<profile-report>
  <thread>
    <node name="T" total-calls="1" total-duration="6">
      <worst-case duration="6" />
      <node name="W" total-calls="1" total-duration="5">
        <worst-case duration="5">5</worst-case>
      </node>
    </node>
    <node name="L" total-calls="1" total-duration="1">
      <worst-case duration="1">a &amp; b</worst-case>
    </node>
  </thread>
</profile-report>"""


def test_trees_have_every_path_with_its_own_figures(play):
    first, second = play("json", "A", "D", "A", "+T7", "W2", "T30", "P1")
    assert rows(first) == [
        (0, "T", 1, 31, 31, ""), (1, "W", 1, 30, 30, "30"),
        (0, "A", 2, 18, 9, ""), (1, "C", 2, 8, 4, ""), (1, "B", 2, 6, 3, ""),
        (0, "D", 1, 11, 11, ""), (1, "C", 1, 4, 4, ""),
        (0, "P", 2, 4, 4, ""), (1, "Q", 1, 3, 3, ""),
        (0, "W", 1, 2, 2, "")]
    assert {"name": "W", "unit": "", "calls": 2, "total": 32, "worst": 30, "worst_info": "30",
            "unmeasured": 0} in first["functions"]
    assert rows(second) == [(0, "T", 1, 8, 8, ""), (1, "W", 1, 7, 7, "7")]
    assert first["tid"] != second["tid"]


def test_a_call_under_way_has_its_callees_and_no_cost_yet(play):
    assert rows(play("json", "S", "D")[0]) == [
        (0, "S", 1, 0, 0, ""), (1, "A", 1, 9, 9, ""), (2, "C", 1, 4, 4, ""), (2, "B", 1, 3, 3, "")]


def test_text(play):
    assert re.sub(r"tid \d+", "tid N", play("text", "T5")) == """\
Thread 0 (tid N)
       calls           total           worst  unit  function
           1               6               6        T
           1               5               5          W  worst: 5
"""
    assert "\x1b" not in play("text", "L\x1b[2J")
    assert play("text") == "No instrumented function has been called.\n"
    assert play("json") == []


@pytest.mark.parametrize("label, in_json, in_xml", [
    (b"</worst-case>]]>&\"'\\\r\n\t", "</worst-case>]]>&\"'\\\r\n\t", None),
    (b"a\xff\xc0\x80\xed\xa0\x80", r"a\xff\xc0\x80\xed\xa0\x80", None),
    (b"\x01\xef\xbf\xbf", "\x01\uffff", r"\x01\xef\xbf\xbf"),
    (b"<" * 300, "<" * 255, None),
    ("é".encode() * 200, "é" * 127 + r"\xc3", None)], ids=["markup", "bytes", "unfit", "full", "cut"])
def test_any_text_leaves_them_well_formed(play, label, in_json, in_xml):
    steps = ["L" + os.fsdecode(label), "O"]
    name = r"odd<&'>\xff"
    assert [(row[1], row[5]) for row in rows(play("json", *steps)[0])] == [("L", in_json), (name, "")]
    root = ElementTree.fromstring(play("xml", *steps).encode())
    assert [(node.get("name"), node[0].text) for node in root[0]] == [("L", in_xml or in_json), (name, None)]


def test_a_deep_tree(play):
    assert [(node["depth"], node["total"]) for node in play("json", "deep")[0]["tree"]] == [
        (depth, LINKS - depth) for depth in range(LINKS)]
    assert len(list(ElementTree.fromstring(play("xml", "deep")).iter("node"))) == LINKS
    assert max(map(len, play("text", "deep").splitlines())) < 200


def test_a_wide_tree(play):
    tree = play("json", "wide")[0]["tree"]
    assert [(node["depth"], node["calls"], node["total"]) for node in tree] == LINKS * (
        [(0, 20, 40)] + 20 * [(1, 1, 1)])


def test_snapshots_while_threads_run(play):
    threads = play("json", "busy")
    assert threads and any(thread["tree"] for thread in threads)
