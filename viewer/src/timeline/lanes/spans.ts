// A thread's nested spans, or its marks.

import { type Box, MATCHES, ROUGH, SLOW, UNFINISHED } from "../../api/spans";
import { showCount, showMoment, showTime } from "../../base/units";
import { DIMMED, fillBox, fillShape, hatching, inkOn, labelBox, outline } from "../paint";
import { type Hit, itemAt, type Lane, ROW, type Scene } from "../scene";

type Pen = CanvasRenderingContext2D;

const HEIGHT = ROW - 1;
const NARROWEST_SLOW = 3;

function countOf([, , , count, flags]: Box): string {
  return `${flags & ROUGH ? "about " : ""}${showCount(count)} spans`;
}

/** Saw teeth in the page's colour, as if the rest were torn off. */
function tearEnd(pen: Pen, scene: Scene, right: number, top: number): void {
  const teeth = [0, 1, 2, 3, 4, 5, 6].map((i): [number, number] => [
    right - 1 - (i % 2) * 5,
    top + (i * HEIGHT) / 6,
  ]);
  pen.fillStyle = scene.palette.page;
  fillShape(pen, [right, top], ...teeth, [right, top + HEIGHT]);
}

function drawBox(pen: Pen, scene: Scene, box: Box, top: number): void {
  const [start, end, site, count, flags] = box;
  const { view, palette, context } = scene;
  const { name } = context.capture.site(site);
  const { search, site: chosenSite } = context.store.state;
  const place = view.place(start, end);
  const [left, width] = place;
  const colour = scene.colourOf(site);
  pen.globalAlpha = scene.dims(name) && !(flags & MATCHES) ? DIMMED : 1;
  pen.fillStyle = colour;
  if (count > 1) {
    pen.fillRect(left, top + 2, width, HEIGHT - 4);
    pen.fillStyle = hatching(pen, `${palette.page}88`);
    pen.fillRect(left, top + 2, width, HEIGHT - 4);
  } else {
    fillBox(pen, left, top, width, HEIGHT);
  }
  if (site === chosenSite || (chosenSite && !search && flags & MATCHES)) {
    pen.fillStyle = palette.accent;
    fillBox(pen, left, top + HEIGHT - 3, width, 3);
  }
  if (flags & UNFINISHED && width > 8) tearEnd(pen, scene, Math.min(left + width, view.width), top);
  if (count > 1 && width < 120) return;
  pen.fillStyle = pen.globalAlpha < 1 ? palette.text : inkOn(colour, palette.text);
  if (pen.globalAlpha < 1) pen.globalAlpha = 0.4;
  labelBox(pen, view, place, top + ROW / 2, () =>
    count > 1 ? [countOf(box), ""] : [name, flags & UNFINISHED ? "unfinished" : showTime(end - start)],
  );
}

/** Drawn after the row's boxes, so that no neighbour covers it. */
function markSlow(pen: Pen, scene: Scene, [, , site, , , start, duration]: Box, top: number): void {
  const [left, width] = scene.view.place(start, start + duration, NARROWEST_SLOW);
  pen.globalAlpha = scene.dims(scene.context.capture.site(site).name) ? DIMMED : 1;
  // The line below the mark keeps it apart from a span that is red itself.
  pen.fillStyle = scene.palette.page;
  if (width > NARROWEST_SLOW) pen.fillRect(left, top + 2, width, 1);
  pen.fillStyle = scene.palette.slow;
  fillBox(pen, left, top, width, width > NARROWEST_SLOW ? 2 : HEIGHT);
  pen.fillRect(left, top, 2, HEIGHT);
}

function hitOf(scene: Scene, thread: number, box: Box): Hit {
  const [since, until, id, count, flags, start, duration] = box;
  const site = scene.context.capture.site(id);
  const time = `${flags & UNFINISHED ? "at least " : ""}${showTime(duration)} from ${showMoment(start)}`;
  return {
    since,
    until,
    title: count > 1 ? countOf(box) : site.name,
    lines: [
      count > 1 ? `The ${flags & SLOW ? "slow one" : "longest"} is ${site.name}: ${time}` : time,
      !!(flags & SLOW) && "Slow: it took far longer than its fellows",
      !!(flags & UNFINISHED) && "Unfinished: its end was not seen",
      site.file ? `${site.file}:${site.line ?? 0}` : site.module,
    ],
    call: { thread, site: id, start, duration, isFrame: false },
  };
}

export function spansLane(thread: number, which: "rows" | "marks", depth: number): Lane {
  const rowsIn = (scene: Scene): Box[][] => scene.data.spans.get(thread)?.[which] ?? [];
  const isCut = (scene: Scene): boolean => which === "rows" && !!scene.data.spans.get(thread)?.deeper;

  function draw(pen: Pen, scene: Scene): void {
    const { call } = scene.context.store.state;
    let chosenTop: number | undefined;
    for (const [index, row] of rowsIn(scene).entries()) {
      const shown = row.filter(([start, end]) => scene.view.shows(start, end));
      for (const box of shown) drawBox(pen, scene, box, index * ROW);
      for (const box of shown) if (box[4] & SLOW) markSlow(pen, scene, box, index * ROW);
      if (call?.thread === thread && shown.some((box) => box[2] === call.site && box[5] === call.start))
        chosenTop ??= index * ROW;
    }
    pen.globalAlpha = 1;
    if (isCut(scene)) {
      pen.fillStyle = hatching(pen, scene.palette.faint);
      pen.fillRect(0, depth * ROW - 3, scene.view.width, 3);
    }
    if (call && chosenTop !== undefined)
      outline(
        pen,
        scene.palette.text,
        scene.view.place(call.start, call.start + call.duration),
        chosenTop,
        HEIGHT,
      );
  }

  function hit(scene: Scene, x: number, y: number): Hit | undefined {
    const index = Math.floor(y / ROW);
    const row = rowsIn(scene)[index] ?? [];
    // A slow span is drawn wider than it is, and over its neighbours.
    const slow = row.find((box) => box[4] & SLOW && Math.abs(scene.view.x(box[5]) + 1 - x) <= 2);
    const box = slow ?? itemAt(row, scene.view, x);
    const found = box && hitOf(scene, thread, box);
    found?.lines.push(isCut(scene) && index === depth - 1 && "Some spans lie deeper than this last row");
    return found;
  }
  return { height: depth * ROW, caption: which === "marks" ? "Marks" : undefined, draw, hit };
}
