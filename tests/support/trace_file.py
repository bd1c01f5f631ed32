"""Reads Perfetto's traces through protoc, and Chrome's through json, into one shape. PERFETTO_PROTO may name
Perfetto's own perfetto_trace.proto, to use instead of the few fields in tests/export."""

import ast
import json
import os
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Optional

from support.programs import ROOT, need

Message = dict[str, Any]
REPEATED = {"packet", "debug_annotations", "array_values", "frame_ids"}


class Event(NamedTuple):
    category: str
    name: str
    tid: int
    start: int
    duration: Optional[int]
    arguments: dict[str, Any]


@dataclass
class Trace:
    threads: dict[int, str] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    counters: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    stacks: list[list[str]] = field(default_factory=list)  # one a sample, innermost first
    flows: dict[int, list[Event]] = field(default_factory=dict)  # by id, the events at its two ends

    def of(self, *categories: str, name: Optional[str] = None) -> list[Event]:
        return [event for event in self.events if event.category in categories and name in (None, event.name)]


def scalar(text: str) -> Any:
    if text.startswith('"'):
        return ast.literal_eval("b" + text).decode()
    if text in ("true", "false") or text.lstrip("-").isdigit():
        return json.loads(text)
    return text if text.isupper() else float(text)


def decode(path: Path) -> list[Message]:
    schema = Path(os.environ.get("PERFETTO_PROTO", ROOT / "tests/export/trace_schema.proto"))
    command = [need("protoc"), "--decode=perfetto.protos.Trace", f"-I{schema.parent}", str(schema)]
    result = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True, timeout=60)
    stack: list[tuple[str, Message]] = [("", {"packet": []})]
    for line in map(str.strip, result.stdout.decode().splitlines()):
        if line == "}":
            stack.pop()
            continue
        key, _, rest = line.partition(" ")
        key, (owner, message) = key.rstrip(":"), stack[-1]
        assert not key.isdigit(), f"{owner} has no field {key}"
        value = {} if rest == "{" else scalar(rest)
        if key in REPEATED or owner == "interned_data":
            message.setdefault(key, []).append(value)
        else:
            message[key] = value
        if rest == "{":
            stack.append((key, value))
    return list(stack[0][1]["packet"])


def annotated(annotation: Message) -> Any:
    ((key, value),) = (item for item in annotation.items() if item[0] != "name_iid")
    if key == "array_values":
        return [annotated(element) for element in value]
    return hex(value) if key == "pointer_value" else value


def read_perfetto(path: Path) -> Trace:
    trace = Trace()
    tables: dict[str, dict[int, Message]] = defaultdict(dict)
    tracks: dict[int, Message] = {}
    for number, packet in enumerate(decode(path)):
        assert packet["sequence_flags"] == (2 if number else 1)
        for table, entries in packet.get("interned_data", {}).items():
            tables[table].update((entry["iid"], entry) for entry in entries)
        if track := packet.get("track_descriptor"):
            thread = track.get("thread")
            tid = tracks[track["parent_uuid"]]["tid"] if "parent_uuid" in track else 0
            tracks[track["uuid"]] = dict(track, tid=thread["tid"] if thread else tid, open=[], now=0)
            if thread:
                trace.threads[thread["tid"]] = thread.get("thread_name", "")
        elif sample := packet.get("perf_sample"):
            frames = [tables["frames"][i] for i in tables["callstacks"][sample["callstack_iid"]]["frame_ids"]]
            assert all(frame["mapping_id"] in tables["mappings"] for frame in frames)
            names = [tables["function_names"][frame["function_name_id"]]["str"] for frame in frames]
            trace.stacks.append(names[::-1])
        else:
            event = packet["track_event"]
            take_event(trace, tables, tracks[event["track_uuid"]], event, packet["timestamp"])
    assert not any(track["open"] for track in tracks.values())
    return trace


def take_event(trace: Trace, tables: dict[str, Any], track: Message, event: Message, time: int) -> None:
    if event["type"] == "TYPE_COUNTER":
        assert "counter" in track
        trace.counters[track["name"]].append(event.get("counter_value", event.get("double_counter_value")))
        return
    if event["type"] != "TYPE_INSTANT":
        assert time >= track["now"], "sorting by time would pair these slices differently"
        track["now"] = time
    if event["type"] == "TYPE_SLICE_BEGIN":
        track["open"].append((event, time))
        return
    first, start = track["open"].pop() if event["type"] == "TYPE_SLICE_END" else (event, time)
    arguments = {tables["debug_annotation_names"][annotation["name_iid"]]["name"]: annotated(annotation)
                 for annotation in event.get("debug_annotations", [])}
    trace.events.append(Event(tables["event_categories"][first["category_iids"]]["name"],
                              tables["event_names"][first["name_iid"]]["name"], track["tid"], start,
                              None if first is event else time - start, arguments))
    if "flow_ids" in event or "terminating_flow_ids" in event:
        join_flow(trace, event.get("flow_ids") or event["terminating_flow_ids"], "flow_ids" in event)


def join_flow(trace: Trace, flow: int, begins: bool) -> None:
    """The last event is one end of the flow."""
    ends = trace.flows.setdefault(flow, [])
    assert len(ends) == (0 if begins else 1)
    ends.append(trace.events[-1])


def floats(value: Any) -> Any:
    if isinstance(value, list):
        return [floats(element) for element in value]
    return float(value) if isinstance(value, Decimal) else value


def read_chrome(path: Path) -> Trace:
    root = json.loads(path.read_text(encoding="utf-8"), parse_float=Decimal, parse_constant=int)
    trace = Trace()
    begun: dict[str, Event] = {}
    for item in root["traceEvents"]:
        arguments = {name: floats(value) for name, value in item.get("args", {}).items()}
        event = Event(item.get("cat"), item["name"], item["tid"], int(item["ts"] * 1000), None, arguments)
        if item["ph"] == "M" and item["name"] == "thread_name":
            trace.threads[item["tid"]] = arguments["name"]
        elif item["ph"] == "C":
            trace.counters[item["name"]].append(arguments["value"])
        elif item["ph"] == "b":
            begun[item["id"]] = event
        elif item["ph"] == "e":
            first = begun.pop(item["id"])
            trace.events.append(first._replace(duration=event.start - first.start))
        elif item["ph"] == "X":
            trace.events.append(event._replace(duration=int(item["dur"] * 1000)))
        elif item["ph"] == "i":
            trace.events.append(event)
        elif item["ph"] in "sf":
            bound = trace.events[-1]
            assert (bound.tid, bound.start, bound.duration) == (event.tid, event.start, 0)
            assert item["name"] == "wake" and item.get("bp") == ("e" if item["ph"] == "f" else None)
            join_flow(trace, item["id"], item["ph"] == "s")
    assert not begun
    for sample in root["samples"]:
        frames = [root["stackFrames"][str(sample["sf"])]]
        while "parent" in frames[-1]:
            frames.append(root["stackFrames"][frames[-1]["parent"]])
        trace.stacks.append([frame["name"] for frame in frames])
    return trace
