"""`export --to html`, opened as a file; and the search field."""

import json
from pathlib import Path

import pytest

from support import prof_file
from support.process import wait_until

NAME = "</script><!--<img src=x onerror=alert(1)>"
CALLS = "[data-list=functions] .body [data-key=calls]"


@pytest.fixture
def capture():
    """A thousand requests, of which one is slow in its child."""
    blocks, now = [], 1000
    for index in range(1000):
        inside = 7_000_000 if index == 600 else 300
        blocks += [(NAME, now + 100, now + 100 + inside), ("request", now, now + inside + 2000)]
        now += inside + 2700
    prof_file.write(Path("requests.prof"), blocks)
    return "requests.prof"


def saved(tickline, capture, *flags):
    tickline.output("export", capture, "--to", "html", "-o", "saved.html", *flags)
    return Path("saved.html").resolve().as_uri()


def test_the_file_stands_alone(tickline, capture, page):
    url = saved(tickline, capture)
    slowest = json.loads(tickline.output("why", "--json", "request", capture))["slowest"][0]
    Path(capture).unlink()
    page.open(url)
    page.click("#details tbody tr")
    assert "7.00 ms" in page.find("#details").text and NAME in page.find("#details").text
    assert slowest["duration_ns"] == 7_002_000 and not page.texts("img, .notice.error")
    page.click("[data-panel=functions]")
    assert page.texts(CALLS) == ["1,000", "1,000"]
    page.click("[data-panel=tree]")
    assert NAME in page.find("#tree").text
    assert page.run("return performance.getEntriesByType('resource')") == []


def test_a_part_is_not_passed_off_as_the_whole(tickline, capture, page):
    flags = "--since", "300us", "--until", "900us"
    calls = tickline.report(capture, *flags).calls("request")
    page.open(saved(tickline, capture, *flags))
    page.click("[data-panel=functions]")
    assert page.texts(CALLS) == [str(calls)] * 2 and calls == 200
    page.click(".chip")
    assert "tickline view" in page.find("#functions").text and not page.find(CALLS).is_displayed()


def test_the_search_leads_to_the_worst_call(tickline, capture, view, page):
    worst = tickline.report(capture).span(NAME)
    page.open(view(capture).url)
    page.press("/")
    page.press("R")
    assert page.texts(".search li :first-child") == ["request", NAME]
    page.press("\ue015\ue007")  # down, enter
    assert page.find("#details").is_displayed() and NAME in page.find("#details").text
    wait_until(lambda: f"_{worst['max_start_ns']}_{worst['max_ns']}_" in page.driver.current_url)
