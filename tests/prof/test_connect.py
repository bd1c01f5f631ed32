"""`tickline connect`, against a server that plays a script."""

import contextlib
import os
import signal
import socket
import struct
from pathlib import Path

import pytest
from support.prof_file import CAPTURES
from support.process import TIMEOUT, finish, started

GAME = CAPTURES / "game-2.1.prof"


def message(kind, payload=b""):
    return struct.pack("<IB", 20160909, kind) + payload


def data_message(data):
    return message(4, struct.pack("<I", len(data)) + data)


@contextlib.contextmanager
def connected(tickline, *flags):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(TIMEOUT)
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with started([tickline.binary, "connect", address, *flags]) as client, server.accept()[0] as peer:
            peer.settimeout(TIMEOUT)
            yield client, peer


def start(peer):
    peer.sendall(message(6, bytes(3)))
    assert peer.recv(5) == message(1)
    peer.sendall(message(2))


def test_a_capture_in_several_messages_is_joined(tickline):
    data = GAME.read_bytes()
    with connected(tickline, "--duration", "10ms", "-o", "game.tick") as (client, peer):
        start(peer)
        assert peer.recv(5) == message(3)
        peer.sendall(data_message(data[:1000]) + message(15, bytes(8)))
        peer.sendall(data_message(data[1000:]) + message(5))
        assert finish(client).status == 0
    assert Path("game.tick").read_bytes().startswith(b"\x89TICK")
    report = tickline.report("game.tick")
    assert report["complete"] and report.spans() == tickline.report(GAME).spans()


@pytest.mark.parametrize("answers", [True, False], ids=["once ends the capture", "twice gives up"])
def test_ctrl_c(tickline, answers):
    with connected(tickline) as (client, peer):
        start(peer)
        assert "capturing" in client.stderr.readline()
        client.send_signal(signal.SIGINT)
        assert peer.recv(5) == message(3)
        if answers:
            peer.sendall(data_message(GAME.read_bytes()) + message(5))
        else:
            client.send_signal(signal.SIGINT)
        assert finish(client).status == (0 if answers else 1)
    assert os.listdir() == (["capture.tick"] if answers else [])


@pytest.mark.parametrize("sent, words", [
    (b"SSH-2.0\r\n", "does not speak easy_profiler's protocol"),
    (b"", "did not send a greeting"),
    (message(6, bytes(3)), "did not send word that it is capturing"),
    (message(6, bytes(3)) + message(2), "did not send its capture")])
def test_a_server_that_sends_rubbish_or_stalls(tickline, sent, words):
    Path("capture.tick").write_text("earlier")
    with connected(tickline, "--duration", "1ms", "--timeout", "300ms") as (client, peer):
        peer.sendall(sent)
        result = finish(client)
    assert result.status == 1 and words in result.err
    assert os.listdir() == ["capture.tick"] and Path("capture.tick").read_text() == "earlier"


@pytest.mark.parametrize("sent, words", [
    (data_message(b"rubbish" * 20) + message(5), "not an easy_profiler capture"),
    (message(5), "empty capture"), (b"", "closed the connection")], ids=["rubbish", "empty", "closed"])
def test_an_answer_that_is_no_capture(tickline, sent, words):
    with connected(tickline, "--duration", "1ms") as (client, peer):
        start(peer)
        assert peer.recv(5) == message(3)
        peer.sendall(sent)
        peer.close()
        result = finish(client)
    assert result.status == 1 and words in result.err and not os.listdir()


def test_a_broken_transfer_keeps_what_arrived(tickline):
    with connected(tickline, "--duration", "1ms") as (client, peer):
        start(peer)
        assert peer.recv(5) == message(3)
        peer.sendall(data_message(GAME.read_bytes())[:2500])
        peer.close()
        result = finish(client)
    assert result.status == 1 and "closed the connection" in result.err
    report = tickline.report()
    assert report.calls() and not report["complete"]


def test_nothing_is_listening(tickline):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        tickline("connect", address).assert_error(1, address, "refused")
    assert not os.listdir()


@pytest.mark.parametrize("address", ["", ":80", "127.0.0.1:", "127.0.0.1:0", "127.0.0.1:65536", "[::1]x"])
def test_a_bad_address(tickline, address):
    result = tickline("connect", address)
    assert result.status == 2 and "HOST[:PORT]" in result.err
