// The rest of the report for the selection, as plain tables.

import type { Item, ReportReply } from "../api/report";
import { selectionOf } from "../api/source";
import type { Context, Panel } from "../base/context";
import { type Child, element, fill, notice } from "../base/dom";
import { showCount, showMoment, showSize, showTime } from "../base/units";
import { makeLoader } from "./loader";
import { faint, plainTable, section } from "./pieces";

const MOST_ROWS = 20;

/** `show` is for numbers; a column without it holds text. */
type Field = [key: string, title: string, show?: (value: number, item: Item) => string];

const showNumber = (value: number): string =>
  value.toLocaleString("en-US", Number.isInteger(value) ? {} : { maximumSignificantDigits: 6 });

/** The counters that the recorder polls have their units in their names. */
function showReading(value: number, { category, name }: Item): string {
  const unit = category === "process" || category === "system" ? String(name).split("_").pop() : "";
  return (unit === "ns" ? showTime : unit === "bytes" ? showSize : showNumber)(value);
}

const READINGS: Field[] = [
  ["count", "readings", showCount],
  ["min", "least", showReading],
  ["max", "most", showReading],
  ["last", "last", showReading],
];
const IO: Field[] = [
  ["total_ns", "time", showTime],
  ["max_ns", "worst", showTime],
  ["read_bytes", "read", showSize],
  ["written_bytes", "written", showSize],
  ["syncs", "syncs", showCount],
  ["errors", "errors", showCount],
  ["unfinished", "never returned", showCount],
  ["path", "path"],
];
const LOCKS: Field[] = [
  ["total_ns", "waited", showTime],
  ["count", "waits", showCount],
  ["max_ns", "worst", showTime],
  ["max_start_ns", "at", showMoment],
  ["lock", "lock"],
  ["waiter", "chief waiter"],
  ["holder", "chief holder"],
];
const HEAP: Field[] = [
  ["allocations", "allocations", showCount],
  ["bytes", "allocated", showSize],
  ["peak_bytes", "at the peak", showSize],
  ["leaked_bytes", "leaked", showSize],
  ["unknown_bytes", "fate unknown", showSize],
  ["name", "where"],
];
const GC: Field[] = [
  ["generation", "generation", showCount],
  ["collections", "collections", showCount],
  ["pauses", "pauses", showCount],
  ["pause_ns", "paused", showTime],
  ["p50_pause_ns", "median", showTime],
  ["max_pause_ns", "longest", showTime],
];
const FRAMES: Field[] = [
  ["count", "frames", showCount],
  ["p50_ns", "median", showTime],
  ["p99_ns", "p99", showTime],
  ["max_ns", "slowest", showTime],
  ["name", "name"],
];

function makeTable(name: string, title: string, items: Item[] | undefined, fields: Field[]): Child {
  if (!items?.length) return null;
  const columns = fields
    .filter(([key]) => items.some((item) => item[key] !== undefined && item[key] !== ""))
    .map(([key, heading, show]) => ({
      title: heading,
      isText: !show,
      cell(item: Item): string {
        const value = item[key] ?? "";
        if (typeof value === "number" && show) return show(value, item);
        return typeof value === "string" ? value : JSON.stringify(value);
      },
    }));
  const rest =
    items.length > MOST_ROWS &&
    faint(`and ${showCount(items.length - MOST_ROWS)} more; “tickline report -n 0” shows all`);
  return section(name, title, plainTable(columns, items.slice(0, MOST_ROWS)), rest);
}

function makeTables({
  frames,
  gc,
  heap,
  locks,
  io,
  counters,
  values,
  instants,
  messages,
  refused,
}: ReportReply): Child[] {
  return [
    makeTable("refused", "Could not be hooked, so callers get the time", refused, [
      ["name", "name"],
      ["module", "module"],
      ["reason", "reason"],
    ]),
    makeTable("frames", "Frames", frames, FRAMES),
    makeTable("gc", "Garbage collection", gc?.generations, GC),
    makeTable(
      "heap",
      heap?.["partial"] ? "Heap; events are missing, so the true peak is unknown" : "Heap",
      heap && [{ ...heap, name: "everywhere" }, ...(heap.sites ?? [])],
      HEAP,
    ),
    makeTable(
      "locks",
      "Contended locks",
      locks?.map((lock) => ({
        ...lock,
        lock: lock["path"] ?? lock["address"],
        waiter: lock.waiters[0]?.stack[0],
        holder: lock.holders[0]?.stack[0],
      })),
      LOCKS,
    ),
    makeTable("io", "IO", io && [{ ...io, path: "all" }, ...(io.paths ?? [])], IO),
    makeTable("values", "Values", values, [...READINGS, ["name", "name"], ["function", "of"]]),
    makeTable("instants", "Events", instants, [
      ["count", "count", showCount],
      ["first_ns", "first", showMoment],
      ["last_ns", "last", showMoment],
      ["name", "name"],
    ]),
    makeTable("messages", "Messages", messages, [
      ["time_ns", "at", showMoment],
      ["severity", "severity"],
      ["domain", "domain"],
      ["text", "text"],
    ]),
    makeTable("counters", "Counters", counters, [
      ...READINGS,
      ["pid", "pid", String],
      ["category", "category"],
      ["name", "name"],
    ]),
  ];
}

export function makeSummary(context: Context): Panel {
  const root = element("div", { className: "calls-scroller" });
  function show(report: ReportReply): void {
    context.warn(report.warnings);
    const tables = makeTables(report);
    const advice =
      "Frames, counters, values, messages, collections, the heap, locks and IO would be listed here.";
    fill(
      root,
      tables.some(Boolean)
        ? element("div", { className: "calls-summary" }, ...tables)
        : notice("empty", "Nothing else was recorded here", advice),
    );
  }
  const load = makeLoader(context, root, "report", show, (error) =>
    fill(root, notice("empty", "No summary", error.message)),
  );
  return {
    id: "summary",
    title: "Summary",
    element: root,
    update: () => load(selectionOf(context.store.state)),
  };
}
