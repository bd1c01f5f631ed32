"""A stand-in for Pyroscope's push.v1.PusherService/Push that enforces the default limits."""

import contextlib
import json
import re
import time
import uuid
from collections import namedtuple
from http.server import BaseHTTPRequestHandler

from support.http_server import http_server
from support.pprof_file import Profile, message_class

Taken = namedtuple("Taken", "labels profile headers")
PUSH = {
    "PushRequest": "series:*RawProfileSeries",
    "RawProfileSeries": "labels:*LabelPair samples:*RawSample",
    "LabelPair": "name:string value:string",
    "RawSample": "raw_profile:bytes ID:string",
}


def check(labels, profile):
    assert labels.get("__name__") and labels.get("service_name"), "service name is not provided"
    assert -600 < time.time() - profile.raw.time_nanos / 1e9 < 3600, "outside of the ingestion window"
    assert profile.size <= 2 << 20, "over the burst size"
    assert len(profile.samples) <= 16000, "too many samples"
    assert not any("-" in kind for kind in profile.types), "sample type contains -"
    # The real one cuts these two silently.
    assert all(len(sample.locations) <= 1000 for sample in profile.samples), "too deep"
    assert all(len(text.encode()) <= 65535 for text in profile.strings), "symbol too long"
    for own in {tuple(sample.labels.items()) for sample in profile.samples}:
        assert len(labels) + len(own) <= 30, "too many labels"
        for name, value in (*labels.items(), *own):
            assert re.fullmatch(r"[a-zA-Z_]\w{0,1023}", name, re.ASCII), "invalid label name"
            assert isinstance(value, str) and len(value.encode()) <= 2048, "invalid label value"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, reply = 200, b""
        try:
            self.take(body)
        except AssertionError as refusal:
            status, reply = 400, json.dumps({"code": "invalid_argument", "message": str(refusal)}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def take(self, body):
        assert self.path == "/push.v1.PusherService/Push", "no such procedure"
        assert self.headers["Content-Type"] == "application/proto", "unsupported media type"
        assert len(self.server.taken) < self.server.quota, "the quota is spent"
        for series in self.server.request_class.FromString(body).series:
            labels = {label.name: label.value for label in series.labels}
            assert len(labels) == len(series.labels), "duplicate label name"
            for sample in series.samples:
                uuid.UUID(sample.ID)
                profile = Profile(sample.raw_profile)
                check(labels, profile)
                self.server.taken.append(Taken(labels, profile, self.headers))

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    """The server has `url`, `taken`, and `quota`: the number of profiles after which it refuses."""
    request_class = message_class(PUSH)
    with http_server(Handler) as server:
        server.taken, server.quota, server.request_class = [], 1000, request_class
        yield server
