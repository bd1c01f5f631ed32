// The call tree, as rows that open and close. Only those near the visible ones are in the document.

import type { Context } from "../base/context";
import { type Child, element, fill } from "../base/dom";
import { isForOthers } from "../base/keys";
import { matches } from "../base/search";
import { showCount } from "../base/units";
import { type Column, columnsOf } from "./columns";
import type { Picture } from "./frame";
import type { Shown } from "./loader";
import { Outline, type Row } from "./outline";
import type { Wish } from "./tree";
import { showPlace } from "./words";

// As in stacks.css.
const ROW = 20;
const HEADING = 24;
const SPARE_ROWS = 10;
const INDENT = 12;
const PAGE = 10;

const keyOf = ({ branch, more }: Row): string => `${more ? "more" : "branch"}-${branch.path}`;

export class CallTree implements Picture {
  private readonly body = element("div", { role: "rowgroup" });
  readonly element = element("div", { className: "call-tree", role: "treegrid", tabIndex: 0 }, this.body);
  readonly tools = [];
  /** An outline for each weight and direction. */
  private readonly outlines = new Map<string, Outline>();
  private outline = new Outline();
  private shown: Shown | null = null;
  private rows: Row[] = [];
  private chosen = "";
  private drawn: unknown[] = [];

  constructor(
    private readonly context: Context,
    private readonly changed: () => void,
  ) {
    this.element.onscroll = () => this.drawWhatIsInSight();
    this.element.onkeydown = (event) => {
      if (isForOthers(event) || !this.obey(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      changed();
      this.revealChosen();
    };
  }

  wishes(shown: Shown): Wish[] {
    return this.outlineOf(shown).wishes(shown.tree.root);
  }

  notes(): Child[] {
    return [];
  }

  draw(shown: Shown): void {
    this.shown = shown;
    this.outline = this.outlineOf(shown);
    this.rows = this.outline.rows(shown.tree.root);
    this.drawWhatIsInSight();
  }

  private drawWhatIsInSight(): void {
    const { shown } = this;
    if (!shown) return;
    const { search } = this.context.store.state;
    this.body.style.height = `${this.rows.length * ROW + HEADING}px`;
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW / SPARE_ROWS) - 1) * SPARE_ROWS;
    const rows = this.rows.slice(first, first + this.element.clientHeight / ROW + 3 * SPARE_ROWS);
    const looks = [shown, search, first, rows.map((row) => `${keyOf(row)} ${row.more}`).join()];
    if (looks.some((part, i) => part !== this.drawn[i])) this.drawRows(shown, first, rows, search);
    this.drawn = looks;
    for (const row of this.body.querySelectorAll("[aria-level]"))
      row.ariaSelected = String(row.id === this.chosen);
    this.element.setAttribute("aria-activedescendant", this.chosen);
  }

  private revealChosen(): void {
    const { scrollTop, clientHeight } = this.element;
    const y = this.rows.findIndex((row) => keyOf(row) === this.chosen) * ROW;
    this.element.scrollTop = Math.min(y, Math.max(scrollTop, y + HEADING + ROW - clientHeight));
    this.drawWhatIsInSight();
  }

  private outlineOf({ tree, choice }: Shown): Outline {
    const key = [choice.weight.name, choice.from, choice.isDifference].join();
    let outline = this.outlines.get(key);
    if (outline) return outline;
    outline = new Outline();
    outline.openHeaviestPath(tree.root);
    if (tree.root.width) this.outlines.set(key, outline);
    return outline;
  }

  private drawRows(shown: Shown, first: number, rows: Row[], search: string): void {
    const columns = columnsOf(shown);
    const last = shown.choice.from === "top" ? "Function, and what it calls" : "Function, and what calls it";
    const titles = [...columns.map(({ title }) => title), last];
    const heading = element(
      "div",
      { role: "row", className: "heading" },
      ...titles.map((title) => element("span", { role: "columnheader" }, title)),
    );
    const gap = element("div", { style: { height: `${first * ROW}px` } });
    fill(this.body, heading, gap, ...rows.map((row) => this.makeRow(row, columns, search)));
  }

  private makeRow(row: Row, columns: Column[], search: string): HTMLElement {
    const { branch, more } = row;
    const level = branch.depth + (more ? 1 : 0);
    const { text, symbol } = branch.name;
    const label = more
      ? [element("span", { className: "faint" }, `${showCount(more)} more…`)]
      : [
          element(matches(text, search) ? "mark" : "span", { className: "name", title: symbol ?? "" }, text),
          element("span", { className: "place faint" }, showPlace(branch.name)),
        ];
    // Acts on the press and not the click, since a growing capture's rows may be replaced while the button is
    // down.
    const onmousedown = (event: MouseEvent): void => {
      if (event.button) return;
      event.preventDefault();
      this.element.focus();
      this.toggle(row);
      this.changed();
    };
    const ariaExpanded = more || !branch.childCount ? null : String(this.outline.isOpen(branch));
    return element(
      "div",
      { role: "row", id: keyOf(row), ariaLevel: String(level), ariaExpanded, onmousedown },
      ...columns.map((column) => (more ? element("span") : column.cell(branch))),
      element("span", { role: "gridcell", style: { paddingLeft: `${level * INDENT}px` } }, ...label),
    );
  }

  private toggle(row: Row): void {
    // The "more" row is about to move, so the row above it is chosen.
    this.chosen = keyOf(
      (row.more && this.rows[this.rows.findIndex((one) => keyOf(one) === keyOf(row)) - 1]) || row,
    );
    if (row.more) this.outline.listMore(row.branch);
    else this.outline.setOpen(row.branch, !this.outline.isOpen(row.branch));
  }

  /** False if the key means nothing here. */
  private obey(key: string): boolean {
    const { rows, outline } = this;
    const at = rows.findIndex((row) => keyOf(row) === this.chosen);
    const row = rows[at];
    const choose = (place: number): void => {
      const next = rows[Math.min(Math.max(place, 0), rows.length - 1)];
      if (next) this.chosen = keyOf(next);
    };
    const isOpen = !!row && !row.more && outline.isOpen(row.branch);
    const parent = row?.more ? row.branch : row?.branch.parent;
    const actions: Record<string, () => void> = {
      ArrowDown: () => choose(at + 1),
      ArrowUp: () => choose(at - 1),
      PageDown: () => choose(at + PAGE),
      PageUp: () => choose(at - PAGE),
      Home: () => choose(0),
      End: () => choose(rows.length),
      ArrowRight: () => (row && !isOpen ? this.toggle(row) : choose(at + 1)),
      ArrowLeft: () => {
        if (row && isOpen) this.toggle(row);
        else if (parent?.parent) this.chosen = keyOf({ branch: parent, more: 0 });
      },
      Enter: () => row && this.toggle(row),
      "*": () => row && outline.openHeaviestPath(row.branch),
    };
    actions[key]?.();
    return key in actions;
  }
}
