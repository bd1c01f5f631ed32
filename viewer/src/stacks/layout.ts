// Where the boxes of the flame graph go: the root on top, and the widest child on the left.

import { type Branch, lacksChildren, walk } from "./tree";

export const ROW = 18;
const NARROWEST = 0.4;

export interface Box {
  readonly branch: Branch;
  readonly left: number;
  readonly width: number;
  /** "above" is on the way to the zoomed branch. "rest" stands for children that are too narrow or not fetched. */
  readonly role: "above" | "branch" | "rest";
}

/** By depth, with `top` at full width. */
export function layOut(top: Branch, width: number): Box[][] {
  const rows: Box[][] = [];
  for (let branch = top.parent; branch; branch = branch.parent)
    rows.push([{ branch, left: 0, width, role: "above" }]);
  rows.reverse();
  const scale = width / top.width;
  const lefts = new Map<Branch, number>();
  walk(top, (branch) => {
    const start = lefts.get(branch) ?? 0;
    (rows[branch.depth] ??= []).push({ branch, left: start, width: branch.width * scale, role: "branch" });
    const wide = branch.children.filter((child) => child.width * scale >= NARROWEST);
    let left = start;
    for (const child of wide) {
      lefts.set(child, left);
      left += child.width * scale;
    }
    const rest = start + (branch.width - branch.self - (branch.old?.self ?? 0)) * scale - left;
    if (rest >= NARROWEST && (lacksChildren(branch) || wide.length < branch.children.length))
      (rows[branch.depth + 1] ??= []).push({ branch, left, width: rest, role: "rest" });
    return wide;
  });
  return rows;
}

export function boxAt(rows: Box[][], x: number, y: number): Box | undefined {
  return rows[Math.floor(y / ROW)]?.find(({ left, width }) => x >= left && x < left + width);
}
