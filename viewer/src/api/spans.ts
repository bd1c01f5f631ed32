// api/spans?since&until&threads&width&sites: the spans that overlap a range, for a picture `width` pixels wide.

/** The end of the box's longest span was not seen. */
export const UNFINISHED = 1;
/** The box holds a call that took far longer than others of its site; src/reader/analysis/zoom/slow_calls.h
 * has the rule. */
export const SLOW = 2;
/** The box holds a span of one of the request's `sites`. */
export const MATCHES = 4;
/**
 * The box comes from a digest, or was split between two slow calls. Its spans may be wider than a pixel, its site
 * may be that of any of them, and its count and MATCHES may be off. Zooming in makes it exact.
 */
export const ROUGH = 8;

/**
 * One span, with its true start and end even outside the range; or, if `count` is over 1, neighbours that are each
 * narrower than a pixel. `site` is that of the longest, or of the slow one, which the last two figures place.
 * A coroutine's span has a box for each of its stays on the thread.
 */
export type Box = [
  start: number,
  end: number,
  site: number,
  count: number,
  flags: number,
  longestStart: number,
  longestDuration: number,
];

export interface ThreadSpans {
  /** 0 for marks that belong to no thread. */
  id: number;
  /** By depth; each in the order of time, and disjoint. */
  rows: Box[][];
  /** Marks, which need not nest, packed into rows of their own. */
  marks: Box[][];
  /** Some spans lie too deep to have rows, of which there are at most 64. The slow ones among them share one more. */
  deeper: boolean;
}

export interface SpansReply {
  /** The threads that have spans in the range. */
  threads: ThreadSpans[];
}
