// Strokes that several lanes share.

import { fitText } from "../base/canvas";
import type { Viewport } from "./viewport";

type Pen = CanvasRenderingContext2D;

export const DIMMED = 0.18;
const NARROWEST_LABEL = 24;
const PADDING = 4;
const hatchings = new Map<string, CanvasPattern | null>();

/** Slanted lines, which stand for many things, or for none that are known. */
export function hatching(pen: Pen, colour: string, spacing = 4): CanvasPattern | string {
  const key = `${colour} ${spacing}`;
  if (!hatchings.has(key)) {
    const tile = Object.assign(document.createElement("canvas"), { width: spacing, height: spacing });
    const tilePen = tile.getContext("2d");
    if (!tilePen) return colour;
    tilePen.fillStyle = colour;
    for (let i = 0; i < spacing; i++) tilePen.fillRect(i, spacing - 1 - i, 1, 1);
    hatchings.set(key, pen.createPattern(tile, "repeat"));
  }
  return hatchings.get(key) ?? colour;
}

/** Dark or light ink for a colour that the program chose; `usual` on the page's own colours. */
export function inkOn(colour: string, usual: string): string {
  if (!colour.startsWith("#")) return usual;
  const channel = (at: number): number => parseInt(colour.slice(at, at + 2), 16);
  return 0.3 * channel(1) + 0.59 * channel(3) + 0.11 * channel(5) > 140 ? "#14171c" : "#ffffff";
}

/** Leaves a hair between neighbours that are wide enough. */
export function fillBox(pen: Pen, left: number, top: number, width: number, height: number): void {
  pen.fillRect(left, top, width > 3 ? width - 1 : width, height);
}

/** Writes in the visible part of a box. The note follows, if there is room for all of it. */
export function labelBox(
  pen: Pen,
  view: Viewport,
  [left, width]: [number, number],
  middle: number,
  words: () => [name: string, note: string],
): void {
  const x = Math.max(left, 0) + PADDING;
  const room = Math.min(left + width, view.width) - x - PADDING;
  if (room < NARROWEST_LABEL) return;
  const [name, note] = words();
  const text = fitText(pen, name, room);
  pen.fillText(text, x, middle);
  const used = pen.measureText(text).width + 2 * PADDING;
  if (text !== name || used + pen.measureText(note).width > room) return;
  const alpha = pen.globalAlpha;
  pen.globalAlpha *= 0.65;
  pen.fillText(note, x + used, middle);
  pen.globalAlpha = alpha;
}

export function fillShape(pen: Pen, ...corners: [number, number][]): void {
  pen.beginPath();
  for (const [x, y] of corners) pen.lineTo(x, y);
  pen.fill();
}

export function outline(
  pen: Pen,
  colour: string,
  [left, width]: [number, number],
  top: number,
  height: number,
): void {
  pen.strokeStyle = colour;
  pen.lineWidth = 2;
  pen.strokeRect(left, top, Math.max(width - 1, 2), height);
}
