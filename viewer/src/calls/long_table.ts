// A sortable table of any length: only the rows in sight exist.

import { type Child, element, fill } from "../base/dom";
import type { Store } from "../base/store";

const ROW_HEIGHT = 22;

export interface Column<Row> {
  key: string;
  title: string;
  hint: string;
  /** A CSS grid track. */
  width: string;
  isText?: boolean;
  order: (row: Row) => number | string;
  cell: (row: Row) => Child | Child[];
  /** Shades so much of the cell, from 0 to 1. */
  share?: (row: Row) => number;
}

export interface Layout<Row> {
  columns: Column<Row>[];
  /** The option that holds the order, as a column's key, after a minus if it is reversed. */
  option: string;
  usualOrder: string;
  isChosen?: (row: Row) => boolean;
  /** `column` is the key of the column that was clicked, or empty. */
  choose?: (row: Row, column: string) => void;
}

export class LongTable<Row> {
  readonly element = element("div", { className: "calls-long", role: "table", tabIndex: 0 });
  private readonly head = element("div", { className: "head", role: "row" });
  private readonly body = element("div", { className: "body", role: "rowgroup" });
  private readonly store: Store;
  private readonly layout: Layout<Row>;
  private given: readonly Row[] = [];
  private rows: Row[] = [];
  private order = "";
  private chosen = -1;
  /** What each line shows. Lines are reused, so that a click outlasts a new reply. */
  private readonly drawn = new WeakMap<Element, Row>();

  constructor(store: Store, layout: Layout<Row>) {
    this.store = store;
    this.layout = layout;
    const titles = layout.columns.map(({ key, title, hint, isText }) =>
      element(
        "button",
        {
          role: "columnheader",
          className: isText ? "text" : "",
          title: hint,
          dataset: { key },
          onclick: () => store.setOption(layout.option, this.order === key ? `-${key}` : key),
        },
        title,
      ),
    );
    fill(this.head, ...titles);
    fill(this.element, this.head, this.body);
    this.element.style.setProperty("--columns", layout.columns.map((column) => column.width).join(" "));
    this.element.style.setProperty("--row", `${ROW_HEIGHT}px`);
    this.element.onscroll = () => this.draw();
    this.element.onkeydown = (event) => this.step(event);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** Sorts only if the array or the order has changed. */
  show(rows: readonly Row[]): void {
    const order = this.store.state.options[this.layout.option] ?? this.layout.usualOrder;
    const isReordered = order !== this.order;
    const isSame = !isReordered && rows === this.given;
    const isFirst = !this.rows.length;
    if (!isSame) this.sort(rows, order);
    if (isReordered) this.element.scrollTop = 0;
    const chosen = this.layout.isChosen ? this.rows.findIndex(this.layout.isChosen) : -1;
    if (chosen >= 0 && chosen !== this.chosen && (isSame || isFirst)) this.reveal(chosen);
    this.chosen = chosen;
    this.draw();
  }

  private sort(rows: readonly Row[], order: string): void {
    this.given = rows;
    this.order = order;
    const isReversed = order.startsWith("-");
    const { columns, usualOrder } = this.layout;
    const named = (key: string): Column<Row> | undefined => columns.find((each) => each.key === key);
    const column = named(order.slice(+isReversed)) ?? named(usualOrder);
    const sign = !!column?.isText === isReversed ? -1 : 1;
    this.rows = rows
      .map((row) => ({ row, value: column?.order(row) ?? 0 }))
      .sort((a, b) => (a.value < b.value ? -sign : a.value > b.value ? sign : 0))
      .map(({ row }) => row);
    for (const title of this.head.querySelectorAll("button"))
      title.ariaSort = title.dataset.key !== column?.key ? null : sign > 0 ? "ascending" : "descending";
    this.element.ariaRowCount = String(rows.length);
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
  }

  private reveal(index: number): void {
    const { scrollTop, clientHeight } = this.element;
    const least = (index + 1) * ROW_HEIGHT + this.head.offsetHeight - clientHeight;
    this.element.scrollTop = Math.min(Math.max(scrollTop, least), index * ROW_HEIGHT);
  }

  private step(event: KeyboardEvent): void {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    const row = this.rows[this.chosen + step];
    if (!step || !row || !this.layout.choose) return;
    event.preventDefault();
    event.stopPropagation();
    this.layout.choose(row, "");
  }

  private addLine(): Element {
    const { columns, choose } = this.layout;
    const cells = columns.map(({ key, isText }) =>
      element("div", {
        role: "cell",
        className: isText ? "text" : "",
        dataset: { key },
        onclick: () => {
          const row = this.drawn.get(line);
          if (row) choose?.(row, key);
        },
      }),
    );
    const line = element("div", { role: "row", className: choose ? "choosable" : "" }, ...cells);
    return this.body.appendChild(line);
  }

  private draw(): void {
    const first = Math.floor(this.element.scrollTop / ROW_HEIGHT);
    const rows = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 1);
    while (this.body.children.length > rows.length) this.body.lastElementChild?.remove();
    this.body.style.paddingTop = `${Math.min(first, this.rows.length) * ROW_HEIGHT}px`;
    rows.forEach((row, index) => {
      const line = this.body.children[index] ?? this.addLine();
      line.ariaSelected = String(first + index === this.chosen);
      if (this.drawn.get(line) === row) return;
      this.drawn.set(line, row);
      this.layout.columns.forEach((column, place) => {
        const cell = line.children[place] as HTMLElement;
        fill(cell, ...[column.cell(row)].flat());
        if (column.isText) cell.title = cell.textContent ?? "";
        if (column.share) cell.style.setProperty("--share", `${100 * column.share(row)}%`);
      });
    });
  }
}
