"""push --pyroscope, against a stand-in."""

import base64
from collections import Counter
from pathlib import Path

import pytest

from support import prof_file
from support.machine import has
from support.process import ENVIRONMENT
from support.profiled import recording
from support.pyroscope import serving


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def push(tickline, server):
    def run(capture, *flags, **variables):
        variables = {f"TICKLINE_PYROSCOPE_{name}": value for name, value in variables.items()}
        return tickline("push", capture, "--pyroscope", server.url, *flags, env={**ENVIRONMENT, **variables})
    return run


def write_calls(paths):
    """Each path of names is a nest of calls, whose innermost takes 10 ns."""
    prof_file.write("in.prof", [(name, 1000 + 100 * i - out, 1010 + 100 * i + out)
                                for i, path in enumerate(paths) for out, name in enumerate(path[::-1])], 900)
    return "in.prof"


def test_sends_each_profile_with_labels_and_credentials(tickline, build, public_directory, server, push):
    capture, report = recording(tickline, build, public_directory, "deep")
    result = push(capture, "--label", "version=1.4", "--label", "host=", "--label", 'note="a",\n\udcff',
                  USER="me", PASSWORD="sesame", TENANT="team-a")
    assert result.status == 0, result.err
    assert "spans: stacks are shortened to 1000" in result.err and "sesame" not in result.err
    profiles = {}
    for labels, profile, headers in server.taken:
        profiles[labels.pop("__name__")] = profile
        assert labels == {"__delta__": "false", "service_name": "profiled", "version": "1.4",
                          "note": '"a",\n\\xff'}
        assert headers["X-Scope-OrgID"] == "team-a"
        assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:sesame").decode()
    assert profiles["spans"].total("calls", thread="profiled") == report.calls()
    if has("samples and waits"):
        assert profiles["process_cpu"].total("cpu") == report["samples"]["cpu_ns"]


def test_sends_heap_and_waits(tickline, build, public_directory, server, push):
    capture, report = recording(tickline, build, public_directory)
    assert push(capture).status == 0
    profiles = {labels["__name__"]: profile for labels, profile, _ in server.taken}
    assert profiles["memory"].total("alloc_space") == report["heap"]["bytes"]
    if has("samples and waits"):
        waited = report["off_cpu"]["blocked_ns"]
        assert profiles["block"].total("delay") == profiles["wall"].total("wall", state="blocked") == waited


@pytest.mark.parametrize("paths", [[(f"a{i}", f"b{j}") for i in range(128) for j in range(128)],
                                   [(f"{i:02000}",) for i in range(1100)]], ids=["samples", "bytes"])
def test_a_large_profile_arrives_whole_in_parts(server, push, paths):
    result = push(write_calls(paths))
    assert result.status == 0, result.err
    parts = [taken.profile for taken in server.taken]
    assert len({part.raw.time_nanos // 1_000_000 for part in parts}) == len(parts) > 1
    calls = sum((part.flat("calls") for part in parts), Counter())
    assert calls == Counter(name for path in paths for name in path)

    server.quota = len(parts) + 1
    result = push("in.prof")
    assert result.status == 1 and "took 1 of the requests" in result.err and "quota is spent" in result.err


def test_a_long_name_is_cut_between_characters(server, push):
    capture = Path(write_calls([("x" * 2047 + "~~",)]))
    capture.write_bytes(capture.read_bytes().replace(b"~~", "é".encode()))
    result = push(capture)
    assert result.status == 0 and "cut to 2048 bytes" in result.err
    assert server.taken[0].profile.flat("calls") == {"x" * 2047: 1}


def test_an_old_capture_is_explained(server, push):
    result = push(prof_file.CAPTURES / "cli-primes.syscap")
    assert result.status == 1 and not server.taken
    assert "ingestion window" in result.err and "reject-older-than" in result.err


def test_bad_labels_and_tenants_send_nothing(server, push):
    capture = write_calls([("a",)])
    push(capture, "--label", "__name__=x").assert_error(1, "reserved")
    push(capture, "--label", "thread=x").assert_error(1, "reserved")
    push(capture, "--label", "service_name=x").assert_error(1, "service=")
    push(capture, "--label", "note=" + "x" * 2049).assert_error(1, "2048")
    many = [f"--label=key{i}=x" for i in range(18)]
    push(capture, *many).assert_error(1, "17 labels")
    push(capture, TENANT="a\r\nX-Other: b").assert_error(1, "TENANT")
    assert not server.taken
    assert push(capture, *many[:17]).status == 0
