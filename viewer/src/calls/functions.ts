// The panel of functions: timed or sampled ones, and beside them the chosen one's durations.

import type { FunctionsReply, SampledReply, SampledRow, SpanRow } from "../api/calls";
import { selectionOf } from "../api/source";
import type { Context, Panel, Part } from "../base/context";
import { element, fill, notice } from "../base/dom";
import { matches } from "../base/search";
import { showAmount, showCount } from "../base/units";
import { makeLoader } from "./loader";
import { type Layout, LongTable } from "./long_table";
import { explain } from "./pieces";
import { describeSamples, sampledColumns, sampleNotes } from "./sampled_rows";
import { makeSitePane } from "./site_pane";
import { describeSpans, spanColumns, spanName, spanNotes } from "./span_rows";

const KIND_OPTION = "functions.of";

interface Listing<Reply, Row> {
  route: string;
  layout: Layout<Row>;
  /** Called with each new reply. */
  read(reply: Reply): { rows: Row[]; description: string; notes: string[] };
  name(row: Row): string;
  advice: string;
}

interface List extends Part {
  readonly description: HTMLElement;
}

function makeList<Reply extends { warnings: string[] }, Row>(
  context: Context,
  listing: Listing<Reply, Row>,
): List {
  const { store } = context;
  const table = new LongTable(store, listing.layout);
  const description = element("span", { className: "faint" });
  const message = element("div");
  const notes = element("footer", { className: "faint" });
  const root = element(
    "div",
    { className: "calls-list", dataset: { list: listing.route } },
    table.element,
    message,
    notes,
  );
  let all: ReturnType<typeof listing.read> | null = null;
  let found: Row[] = [];
  let searched: string | null = null;
  let warnings: string[] = [];
  let warnedOf = context.capture;

  function draw(): void {
    if (!all) return;
    const { search, range, threads } = store.state;
    if (search !== searched)
      found = search ? all.rows.filter((row) => matches(listing.name(row), search)) : all.rows;
    searched = search;
    const part = search ? `${showCount(found.length)} of ` : "";
    description.textContent = `${part}${showAmount(all.rows.length, "function")} · ${all.description}`;
    table.element.hidden = !found.length;
    if (found.length) fill(message);
    else if (all.rows.length) fill(message, notice("empty", `No name contains “${search}”`));
    else if (range || threads.length)
      fill(message, notice("empty", "Nothing starts in the selection", "Esc clears it."));
    else fill(message, notice("empty", "No functions were recorded", listing.advice));
    table.show(found);
  }
  function show(reply: Reply): void {
    all = listing.read(reply);
    searched = null;
    fill(notes, ...all.notes.map((note) => element("div", {}, note)));
    context.warn((warnings = reply.warnings));
    draw();
  }
  const load = makeLoader(context, root, listing.route, show, (error) => {
    all = null;
    table.element.hidden = true;
    for (const stale of [notes, description]) fill(stale);
    fill(message, notice("empty", "No figures", error.message));
  });
  function update(): void {
    // A capture that has grown starts the page's warnings anew.
    if (warnedOf !== context.capture) context.warn(warnings);
    warnedOf = context.capture;
    load(selectionOf(store.state));
    draw();
  }
  return { element: root, description, update };
}

function makeTimed(context: Context): { list: List; pane: Part } {
  const { store } = context;
  let last: FunctionsReply | undefined;
  const isChosen = (row: SpanRow): boolean => row.site === store.state.site;
  function goToWorst(row: SpanRow | undefined): void {
    if (row?.max_start_ns === undefined) return;
    const { site, max_thread: thread = 0, max_start_ns: start, max_ns: duration } = row;
    explain(context, { thread, site, start, duration, isFrame: false });
  }
  function choose(row: SpanRow, column: string): void {
    store.set({ site: row.site });
    if (column === "worst") goToWorst(row);
  }
  const columns = spanColumns(context, () => last?.self_ns ?? 0);
  const list = makeList<FunctionsReply, SpanRow>(context, {
    route: "functions",
    layout: { columns, option: "functions.sort", usualOrder: "total", isChosen, choose },
    read(reply) {
      last = reply;
      return { rows: reply.spans, description: describeSpans(reply), notes: spanNotes(reply) };
    },
    name: (row) => spanName(context, row),
    advice: "“tickline record -f PATTERN” times the functions that match.",
  });
  return { list, pane: makeSitePane(context, () => goToWorst(last?.spans.find(isChosen))) };
}

function makeSampled(context: Context): List {
  let whole = 0;
  return makeList<SampledReply, SampledRow>(context, {
    route: "sampled",
    layout: { columns: sampledColumns(() => whole), option: "functions.sampled-sort", usualOrder: "self" },
    read(reply) {
      whole = reply.samples?.cpu_ns ?? reply.samples?.count ?? 0;
      return {
        rows: reply.samples?.functions ?? [],
        description: describeSamples(reply),
        notes: sampleNotes(reply),
      };
    },
    name: (row) => row.name,
    advice: "“tickline record --sample 999” finds where the CPU's time goes.",
  });
}

export function makeFunctions(context: Context): Panel {
  const { store } = context;
  const { list: timed, pane } = makeTimed(context);
  const sampled = makeSampled(context);
  const kinds = Object.entries({ Timed: timed, Sampled: sampled }).map(([title, list]) => {
    const kind = title.toLowerCase();
    const onclick = (): void => store.setOption(KIND_OPTION, kind);
    return { list, button: element("button", { dataset: { kind }, onclick }, title) };
  });
  const toolbar = element(
    "div",
    { className: "toolbar" },
    ...kinds.map(({ button }) => button),
    timed.description,
    sampled.description,
  );
  const lists = element("div", { className: "calls-lists" }, toolbar, timed.element, sampled.element);

  function update(): void {
    const { has, threads } = context.capture.facts;
    const hasSpans = has.marks || threads.some((thread) => thread.has_spans);
    const shown =
      has.samples && (!hasSpans || store.state.options[KIND_OPTION] === "sampled") ? sampled : timed;
    for (const { list, button } of kinds) {
      list.element.hidden = list.description.hidden = list !== shown;
      button.hidden = !hasSpans || !has.samples;
      button.ariaPressed = String(list === shown);
    }
    pane.element.hidden = shown !== timed || !store.state.site;
    shown.update();
    if (!pane.element.hidden) pane.update();
  }
  const root = element("div", { className: "calls-functions" }, lists, pane.element);
  return { id: "functions", title: "Functions", element: root, update };
}
