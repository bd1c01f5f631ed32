// The figures beside each name in the call tree.

import { element } from "../base/dom";
import { showCount, showShare } from "../base/units";
import type { Shown } from "./loader";
import type { Branch } from "./tree";
import { showChange, showGrowth, showTotal, showWeight, weightWords } from "./words";

export interface Column {
  title: string;
  cell(branch: Branch): HTMLElement;
}

function plain(className: string, title: string, text: (branch: Branch) => string): Column {
  return { title, cell: (branch) => element("span", { className, role: "gridcell" }, text(branch)) };
}

/** A cell with a bar behind its text. `part` is from 0 to 1. */
function barred(className: string, text: string, part: number): HTMLElement {
  const cell = element("span", { className: `bar ${className}`, role: "gridcell" }, text);
  cell.style.setProperty("--share", `${100 * Math.min(part, 1)}%`);
  return cell;
}

function differenceColumns(shown: Shown): Column[] {
  const { root } = shown.tree;
  const most = Math.max(root.total, root.old?.total ?? 0);
  const change = (title: string, key: "total" | "self"): Column => ({
    title,
    cell: (branch) => {
      const [old, now] = [branch.old?.[key] ?? 0, branch[key]];
      const text = old || now ? showChange(shown, old, now) : "";
      return barred(now > old ? "more" : now < old ? "less" : "", text, Math.abs(now - old) / most);
    },
  });
  return [
    plain("old", "Baseline", ({ old }) => showWeight(shown, old?.total ?? 0)),
    plain("total", "Now", (branch) => showTotal(shown, branch)),
    change("Change", "total"),
    plain("growth faint", "", ({ old, total }) => showGrowth(old?.total ?? 0, total)),
    ...(shown.choice.from === "top" ? [change("Self change", "self")] : []),
  ];
}

export function columnsOf(shown: Shown): Column[] {
  if (shown.choice.isDifference) return differenceColumns(shown);
  const whole = shown.tree.root.total;
  const isTop = shown.choice.from === "top";
  const share = (key: "total" | "self"): Column => ({
    title: "Share",
    cell: (branch) => barred("", branch[key] ? showShare(branch[key], whole) : "", branch[key] / whole),
  });
  const { event } = weightWords[shown.choice.weight.name];
  return [
    plain("total", isTop ? "Total" : "Self", (branch) => showTotal(shown, branch)),
    share("total"),
    ...(isTop
      ? [plain("self", "Self", ({ self }) => (self ? showWeight(shown, self) : "")), share("self")]
      : []),
    plain("count faint", `${event.charAt(0).toUpperCase()}${event.slice(1)}s`, ({ count }) =>
      showCount(count),
    ),
  ];
}
