// Readings over time, as steps. Where many share a column, it reaches from the least to the greatest.

import type { Cell, Track } from "../../api/tracks";
import { showAmount, showMoment, showSize, showTime } from "../../base/units";
import { type Hit, itemAt, type Lane, type Scene } from "../scene";

const HEIGHT = 38;
const MARGIN = 3;
const NS_A_PERCENT = 1e7;

export function plotTitle({ kind, name = "?", category, polled }: Track): string {
  if (kind === "heap") return "Native heap";
  if (kind === "managed heap") return "Managed heap";
  if (polled && name === "resident_bytes") return "resident memory";
  if (polled)
    return name
      .replace(/_(ns|bytes|percent)$/, "")
      .replace(/_/g, " ")
      .replace("cpu", "CPU");
  return category && category !== "program" ? `${category}: ${name}` : name;
}

export function showReading({ kind, name = "", polled }: Track, value: number): string {
  const per = kind === "rate" ? "/s" : "";
  if (kind.endsWith("heap") || (polled && name.endsWith("_bytes"))) return showSize(value) + per;
  if (polled && name === "cpu_ns") return `${(value / NS_A_PERCENT).toFixed(0)}% of a core`;
  if (polled && name === "cpu_percent") return `${value.toFixed(0)}%`;
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 1e-4)) return value.toExponential(3) + per;
  return (
    value.toLocaleString(
      "en-US",
      size >= 1000 || per ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 5 },
    ) + per
  );
}

/** The last reading holds until `end`, except that a total that no longer changes has a rate of 0. */
export function plotLane(track: Track, end: number): Lane {
  function cellsIn(scene: Scene): Cell[] {
    const { cells } = scene.series(track);
    const last = cells.at(-1);
    if (!last || last[1] < track.until || last[1] >= end) return cells;
    const held = track.kind === "rate" ? 0 : last[5];
    return [...cells, [last[1], end, 1, held, held, held]];
  }

  const low = Math.min(track.min ?? 0, 0);
  const high = Math.max(track.max ?? 0, 0);
  const y = (value: number): number =>
    HEIGHT - MARGIN - ((value / 2 - low / 2) / (high / 2 - low / 2 || 1)) * (HEIGHT - 2 * MARGIN);

  function draw(pen: CanvasRenderingContext2D, scene: Scene): void {
    const { view, palette } = scene;
    const cells = cellsIn(scene);
    const [first, last] = [cells[0], cells.at(-1)];
    if (!first || !last) return;
    pen.fillStyle = pen.strokeStyle =
      track.kind === "managed heap" ? palette.gc : track.polled ? palette.io : palette.accent;
    const line = new Path2D();
    for (const [index, [start, end, , min, max, reading]] of cells.entries()) {
      const [left, width] = view.place(start, end);
      if (min < max) pen.fillRect(left, y(max), width, y(min) - y(max));
      line.lineTo(left, y(reading));
      line.lineTo(view.x(cells[index + 1]?.[0] ?? last[1]), y(reading));
    }
    pen.lineWidth = 1;
    pen.stroke(line);
    if (cells.length === 1) pen.fillRect(view.x(last[1]) - 1, y(last[5]) - 1, 2, 2);
    line.lineTo(view.x(last[1]), y(0));
    line.lineTo(view.x(first[0]), y(0));
    pen.globalAlpha = 0.16;
    pen.fill(line);
  }

  function hit(scene: Scene, x: number): Hit | undefined {
    const cells = cellsIn(scene);
    const time = scene.view.time(x);
    const near = itemAt(
      cells.filter((cell) => cell[3] < cell[4]),
      scene.view,
      x,
      1.5,
    );
    const cell = near ?? cells.filter(([start]) => start <= time).at(-1);
    if (!cell || (!near && cell === cells.at(-1) && scene.view.x(cell[1]) + 2 < x)) return undefined;
    const [since, until, count, min, max, last] = cell;

    const reading = near
      ? `${showReading(track, min)} to ${showReading(track, max)}`
      : showReading(track, last);
    const mean = track.kind === "rate" ? `the mean over ${showTime(until - since)} from` : "since";
    const when = near ? `${showAmount(count, "reading")} from` : mean;

    return {
      since,
      until,
      title: `${plotTitle(track)}: ${reading}`,
      lines: [`${when} ${showMoment(since)}`],
    };
  }
  const caption = `max ${showReading(track, track.max ?? 0)}`;
  return { height: HEIGHT, caption, track, draw, hit };
}
