// Draws the blocks that are in sight, with what lies under and over them, and finds what a point shows.

import type { Range } from "../base/store";
import { showMoment, showTime } from "../base/units";
import { type Block, placedLanes } from "./layout";
import { hatching } from "./paint";
import { ticksOf } from "./ruler";
import { type Hit, itemAt, type Scene } from "./scene";

type Pen = CanvasRenderingContext2D;

export class Picture {
  readonly scene: Scene;
  readonly blocks: Block[];
  private readonly scroll: number;
  private readonly height: number;

  constructor(scene: Scene, all: Block[], scroll: number, height: number) {
    this.scene = scene;
    this.scroll = scroll;
    this.height = height;
    this.blocks = all.filter((block) => block.top < scroll + height && block.top + block.height > scroll);
  }

  get threads(): number[] {
    return this.blocks.flatMap(({ thread }) => thread || []);
  }

  get tracks(): number[] {
    const tracks = this.blocks.flatMap((block) => [block.pauses, ...block.lanes.map((lane) => lane.track)]);
    return [...new Set([...tracks, this.scene.data.notKept].flatMap((track) => track?.id ?? []))];
  }

  draw(pen: Pen, range: Range | null): void {
    const { view, palette } = this.scene;
    pen.fillStyle = `${palette.line}70`;
    for (const time of ticksOf(view)) pen.fillRect(Math.round(view.x(time)), 0, 1, this.height);
    pen.fillStyle = hatching(pen, `${palette.blocked}90`, 8);
    for (const [start, end] of this.scene.notKept) this.fillBand(pen, start, end, this.height, 0);
    for (const block of this.blocks) {
      pen.save();
      pen.translate(0, block.top - this.scroll);
      this.drawBlock(pen, block);
      pen.restore();
    }
    if (!range) return;
    pen.fillStyle = palette.selected;
    this.fillBand(pen, range.since, range.until, this.height);
    pen.fillStyle = palette.accent;
    for (const time of [range.since, range.until]) pen.fillRect(Math.round(view.x(time)), 0, 1, this.height);
  }

  hit(x: number, y: number): Hit | undefined {
    for (const block of this.blocks) {
      for (const [lane, top] of placedLanes(block)) {
        const within = y + this.scroll - block.top - top;
        const hit = within >= 0 && within < lane.height && lane.hit(this.scene, x, within);
        if (hit) return hit;
      }
    }
    const [since, until] = itemAt(this.scene.notKept, this.scene.view, x, 0) ?? [0, 0];
    const lines = [
      `${showTime(until - since)} from ${showMoment(since)}`,
      "The flight recording dropped this part",
    ];
    return until ? { since, until, title: "Not kept", lines } : undefined;
  }

  private fillBand(pen: Pen, start: number, end: number, height: number, least = 1): void {
    const [left, width] = this.scene.view.place(start, end, least);
    pen.fillRect(left, 0, width, height);
  }

  private drawBlock(pen: Pen, block: Block): void {
    const { view, palette, context } = this.scene;
    const { call } = context.store.state;
    pen.fillStyle = palette.bar;
    if (block.kind === "process") pen.fillRect(0, 0, view.width, block.height);
    pen.fillStyle = palette.line;
    pen.fillRect(0, block.height - 1, view.width, 1);
    pen.fillStyle = palette.selected;
    if (call && call.thread === block.thread)
      this.fillBand(pen, call.start, call.start + call.duration, block.height, 2);
    for (const [lane, top] of placedLanes(block)) {
      pen.save();
      pen.translate(0, top);
      lane.draw(pen, this.scene);
      pen.restore();
    }
    pen.fillStyle = `${palette.gc}28`;
    for (const [start, , , time] of this.scene.series(block.pauses).cells)
      this.fillBand(pen, start, start + time, block.height, 0);
  }
}
