// What a lane is, and what it is given to draw itself. Its own top is at 0.

import type { Cell, Track } from "../api/tracks";
import { siteColour, themeColour } from "../base/colours";
import type { Context } from "../base/context";
import { matches } from "../base/search";
import type { CallRef, Range } from "../base/store";
import { NO_SERIES, type Series, type TimelineData } from "./data";
import type { Viewport } from "./viewport";

export const ROW = 18;
/** How far the pointer may miss something narrow. */
const REACH = 3;

const COLOURS = [
  ...(["page", "bar", "line", "text", "faint", "accent", "selected", "slow"] as const),
  ...(["running", "blocked", "preempted", "unknown", "gc", "io", "sample"] as const),
];
export type Palette = Record<(typeof COLOURS)[number], string>;

/** What lies under the pointer. */
export interface Hit extends Range {
  title: string;
  lines: (string | false | undefined)[];
  call?: CallRef;
}

export interface Lane {
  readonly height: number;
  readonly caption?: string;
  /** The track whose cells the lane draws. */
  readonly track?: Track;
  draw(pen: CanvasRenderingContext2D, scene: Scene): void;
  hit(scene: Scene, x: number, y: number): Hit | undefined;
}

export class Scene {
  readonly context: Context;
  readonly data: TimelineData;
  readonly view: Viewport;
  readonly palette = Object.fromEntries(COLOURS.map((name) => [name, themeColour(name)])) as Palette;
  private readonly colours = new Map<number, string>();

  constructor(context: Context, data: TimelineData, view: Viewport) {
    this.context = context;
    this.data = data;
    this.view = view;
  }

  series(track: Track | undefined): Series {
    return this.data.series.get(track?.id ?? 0) ?? NO_SERIES;
  }

  /** What a flight recording dropped. */
  get notKept(): Cell[] {
    return this.series(this.data.notKept).cells;
  }

  colourOf(site: number): string {
    const colour = this.colours.get(site) ?? siteColour(this.context.capture.site(site));
    this.colours.set(site, colour);
    return colour;
  }

  /** Whether this name is dimmed, because it does not match the search. */
  dims(name: string): boolean {
    const { search } = this.context.store.state;
    return !!search && !matches(name, search);
  }
}

/** The item at `x`, or the nearest within reach. */
export function itemAt<Item extends readonly [start: number, end: number, ...unknown[]]>(
  items: readonly Item[],
  view: Viewport,
  x: number,
  reach = REACH,
): Item | undefined {
  let found: Item | undefined;
  for (const item of items) {
    const distance = Math.max(view.x(item[0]) - x, x - view.x(item[1]), 0);
    if (distance > reach) continue;
    found = item;
    reach = distance;
  }
  return found;
}
