"""Reads pprof profiles with Google's protobuf library, which is told just the fields' numbers and types."""

import gzip
from collections import Counter, namedtuple

from support.programs import need_module

Sample = namedtuple("Sample", "stack locations values labels")

# Fields count from 1. A capital letter names a message, and a star means repeated.
PPROF = {
    "Profile": "sample_type:*ValueType sample:*Sample mapping:*Mapping location:*Location function:*Function "
               "string_table:*string drop_frames keep_frames time_nanos duration_nanos period_type:ValueType "
               "period comment:*int64 default_sample_type",
    "ValueType": "type unit",
    "Sample": "location_id:*uint64 value:*int64 label:*Label",
    "Label": "key str num num_unit",
    "Mapping": "id memory_start:uint64 memory_limit:uint64 file_offset filename build_id",
    "Location": "id mapping_id address:uint64 line:*Line",
    "Line": "function_id line",
    "Function": "id name system_name filename start_line",
}


def message_class(schema):
    """The class of the schema's first message."""
    descriptors = need_module("google.protobuf", "descriptor_pb2")
    factory = need_module("google.protobuf", "message_factory")
    first = next(iter(schema))
    file = descriptors.FileDescriptorProto(name=f"{first}.proto", package=first.lower(), syntax="proto3")
    for name, fields in schema.items():
        message = file.message_type.add(name=name)
        for number, text in enumerate(fields.split(), 1):
            field_name, _, kind = text.partition(":")
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if "*" in kind else field.LABEL_OPTIONAL
            kind = kind.lstrip("*") or "int64"
            if kind in schema:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{file.package}.{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    return factory.GetMessages([file])[f"{file.package}.{first}"]


def by_id(messages):
    found = {message.id: message for message in messages}
    assert len(found) == len(messages) and 0 not in found
    return found


class Profile:
    """A sample's stack is its functions' names, outermost first. Its locations are innermost first."""

    def __init__(self, gzipped):
        content = gzip.decompress(gzipped)
        self.size = len(content)
        self.raw = message_class(PPROF).FromString(content)
        self.strings = list(self.raw.string_table)
        assert self.strings[0] == ""
        self.types = [self.strings[kind.type] for kind in self.raw.sample_type]
        self.comments = [self.strings[index] for index in self.raw.comment]
        self.mappings = by_id(self.raw.mapping)
        self.functions = by_id(self.raw.function)
        self.locations = by_id(self.raw.location)
        assert all(place.mapping_id in (0, *self.mappings) for place in self.locations.values())
        self.names = {key: [self.strings[self.functions[line.function_id].name] for line in place.line]
                      for key, place in self.locations.items()}
        self.samples = [self.sample(sample) for sample in self.raw.sample]

    def sample(self, sample):
        assert len(sample.value) == len(self.types)
        ids = list(sample.location_id)
        stack = [name for key in ids for name in self.names[key]][::-1]
        labels = {self.strings[label.key]: self.strings[label.str] or label.num for label in sample.label}
        return Sample(stack, ids, dict(zip(self.types, sample.value)), labels)

    def total(self, kind, **labels):
        return sum(sample.values[kind] for sample in self.samples if labels.items() <= sample.labels.items())

    def flat(self, kind):
        """By innermost function."""
        sums = Counter()
        for sample in self.samples:
            sums[sample.stack[-1]] += sample.values[kind]
        return sums
