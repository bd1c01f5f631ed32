"""A reader and a writer of .prof 2.1 that share nothing with tickline's. The reader asserts all that
easy_profiler's own demands of a file."""

import io
import struct
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

CAPTURES = Path(__file__).resolve().parents[1] / "captures"
SIGNATURE = b"ysaE"
HEADER = "<4sIQqQQQQIIIHH"
EVENT, BLOCK, VALUE = range(3)

Descriptor = namedtuple("Descriptor", "id line colour type status name file")
Record = namedtuple("Record", "begin end name type levels value")
Switch = namedtuple("Switch", "begin end tid name")


class Reader:
    def __init__(self, path):
        self.stream = io.BytesIO(Path(path).read_bytes())
        (signature, version, self.pid, self.frequency, self.begin, self.end, record_bytes, descriptor_bytes,
         self.records, descriptors, threads, bookmarks, zero) = self.take(HEADER)
        assert (signature, version, zero) == (SIGNATURE, 0x02010000, 0)
        assert self.records and descriptors and threads
        self.sizes = []
        self.descriptors = [self.descriptor(index) for index in range(descriptors)]
        assert sum(self.sizes) == descriptor_bytes
        self.sizes = []
        self.threads = [self.thread() for _ in range(threads)]
        assert (len(self.sizes), sum(self.sizes)) == (self.records, record_bytes)
        assert self.stream.read(4) == SIGNATURE
        self.bookmarks = [self.sized("<QI") for _ in range(bookmarks)]
        assert self.stream.read() == (SIGNATURE if bookmarks else b"")

    def take(self, layout):
        return struct.unpack(layout, self.stream.read(struct.calcsize(layout)))

    def sized(self, layout):
        """The fields, and then the rest of the bytes."""
        self.sizes.append(self.take("<H")[0])
        return *self.take(layout), self.stream.read(self.sizes[-1] - struct.calcsize(layout))

    def descriptor(self, index):
        *fields, size, texts = self.sized("<IiIBBH")
        assert fields[0] == index
        return Descriptor(*fields, text(texts[:size]), text(texts[size:]))

    def thread(self):
        tid, size = self.take("<QH")
        thread = SimpleNamespace(id=tid, name=text(self.stream.read(size)), switches=[], records=[], roots=[])
        for _ in range(self.take("<I")[0]):
            *fields, name = self.sized("<QQQ")
            assert fields[1] > self.begin
            thread.switches.append(Switch(*fields, text(name)))
        for _ in range(self.take("<I")[0]):
            thread.records.append(self.record(thread.roots))
        return thread

    def record(self, roots):
        begin, end, index, rest = self.sized("<QQI")
        assert self.begin <= begin <= end
        children = [roots.pop()] if roots and begin < roots[-1].end else []
        while children and roots and roots[-1].begin >= begin:
            children.append(roots.pop())
        levels = 1 + max((child.levels for child in children), default=0)
        assert levels <= 255
        descriptor = self.descriptors[index]
        is_value = descriptor.type == VALUE
        name = descriptor.name if is_value else text(rest) or descriptor.name
        value = (*struct.unpack("<2xHB?Q", rest[:14]), rest[14:]) if is_value else None
        roots.append(Record(begin, end, name, descriptor.type, levels, value))
        return roots[-1]

    def blocks(self):
        return [record for thread in self.threads for record in thread.records if record.type == BLOCK]


def text(data):
    assert data.index(0) == len(data) - 1
    return data[:-1].decode(errors="surrogateescape")


def sized(data):
    return struct.pack("<H", len(data)) + data


def write(path, blocks, begin=1000):
    """One thread's blocks, each a name, a begin and an end in nanoseconds."""
    names = list(dict.fromkeys(name for name, _, _ in blocks))
    descriptors = [struct.pack("<IiIBBH", index, 1, 0, BLOCK, 1, len(name) + 1) + name.encode() + b"\0a.cpp\0"
                   for index, name in enumerate(names)]
    records = [struct.pack("<QQIx", start, end, names.index(name)) for name, start, end in blocks]
    header = struct.pack(HEADER, SIGNATURE, 0x02010000, 7, 0, begin, blocks[-1][2],
                         sum(map(len, records)), sum(map(len, descriptors)), len(records), len(names),
                         1, 0, 0)
    thread = struct.pack("<Q", 7) + sized(b"Main\0") + struct.pack("<II", 0, len(records))
    parts = [header, *map(sized, descriptors), thread, *map(sized, records), SIGNATURE]
    Path(path).write_bytes(b"".join(parts))


def export(tickline, *arguments, to="out.prof"):
    """The file, read back, and what the command said."""
    result = tickline("export", *arguments, "--to", "easy", "-o", to)
    assert result.status == 0, result.err
    return Reader(to), result.err
