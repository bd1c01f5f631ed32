// Says which range and threads the panels cover, and lets the user drop either.

import type { Context, Part } from "../base/context";
import { element, fill } from "../base/dom";
import { showAmount, showMoment, showTime } from "../base/units";

export function makeSelectionChips(context: Context): Part {
  const root = element("div", { className: "selection" });
  const chip = (text: string, drop: () => void): HTMLElement =>
    element("button", { className: "chip", title: "Clear", onclick: drop }, text, " ✕");
  let shown = "";

  function update(): void {
    const { store, capture } = context;
    const { range, threads } = store.state;
    const time = range && `${showTime(range.until - range.since)} from ${showMoment(range.since)}`;
    const [first] = threads;
    const who =
      threads.length > 1 ? showAmount(threads.length, "thread") : first && capture.thread(first).name;
    if (shown === (shown = JSON.stringify([time, who]))) return;
    fill(
      root,
      !time && !who && element("span", { className: "faint" }, "Whole capture"),
      time && chip(time, () => store.set({ range: null })),
      !!who && chip(who, () => store.set({ threads: [] })),
    );
  }
  return { element: root, update };
}
