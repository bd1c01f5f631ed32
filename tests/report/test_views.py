"""The options of `report`, on a capture of phases.c."""

import re

import pytest

from support.terminal import on_terminal

FUNCTIONS = ["main", "early", "late", "leaf", "background", "run_thread"]
ANY_FUNCTION = re.compile(rf"\b({'|'.join(FUNCTIONS)})\b")


@pytest.fixture(scope="module")
def capture(tickline, build, tmp_path_factory):
    path = tmp_path_factory.mktemp("views") / "phases.tick"
    hooks = [word for name in FUNCTIONS for word in ("-f", name)]
    assert tickline.record([build("phases.c")], "-o", path, "--sample", 0, *hooks).status == 0
    return path


def rows(table):
    """Each line that names a function, as (name, the column where it starts, the line's words)."""
    found = [(ANY_FUNCTION.search(line), line) for line in table.splitlines()]
    return [(match[0], match.start(), line.split()) for match, line in found if match]


def test_json_has_every_documented_field(tickline, capture):
    report = tickline.report(capture)
    assert (report["schema"], report["complete"], report["lost_events"]) == (1, True, 0)
    assert {"phases", "helper"} == {thread["name"] for thread in report["threads"]}
    assert sorted(thread["pid"] == thread["tid"] for thread in report["threads"]) == [False, True]
    assert "heap" not in report and "refused" not in report
    for span in map(report.span, FUNCTIONS):
        assert (span["kind"], span["unfinished"], span["partial"]) == ("hook", 0, False)
        assert span["p50_ns"] <= span["p99_ns"] <= span["max_ns"] <= span["total_ns"]
        assert span["self_ns"] <= span["total_ns"]


def test_table_has_a_row_for_each_function_in_sensible_units(tickline, capture):
    table = tickline.output("report", capture)
    assert all(column in table.lower() for column in ("calls", "total", "self", "p99"))
    words = {name: words for name, _, words in rows(table)}
    assert set(words) == set(FUNCTIONS) and "123" in words["leaf"]
    assert re.search(r"\d ?ms\b", " ".join(words["background"]))


@pytest.mark.parametrize("key, field", [("calls", "calls"), ("total", "total_ns"), ("self", "self_ns"),
                                        ("p99", "p99_ns"), ("max", "max_ns")])
def test_sort_puts_the_largest_first(tickline, capture, key, field):
    report = tickline.report(capture)
    table = tickline.output("report", "--sort", key, capture)
    values = [report.span(name)[field] for name, _, _ in rows(table)]
    assert len(values) == len(FUNCTIONS) and values == sorted(values, reverse=True)


def test_tree_nests_callees_under_each_caller(tickline, capture):
    tree = rows(tickline.output("report", "--tree", capture))
    names = [name for name, _, _ in tree]
    main_column = tree[names.index("main")][1]
    for caller, calls in (("early", "100"), ("late", "23")):
        (_, caller_column, _), (callee, column, words) = tree[names.index(caller):][:2]
        assert callee == "leaf" and calls in words
        assert main_column < caller_column < column


def test_by_thread_lists_each_function_under_its_thread(tickline, capture):
    table = tickline.output("report", "--by-thread", capture)
    threads_and_functions = " ".join(re.findall(r"\b(helper|phases|background|leaf)\b", re.sub(
        r"(?m)^.*\b(background|leaf)\b.*$", r"\1", table)))
    assert re.search(r"helper( phases)* background", threads_and_functions)
    assert re.search(r"phases leaf", threads_and_functions)


def test_thread_keeps_just_that_thread(tickline, capture):
    assert tickline.report("--thread", "helper", capture).names() == {"run_thread", "background"}


def test_a_span_belongs_to_the_range_in_which_it_starts(tickline, capture):
    # The capture starts an unknown time before main, so search for a moment between early and late.
    for moment in (f"{milliseconds}ms" for milliseconds in range(100, 30_000, 100)):
        before = tickline.report("--until", moment, capture)
        if before.calls("background"):
            break
    after = tickline.report("--since", moment, capture)
    whole = tickline.report(capture)
    assert (before.calls("leaf"), after.calls("leaf")) == (100, 23)
    assert before.span("main")["total_ns"] == whole.span("main")["total_ns"]
    assert all(before.calls(name) + after.calls(name) == whole.calls(name) for name in FUNCTIONS)


