"""`record --runtime lua`, on the real interpreter and on a program that embeds its library."""

from pathlib import Path

import pytest

from support.process import ENVIRONMENT
from support.programs import PROGRAMS, need, need_file

LUA = ("--runtime", "lua", "--sample", "0")
KNOWN = PROGRAMS / "runtimes/known.lua"


def run_text(tickline, text, *flags):
    Path("script.lua").write_text(text)
    return tickline.profile([need("lua5.4"), "script.lua"], *LUA, *flags)


def depths(tickline, name):
    return [node["depth"] for node in tickline.report("--tree")["tree"] if node["name"] == name]


def test_calls_are_exact_through_tail_calls_errors_and_yields(unprivileged):
    Path("known.lua").write_text(KNOWN.read_text())
    result = unprivileged.record([need("lua5.4"), "known.lua"], *LUA)
    assert (result.status, result.out) == (0, "640\ttrue\n"), result.err
    report = unprivileged.whole_report()
    expected = {"<known.lua>": 1, "main": 1, "fib": 1973, "countdown": 101, "thrower": 8, "passer": 8,
                "error": 8, "between": 2, "os.time": 2, "shop:sell": 4, "assigned": 1, "producer": 5,
                "producer(resumed)": 15, "pause": 15, "coroutine.yield": 16, "failing": 1,
                "failing(resumed)": 1}
    assert {name: report.calls(name) for name in expected} == expected
    assert not report["warnings"] and not any(span["unfinished"] for span in report.spans())
    assert (report.span("fib")["kind"], report.span("fib")["line"]) == ("method", 2)
    # It is called after an error and after a yield, and is no part of the calls that those ended.
    assert depths(unprivileged, "between") == [2]


def test_patterns_pick_functions(tickline):
    report = tickline.profile([need("lua5.4"), KNOWN], *LUA, "-f", "known!p*", "-x", "pause")
    assert report.names() == {"passer", "producer", "producer(resumed)"}
    assert not report["warnings"]


@pytest.mark.parametrize("mode", ["incremental", "generational"])
def test_allocations_and_collections_are_exact(tickline, mode):
    script = f"""collectgarbage('{mode}') collectgarbage('stop') local kept
                 for _ = 1, %d do kept = {{}} end
                 for _ = 1, %d do collectgarbage() end"""
    few, many = (run_text(tickline, script % counts) for counts in [(10000, 1), (30000, 6)])
    tables = [site for report in (few, many) for site in report["heap"]["sites"] if site["name"] == "table"]
    assert tables[1]["allocations"] - tables[0]["allocations"] == 20000
    assert (few["gc"]["collections"], many["gc"]["collections"]) == (1, 6)
    heap = many["gc"]["heaps"][0]
    assert heap["peak_bytes"] > tables[1]["bytes"] * 0.9 > heap["last_bytes"] * 10


def test_a_new_function_at_an_old_address_gets_its_own_name(tickline):
    report = run_text(tickline, """for i = 1, 50 do
        load(('function f%d() end f%d() f%d = nil'):format(i, i, i))() collectgarbage()
        end""", "-f", "f[0-9]*")
    assert {span["name"]: span["calls"] for span in report.spans()} == {f"f{i}": 1 for i in range(1, 51)}


def test_a_stack_overflow_is_an_error_like_any_other(tickline):
    report = run_text(tickline, "local function deep() deep() end\nlocal function after() end\n"
                      "assert(not pcall(coroutine.wrap(deep))) after()", "-f", "after")
    assert report.calls() == report.calls("after") == 1


@pytest.mark.parametrize("variables, greeting", [
    ({"LUA_INIT": "hello = 'text'"}, "text"), ({"LUA_INIT": "@own.lua"}, "file"),
    ({"LUA_INIT": "hello = 'text'", "LUA_INIT_5_4": "@own.lua"}, "file")])
def test_the_users_own_init_runs(tickline, variables, greeting):
    Path("own.lua").write_text("hello = 'file'")
    result = tickline.record([need("lua5.4"), "-e", "print(hello)"], *LUA, env={**ENVIRONMENT, **variables})
    assert result.out == greeting + "\n", result.err
    assert tickline.whole_report().calls("print") == 1


def test_embedded_states_end_their_calls_when_the_host_gets_control(tickline, build):
    need_file("/usr/include/lua5.4")
    report = tickline.profile([build("runtimes/lua_host.c")], *LUA, "-f", "*")
    assert [report.calls(name) for name in ("update", "fail", "task", "task(resumed)")] == [22, 2, 2, 2]
    assert depths(tickline, "between") == [1]
    assert not any("--runtime" in text for text in report["warnings"])


def test_losing_the_hook_to_the_program_is_reported(tickline):
    assert any("hook of its own" in text for text in run_text(tickline, "debug.sethook()")["warnings"])


def test_a_coroutine_that_is_too_deep_to_resume_whole_is_reported(tickline):
    script = """local function dive(n) if n > 0 then dive(n - 1) else coroutine.yield() end end
                local resume = coroutine.wrap(dive) resume(%d) resume()"""
    for depth, is_cut in (200, False), (300, True):
        report = tickline.profile([need("lua5.4"), "-e", script % depth], "--runtime", "lua", "--sample", "0")
        assert any("256 calls deep" in warning for warning in report["warnings"]) == is_cut
