// Whether a thread was running, blocked or preempted.

import type { Cell, Track } from "../../api/tracks";
import type { Range } from "../../base/store";
import { showAmount, showMoment, showTime } from "../../base/units";
import { type Hit, itemAt, type Lane, type Scene } from "../scene";
import { stackLines } from "./samples";

const HEIGHT = 6;
/** In the order of a cell's figures. */
const REASONS = [
  ["Off the CPU", "unknown"],
  ["Blocked", "blocked"],
  ["Preempted", "preempted"],
] as const;

function hitOf(scene: Scene, track: Track, cell: Cell): Hit {
  const [since, until, count, , , , , longest = 0, stack, successor] = cell;
  const reasons = REASONS.map(([name], i) => ({ name, time: cell[3 + i] as number })).filter(
    ({ time }) => time,
  );
  const where = stackLines(scene.series(track).stack(stack));
  if (count > 1) {
    const times = reasons.map(({ name, time }) => `${name}: ${showTime(time)}`);
    const title = `Off the CPU ${showAmount(count, "time")}`;
    return { since, until, title, lines: [...times, `The longest took ${showTime(longest)}`, ...where] };
  }
  const time = `${showTime(until - since)} from ${showMoment(since)}`;
  const title = reasons[0]?.name ?? "Off the CPU";
  return { since, until, title, lines: [time, successor && `${successor} took over`, ...where] };
}

/** `life` is from the first sign of the thread to the last. One that never left the CPU has no track. */
export function scheduleLane(track: Track | undefined, life: Range, unseen: [number, number][]): Lane {
  function draw(pen: CanvasRenderingContext2D, scene: Scene): void {
    const { view, palette } = scene;
    const { cells } = scene.series(track);
    // Nothing is known beyond the cells that have been fetched.
    const first = cells[0]?.[0] ?? Infinity;
    const last = cells.at(-1)?.[1] ?? 0;
    const since = track && first > track.since ? first : life.since;
    const until = track && last < track.until ? last : life.until;
    if (since > until) return;
    pen.fillStyle = palette.running;
    pen.fillRect(view.x(since), 0, view.x(until) - view.x(since), HEIGHT);
    for (const [start, end] of [...scene.notKept, ...unseen])
      pen.clearRect(view.x(start), 0, view.x(end) - view.x(start), HEIGHT);
    for (const cell of cells) {
      const [left, width] = view.place(cell[0], cell[1], 0);
      const length = Math.max(cell[1] - cell[0], 1);
      let top = 0;
      for (const [i, [, colour]] of REASONS.entries()) {
        const height = Math.min((cell[3 + i] as number) / length, 1) * HEIGHT;
        pen.fillStyle = palette[colour];
        if (height) pen.fillRect(left, top, width, height);
        top += height;
      }
    }
  }

  function hit(scene: Scene, x: number): Hit | undefined {
    const { cells } = scene.series(track);
    const cell = itemAt(cells, scene.view, x, 0.5);
    if (cell && track) return hitOf(scene, track, cell);
    const time = scene.view.time(x);
    if (time < life.since || time > life.until || (track && !cells.length)) return undefined;
    if (itemAt(scene.notKept, scene.view, x, 0)) return undefined;
    const gap = unseen.find(([start, end]) => start <= time && time < end);
    if (gap) return { since: gap[0], until: gap[1], title: "Unknown", lines: ["Switches are missing here"] };
    const bounds = [...cells, ...scene.notKept, ...unseen];
    const since = Math.max(life.since, ...bounds.map(([, end]) => end).filter((end) => end <= time));
    const until = Math.min(life.until, ...bounds.map(([start]) => start).filter((start) => start >= time));
    return {
      since,
      until,
      title: "Running",
      lines: [`${showTime(until - since)} from ${showMoment(since)}`],
    };
  }
  return { height: HEIGHT + 2, track, draw, hit };
}
