"""The listener, from a client that shares nothing with it and from `tickline connect`."""

import contextlib
import errno
import os
import signal
import socket
import struct
from pathlib import Path

import pytest

from support.prof_file import Reader
from support.process import ENVIRONMENT, TIMEOUT, finish, read_line, run, started, wait_until

MAGIC = struct.pack("<I", 20160909)
(START, STARTED, STOP, CAPTURE, CAPTURE_END, GREETING, DESCRIBE, DESCRIPTORS, DESCRIPTORS_END, SET_STATUS,
 SET_TRACING, SET_LOW_PRIORITY, PING, ASK_FRAME_TIMES, FRAME_TIMES) = (
    b"%s%c" % (MAGIC, n) for n in range(1, 16))


class Client:
    def __init__(self, connection):
        self.socket = connection
        self.send = connection.sendall
        self.greeting = self.expect(GREETING, "<3B")

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            more = self.socket.recv(size - len(data))
            assert more, "the listener hung up"
            data += more
        return bytes(data)

    def expect(self, message, layout=""):
        assert self.read(len(message)) == message
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def start(self):
        self.send(START)
        self.expect(STARTED)

    def capture(self):
        Path("sent.prof").write_bytes(self.read(*self.expect(CAPTURE, "<I")))
        self.expect(CAPTURE_END)
        return Reader("sent.prof")

    def stop(self):
        self.send(STOP)
        return self.capture()

    def ids(self):
        self.send(DESCRIBE)
        data = self.read(*self.expect(DESCRIPTORS, "<I"))[20:]
        self.expect(DESCRIPTORS_END)
        ids = {}
        while data:
            size, number = struct.unpack_from("<HI", data)
            ids[data[18:].split(b"\0")[0].decode()] = number
            data = data[2 + size:]
        return ids

    def is_dropped(self):
        with contextlib.suppress(ConnectionResetError):
            return not self.socket.recv(1)
        return True


class Program:
    def __init__(self, process, stack):
        self.process, self.stack = process, stack
        self.port = int(read_line(process))

    def tell(self, line):
        print(line, file=self.process.stdin, flush=True)

    def ask(self, line):
        self.tell(line)
        return read_line(self.process)

    def connect(self, host="127.0.0.1"):
        return Client(self.stack.enter_context(socket.create_connection((host, self.port), TIMEOUT)))


@pytest.fixture
def listen(easy):
    with contextlib.ExitStack() as stack:
        def start(port=0, **variables):
            command = started([easy("listening.c"), port], env={**ENVIRONMENT, **variables})
            return Program(stack.enter_context(command), stack)
        yield start


@pytest.fixture
def program(listen):
    return listen()


def names(capture):
    return [block.name for block in capture.blocks()]


def test_a_client_captures_and_changes_statuses(program):
    client = program.connect()
    assert client.greeting == (0, 1, 0)
    client.start()
    program.ask("work")
    first = client.stop()
    assert names(first) == ["step", "job0", "step", "job1", "step", "job2"]
    assert program.ask("enabled") == "no"
    ids = client.ids()
    assert ids == {each.name: each.id for each in first.descriptors}
    client.send(SET_STATUS + struct.pack("<IB", ids["step"], 0) + SET_STATUS + struct.pack("<IB", 999, 0))
    client.start()
    client.send(SET_STATUS + struct.pack("<IB", ids["step"], 1) + ASK_FRAME_TIMES)
    assert min(client.expect(FRAME_TIMES, "<II")) >= 2990
    program.ask("work")
    assert names(client.stop()) == ["job0", "job1", "job2"]
    assert program.ask("fault") == "none"


def test_messages_may_be_split_and_joined(program):
    client = program.connect()
    for byte in SET_TRACING + b"\0" + PING + MAGIC + b"\xee" + SET_LOW_PRIORITY + b"\1" + START:
        client.send(bytes([byte]))
        program.ask("nothing")
    client.expect(STARTED)
    assert program.connect().greeting == (1, 0, 0)
    program.ask("work")
    client.send(100 * PING)
    client.ids()
    client.send(STOP + STOP + START)
    assert len(client.capture().blocks()) == 6
    client.expect(STARTED)


