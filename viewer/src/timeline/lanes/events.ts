// One row of events: boxes for those that last, and pins for those that do not.

import type { Cell, Track } from "../../api/tracks";
import { showTime } from "../../base/units";
import { DIMMED, fillBox, fillShape, hatching, inkOn, labelBox, outline } from "../paint";
import { type Hit, itemAt, type Lane, type Scene } from "../scene";
import { describeCell, type Wording } from "./wording";

type Pen = CanvasRenderingContext2D;

const HEIGHT = 15;
const MIDDLE = HEIGHT / 2;
const PIN = 4;
const NARROWEST_TEXT = 52;
const PINNED: Track["kind"][] = ["instants", "logs", "losses"];

function drawPin(pen: Pen, scene: Scene, cell: Cell, name: string, next: Cell | undefined): void {
  const [left, right] = [scene.view.x(cell[0]), scene.view.x(cell[1])];
  const [top, bottom] = [MIDDLE - PIN, MIDDLE + PIN];
  fillShape(
    pen,
    [left - PIN, MIDDLE],
    [left, top],
    [right, top],
    [right + PIN, MIDDLE],
    [right, bottom],
    [left, bottom],
  );
  if (right < 0) return;
  const room = (next ? scene.view.x(next[0]) : scene.view.width) - right - 2 * PIN;
  if (room < NARROWEST_TEXT) return;
  pen.fillStyle = scene.palette.faint;
  labelBox(pen, scene.view, [right + PIN, room], MIDDLE + 0.5, () => [
    name,
    cell[2] > 1 ? `+${cell[2] - 1}` : "",
  ]);
}

function drawBox(pen: Pen, scene: Scene, [start, end, count]: Cell, name: string, colour: string): void {
  const place = scene.view.place(start, end);
  fillBox(pen, place[0], 1, place[1], HEIGHT - 2);
  if (count > 1) {
    pen.fillStyle = hatching(pen, `${scene.palette.page}88`);
    pen.fillRect(place[0], 1, place[1], HEIGHT - 2);
    return;
  }
  pen.fillStyle = inkOn(colour, scene.palette.text);
  if (place[1] >= NARROWEST_TEXT)
    labelBox(pen, scene.view, place, MIDDLE + 0.5, () => [showTime(end - start), name]);
}

export function eventsLane(track: Track, wording: Wording): Lane {
  const isPinned = PINNED.includes(track.kind);

  function draw(pen: Pen, scene: Scene): void {
    const { cells } = scene.series(track);
    for (const [index, cell] of cells.entries()) {
      if (!scene.view.shows(cell[0], cell[1])) continue;
      const name = wording.name(cell, scene);
      const colour = wording.colour(cell, scene);
      pen.globalAlpha = scene.dims(name) && track.kind !== "losses" ? DIMMED : 1;
      pen.fillStyle = colour;
      if (isPinned) drawPin(pen, scene, cell, name, cells[index + 1]);
      else drawBox(pen, scene, cell, name, colour);
    }
    pen.globalAlpha = 1;
    const { call } = scene.context.store.state;
    if (call?.isFrame && track.kind === "frames" && call.thread === track.thread)
      if (scene.context.capture.site(call.site).name === track.name)
        outline(
          pen,
          scene.palette.text,
          scene.view.place(call.start, call.start + call.duration),
          1,
          HEIGHT - 2,
        );
  }

  function hit(scene: Scene, x: number): Hit | undefined {
    const cell = itemAt(scene.series(track).cells, scene.view, x, PIN + 1);
    return cell && describeCell(scene, track, wording, cell);
  }
  return { height: HEIGHT + 1, caption: wording.caption, track, draw, hit };
}
