// What the timeline shows besides spans.
// api/overview?width: the list of tracks, and the cells of the first series of frames over the whole capture.
// api/tracks?since&until&width&tracks&threads: the cells of some tracks, or of all, for `width` columns.

/**
 * | Kind     | Figures of a cell                                | Detail of its chosen event | Text           |
 * | -------- | ------------------------------------------------ | -------------------------- | -------------- |
 * | frames   | time                                             | site                       |                |
 * | switches | time off the CPU: unknown, blocked, preempted    | stack                      | who took over  |
 * | samples  | CPU time; how many just stand for unsampled time | stack                      |                |
 * | pauses   | time                                             | generation                 |                |
 * | io       | time, bytes read, bytes written                  | 4 × errno + operation      | path           |
 * | instants |                                                  | site                       | note, or value |
 * | logs     |                                                  | severity                   | message        |
 * | losses   | events                                           |                            |                |
 */
export type EventKind =
  "frames" | "switches" | "samples" | "pauses" | "io" | "instants" | "logs" | "losses" | "not kept";
/** The figures are the least, the greatest and the last reading. A rate is a polled total's growth a second. */
export type PlotKind = "counter" | "rate" | "value" | "heap" | "managed heap";

export interface Track {
  /** Stays the same while the capture grows. */
  id: number;
  kind: EventKind | PlotKind;
  /** 0 for the whole system. */
  process: number;
  /** 0 for a whole process. */
  thread: number;
  /** From its first event to its last. */
  since: number;
  until: number;
  count: number;
  name?: string;
  /** The range of a plot's readings. */
  min?: number;
  max?: number;
  /** Set for a counter or a rate. */
  category?: string;
  polled?: boolean;
}

/** One event, or neighbours that share a column. The chosen one is the longest, the gravest or the first. */
export type Cell = [
  start: number,
  end: number,
  count: number,
  first: number,
  second: number,
  third: number,
  chosenStart?: number,
  chosenDuration?: number,
  detail?: number,
  text?: string,
];

export interface TracksReply {
  /** Each track's cells are in time order and disjoint, and include the neighbours on both sides of the
   * range. */
  cells: [track: number, cells: Cell[]][];
  /** The stacks that the cells refer to, and their callers, up to a limit. `name` is an index into
   * `functions`. */
  stacks: [id: number, caller: number, name: number][];
  functions: string[];
}

export interface OverviewReply extends TracksReply {
  tracks: Track[];
  /** There were too many tracks to list. */
  partial: boolean;
}
