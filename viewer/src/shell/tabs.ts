// The panels under the timeline, one in sight at a time.

import type { Context, Panel, Part } from "../base/context";
import { element } from "../base/dom";
import { isForOthers } from "../base/keys";
import { makeSelectionChips } from "./selection";

export function makeTabs(context: Context, panels: Panel[]): Part {
  const { store } = context;
  const tabs = panels.map(({ id, title }) =>
    element(
      "button",
      { role: "tab", dataset: { panel: id }, onclick: () => store.set({ panel: id }) },
      title,
    ),
  );
  const chips = makeSelectionChips(context);
  const root = element(
    "section",
    { className: "panels" },
    element("nav", { role: "tablist" }, ...tabs, chips.element),
    ...panels.map((panel) => Object.assign(panel.element, { role: "tabpanel", id: panel.id })),
  );
  addEventListener("keydown", (event) => {
    const panel = panels[Number(event.key) - 1];
    if (panel && !isForOthers(event)) store.set({ panel: panel.id });
  });

  function update(): void {
    const shown = panels.find((panel) => panel.id === store.state.panel) ?? panels[0];
    for (const panel of panels) panel.element.hidden = panel !== shown;
    for (const tab of tabs) tab.ariaSelected = String(tab.dataset.panel === shown?.id);
    chips.update();
    shown?.update();
  }
  return { element: root, update };
}