def test_colour_only_on_a_terminal(tickline, capture):
    assert "\x1b" not in tickline.output("report", capture)
    for flags, coloured in (([], True), (["--json"], False)):
        with on_terminal([tickline.binary, "report", *flags, capture]) as terminal:
            assert terminal.wait() == 0
            assert bool(re.search(r"\x1b\[[\d;]*m", terminal.shown)) == coloured


@pytest.mark.parametrize("option, value", [("--sort", "flavour"), ("--since", "noon"), ("--until", "3x")])
def test_a_wrong_value_is_named(tickline, capture, option, value):
    result = tickline("report", option, value, capture)
    assert (result.status, result.out) == (2, "") and value in result.err


def test_an_unknown_thread_is_named(tickline, capture):
    assert "absent" in tickline("report", "--thread", "absent", capture).err


def test_output_that_cannot_be_written_is_a_failure(tickline, capture):
    with open("/dev/full", "w") as full:
        result = tickline("report", "--json", capture, stdout=full)
    assert result.status == 1 and "No space left" in result.err


def test_a_thread_can_be_given_by_id_and_more_than_once(tickline, capture):
    whole = tickline.report(capture)
    tids = {thread["name"]: thread["tid"] for thread in whole["threads"]}
    assert tickline.report("--thread", tids["helper"], capture).calls() == 4
    both = tickline.report("--thread", "helper", "--thread", "phases", "--thread", tids["helper"], capture)
    assert both.spans() == whole.spans()


def test_the_worst_call_is_found_again_where_the_table_says(tickline, capture):
    table = tickline.output("report", capture)
    *_, moment, thread, _ = next(words for name, _, words in rows(table) if name == "background")
    worst = tickline.report(capture).span("background")
    assert thread == f"helper/{worst['max_tid']}"
    until = f"{worst['max_start_ns'] + 1}ns"
    again = tickline.report("--since", moment, "--until", until, capture).span("background")
    assert (again["calls"], again["total_ns"]) == (1, worst["max_ns"])


def test_rows_cuts_tables_and_says_so_but_never_json(tickline, capture):
    for flags, rest in (([], 4), (["--tree"], 5)):
        table = tickline.output("report", "-n", 2, *flags, capture)
        assert len(rows(table)) == 2 and f"and {rest} more" in table
    assert tickline.report("-n", 2, capture).names() == set(FUNCTIONS)


def test_json_holds_the_tree_and_the_threads_on_request(tickline, capture):
    report = tickline.report("--tree", "--by-thread", capture)
    threads = {thread["name"]: thread for thread in report["by_thread"]}
    assert {span["name"] for span in threads["helper"]["spans"]} == {"run_thread", "background"}
    helper_tree = [node for node in report["tree"] if node["tid"] == threads["helper"]["tid"]]
    assert [(node["depth"], node["name"], node["calls"]) for node in helper_tree] == [
        (0, "run_thread", 1), (1, "background", 3)]
    assert helper_tree[1]["total_ns"] == report.span("background")["total_ns"]


def test_an_empty_range_says_so(tickline, capture):
    assert "Nothing was recorded in this part" in tickline.output("report", "--since", "1h", capture)
    assert "spans" not in tickline.report("--since", "1h", capture)
    assert tickline("report", "--since", "2s", "--until", "1s", capture).status == 2


@pytest.mark.needs("a clock that is the cycle counter")
def test_namesakes_are_told_apart(tickline, build):
    tickline.profile([build("names.cpp")], "-f", "shop::Cart::add")
    table = tickline.output("report")
    names = [line[line.index("shop::Cart::add"):] for line in table.splitlines() if "Cart::add" in line]
    assert len(names) == len(set(names)) == 2


def test_costly_measuring_is_warned_about_and_cheap_is_not(tickline, build, capture):
    costly = tickline.profile([build("steered.c"), 3_000_000], "-f", "left", "-f", "right")
    assert costly["measuring_cost_ns"] > costly.calls()
    assert any("measuring" in warning for warning in costly["warnings"])
    assert tickline.report(capture)["warnings"] == []
