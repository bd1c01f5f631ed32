// The search field. Every part follows its text; the list under it leads to the worst calls of what matches.

import type { FunctionsReply, SpanRow } from "../api/calls";
import { oneAtATime, queryOf, selectionOf } from "../api/source";
import type { Context, Part } from "../base/context";
import { element, fill } from "../base/dom";
import { isForOthers } from "../base/keys";
import { matches } from "../base/search";
import { showAmount, showTime } from "../base/units";

const MOST_MATCHES = 12;

export function makeSearch(context: Context): Part {
  const { store } = context;
  const list = element("ul", { role: "listbox", hidden: true });
  const field = element("input", {
    type: "search",
    placeholder: "Search functions and zones  /",
    ariaLabel: "Search",
    spellcheck: false,
    oninput: () => {
      chosen = 0;
      store.set({ search: field.value });
    },
    onfocus: update,
    onblur: update,
    onkeydown: steer,
  });
  const root = element("div", { className: "search" }, field, list);
  const run = oneAtATime(root, () => undefined);
  let asked = "";
  let rows: SpanRow[] = [];
  let found: SpanRow[] = [];
  let chosen = 0;

  const nameOf = (row: SpanRow): string => row.label ?? context.capture.site(row.site).name;

  function goToWorst(row: SpanRow | undefined): void {
    field.blur();
    if (!row) return;
    const { site, max_thread: thread, max_start_ns: start, max_ns: duration } = row;
    store.set({ site });
    if (thread === undefined || start === undefined) return;
    store.goTo({ thread, site, start, duration, isFrame: false });
    store.set({ panel: "details" });
  }

  function steer(event: KeyboardEvent): void {
    if (event.key === "Enter") goToWorst(found[chosen]);
    if (event.key === "Escape") field.blur();
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (step === undefined || !found.length) return;
    event.preventDefault();
    chosen = (chosen + step) % found.length;
    show();
  }

  function show(): void {
    found = rows.filter((row) => matches(nameOf(row), store.state.search)).slice(0, MOST_MATCHES);
    list.hidden = !found.length || document.activeElement !== field;
    const items = found.map((row, place) =>
      element(
        "li",
        { role: "option", ariaSelected: String(place === chosen), onpointerdown: () => goToWorst(row) },
        element("span", {}, nameOf(row)),
        element(
          "span",
          { className: "faint" },
          `${showAmount(row.calls, "call")}, worst ${showTime(row.max_ns)}`,
        ),
      ),
    );
    fill(list, ...items);
  }

  function update(): void {
    if (field.value !== store.state.search) field.value = store.state.search;
    show();
    const selection = selectionOf(store.state);
    const question = `${context.capture.facts.version} ${queryOf(selection)}`;
    if (document.activeElement !== field || asked === question) return;
    asked = question;
    run(async () => {
      const reply = await context.source<FunctionsReply>("functions", selection);
      rows = reply.spans.filter((row) => row.calls).sort((a, b) => b.total_ns - a.total_ns);
      show();
    });
  }

  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isForOthers(event)) return;
    event.preventDefault();
    field.select();
  });
  return { element: root, update };
}
