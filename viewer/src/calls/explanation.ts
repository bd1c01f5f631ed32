// The evidence of `tickline why` for one call.

import { type Excess, PARTS, type TimePart, type Why } from "../api/calls";
import { type Child, element } from "../base/dom";
import { showAmount, showCount, showShare, showSize, showTime } from "../base/units";
import { faint, plainTable, section, swatch } from "./pieces";

const PART_WORDS: Record<TimePart, string> = {
  running: "running",
  blocked: "blocked",
  preempted: "preempted",
  gc: "collector pause",
  profiler: "held by tickline",
  unknown: "unknown",
};

export function makeParts(why: Why): HTMLElement {
  const parts = PARTS.map((part) => ({ part, ns: why[`${part}_ns`], colour: `var(--${part})` })).filter(
    ({ ns }) => ns,
  );
  const pieces = parts.map(({ ns, colour }) =>
    element("i", { style: { flexGrow: String(ns), background: colour } }),
  );
  const legend = parts.map(({ part, ns, colour }) =>
    element(
      "span",
      { dataset: { part } },
      swatch(colour),
      element(part === why.cause ? "strong" : "span", {}, `${showTime(ns)} ${PART_WORDS[part]}`),
      faint(` ${showShare(ns, why.duration_ns)}`),
    ),
  );
  return element(
    "div",
    { className: "calls-parts" },
    element("div", { className: "bar" }, ...pieces),
    element("div", { className: "legend" }, ...legend),
  );
}

/** Innermost first. */
function makeStack(names: string[]): HTMLElement {
  const [first = "no stack", ...callers] = names;
  return element(
    "span",
    { className: "calls-stack" },
    first,
    faint(callers.map((name) => ` ← ${name}`).join("")),
  );
}

function listExcesses(name: string, title: string, rows: Excess[], why: Why, isSlow: boolean): Child {
  const typical = (row: Excess): Child => faint(row.typical_ns ? showTime(row.typical_ns) : "none");
  const columns = [
    { title: "took", cell: (row: Excess) => showTime(row.total_ns) },
    ...(isSlow ? [{ title: "typically", cell: typical }] : []),
    {
      title: name === "children" ? "calls" : "samples",
      cell: (row: Excess) => showCount(row.calls ?? row.samples ?? 0),
    },
    {
      title: "in",
      isText: true,
      cell: (row: Excess) => element(row.name === why.culprit ? "strong" : "span", {}, row.name),
    },
  ];
  return !!rows.length && section(name, title, plainTable(columns, rows));
}

function listWaits({ waits }: Why): Child {
  const table = plainTable<Why["waits"][number]>(
    [
      { title: "took", cell: (wait) => showTime(wait.total_ns) },
      { title: "waits", cell: (wait) => showCount(wait.count) },
      { title: "in", isText: true, cell: (wait) => makeStack(wait.stack) },
    ],
    waits,
  );
  return !!waits.length && section("waits", "Blocked", table);
}

function listActivity(why: Why): Child {
  const size = (bytes: number | undefined, what: string): string =>
    bytes ? `${showSize(bytes)} ${what}` : "";
  const amount = (count: number | undefined, one: string, many?: string): string =>
    count ? showAmount(count, one, many) : "";
  const list = (...items: string[]): string => items.filter(Boolean).join(", ");
  const own = list(
    amount(why.allocations, "allocation"),
    size(why.allocated_bytes, "allocated"),
    size(why.read_bytes, "read"),
    size(why.written_bytes, "written"),
  );
  const grown = why.process;
  const process = list(
    amount(grown.minor_faults, "page fault"),
    amount(grown.major_faults, "page fault from disk", "page faults from disk"),
    size(grown.read_bytes, "read"),
    size(grown.written_bytes, "written"),
    size(grown.disk_read_bytes, "from disk"),
    size(grown.disk_written_bytes, "to disk"),
  );
  return (
    !!(own || process) &&
    section(
      "activity",
      "Memory and IO",
      own && element("div", {}, own),
      process && element("div", {}, faint("The whole process, at about that time: "), process),
    )
  );
}

export function makeEvidence(why: Why, isSlow: boolean): Child[] {
  return [
    why.cause !== "blocked" &&
      !!why.culprit_stack.length &&
      section("stack", "Culprit", makeStack(why.culprit_stack)),
    listWaits(why),
    listExcesses("children", "Spans inside it", why.children, why, isSlow),
    listExcesses("functions", "Sampled functions", why.functions, why, isSlow),
    listActivity(why),
  ];
}
