// Small things that several of these panels show.

import type { CallPlace } from "../api/calls";
import type { Site } from "../api/capture";
import { siteColour } from "../base/colours";
import type { Context } from "../base/context";
import { type Child, element } from "../base/dom";
import type { CallRef } from "../base/store";
import { showCount } from "../base/units";

export function callRef(call: CallPlace, isFrame = false): CallRef {
  return { thread: call.thread, site: call.site, start: call.start_ns, duration: call.duration_ns, isFrame };
}

export function explain({ store }: Context, call: CallRef): void {
  store.goTo(call);
  store.set({ panel: "details" });
}

export function swatch(colour: string): HTMLElement {
  return element("i", { className: "calls-swatch", style: { background: colour } });
}

export function siteSwatch(site: Site): HTMLElement {
  return swatch(siteColour(site));
}

export function showThread({ capture }: Context, id: number): string {
  const thread = capture.thread(id);
  return thread.tid ? `${thread.name || "thread"} (${thread.tid})` : "";
}

export function showSource(site: Site): string {
  return [site.file, site.line].filter(Boolean).join(":");
}

export function showRatio(duration: number, median: number): string {
  const times = duration / Math.max(median, 1);
  return `${times >= 10 ? showCount(Math.round(times)) : times.toFixed(times < 1 ? 2 : 1)}×`;
}

export function faint(...children: Child[]): HTMLElement {
  return element("span", { className: "faint" }, ...children);
}

export function section(name: string, title: string, ...children: Child[]): HTMLElement {
  return element("section", { dataset: { section: name } }, element("h3", {}, title), ...children);
}

export interface PlainColumn<Row> {
  title: string;
  cell: (row: Row) => Child | Child[];
  isText?: boolean;
  /** Text that is short, and takes no spare room. */
  isLabel?: boolean;
}

/** For a few rows. With `choose`, they can be clicked. */
export function plainTable<Row>(
  columns: PlainColumn<Row>[],
  rows: Row[],
  choose?: (row: Row) => void,
): HTMLTableElement {
  const kind = (column: PlainColumn<Row>): { className: string } => ({
    className: column.isText ? "text" : column.isLabel ? "label" : "",
  });
  const lines = rows.map((row) => {
    const line = element("tr", {}, ...columns.map((c) => element("td", kind(c), ...[c.cell(row)].flat())));
    if (!choose) return line;
    line.tabIndex = 0;
    line.onclick = () => choose(row);
    line.onkeydown = (event) => void (event.key === "Enter" && event.target === line && choose(row));
    return line;
  });
  const titles = columns.map((column) => element("th", kind(column), column.title));
  return element(
    "table",
    { className: "calls-plain" },
    columns.some((column) => column.title) && element("thead", {}, element("tr", {}, ...titles)),
    element("tbody", {}, ...lines),
  );
}
