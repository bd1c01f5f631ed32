"""The server's guards, and what it does with bad input."""

import contextlib
import os
import socket
from pathlib import Path

import pytest

from support.process import ENVIRONMENT, read_line, run, started, wait_until
from support.programs import ROOT
from support.viewer import Server, serving

CAPTURE = ROOT / "tests/captures/game-2.1.prof"


@pytest.fixture(scope="module")
def server(tickline):
    with serving(tickline, CAPTURE) as running:
        yield running


def raw(server, request):
    """The status line's code."""
    with socket.create_connection((server.address.hostname, server.address.port), timeout=30) as connection:
        connection.sendall(request)
        return int(connection.makefile("rb").readline().split()[1])


def test_it_listens_on_loopback_alone(server):
    listening = [line.split()[1] for table in Path("/proc/net").glob("tcp*")
                 for line in table.read_text().splitlines() if line.split()[3] == "0A"]
    port = f":{server.address.port:04X}"
    assert [address for address in listening if address.endswith(port)] == ["0100007F" + port]


def test_the_page_may_load_nothing_from_elsewhere(server):
    status, headers, body = server.request(server.address.path)
    assert status == 200 and b"viewer.js" in body and b"//" not in body
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("no-referrer", "nosniff")


def test_every_request_needs_the_token(server, view):
    token = server.address.path
    another = view(CAPTURE).address.path
    assert len(token) == len(another) == 34 and token != another
    for prefix in "/", another, token[:-2] + "/", token[:-1] + "0/", token.upper() + "/":
        for path in "", "viewer.js", "api/capture":
            status, _, body = server.request(prefix + path)
            assert status == 403 and token.encode() not in body


@pytest.mark.parametrize("host, status", [
    ("localhost:8080", 200), ("127.0.0.1", 200), ("[::1]:1", 200),
    ("example.test", 403), ("localhost.example.test", 403), ("127.0.0.1:80.example.test", 403), ("", 403)])
def test_the_host_must_be_loopback(server, host, status):
    assert server.request(server.address.path + "api/capture", Host=host)[0] == status


def test_no_file_is_served(server):
    for path in CAPTURE.name, str(CAPTURE), "../" * 9 + str(CAPTURE), "%2e%2e/viewer.js", "api/", "api":
        assert server.request(server.address.path + path)[0] == 404


@pytest.mark.parametrize("parameters, word", [
    ({"since": "x"}, "since"), ({"since": "-1"}, "since"), ({"until": "1e9"}, "until"),
    ({"since": ""}, "since"), ({"until": "9" * 30}, "until"), ({"since": 5, "until": 4}, "after"),
    ({"threads": "1,,2"}, "threads"), ({"threads": "1,"}, "threads"), ({"threads": "4294967296"}, "threads")])
def test_a_malformed_parameter_is_named(server, parameters, word):
    status, headers, body = server.route("report", **parameters)
    assert (status, headers.get_content_type()) == (400, "text/plain") and word in body.decode()


def test_a_malformed_request_is_refused_and_the_server_goes_on(server):
    page = server.address.path.encode()
    assert raw(server, b"GET " + page + b" HTTP/1.1\r\nHost: localhost\r\nno colon\r\n\r\n") == 400
    assert raw(server, b"GET " + page + b" HTTP\r\n\r\n") == 400
    assert server.request(server.address.path, "POST")[0] == 400
    assert server.ask("capture")["threads"]


def test_the_report_is_the_command_s(server, tickline):
    assert server.ask("report") == tickline.report(CAPTURE)
    thread = server.ask("capture")["threads"][0]
    part = server.ask("report", since=10_000_000, until=50_000_000, threads=thread["id"])
    assert part == tickline.report(CAPTURE, "--since", "10ms", "--until", "50ms", "--thread", thread["tid"])


def test_a_port_in_use_is_named(server, tickline):
    port = server.address.port
    tickline("view", CAPTURE, "--port", port).assert_error(1, f"port {port} is in use")
    tickline.record(["touch", "ran"], "--view", "--port", port).assert_error(125, f"port {port} is in use")
    assert not Path("ran").exists()


def test_wrong_calls(tickline):
    tickline("view").assert_error(1, "capture.tick")
    tickline("view", CAPTURE, "--baseline", "old.tick").assert_error(1, "old.tick")
    for result, words in [(tickline("view", CAPTURE, "--port", "65536"), "at most 65535"),
                          (tickline.record(["true"], "--port", "8080"), "go with --view"),
                          (tickline.record(["true"], "--view", "-o", os.devnull), "regular file")]:
        assert result.status == 2 and words in result.err


@contextlib.contextmanager
def opened_in_browser(tickline):
    """The address that is printed, and the one that the browser gets on its command line."""
    opener = Path("xdg-open").resolve()
    opener.write_text('#!/bin/sh\necho "$@" >opened\n')
    opener.chmod(0o755)
    desktop = {**ENVIRONMENT, "PATH": str(opener.parent), "DISPLAY": ":0"}
    with started([tickline.binary, "view", CAPTURE], env=desktop) as process:
        url = read_line(process)
        wait_until(lambda: Path("opened").exists() and Path("opened").read_text().endswith("\n"))
        yield Server(url), Server(Path("opened").read_text().strip())


def test_the_browser_gets_a_ticket_that_serves_once(tickline, chromium):
    with opened_in_browser(tickline) as (printed, ticket):
        assert printed.address.path.strip("/") not in ticket.url
        chromium.get(ticket.url)
        assert chromium.current_url.startswith(printed.url)
        chromium.get("about:blank")
        assert ticket.request(ticket.address.path)[0] == 403


@pytest.mark.needs("root")
def test_the_ticket_is_of_no_use_to_another_user(tickline):
    fetch = "import sys, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(sys.argv[1])"
    with opened_in_browser(tickline) as (printed, ticket):
        assert "403" in run(["/usr/bin/python3", "-c", fetch, ticket.url], user=65534, cwd="/").err
        status, headers, _ = ticket.request(ticket.address.path)
        assert (status, headers["Location"]) == (303, printed.address.path)
