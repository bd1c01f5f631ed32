// Which blocks there are from top to bottom: headings, threads and plots, each with its lanes.

import type { Process, Thread } from "../api/capture";
import type { Track } from "../api/tracks";
import type { Context } from "../base/context";
import type { TimelineData } from "./data";
import type { Folds } from "./folds";
import { eventsLane } from "./lanes/events";
import { plotLane, plotTitle } from "./lanes/plot";
import { samplesLane } from "./lanes/samples";
import { scheduleLane } from "./lanes/schedule";
import { spansLane } from "./lanes/spans";
import { stacksLane } from "./lanes/stacks";
import { WORDINGS } from "./lanes/wording";
import type { Lane } from "./scene";

export const LABEL_HEIGHT = 22;
export const PADDING = 3;
/** A longer list of plots starts folded. */
const FEW_PLOTS = 12;

interface Content {
  key: string;
  kind: "process" | "group" | "thread" | "track";
  title: string;
  note?: string;
  /** Absent if it does not fold. */
  isOpen?: boolean;
  thread?: number;
  lanes: Lane[];
  /** The collector's pauses that hold the thread up. */
  pauses?: Track;
}

export interface Block extends Content {
  top: number;
  height: number;
}

/** Each lane with its top within the block. */
export function placedLanes(block: Block): [Lane, number][] {
  let top = PADDING;
  return block.lanes.map((lane) => [lane, (top += lane.height) - lane.height]);
}

