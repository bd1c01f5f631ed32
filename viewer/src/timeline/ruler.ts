// The scale of time above the blocks.

import type { Range } from "../base/store";
import { showTime } from "../base/units";
import type { Scene } from "./scene";
import type { Viewport } from "./viewport";

const UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
] as const;
const PIXELS_A_TICK = 110;

function stepOf(view: Viewport): number {
  const least = Math.max(view.nsPerPixel * PIXELS_A_TICK, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export function ticksOf(view: Viewport): number[] {
  const step = stepOf(view);
  const first = Math.ceil(view.since / step);
  return Array.from({ length: Math.floor(view.until / step) - first + 1 }, (_, i) => (first + i) * step);
}

function spellTick(time: number, view: Viewport): string {
  const [size, unit] = UNITS.find(([size]) => view.until >= size) ?? UNITS[3];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / stepOf(view)) - 1e-9));
  return `${(time / size).toFixed(decimals).replace(/(\.\d{3}|\B\d{3}(?<=\.\d{6}))(?=\d)/g, "$1 ")} ${unit}`;
}

export function drawRuler(
  pen: CanvasRenderingContext2D,
  scene: Scene,
  height: number,
  range: Range | null,
): void {
  const { view, palette } = scene;
  for (const time of ticksOf(view)) {
    const x = Math.round(view.x(time));
    const text = spellTick(time, view);
    pen.fillStyle = palette.line;
    pen.fillRect(x, 4, 1, height);
    pen.fillStyle = palette.faint;
    if (x + 5 + pen.measureText(text).width < view.width) pen.fillText(text, x + 5, height / 2);
  }
  if (!range || !view.shows(range.since, range.until)) return;
  const [left, width] = view.place(range.since, range.until);
  const text = showTime(range.until - range.since);
  const room = pen.measureText(text).width + 12;
  const middle = (Math.max(left, 0) + Math.min(left + width, view.width)) / 2;
  const x = Math.min(Math.max(middle - room / 2, 0), view.width - room);
  pen.fillStyle = palette.accent;
  pen.fillRect(left, 0, width, height);
  pen.fillRect(x, 0, room, height - 4);
  pen.fillStyle = palette.page;
  pen.fillText(text, x + 6, height / 2);
}
