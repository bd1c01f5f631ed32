"""Captures travel, so they must hold nothing of the environment."""

import ctypes
import gzip
import re
from pathlib import Path

from support.process import ENVIRONMENT

NAME, SECRET, ARGUMENT = "VAULT_KEY_41D8", "hunter2-6be0c1f7", "an-argument-93c2" * 20
MOST_BYTES = 16 << 20


def unpacked(content):
    """The bytes themselves, and what every zstd frame among them holds."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    parts = [gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content]
    plain = ctypes.create_string_buffer(MOST_BYTES)
    for magic in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), content):
        rest = content[magic.start():]
        packed = zstd.ZSTD_findFrameCompressedSize(rest, ctypes.c_size_t(len(rest)))
        if packed > 0:
            size = zstd.ZSTD_decompress(plain, ctypes.c_size_t(MOST_BYTES), rest, ctypes.c_size_t(packed))
            parts.append(plain[:max(size, 0)])
    return b"".join(parts)


def test_no_variable_is_in_a_capture_or_an_export(tickline, build):
    # The shell hands the environment on through an exec.
    command = ["sh", "-c", 'exec "$0" "$1"', build("arguments/kept.c"), ARGUMENT]
    flags = ["-f", "kept!*", "--args", "handle", "--args", "main", "--heap", "--io", "--meter", "cpu",
             "--frame", "handle", "--sample", 5000, "--sysprof"]
    report = tickline.profile(command, *flags, env={**ENVIRONMENT, NAME: SECRET})
    assert report.calls("handle") == 10
    # The command line shows only once it is unpacked, so the search does reach inside.
    capture = Path("capture.tick").read_bytes()
    assert ARGUMENT.encode() in unpacked(capture) and ARGUMENT.encode() not in capture

    formats = tickline("export", "--to", "?").err.partition("there are: ")[2].splitlines()[0].split(", ")
    assert {"csv", "html", "pprof"} <= set(formats)
    exports = [["--to", name] for name in formats]
    exports += [["--to", "csv", "--table", table] for table in ("samples", "counters", "allocations")]
    contents = {"capture": capture}
    for words in exports:
        weight = ["--weight", "spans"] if words[1] in ("svg", "pprof", "folded") else []
        tickline.output("export", *words, *weight, "-o", "out")
        contents[" ".join(words)] = Path("out").read_bytes()
    for origin, content in contents.items():
        assert not re.search(f"{NAME}|{SECRET}".encode(), unpacked(content)), origin
