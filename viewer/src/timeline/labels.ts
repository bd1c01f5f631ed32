// The column of names beside the blocks that are in sight.

import type { Store } from "../base/store";
import { element } from "../base/dom";
import type { Folds } from "./folds";
import { type Block, LABEL_HEIGHT, PADDING, placedLanes } from "./layout";

function selectThread(store: Store, thread: number, adds: boolean): void {
  const { threads } = store.state;
  const others = threads.filter((other) => other !== thread);
  const wasSelected = others.length < threads.length;
  if (adds) store.set({ threads: wasSelected ? others : [...others, thread] });
  else store.set({ threads: wasSelected && !others.length ? [] : [thread] });
}

function captionsOf(block: Block): [text: string, top: number][] {
  return placedLanes(block).flatMap(([{ caption, height }, top]): [string, number][] => {
    const below = Math.max(top, LABEL_HEIGHT - PADDING);
    return caption && caption !== block.title && top + height - below >= 14 ? [[caption, below]] : [];
  });
}

function labelOf(block: Block, store: Store, folds: Folds): HTMLElement {
  const { key, kind, title, note, isOpen, thread } = block;
  const fold = (): void => folds.toggle(key);
  const name = element(
    thread ? "button" : "span",
    {
      className: "name",
      title: thread ? `${title}\nClick to select; with Shift to add` : title,
      ariaPressed: thread ? String(store.state.threads.includes(thread)) : null,
      onclick: thread
        ? (event) => selectThread(store, thread, event.shiftKey || event.ctrlKey)
        : isOpen === undefined
          ? null
          : fold,
    },
    title,
  );
  const arrow =
    isOpen === undefined
      ? element("span", { className: "fold" })
      : element("button", {
          className: "fold",
          ariaLabel: `Fold ${title}`,
          ariaExpanded: String(isOpen),
          onclick: fold,
        });
  return element(
    "div",
    {
      className: `label ${kind}`,
      style: { top: `${block.top}px`, height: `${block.height}px` },
      dataset: { key },
    },
    element("div", { className: "title" }, arrow, name, element("span", { className: "faint" }, note)),
    ...captionsOf(block).map(([text, top]) =>
      element("div", { className: "caption", style: { top: `${top}px` } }, text),
    ),
  );
}

/** Returns a function that shows the labels. A label that has not changed stays, so that a click on it
 * survives a redraw. */
export function makeLabels(column: HTMLElement, store: Store, folds: Folds): (blocks: Block[]) => void {
  let shown = new Map<string, HTMLElement>();
  return (blocks) => {
    const before = shown;
    shown = new Map(
      blocks.map((block) => {
        const isSelected = store.state.threads.includes(block.thread ?? 0);
        const look = JSON.stringify([{ ...block, lanes: captionsOf(block), pauses: 0 }, isSelected]);
        return [look, before.get(look) ?? labelOf(block, store, folds)];
      }),
    );
    for (const [look, label] of before) if (!shown.has(look)) label.remove();
    let previous: HTMLElement | undefined;
    for (const label of shown.values()) {
      if (!label.isConnected) column.insertBefore(label, previous ? previous.nextSibling : column.firstChild);
      previous = label;
    }
  };
}
