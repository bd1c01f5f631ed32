"""Runs a stand-in HTTP server on loopback."""

import contextlib
import threading
from http.server import HTTPServer


@contextlib.contextmanager
def http_server(handler, kind=HTTPServer):
    """The server has `url`."""
    with kind(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
