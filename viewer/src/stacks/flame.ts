// The flame graph. Its canvas is as large as what is in sight, and stays put while the rows scroll under it.

import type { Name } from "../api/stacks";
import type { Context } from "../base/context";
import { type Child, element } from "../base/dom";
import { hideTooltip, showTooltip } from "../base/tooltip";
import { ZOOM } from "./choice";
import { legendItem, type Picture } from "./frame";
import { type Box, boxAt, layOut, ROW } from "./layout";
import type { Shown } from "./loader";
import { paint } from "./paint";
import { type Branch, isWhole, walk, type Wish } from "./tree";
import { describe, kindWords } from "./words";

export class FlameGraph implements Picture {
  private readonly canvas = element("canvas", { role: "img" });
  private readonly extent = element("div", {}, this.canvas);
  readonly element = element("div", { className: "flame", tabIndex: 0 }, this.extent);
  private readonly back = element(
    "button",
    { className: "back", title: "Backspace goes up one level" },
    "Zoom out",
  );
  readonly tools = [this.back];
  private shown: Shown | null = null;
  private rows: Box[][] = [];
  private topPath = 0;
  private pointer: MouseEvent | null = null;

  constructor(private readonly context: Context) {
    this.back.onclick = () => this.zoomTo(null);
    this.element.onscroll = () => this.repaint();
    this.element.onkeydown = (event) => {
      if (event.key === "Backspace" && this.shown) this.zoomTo(this.top(this.shown).parent);
    };
    this.canvas.onpointermove = (event) => {
      this.pointer = event;
      this.repaint();
    };
    this.canvas.onpointerleave = () => {
      this.pointer = null;
      hideTooltip();
      this.repaint();
    };
    this.canvas.onclick = (event) => {
      const box = this.boxUnder(event);
      if (box) this.zoomTo(box.branch);
    };
  }

  wishes(shown: Shown): Wish[] {
    const path = this.zoom();
    const top = shown.tree.find(path);
    return top && isWhole(top) ? [] : [{ path, skip: 0 }];
  }

  notes(shown: Shown): Child[] {
    const kinds = new Set<Name["kind"]>();
    walk(shown.tree.root, (branch) => (kinds.add(branch.name.kind), branch.children));
    kinds.delete("code");
    return [
      shown.choice.isDifference && element("span", {}, "Widths are both captures together."),
      ...[...kinds].sort().map((kind) => legendItem(kind, kindWords[kind])),
      !isWhole(shown.tree.root) && element("span", {}, "The lightest branches show as you zoom in."),
    ];
  }

  draw(shown: Shown): void {
    const top = this.top(shown);
    this.shown = shown;
    this.back.hidden = !top.parent;
    this.canvas.ariaLabel = `Flame graph of ${top.name.text}`;
    this.canvas.style.height = `${this.element.clientHeight}px`;
    this.rows = layOut(top, this.canvas.clientWidth);
    this.extent.style.height = `${(this.rows.length + 1) * ROW}px`;
    if (top.path !== this.topPath) this.reveal(top);
    this.topPath = top.path;
    this.repaint();
  }

  /** Scrolls, unless the branch and a row under it are already in sight. */
  private reveal({ depth }: Branch): void {
    const y = depth * ROW - this.element.scrollTop;
    if (y < 0 || y + 2 * ROW > this.element.clientHeight) this.element.scrollTop = (depth - 1) * ROW;
  }

  private zoom(): number {
    const path = Number(this.context.store.state.options[ZOOM]);
    return Number.isSafeInteger(path) && path > 0 ? path : 0;
  }

  private top({ tree }: Shown): Branch {
    const top = tree.find(this.zoom());
    return top?.width ? top : tree.root;
  }

  private zoomTo(branch: Branch | null): void {
    this.context.store.setOption(ZOOM, branch?.path ? String(branch.path) : "");
  }

  private boxUnder({ clientX, clientY }: MouseEvent): Box | undefined {
    const { left, top } = this.canvas.getBoundingClientRect();
    return boxAt(this.rows, clientX - left, clientY - top + this.element.scrollTop);
  }

  private repaint(): void {
    const { pointer, shown, rows } = this;
    const hovered = pointer ? this.boxUnder(pointer) : undefined;
    const { search } = this.context.store.state;
    paint(this.canvas, {
      capture: this.context.capture,
      rows,
      scrolled: this.element.scrollTop,
      search,
      hovered,
    });
    this.canvas.style.cursor = hovered ? "pointer" : "";
    if (!pointer || !shown) return;
    if (!hovered) hideTooltip();
    else if (hovered.role === "rest")
      showTooltip(pointer, "Lighter branches", "Zoom in, or see the call tree.");
    else describe(pointer, shown, hovered.branch);
  }
}