def test_it_listens_on_loopback_unless_told_otherwise(listen):
    with pytest.raises(ConnectionRefusedError):
        listen().connect("127.0.0.2")
    assert listen(TICKLINE_LISTEN_ADDRESS="127.0.0.2").connect("127.0.0.2").greeting
    assert listen(TICKLINE_LISTEN_ADDRESS="somewhere").port == -errno.EINVAL


def test_a_port_in_use_is_reported(program, listen, easy):
    assert listen(program.port).port == -errno.EADDRINUSE
    result = run([easy("start_listen.cpp"), program.port], feed="")
    assert (result.status, result.out) == (0, "not listening\n")
    assert result.err == f"tickline: cannot listen on port {program.port}: Address already in use\n"


def test_rubbish_drops_only_its_sender(program):
    good, bad = program.connect(), program.connect()
    bad.send(b"GET / HTTP/1.1\r\n\r\n")
    assert bad.is_dropped() and "protocol" in program.ask("fault")
    good.start()


def test_silent_clients_make_way(program):
    clients = [program.connect() for _ in range(9)]
    assert clients[0].is_dropped() and "too many" in program.ask("fault")
    clients[-1].start()


def test_clients_that_stall_are_dropped_and_the_capture_is_kept(program):
    halfway, deaf = program.connect(), program.connect()
    halfway.send(MAGIC)
    deaf.start()
    program.ask("flood")
    deaf.send(STOP)
    assert halfway.is_dropped() and "stalled" in program.ask("fault")
    assert sum(record.name == "data" for record in program.connect().stop().threads[0].records) == 500


@pytest.mark.parametrize("ending", ["stop", "exit", "hang up"])
def test_nothing_waits_for_a_client_in_the_middle_of_a_capture(program, ending):
    client = program.connect()
    client.start()
    program.ask("flood")
    client.send(STOP)
    client.expect(CAPTURE)
    if ending == "stop":
        program.ask("stop")
        assert "kept" in program.ask("fault")
    if ending == "hang up":
        client.socket.close()
        wait_until(lambda: "kept" in program.ask("fault"))
    result = finish(program.process, "")
    assert (result.status, result.err) == (0, "")


def test_a_forked_child_leaves_the_port_to_its_parent(program, listen):
    client = program.connect()
    assert program.ask("fork") == "child does not listen"
    client.start()
    program.connect()
    program.ask("stop")
    assert client.is_dropped() and listen(program.port).port == program.port


def test_it_stops_if_the_program_closes_its_socket(program):
    program.ask("close")
    wait_until(lambda: "closed" in program.ask("fault"))
    assert finish(program.process, "").status == 0


def test_it_does_not_outlive_the_programs_last_thread(program):
    program.tell("leave")
    assert program.process.wait(TIMEOUT) == 0


def test_it_takes_no_signals_and_no_socket_survives_exec(program):
    program.connect()
    process = Path(f"/proc/{program.process.pid}")
    thread, = (task for task in (process / "task").iterdir() if task.name != process.name)
    blocked = int((thread / "status").read_text().split("SigBlk:")[1].split()[0], 16)
    blockable = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
    assert all(blocked >> number - 1 & 1 for number in blockable)
    flags = [int((process / "fdinfo" / fd).read_text().split()[3], 8) for fd in "34"]
    assert all(each & os.O_CLOEXEC for each in flags)


def test_tickline_connect_captures_from_start_listen(program, easy, tickline):
    program.ask("stop")
    with started([easy("start_listen.cpp"), program.port]) as process:
        assert read_line(process) == "listening"
        tickline.output("connect", f"127.0.0.1:{program.port}", "--duration", "500ms")
        result = finish(process, "")
    assert (result.status, result.err) == (0, "")
    report = tickline.whole_report()
    assert report.calls("frame") == report.calls("wait") == report["frames"][0]["count"] > 0
