// What the cells of each kind of event say, and their colours.

import type { Cell, Track } from "../../api/tracks";
import { showAmount, showCount, showMoment, showSize, showTime } from "../../base/units";
import type { Hit, Scene } from "../scene";

export interface Wording {
  caption: string;
  /** The noun for a cell of several events. */
  plural: string;
  /** How the event that stands for such a cell was chosen. */
  chosen: string;
  name(cell: Cell, scene: Scene): string;
  more?(cell: Cell): string | false | undefined;
  colour(cell: Cell, scene: Scene): string;
}

const OPERATIONS = ["read", "write", "sync"];
const SEVERITIES = ["debug", "info", "message", "warning", "critical", "error"];
const WARNING = SEVERITIES.indexOf("warning");
/** TL_IO_UNFINISHED, in place of an errno. */
const UNFINISHED = 4096;

const detailOf = (cell: Cell): number => cell[8] ?? 0;
const errnoOf = (cell: Cell): number => detailOf(cell) >>> 2;
const siteOf = (cell: Cell, scene: Scene): string => scene.context.capture.site(detailOf(cell)).name;

export const WORDINGS: Partial<Record<Track["kind"], Wording>> = {
  frames: {
    caption: "Frames",
    plural: "frames",
    chosen: "longest",
    name: siteOf,
    colour: (_, { palette }) => palette.line,
  },
  pauses: {
    caption: "Collector pauses",
    plural: "collector pauses",
    chosen: "longest",
    name: () => "Collector pause",
    more: (cell) => (cell[2] > 1 ? `${showTime(cell[3])} in all` : `Generation ${detailOf(cell)}`),
    colour: (_, { palette }) => palette.gc,
  },
  io: {
    caption: "IO",
    plural: "IO operations",
    chosen: "longest",
    name: (cell) => `${OPERATIONS[detailOf(cell) & 3] ?? "?"} ${cell[9] ?? ""}`,
    more: (cell) =>
      [
        cell[4] && `${showSize(cell[4])} read`,
        cell[5] && `${showSize(cell[5])} written`,
        errnoOf(cell) === UNFINISHED
          ? "never returned"
          : errnoOf(cell) && `failed with errno ${errnoOf(cell)}`,
      ]
        .filter(Boolean)
        .join(", "),
    colour: (cell, { palette }) => (errnoOf(cell) ? palette.preempted : palette.io),
  },
  instants: {
    caption: "Events",
    plural: "events",
    chosen: "first",
    name: (cell, scene) => (cell[9] ? `${siteOf(cell, scene)}: ${cell[9]}` : siteOf(cell, scene)),
    colour: (_, { palette }) => palette.accent,
  },
  logs: {
    caption: "Log",
    plural: "messages",
    chosen: "gravest",
    name: (cell) => cell[9] ?? "",
    more: (cell) => `Severity: ${SEVERITIES[detailOf(cell)] ?? "unknown"}`,
    colour: (cell, { palette }) =>
      detailOf(cell) > WARNING
        ? palette.slow
        : detailOf(cell) === WARNING
          ? palette.preempted
          : palette.faint,
  },
  losses: {
    caption: "Lost events",
    plural: "losses",
    chosen: "first",
    name: (cell) => `${showAmount(cell[3], "event")} lost`,
    more: () => "Spans near here may be missing or wrong",
    colour: (_, { palette }) => palette.slow,
  },
};

export function describeCell(scene: Scene, track: Track, wording: Wording, cell: Cell): Hit {
  const [since, until, count, , , , start = since, duration = 0, site = 0] = cell;
  const name = wording.name(cell, scene);
  const time = duration ? `${showTime(duration)} from ${showMoment(start)}` : `at ${showMoment(start)}`;
  return {
    since,
    until,
    title: count > 1 ? `${showCount(count)} ${wording.plural}` : name,
    lines: [count > 1 && `The ${wording.chosen}: ${name}`, time, wording.more?.(cell)],
    call:
      track.kind === "frames" ? { thread: track.thread, site, start, duration, isFrame: true } : undefined,
  };
}
