// For a thread with no spans: its sampled stacks over time, where neighbours in the same function join.

import type { Track } from "../../api/tracks";
import { nameColour } from "../../base/colours";
import { showAmount, showTime } from "../../base/units";
import type { Series } from "../data";
import { DIMMED, fillBox, labelBox } from "../paint";
import { type Hit, itemAt, type Lane, type Scene } from "../scene";
import { cpuTimeOf } from "./samples";

const ROW = 15;
const MOST_ROWS = 48;
/** Samples that are fewer periods apart than this count as consecutive. */
const JITTER = 1.75;

type Run = [start: number, end: number, name: string, samples: number];

const charts = new WeakMap<Series, Run[][]>();

function chartOf(series: Series): Run[][] {
  const rows: Run[][] = [];
  let before = -Infinity;
  for (const cell of series.cells) {
    const [first, end, count, , , , , , stack] = cell;
    const period = cpuTimeOf(cell) / count;
    const start = first - before < JITTER * period ? before : first - period;
    let joins = true;
    for (const [depth, name] of series.stack(stack).reverse().slice(0, MOST_ROWS).entries()) {
      const row = (rows[depth] ??= []);
      const last = row.at(-1);
      joins &&= last?.[1] === start && last[2] === name;
      if (joins && last) row[row.length - 1] = [last[0], end, name, last[3] + count];
      else row.push([start, end, name, count]);
    }
    before = end;
  }
  return rows;
}

export function stacksLane(track: Track, depth: number): Lane {
  function rowsIn(scene: Scene): Run[][] {
    const series = scene.series(track);
    const rows = charts.get(series) ?? chartOf(series);
    charts.set(series, rows);
    return rows;
  }

  function draw(pen: CanvasRenderingContext2D, scene: Scene): void {
    for (const [index, row] of rowsIn(scene).entries()) {
      for (const [start, end, name] of row) {
        if (!scene.view.shows(start, end)) continue;
        const place = scene.view.place(start, end);
        pen.globalAlpha = scene.dims(name) ? DIMMED : 1;
        pen.fillStyle = nameColour(name);
        fillBox(pen, place[0], index * ROW, place[1], ROW - 1);
        pen.fillStyle = scene.palette.text;
        labelBox(pen, scene.view, place, index * ROW + ROW / 2, () => [name, ""]);
      }
    }
  }

  function hit(scene: Scene, x: number, y: number): Hit | undefined {
    const run = itemAt(rowsIn(scene)[Math.floor(y / ROW)] ?? [], scene.view, x);
    if (!run) return undefined;
    const [since, until, title, samples] = run;
    const extent = `About ${showTime(until - since)}, from ${showAmount(samples, "sample")}`;
    return { since, until, title, lines: [extent, "Sampled, so this may be many calls"] };
  }
  return { height: Math.min(depth, MOST_ROWS) * ROW, caption: "Sampled stacks", track, draw, hit };
}
