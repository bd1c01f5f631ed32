// Which branches of the call tree are open, and the rows that follow from that. Branches are known by their
// paths, so the outline survives a new tree.

import type { Branch, Wish } from "./tree";

const FIRST_CHILDREN = 100;
const DEEPEST_AT_FIRST = 40;

export interface Row {
  readonly branch: Branch;
  /** If not 0, the row stands for so many children of the branch that are not listed. */
  readonly more: number;
}

export class Outline {
  /** For each open branch, how many of its children to list. */
  private readonly listed = new Map<number, number>([[0, FIRST_CHILDREN]]);

  isOpen(branch: Branch): boolean {
    return this.listed.has(branch.path);
  }

  setOpen(branch: Branch, isOpen: boolean): void {
    if (!isOpen) this.listed.delete(branch.path);
    else if (branch.childCount && !this.isOpen(branch)) this.listed.set(branch.path, FIRST_CHILDREN);
  }

  openHeaviestPath(top: Branch): void {
    let branch: Branch | undefined = top;
    for (; branch && branch.depth < top.depth + DEEPEST_AT_FIRST; branch = branch.children[0])
      this.setOpen(branch, true);
  }

  listMore(branch: Branch): void {
    this.listed.set(branch.path, 3 * (this.listed.get(branch.path) ?? FIRST_CHILDREN));
  }

  rows(root: Branch): Row[] {
    const rows: Row[] = [];
    const due: Row[] = [{ branch: root, more: 0 }];
    for (let row; (row = due.pop());) {
      const { branch, more } = row;
      if (more || branch.parent) rows.push(row);
      if (more || !this.isOpen(branch)) continue;
      const children = branch.children.slice(0, this.listed.get(branch.path));
      if (children.length < branch.childCount)
        due.push({ branch, more: branch.childCount - children.length });
      for (const child of children.reverse()) due.push({ branch: child, more: 0 });
    }
    return rows;
  }

  wishes(root: Branch): Wish[] {
    return this.rows(root)
      .filter(({ branch, more }) => more && branch.fetched < (this.listed.get(branch.path) ?? 0))
      .map(({ branch }) => ({ path: branch.path, skip: branch.fetched }));
  }
}
