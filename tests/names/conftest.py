import http.server
import os
from collections import Counter

import pytest

from support.http_server import http_server
from support.machine import installed
from support.process import ENVIRONMENT, succeed


class Stacks(Counter):
    """The samples of each stack, which is a tuple of names from the outermost in."""

    def __init__(self, report):
        super().__init__()
        self.report, self.warnings, path = report, " ".join(report["warnings"]), []
        for node in report["samples"]["tree"]:
            path[node["depth"]:] = [node["name"]]
            self[tuple(path)] += node["self"]

    def through(self, *names):
        """The samples whose stacks hold these functions in this order."""
        return sum(count for stack, count in self.items() if all(name in rest for rest in [iter(stack)]
                                                                 for name in names))

    def names(self):
        return {name for stack in self for name in stack}


@pytest.fixture
def sample(sampler):
    """Records a command as an ordinary user, or with `by`, and returns its stacks."""
    def record(command, *flags, by=sampler, **options):
        result = by.record(command, "-o", "capture.tick", *flags, **options)
        assert result.status == 0, result.err
        stacks = Stacks(by.report("--tree"))
        stacks.out = result.out
        return stacks
    return record


@pytest.fixture
def debuginfod():
    """Serves what a function of the path returns, and gives an environment that points at the server."""
    installed("libdebuginfod.so.1", "libdebuginfod.so.1" in succeed(["/sbin/ldconfig", "-p"]))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.server.answer(self.path)
            if body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def serve(answer):
        server.answer = answer
        return {**ENVIRONMENT, "DEBUGINFOD_URLS": server.url,
                "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache")}

    with http_server(Handler) as server:
        yield serve
