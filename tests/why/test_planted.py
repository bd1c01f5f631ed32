"""One slow call among thousands, as an ordinary user. The machine's own load may hold up any call, so the
program's account of itself says what to expect."""

import pytest

from support.process import succeed
from support.programs import PROGRAMS, need
from support.tickline import MS

ARGUMENTS = ("--arg", "handle@arg0:i32", "--arg", "handle@arg1:str", "--arg", "handle@ret:i32")


@pytest.fixture
def planted(sampler, build, why):
    """The planted call's explanation, with its time on the CPU by its own clock."""
    def explain(way, *flags, name="handle"):
        result = sampler.record([build("why/planted.c"), way], *(flags or ARGUMENTS))
        assert result.status == 0, result.err
        wall_ns, cpu_ns = map(int, result.out.split())
        answer = why(sampler, name)
        call = answer["slowest"][0]
        assert answer["calls"] == 5000 and answer["p50_ns"] < MS
        assert 20 * MS < call["duration_ns"] < wall_ns * 1.01
        if not flags:
            assert call["args"] == {"arg0": 3217, "arg1": "/slow", "ret": 5}
        return {**call, "cpu_ns": cpu_ns}

    return explain


def assert_ran(call):
    """Its work is the cause, however busy the machine is."""
    assert call["running_ns"] == pytest.approx(call["cpu_ns"], rel=0.3)
    assert call["blocked_ns"] < call["running_ns"] / 2
    assert call["cause"] == "running"


@pytest.mark.parametrize("way, culprit, words", [("sleep", "back_off", "slept in"),
                                                 ("lock", "update_index", "waited for a lock in"),
                                                 ("read", "fetch_reply", "waited for input in")])
def test_a_wait(planted, way, culprit, words):
    call = planted(way)
    assert (call["cause"], call["culprit"]) == ("blocked", culprit)
    assert call["blocked_ns"] > 0.8 * call["duration_ns"] and words in call["sentence"]
    wait, = call["waits"]
    assert way in wait["call"] and wait["stack"][1:] == [culprit, "dispatch", "handle", "main"]


def test_a_spin_in_a_function_that_is_not_hooked(planted):
    call = planted("spin")
    assert_ran(call)
    assert call["culprit"] == call["functions"][0]["name"] == "rehash" and not call["children"]
    assert call["culprit_stack"] == ["rehash", "dispatch", "handle", "main"]


def test_a_storm_of_page_faults(planted):
    call = planted("faults")
    assert_ran(call)
    assert call["culprit"] == "touch_pages" and call["process"]["minor_faults"] > 8000
    assert "page faults" in call["sentence"]


def test_rivals_on_its_core_do_not_excuse_its_work(planted):
    call = planted("rival")
    assert_ran(call)
    assert call["culprit"] == "rehash" and call["preempted_ns"] > call["running_ns"]
    assert "shared core" in call["sentence"] and len(call["chain"]) == 1


def test_a_function_that_leaves_by_a_tail_call_is_blamed_before_its_caller(planted):
    call = planted("tail", "-f", "nap", name="nap")
    assert (call["cause"], call["culprit"]) == ("blocked", "nap")


def test_the_child_that_grew_is_listed(planted):
    call = planted("sleep", "-f", "handle", "-f", "parse", "-f", "dispatch")
    child, = call["children"]
    assert (child["name"], child["calls"], call["culprit"]) == ("dispatch", 1, "back_off")
    assert 0 < child["typical_ns"] < MS and child["total_ns"] > 199 * MS


def test_with_no_evidence_it_says_what_to_record(planted):
    call = planted("sleep", "-f", "handle", "--sample", "0")
    assert (call["cause"], call["culprit"]) == ("unknown", None)
    assert "too thin" in call["advice"] and "--sample 0" in call["advice"]


def test_the_text_gives_the_verdict_and_the_arguments(planted, sampler):
    sentence = planted("lock")["sentence"]
    text = sampler.output("why", "handle", "-n", "1")
    assert text.startswith("handle: 5,000 calls, median ") and "#2" not in text
    assert all(words in text for words in (sentence, "times the median", 'arg0 = 3217, arg1 = "/slow"'))


def test_stacks_are_cut_unless_they_are_asked_for_whole(sampler, build):
    sampler.profile([build("stalls/chains.c"), "sleeping-holder"], "-f", "handle")
    cut, whole = (sampler.output("why", "handle", "-n", "50", *flags) for flags in ([], ["--stacks"]))
    assert "< run_server < …" in cut and "< run_server < main" in whole and "< …" not in whole


def test_a_collection_in_mono(sampler, why):
    succeed([need("mcs"), "-out:Planted.exe", PROGRAMS / "why/Planted.cs"])
    result = sampler.record([need("mono"), "Planted.exe"], "--runtime", "mono", "-f", "Planted:*")
    assert result.status == 0, result.err
    answer = why(sampler, "Planted:Handle")
    call = answer["slowest"][0]
    assert (answer["calls"], call["cause"], call["culprit"]) == (5000, "gc", "Planted:Compact")
    assert call["gc_ns"] > call["duration_ns"] / 2 and "garbage collector" in call["sentence"]
