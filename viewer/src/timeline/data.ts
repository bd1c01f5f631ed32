// Asks for what is in sight, and keeps the last replies, which are drawn at any scale until the next ones come.

import { oneAtATime, type Parameters } from "../api/source";
import type { SpansReply, ThreadSpans } from "../api/spans";
import type { Cell, OverviewReply, Track, TracksReply } from "../api/tracks";
import type { Context } from "../base/context";
import { element } from "../base/dom";
import type { Viewport } from "./viewport";

const MOST_PIXELS = 8192;
const PIXELS_A_COLUMN = 1.5;
/** Bounded, since the sites go into the request's URL. */
const MOST_SITES = 500;

export interface Series {
  cells: Cell[];
  /** The functions of a stack, the innermost first. */
  stack(id: number | undefined): string[];
}

export const NO_SERIES: Series = { cells: [], stack: () => [] };

function seriesOf(reply: TracksReply): Map<number, Series> {
  const links = new Map(reply.stacks.map((link) => [link[0], link]));
  function stack(id: number | undefined): string[] {
    const names = [];
    for (let link = links.get(id ?? 0); link; link = links.get(link[1]))
      names.push(reply.functions[link[2]] ?? "?");
    return names;
  }
  return new Map(reply.cells.map(([track, cells]) => [track, { cells, stack }]));
}

/** One route, which is requested only when its parameters have changed. */
class Feed<Reply> {
  /** Marked as busy while a request is pending. */
  readonly element = element("span");
  problem = "";
  readonly ask: (parameters: Parameters) => void;

  constructor(context: Context, route: string, take: (reply: Reply) => void, changed: () => void) {
    let asked = "";
    const run = oneAtATime(this.element, (error) => {
      this.problem = error.message;
      changed();
    });
    this.ask = (parameters) => {
      if (asked === (asked = JSON.stringify([context.capture.facts.version, parameters]))) return;
      run(async () => {
        take(await context.source<Reply>(route, parameters));
        this.problem = "";
        changed();
      });
    };
  }
}

/** The most rows that a thread has needed, so that the layout holds still while the view moves. */
export interface Depth {
  rows: number;
  marks: number;
}

export class TimelineData {
  overview: OverviewReply | null = null;
  notKept: Track | undefined;
  frames = new Map<number, Series>();
  spans = new Map<number, ThreadSpans>();
  series = new Map<number, Series>();
  readonly spanDepths = new Map<number, Depth>();
  /** By track. */
  readonly stackDepths = new Map<number, number>();
  /** Counts the changes that bear on the layout. */
  shape = 0;
  readonly feeds: readonly [Feed<OverviewReply>, Feed<SpansReply>, Feed<TracksReply>];

  constructor(context: Context, changed: () => void) {
    this.feeds = [
      new Feed(context, "overview", (reply) => this.takeOverview(reply), changed),
      new Feed(context, "spans", (reply) => this.takeSpans(reply), changed),
      new Feed(context, "tracks", (reply) => this.takeTracks(reply), changed),
    ];
  }

  get isWaiting(): boolean {
    return this.feeds.some((feed) => feed.element.ariaBusy === "true");
  }

  get problem(): string {
    if (this.overview?.partial) return "There are too many tracks to show them all";
    return this.feeds.find((feed) => feed.problem)?.problem ?? "";
  }

  want(view: Viewport, threads: number[], tracks: number[], sites: number[]): void {
    const [overview, spans, series] = this.feeds;
    const range = { since: Math.floor(view.since), until: Math.ceil(view.until) + 1 };
    const width = Math.min(view.width, MOST_PIXELS);
    const columns = Math.ceil(width / PIXELS_A_COLUMN);
    // Thread 0 has the marks of no thread, and keeps an empty list from meaning all.
    spans.ask({ ...range, width, threads: [0, ...threads], sites: sites.slice(0, MOST_SITES) });
    overview.ask({ width: columns });
    if (tracks.length) series.ask({ ...range, width: columns, tracks });
  }

  private takeOverview(reply: OverviewReply): void {
    this.overview = reply;
    this.notKept = reply.tracks.find(({ kind }) => kind === "not kept");
    this.frames = seriesOf(reply);
    this.shape++;
  }

  private takeSpans(reply: SpansReply): void {
    this.spans = new Map(reply.threads.map((thread) => [thread.id, thread]));
    for (const thread of reply.threads) {
      const { rows, marks } = this.spanDepths.get(thread.id) ?? { rows: 0, marks: 0 };
      if (thread.rows.length <= rows && thread.marks.length <= marks) continue;
      this.spanDepths.set(thread.id, {
        rows: Math.max(rows, thread.rows.length),
        marks: Math.max(marks, thread.marks.length),
      });
      this.shape++;
    }
  }

  private takeTracks(reply: TracksReply): void {
    this.series = seriesOf(reply);
    for (const { id, kind } of this.overview?.tracks ?? []) {
      const series = kind === "samples" && this.series.get(id);
      if (!series) continue;
      const stacks = [...new Set(series.cells.map((cell) => cell[8]))];
      const depth = stacks.reduce((most: number, stack) => Math.max(most, series.stack(stack).length), 0);
      if (depth <= (this.stackDepths.get(id) ?? 0)) continue;
      this.stackDepths.set(id, depth);
      this.shape++;
    }
  }
}
