// api/weights: what the trees of this capture can be weighed by.
//
// api/flame?since&until&threads&weight&from&difference&path&skip: the heaviest nodes of a tree of calls. `from` is
// "top" or "bottom". With `difference=1` it is merged with the baseline's tree for the same times and thread names.
// With `path` the reply holds the way to that node and what is under it, passing over its `skip` heaviest children.
// A path that is not in the tree gives the root.

export type WeightName = "samples" | "spans" | "blocked" | "allocations";

export interface Weight {
  name: WeightName;
  recorded: boolean;
  in_baseline: boolean;
  /** How to record this weight, in lower case. */
  advice: string;
}

export interface WeightsReply {
  default: WeightName;
  weights: Weight[];
}

export interface Name {
  text: string;
  /** "cut" stands for unknown callers; "type" is that of managed objects. */
  kind: "code" | "kernel" | "jit" | "cut" | "type";
  symbol?: string;
  module?: string;
  inlined?: true;
  /** Set for a span. */
  site?: number;
}

/**
 * `path` is a hash of the names that lead to it, the same in every selection; the root's is 0. `parent` and `name` are
 * places in the reply's lists. `children` counts those that were left out too. `count` is of samples, calls, waits or
 * allocations. From the bottom, `self` is of the stacks that have no further caller.
 */
export type NodeRow = [
  path: number,
  parent: number,
  name: number,
  children: number,
  total: number,
  self: number,
  count: number,
  unfinished: number,
  oldTotal?: number,
  oldSelf?: number,
];

export interface FlameReply {
  unit: "ns" | "bytes" | "events";
  names: Name[];
  /** From the root to the top, and then what is under that: parents first, siblings by falling weight. */
  nodes: NodeRow[];
  /** The index of the node that was asked for. */
  top: number;
  /** How many more nodes there are under it. */
  left_out: number;
  warnings: string[];
}