function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => number): Map<number, Item[]> {
  const groups = new Map<number, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

function eventLanes(tracks: Track[], ...kinds: Track["kind"][]): Lane[] {
  return kinds.flatMap((kind) => {
    const wording = WORDINGS[kind];
    return wording
      ? tracks.filter((track) => track.kind === kind).map((track) => eventsLane(track, wording))
      : [];
  });
}

/** Each plot goes on until `end`. */
function plotBlocks(tracks: Track[], end: number): Content[] {
  return tracks.map((track) => ({
    key: `plot${track.id}`,
    kind: "track",
    title: plotTitle(track),
    lanes: [plotLane(track, end)],
  }));
}

class Planner {
  private readonly context: Context;
  private readonly data: TimelineData;
  private readonly folds: Folds;
  private readonly byThread: Map<number, Track[]>;
  private readonly manySamples: number;

  constructor(context: Context, data: TimelineData, folds: Folds) {
    this.context = context;
    this.data = data;
    this.folds = folds;
    const tracks = data.overview?.tracks ?? [];
    this.byThread = groupBy(tracks, (track) => track.thread);
    const most = tracks.reduce((most, { kind, count }) => Math.max(most, kind === "samples" ? count : 0), 0);
    this.manySamples = context.capture.facts.threads.some((thread) => thread.has_spans) ? Infinity : most / 4;
  }

  plan(): Content[] {
    const { capture } = this.context;
    const { threads, processes } = capture.facts;
    const known = new Set(processes.map(({ id }) => id));
    const ownerOf = ({ process }: Thread | Track): number => (known.has(process) ? process : 0);
    const threadsOf = groupBy(threads, ownerOf);
    const tracksOf = groupBy(this.byThread.get(0) ?? [], ownerOf);
    const marks = this.data.spanDepths.get(0)?.marks;
    const loose: Content[] = marks
      ? [{ key: "t0", kind: "track", title: "Marks", thread: 0, lanes: [spansLane(0, "marks", marks)] }]
      : [];
    const all = [...processes, { id: 0, pid: 0, name: "System" }];
    all.sort((a, b) => +threadsOf.has(b.id) - +threadsOf.has(a.id));
    return loose.concat(
      all.flatMap((p) => this.process(p, threadsOf.get(p.id) ?? [], tracksOf.get(p.id) ?? [])),
    );
  }

  private folder(heading: Omit<Content, "lanes">, usually: boolean, inside: Content[]): Content[] {
    const isOpen = this.folds.isOpen(heading.key, usually);
    return inside.length ? [{ ...heading, isOpen, lanes: [] }, ...(isOpen ? inside : [])] : [];
  }

  private process({ id, pid, name }: Process, threads: Thread[], tracks: Track[]): Content[] {
    const plots = tracks.filter((track) => track.max !== undefined);
    // The last poll that found a change shows about how long the process lived.
    const lastPoll = plots.reduce((last, track) => Math.max(last, track.polled ? track.until : 0), 0);
    const end = lastPoll || this.context.capture.facts.duration_ns;
    const own = plotBlocks(
      plots.filter((track) => !track.polled && !track.kind.endsWith("heap")),
      end,
    );
    const polled = plotBlocks(
      plots.filter((track) => track.polled),
      end,
    );
    const mainFirst = threads.sort((a, b) => +(b.tid === pid) - +(a.tid === pid));
    const group = (key: string, title: string, usually: boolean, inside: Content[]): Content[] =>
      this.folder({ key: key + id, kind: "group", title, note: String(inside.length) }, usually, inside);
    const pauses = tracks.find((track) => track.kind === "pauses");
    const inside: Content[] = [
      ...eventLanes(tracks, "losses", "frames", "pauses", "io", "instants", "logs").map((lane): Content => {
        return { key: `events${lane.track?.id}`, kind: "track", title: lane.caption ?? "", lanes: [lane] };
      }),
      ...plotBlocks(
        plots.filter((track) => track.kind.endsWith("heap")),
        end,
      ),
      ...mainFirst.flatMap((thread) => this.thread(thread, pauses)),
      ...group("c", "Counters and values", own.length <= FEW_PLOTS, own),
    ];
    const heading = {
      key: `p${id}`,
      kind: "process",
      title: name || "Process",
      note: pid ? String(pid) : "",
    } as const;
    if (!id && !inside.length) return this.folder(heading, false, polled);
    return this.folder(heading, true, [...inside, ...group("r", "Resources", false, polled)]);
  }

  private thread({ id, tid, name, has_spans }: Thread, pauses: Track | undefined): Content[] {
    const { has, without_switches } = this.context.capture.facts;
    const tracks = this.byThread.get(id) ?? [];
    if (!has_spans && !tracks.length && !has.marks) return [];
    const samples = tracks.find((track) => track.kind === "samples");
    const switches = tracks.find((track) => track.kind === "switches");
    // Other events may be ahead of the scheduler's, and do not show that the thread kept running.
    const signs = tracks.filter((track) => track === samples || track === switches);
    const life = {
      since: Math.min(...signs.map((track) => track.since)),
      until: Math.max(...signs.map((track) => track.until)),
    };
    const depth = this.data.spanDepths.get(id) ?? { rows: +has_spans, marks: 0 };
    const stackDepth = samples && !has_spans && this.data.stackDepths.get(samples.id);
    const always = [
      samples && samplesLane(samples),
      (switches || (samples && has.switches)) && scheduleLane(switches, life, without_switches),
    ];
    const timed = [
      ...eventLanes(tracks, "losses", "frames"),
      depth.rows && spansLane(id, "rows", depth.rows),
      depth.marks && spansLane(id, "marks", depth.marks),
      ...eventLanes(tracks, "io", "instants", "logs"),
    ].filter(Boolean);
    // Stacks are tall, so they are open by default only where they are the main thing to see.
    const isBusy = !!samples && samples.count >= this.manySamples;
    const stacks = samples && stackDepth && (isBusy || !timed.length) && stacksLane(samples, stackDepth);
    const folded = stacks ? [...timed, stacks] : timed;
    const key = `t${id}`;
    const isOpen = folded.length ? this.folds.isOpen(key, isBusy || timed.length > 0) : undefined;
    const lanes = [...always, ...(isOpen ? folded : [])].filter((lane): lane is Lane => !!lane);
    return [
      { key, kind: "thread", title: name || "Thread", note: String(tid), isOpen, thread: id, lanes, pauses },
    ];
  }
}

export function layOut(context: Context, data: TimelineData, folds: Folds): Block[] {
  let bottom = 0;
  return new Planner(context, data, folds).plan().map((content) => {
    const lanes = content.lanes.reduce((sum, lane) => sum + lane.height, 0);
    const height = Math.max(lanes + 2 * PADDING, LABEL_HEIGHT);
    return { ...content, height, top: (bottom += height) - height };
  });
}
