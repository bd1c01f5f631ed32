// Converts between times and pixels.

import type { Context } from "../base/context";
import type { Range } from "../base/store";

const NARROWEST_NS = 50;

export function wholeOf(context: Context): Range {
  return { since: 0, until: Math.max(context.capture.facts.duration_ns, 1) };
}

export class Viewport implements Range {
  readonly since: number;
  readonly until: number;
  readonly width: number;
  readonly nsPerPixel: number;

  constructor({ since, until }: Range, width: number) {
    this.since = since;
    this.until = until;
    this.width = Math.max(width, 1);
    this.nsPerPixel = (until - since) / this.width;
  }

  /** The result is clamped near the canvas, which draws far coordinates badly. */
  x(time: number): number {
    return Math.min(Math.max((time - this.since) / this.nsPerPixel, -20), this.width + 20);
  }

  time(x: number): number {
    return this.since + x * this.nsPerPixel;
  }

  shows(start: number, end: number): boolean {
    return end >= this.since && start <= this.until;
  }

  /** The left edge and the width of a stretch of time. */
  place(start: number, end: number, least = 1): [number, number] {
    const left = this.x(start);
    return [left, Math.max(this.x(end) - left, least)];
  }

  /** The view after a zoom around `x` and a move by `pixels`; null once that is all of the capture. */
  moved(whole: Range, pixels: number, factor = 1, x = 0): Range | null {
    const length = Math.max((this.until - this.since) * factor, NARROWEST_NS);
    if (length >= whole.until) return null;
    const wanted = this.time(x + pixels) - (length * x) / this.width;
    const since = Math.min(Math.max(wanted, 0), whole.until - length);
    return { since, until: since + length };
  }
}

export function withMargin({ since, until }: Range): Range {
  const margin = Math.max((until - since) / 20, NARROWEST_NS / 2);
  return { since: Math.max(0, since - margin), until: until + margin };
}
