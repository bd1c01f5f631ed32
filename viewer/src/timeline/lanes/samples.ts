// A thread's samples: a tick for each, or the share of a core where they crowd.

import type { Cell, Track } from "../../api/tracks";
import { showAmount, showMoment, showTime } from "../../base/units";
import { type Hit, itemAt, type Lane, type Scene } from "../scene";

const HEIGHT = 12;
const SHOWN_FUNCTIONS = 6;
/** What a sample stands for in an imported file that does not say. */
const USUAL_PERIOD_NS = 1e6;

export function cpuTimeOf([, , count, time]: Cell): number {
  return time || count * USUAL_PERIOD_NS;
}

export function stackLines(stack: string[]): string[] {
  const lines = stack.slice(0, SHOWN_FUNCTIONS).map((name, i) => `${i ? "←" : "in"} ${name}`);
  const rest = stack.length - lines.length;
  return rest ? [...lines, `and ${showAmount(rest, "more caller")}`] : lines;
}

export function samplesLane(track: Track): Lane {
  function draw(pen: CanvasRenderingContext2D, scene: Scene): void {
    const { view, palette, context } = scene;
    const series = scene.series(track);
    for (const cell of series.cells) {
      const [start, end, count, , , , , , stack] = cell;
      if (!view.shows(start, end)) continue;
      const period = cpuTimeOf(cell) / count;
      const isCrowded = period < 2 * view.nsPerPixel;
      const [left, width] = view.place(isCrowded ? start - period : start, end, 1.5);
      const share = isCrowded ? Math.min(cpuTimeOf(cell) / (width * view.nsPerPixel), 1) : 1;
      const height = Math.max(share * (HEIGHT - 1), 2);
      const isDim = !!context.store.state.search && series.stack(stack).every((name) => scene.dims(name));
      pen.fillStyle = stack && !isDim ? palette.sample : palette.unknown;
      pen.fillRect(Math.floor(left), HEIGHT - 1 - height, Math.ceil(left + width) - Math.floor(left), height);
    }
  }

  function hit(scene: Scene, x: number): Hit | undefined {
    const series = scene.series(track);
    const cell = itemAt(series.cells, scene.view, x, 6);
    if (!cell) return undefined;
    const [since, until, count, time, unsampled, , at = since, , stack] = cell;
    return {
      since: since - cpuTimeOf(cell) / count,
      until,
      title: count > unsampled ? showAmount(count - unsampled, "sample") : "CPU time without a sample",
      lines: [
        `${time ? `${showTime(time)} of CPU time, ` : ""}at ${showMoment(at)}`,
        count > 1 && !!stack && "The first was",
        ...stackLines(series.stack(stack)),
      ],
    };
  }
  return { height: HEIGHT, track, draw, hit };
}
