// As much of the server's tree as the page has fetched.

import type { FlameReply, Name } from "../api/stacks";
import { matches } from "../base/search";

export interface Amounts {
  total: number;
  self: number;
}

export interface Branch extends Amounts {
  readonly path: number;
  readonly parent: Branch | null;
  readonly depth: number;
  readonly name: Name;
  readonly count: number;
  readonly unfinished: number;
  /** The baseline's, in a difference. */
  readonly old: Amounts | null;
  /** The total; in a difference both totals together, so that what is gone has room. */
  readonly width: number;
  /** Those that were fetched, widest first. */
  readonly children: Branch[];
  readonly childCount: number;
  /** How many of its widest children were fetched, with none missing in between. */
  fetched: number;
}

/** What to fetch next. */
export interface Wish {
  path: number;
  skip: number;
}

export class Tree {
  readonly root: Branch;
  readonly unit: FlameReply["unit"];
  private readonly branches = new Map<number, Branch>();

  constructor(reply: FlameReply) {
    this.unit = reply.unit;
    this.graft(reply, 0);
    const root = this.find(0);
    if (!root) throw new Error("the tree has no root");
    this.root = root;
  }

  find(path: number): Branch | undefined {
    return this.branches.get(path);
  }

  graft({ nodes, names, top }: FlameReply, skip: number): void {
    const placed: Branch[] = [];
    const seen = new Map<Branch, number>();
    nodes.forEach(
      ([path, above, name, childCount, total, self, count, unfinished, oldTotal, oldSelf], place) => {
        const parent = placed[above] ?? null;
        let branch = this.find(path);
        if (!branch) {
          branch = {
            ...{ path, parent, total, self, count, unfinished, childCount },
            depth: parent ? parent.depth + 1 : 0,
            name: names[name] ?? { text: "?", kind: "code" },
            old: oldTotal === undefined ? null : { total: oldTotal, self: oldSelf ?? 0 },
            width: total + (oldTotal ?? 0),
            children: [],
            fetched: 0,
          };
          this.branches.set(path, branch);
          parent?.children.push(branch);
        }
        placed.push(branch);
        if (parent && place > top) seen.set(parent, (seen.get(parent) ?? (above === top ? skip : 0)) + 1);
      },
    );
    for (const [parent, count] of seen) parent.fetched = Math.max(parent.fetched, count);
    for (const branch of placed) branch.children.sort((a, b) => b.width - a.width);
  }
}

/** Parents first, widest first. `visit` gives the children to go on with. It does not recurse: trees can be deep. */
export function walk(top: Branch, visit: (branch: Branch) => readonly Branch[]): void {
  const due = [top];
  for (let branch; (branch = due.pop());) for (const child of [...visit(branch)].reverse()) due.push(child);
}

export function lacksChildren(branch: Branch): boolean {
  return branch.children.length < branch.childCount;
}

export function isWhole(top: Branch): boolean {
  let whole = true;
  walk(top, (branch) => {
    whole &&= !lacksChildren(branch);
    return whole ? branch.children : [];
  });
  return whole;
}

/** The total under names that match, with nothing counted twice. More may hide in what was not fetched. */
export function matchedTotal(root: Branch, search: string): { total: number; isExact: boolean } {
  const found = { total: 0, isExact: true };
  walk(root, (branch) => {
    if (branch.parent && matches(branch.name.text, search)) {
      found.total += branch.total;
      return [];
    }
    if (lacksChildren(branch)) found.isExact = false;
    return branch.children;
  });
  return found;
}
