// Keeps the state in the URL's fragment, so that the address restores the view.

import { type CallRef, initialState, type Range, type State, type Store } from "../base/store";

// Browsers limit how often the address may change.
const SETTLE_MS = 150;

function numbers(text: string | null): number[] {
  const list = text ? text.split("_").map(Number) : [];
  return list.every((number) => Number.isSafeInteger(number) && number >= 0) ? list : [];
}

function readRange(text: string | null): Range | null {
  const [since = 0, until = 0] = numbers(text);
  return since < until ? { since, until } : null;
}

function readCall(text: string | null): CallRef | null {
  const [thread = 0, site = 0, start = 0, duration = 0, isFrame = 0] = numbers(text);
  return site ? { thread, site, start, duration, isFrame: !!isFrame } : null;
}

function readState(): State {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    view: readRange(fields.get("view")),
    range: readRange(fields.get("range")),
    threads: numbers(fields.get("threads")),
    call: readCall(fields.get("call")),
    site: numbers(fields.get("site"))[0] ?? 0,
    search: fields.get("search") ?? "",
    panel: fields.get("panel") ?? "",
    options: Object.fromEntries([...fields].filter(([key]) => !(key in initialState))),
  };
}

function spellState({ view, range, threads, call, site, search, panel, options }: Readonly<State>): string {
  const list = (...items: number[]): string => items.map(Math.round).join("_");
  const fields = {
    view: view && list(Math.max(0, view.since), view.until),
    range: range && list(Math.max(0, range.since), range.until),
    threads: list(...threads),
    call: call && list(call.thread, call.site, call.start, call.duration, +call.isFrame),
    site: site && String(site),
    search,
    panel,
    ...options,
  };
  const given = Object.entries(fields).filter((field): field is [string, string] => !!field[1]);
  return new URLSearchParams(given).toString();
}

export function keepInAddress(store: Store): void {
  store.set(readState());
  addEventListener("hashchange", () => store.set(readState()));
  let timer = 0;
  store.watchAll(() => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", `#${spellState(store.state)}`), SETTLE_MS);
  });
}
