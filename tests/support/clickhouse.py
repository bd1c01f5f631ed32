"""A real ClickHouse server on loopback, and a go-between that can fail on purpose."""

import contextlib
import http.client
import json
import socket
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

from support.http_server import http_server
from support.machine import installed
from support.process import TIMEOUT, started, wait_until
from support.programs import ROOT

BINARIES = [ROOT / "build/clickhouse/usr/sbin/clickhouse-server", Path("/usr/sbin/clickhouse-server")]
PASSWORD = "pass word:@7f3a"
# With no other port named, it opens no other.
CONFIG = """<yandex>
<logger><console>1</console><level>warning</level></logger>
<listen_host>127.0.0.1</listen_host><http_port>{port}</http_port>
<path>{directory}/</path><mark_cache_size>5368709120</mark_cache_size><timezone>UTC</timezone>
<profiles><default><background_pool_size>2</background_pool_size></default>
<loader><allow_ddl>0</allow_ddl></loader></profiles>
<quotas><default/></quotas>
<users>
<default><password/><profile>default</profile>{access}</default>
<loader><password>{password}</password><profile>loader</profile>{access}</loader>
</users></yandex>"""
ACCESS = "<networks><ip>127.0.0.1</ip></networks><quota>default</quota>"
Reply = tuple[int, bytes]


class Server:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.pid = 0

    def post(self, path: str, body: bytes) -> Reply:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)) as link:
            link.request("POST", path, body)
            reply = link.getresponse()
            return reply.status, reply.read()

    def query(self, sql: str) -> list[dict[str, Any]]:
        status, body = self.post("/?default_format=JSONEachRow&output_format_json_quote_64bit_integers=0",
                                 sql.encode())
        assert status == 200, body
        return [json.loads(line) for line in body.splitlines()]


def listening(pid: int) -> list[str]:
    """The TCP addresses on which a process listens, as the kernel spells them."""
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            own.add(str(link.readlink()))
    tables = [table for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if table.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """Refuses connections, and is given to nobody else, until a server with SO_REUSEADDR takes it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def running(directory: Path) -> Iterator[Server]:
    binary = installed("clickhouse-server", next((path for path in BINARIES if path.exists()), None))
    config, log = directory / "config.xml", directory / "log"
    with reserved_port() as port, log.open("w") as output:
        config.write_text(CONFIG.format(port=port, directory=directory, access=ACCESS, password=PASSWORD))
        with started([binary, f"--config-file={config}"], cwd=directory, stdout=output,
                     stderr=subprocess.STDOUT) as process:
            wait_until(lambda: process.poll() is not None or listening(process.pid))
            assert process.poll() is None, log.read_text()
            server = Server(port)
            server.pid = process.pid
            yield server


@contextlib.contextmanager
def go_between(answer: Callable[[BaseHTTPRequestHandler, bytes], Optional[Reply]]) -> Iterator[str]:
    """Gives its URL. It hangs up when `answer` gives None, and redirects to itself."""
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            reply = answer(self, self.rfile.read(int(self.headers["Content-Length"] or 0)))
            if reply:
                self.send_response(reply[0])
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", str(len(reply[1])))
                self.end_headers()
                self.wfile.write(reply[1])

        def log_message(self, format: str, *arguments: Any) -> None:
            pass

    with http_server(Handler, ThreadingHTTPServer) as server:
        yield server.url
