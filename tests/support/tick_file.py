"""Finds the chunks of a .tick file, for tests that damage one."""

import struct
from typing import Iterator

SPANS, DIGEST = 2, 6
FILE_HEADER, CHUNK_HEADER = 64, 40


def payloads(content: bytes, kind: int) -> Iterator[int]:
    """The offsets of the payloads of that kind."""
    offset = FILE_HEADER
    while offset < len(content):
        found, size = struct.unpack_from("<4xH2xI", content, offset)
        if found == kind:
            yield offset + CHUNK_HEADER
        offset += CHUNK_HEADER + size


def flipped(content: bytes, offset: int) -> bytes:
    return content[:offset] + bytes([content[offset] ^ 0x40]) + content[offset + 1:]
