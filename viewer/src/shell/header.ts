// The bar on top: what was recorded, and the controls of the whole page.

import type { Context, Part } from "../base/context";
import { element } from "../base/dom";
import { isForOthers } from "../base/keys";
import { showAmount, showTime } from "../base/units";
import { makeHelp } from "./help";
import { makeSearch } from "./search";

export function makeHeader(context: Context, switchTheme: () => void): Part {
  const command = element("span", { className: "command" });
  const facts = element("span", { className: "facts faint" });
  const live = element("span", { className: "live" }, "recording");
  const search = makeSearch(context);
  const help = makeHelp();
  const root = element(
    "header",
    {},
    element("strong", { className: "brand" }, "tickline"),
    command,
    facts,
    live,
    search.element,
    element("button", { id: "theme", title: "Light or dark (T)", onclick: switchTheme }, "◐"),
    element("button", { id: "help", title: "Mouse and keyboard (?)", onclick: () => help.showModal() }, "?"),
    help,
  );
  addEventListener("keydown", (event) => {
    if (isForOthers(event)) return;
    if (event.key.toLowerCase() === "t") switchTheme();
    if (event.key === "?" && !help.open) help.showModal();
  });

  function update(): void {
    const capture = context.capture.facts;
    document.title = `${capture.file} · tickline`;
    command.title = command.textContent = capture.command || capture.file;
    const threads = new Set(capture.threads.map((thread) => thread.tid)).size;
    facts.textContent = `${showTime(capture.duration_ns)} · ${showAmount(threads, "thread")}`;
    live.hidden = !capture.live;
    search.update();
  }
  return { element: root, update };
}
