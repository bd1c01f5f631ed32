// Puts the timeline together, and keeps it up to date.

import "./timeline.css";
import { prepareCanvas } from "../base/canvas";
import type { Context, Part } from "../base/context";
import { element, fill, notice } from "../base/dom";
import { matches } from "../base/search";
import type { CallRef, Range } from "../base/store";
import { showTime } from "../base/units";
import { TimelineData } from "./data";
import { Folds } from "./folds";
import { followKeys } from "./keyboard";
import { makeLabels } from "./labels";
import { type Block, layOut } from "./layout";
import { Picture } from "./picture";
import { followPointer, type Surface } from "./pointer";
import { drawRuler } from "./ruler";
import { type Hit, Scene } from "./scene";
import { FrameStrip } from "./strip";
import { Viewport, wholeOf } from "./viewport";

class Timeline implements Part, Surface {
  readonly context: Context;
  readonly element = element("div", { className: "timeline" });
  readonly scroller = element("div", { className: "scroller", onscroll: () => this.update() });
  pointerX: number | null = null;

  private readonly canvas = element("canvas", { className: "blocks", ariaLabel: "Timeline" });
  private readonly ruler = element("canvas", { ariaLabel: "Ruler" });
  private readonly extent = element("div", { className: "corner faint" });
  private readonly column = element("div", { className: "labels" });
  private readonly message = element("div", { className: "message" });
  private readonly data: TimelineData;
  private readonly folds: Folds;
  private readonly strip: FrameStrip;
  private readonly showLabels: (blocks: Block[]) => void;

  private blocks: Block[] = [];
  private laidOutFor = "";
  private picture: Picture | undefined;
  private dragged: Range | null = null;
  private revealed: CallRef | null = null;
  private said = "";
  private isDue = false;

  constructor(context: Context) {
    this.context = context;
    this.data = new TimelineData(context, () => this.update());
    this.folds = new Folds(context.store);
    this.strip = new FrameStrip(context);
    this.showLabels = makeLabels(this.column, context.store, this.folds);
    fill(this.scroller, this.column, this.canvas);
    fill(
      this.element,
      this.strip.element,
      element("div", { className: "ruler" }, this.extent, this.ruler),
      this.scroller,
      this.message,
      element("div", { hidden: true }, ...this.data.feeds.map((feed) => feed.element)),
    );
    followPointer(this, this.canvas, false);
    followPointer(this, this.ruler, true);
    followKeys(this);
  }

  update(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.element.ariaBusy = "true";
    requestAnimationFrame(() => {
      this.isDue = false;
      this.element.ariaBusy = "false";
      this.draw();
    });
  }

  viewport(): Viewport {
    return new Viewport(this.context.store.state.view ?? wholeOf(this.context), this.canvas.clientWidth);
  }

  hit(x: number, y: number): Hit | undefined {
    return this.picture?.hit(x, y);
  }

  preview(range: Range | null): void {
    this.dragged = range;
    this.update();
  }

  private draw(): void {
    const { context, data, scroller } = this;
    const frames = this.strip.choose({ context, data });
    this.arrange();
    this.reveal();
    this.canvas.style.height = `${scroller.clientHeight}px`;
    this.element.style.setProperty("--picture", `${this.canvas.clientWidth}px`);

    const scene = new Scene(context, data, this.viewport());
    const range = this.dragged ?? context.store.state.range;
    this.picture = new Picture(scene, this.blocks, scroller.scrollTop, scroller.clientHeight);
    data.want(scene.view, this.picture.threads, this.picture.tracks, this.soughtSites());
    this.picture.draw(prepareCanvas(this.canvas), range);
    drawRuler(prepareCanvas(this.ruler), scene, this.ruler.clientHeight, range);
    if (frames) this.strip.draw(scene, frames);
    this.showLabels(this.picture.blocks);
    this.extent.textContent = `${showTime(scene.view.until - scene.view.since)} in view`;
    this.explain();
    if (!data.isWaiting) this.revealed = context.store.state.call;
  }

  private soughtSites(): number[] {
    const { search, site } = this.context.store.state;
    if (!search) return site ? [site] : [];
    return this.context.capture.facts.sites.filter(({ name }) => matches(name, search)).map(({ id }) => id);
  }

  /** The block at the top edge stays there, whatever grows above it. */
  private arrange(): void {
    const wanted = `${this.context.capture.facts.version} ${this.data.shape} ${this.folds.spelling}`;
    if (this.laidOutFor === wanted) return;
    this.laidOutFor = wanted;
    const { scrollTop } = this.scroller;
    const anchor = this.blocks.find(({ top, height }) => top + height > scrollTop);
    this.blocks = layOut(this.context, this.data, this.folds);
    const last = this.blocks.at(-1);
    this.column.style.height = `${last ? last.top + last.height : 0}px`;
    const moved = this.blocks.find(({ key }) => key === anchor?.key);
    if (scrollTop && anchor && moved) this.scroller.scrollTop = scrollTop + moved.top - anchor.top;
  }

  /** Brings the thread of a newly chosen call into sight, until the layout has settled. */
  private reveal(): void {
    const { call } = this.context.store.state;
    if (!call || JSON.stringify(call) === JSON.stringify(this.revealed)) return;
    this.folds.reset(`p${this.context.capture.thread(call.thread).process}`, `t${call.thread}`);
    this.arrange();
    const block = this.blocks.find(({ thread }) => thread === call.thread);
    // What the user has just clicked is in sight, and must stay under the pointer.
    if (!block || (this.pointerX !== null && this.picture?.threads.includes(call.thread))) return;
    const { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.min(
      Math.max(scrollTop, block.top + block.height - clientHeight),
      block.top,
    );
  }

  private explain(): void {
    const { problem, overview } = this.data;
    const isEmpty = !!overview && !this.blocks.length;
    if (this.said === (this.said = `${problem} ${isEmpty} ${!overview}`)) return;
    const advice = "Record with -f PATTERN to time functions, or place zones in the program.";
    fill(
      this.message,
      problem
        ? element("p", { className: "problem", role: "status" }, problem)
        : !overview
          ? element("p", { className: "problem waiting" }, "Reading samples, counters and other events…")
          : isEmpty && notice("empty", "Nothing to show on a timeline", advice),
    );
  }
}

export function makeTimeline(context: Context): Part {
  return new Timeline(context);
}
