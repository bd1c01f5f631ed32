"""`record --view`, and the page around the panels."""

import signal

import pytest

from support.attaching import send
from support.process import TIMEOUT, finish, read_line, started, wait_until
from support.programs import ROOT
from support.viewer import Server


def watch(recorder):
    line = recorder.stderr.readline()
    assert line.startswith("tickline: watch at http://127.0.0.1:"), line
    return Server(line.split()[-1])


def calls(server):
    server.route("capture")
    return sum(span["calls"] for span in server.ask("report").get("spans", []) if span["name"] == "work")


@pytest.mark.needs("a clock that is the cycle counter")
def test_the_page_follows_a_recording(tickline, build, page):
    command = tickline.record_command([build("steered.c"), 10], "-f", "work", "--view", "--no-open")
    with started(command) as recorder:
        server = watch(recorder)
        read_line(recorder)
        page.open(server.url)
        shown = lambda: page.texts("[data-list=functions] .body [data-key=calls]")  # noqa: E731
        wait_until(lambda: shown() == ["1"])
        assert page.find("header .live").is_displayed()
        send(recorder, "5 5")
        wait_until(lambda: shown() == ["3"])

        send(recorder, "exit")
        wait_until(lambda: not page.find("header .live").is_displayed() and not page.texts(".warnings li"))
        assert server.ask("report") == tickline.whole_report()
        page.driver.get("about:blank")
        recorder.send_signal(signal.SIGINT)
        assert finish(recorder).status == 7


def test_a_flight_recording_shows_its_saves_and_not_an_older_file(tickline, build):
    tickline.profile([build("steered.c"), 1, 1, 1], "-f", "work")
    flags = "-f", "work", "--keep", "10s", "--view", "--no-open"
    with started(tickline.record_command([build("steered.c"), 10], *flags)) as recorder:
        server = watch(recorder)
        read_line(recorder)
        assert server.route("capture")[0] == 503
        recorder.send_signal(signal.SIGUSR1)
        wait_until(lambda: server.route("capture")[0] == 200)
        assert calls(server) == 1
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait(TIMEOUT) == 128 + signal.SIGTERM


def test_a_program_that_cannot_start_leaves_no_server(tickline):
    assert tickline.record(["./absent"], "--view", "--no-open").status == 127


@pytest.mark.needs("a clock that is the cycle counter")
def test_missing_data_is_in_plain_sight(view, page, tickline, build):
    tickline.profile([build("steered.c"), 10], "-f", "work", "-f", "<b>absent</b>")
    page.open(view().url)
    assert page.texts(".warnings li") == tickline.report()["warnings"] != []
    assert "<b>absent</b>" in page.find(".warnings").text


def test_the_theme_and_the_help(view, page):
    page.open(view(ROOT / "tests/captures/game-2.1.prof").url)
    background = lambda: page.find("body").value_of_css_property("background-color")  # noqa: E731
    light = background()
    page.press("t")
    dark = background()
    page.driver.refresh()
    page.settle()
    assert light != dark == background()
    assert not page.find("dialog").is_displayed()
    page.press("?")
    assert "Zoom in and out" in page.find("dialog").text


def test_a_malformed_address_shows_the_whole_capture(view, page):
    url = view(ROOT / "tests/captures/game-2.1.prof").url
    page.open(f"{url}#range=9_1&view=x&threads=-1&call=_&site=1e99&panel=%3Cb%3E")
    assert page.texts(".selection") == ["Whole capture"] and not page.texts(".notice.error")
