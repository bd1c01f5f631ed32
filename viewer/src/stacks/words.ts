// How the amounts of a tree are put into words.

import type { Name, WeightName } from "../api/stacks";
import { element } from "../base/dom";
import { showTooltip } from "../base/tooltip";
import { showAmount, showCount, showShare, showSize, showTime } from "../base/units";
import type { Shown } from "./loader";
import type { Branch } from "./tree";

export const weightWords: Record<WeightName, { title: string; event: string; meaning: string }> = {
  samples: { title: "Samples", event: "sample", meaning: "Time on the CPU" },
  spans: { title: "Spans", event: "call", meaning: "Time in hooked functions and zones" },
  blocked: { title: "Blocked", event: "wait", meaning: "Time spent waiting" },
  allocations: { title: "Allocations", event: "allocation", meaning: "Bytes allocated" },
};

export const kindWords: Record<Name["kind"], string> = {
  code: "",
  kernel: "kernel",
  jit: "JIT",
  cut: "unknown callers",
  type: "managed type",
};

export function showWeight({ tree }: Shown, amount: number): string {
  return { ns: showTime, bytes: showSize, events: showCount }[tree.unit](amount);
}

/** A call whose end was not seen lasted at least so long. */
export function showTotal(shown: Shown, branch: Branch): string {
  return `${branch.unfinished ? "≥ " : ""}${showWeight(shown, branch.total)}`;
}

export function showChange(shown: Shown, old: number, now: number): string {
  return now === old ? "0" : `${now > old ? "+" : "−"}${showWeight(shown, Math.abs(now - old))}`;
}

export function showGrowth(old: number, now: number): string {
  if (old === now) return "same";
  if (!old || !now) return old ? "gone" : "new";
  return `${now > old ? "+" : "−"}${showShare(Math.abs(now - old), old)}`;
}

/** A function's module, and what kind of code it is. */
export function showPlace({ module, kind, inlined }: Name): string {
  const isSaid = module === `[${kind}]`;
  return [module, !isSaid && kindWords[kind], inlined && "inlined"].filter(Boolean).join(" · ");
}

export function showSum(shown: Shown): string {
  const { root, unit } = shown.tree;
  const events = showAmount(root.count, weightWords[shown.choice.weight.name].event);
  const total = showWeight(shown, root.total);
  if (root.old)
    return `${showWeight(shown, root.old.total)} → ${total} (${showGrowth(root.old.total, root.total)})`;
  return unit === "events" ? events : `${total} in ${events}`;
}

function figuresOf(shown: Shown, branch: Branch): string[][] {
  const row = (label: string, text: string, now: number, old: number | undefined): string[] =>
    old === undefined
      ? [label, text, showShare(now, shown.tree.root.total)]
      : [label, `${showWeight(shown, old)} → ${text}`, showGrowth(old, now)];
  const total = showTotal(shown, branch);
  // From the bottom, a total is the self time of the function that the path starts with.
  if (shown.choice.from === "bottom") return [row("Self", total, branch.total, branch.old?.total)];
  return [
    row("Total", total, branch.total, branch.old?.total),
    row("Self", showWeight(shown, branch.self), branch.self, branch.old?.self),
  ];
}

export function describe(pointer: MouseEvent, shown: Shown, branch: Branch): void {
  const faint = (text = ""): HTMLElement | "" => text && element("span", { className: "faint" }, text);
  const cells = figuresOf(shown, branch).flatMap((row) => row.map((text) => element("span", {}, text)));
  let first = branch;
  while (first.depth > 1 && first.parent) first = first.parent;
  showTooltip(
    pointer,
    branch.name.text,
    faint(branch.name.symbol),
    faint(showPlace(branch.name)),
    shown.choice.from === "bottom" &&
      first !== branch &&
      faint(`${first.name.text}, when reached through here`),
    element("div", { className: "stacks-figures" }, ...cells),
    !branch.old && faint(showAmount(branch.count, weightWords[shown.choice.weight.name].event)),
  );
}
