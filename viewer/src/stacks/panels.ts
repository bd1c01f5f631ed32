import "./stacks.css";
import type { Context, Panel } from "../base/context";
import { CallTree } from "./call-tree";
import { FlameGraph } from "./flame";
import { makeFrame } from "./frame";

export const stackPanels: ((context: Context) => Panel)[] = [
  (context) => ({ id: "flame", title: "Flame graph", ...makeFrame(context, () => new FlameGraph(context)) }),
  (context) => ({
    id: "tree",
    title: "Call tree",
    ...makeFrame(context, (changed) => new CallTree(context, changed)),
  }),
];
