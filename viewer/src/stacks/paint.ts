// Draws the rows of the flame graph that are in sight.

import type { Capture } from "../api/capture";
import type { Name } from "../api/stacks";
import { fitText, prepareCanvas } from "../base/canvas";
import { isDark, nameColour, siteColour, themeColour } from "../base/colours";
import { matches } from "../base/search";
import { type Box, ROW } from "./layout";
import type { Branch } from "./tree";

const PAD = 4;
const NARROWEST_LABEL = 24;
const underlines: Partial<Record<Name["kind"], string>> = { kernel: "preempted", jit: "running", type: "gc" };

export interface Scene {
  capture: Capture;
  rows: Box[][];
  scrolled: number;
  search: string;
  hovered: Box | undefined;
}

/** Grey for no change, and full colour from twice or half as much. */
function changeColour(old: number, now: number): string {
  const strength = Math.min(1, (2 * Math.abs(now - old)) / (Math.max(now, old) || 1));
  const hue = now > old ? 4 : 214;
  return isDark()
    ? `hsl(${hue} ${46 * strength}% ${25 + 14 * strength}%)`
    : `hsl(${hue} ${80 * Math.sqrt(strength)}% ${91 - 17 * strength}%)`;
}

function fillOf({ name, old, total, parent }: Branch, capture: Capture, plain: string): string {
  if (old) return changeColour(old.total, total);
  const site = name.site && capture.site(name.site);
  // A program's own colour may be any, so it is softened until text can be read on it.
  if (site && site.colour) return `color-mix(in srgb, ${siteColour(site)} ${isDark() ? 30 : 45}%, ${plain})`;
  return !parent || name.kind === "kernel" || name.kind === "cut" ? plain : nameColour(name.text);
}

function hatch(pen: CanvasRenderingContext2D, { left, width }: Box, y: number): void {
  pen.save();
  pen.beginPath();
  pen.rect(left, y, width - 1, ROW - 1);
  pen.clip();
  pen.beginPath();
  for (let x = left - ROW; x < left + width; x += 6) {
    pen.moveTo(x, y + ROW);
    pen.lineTo(x + ROW, y);
  }
  pen.globalAlpha *= 0.3;
  pen.stroke();
  pen.restore();
}

export function paint(canvas: HTMLCanvasElement, { capture, rows, scrolled, search, hovered }: Scene): void {
  const pen = prepareCanvas(canvas);
  const [text, plain, faint] = [themeColour("text"), themeColour("unknown"), themeColour("faint")];
  const underlineColours = new Map(
    Object.entries(underlines).map(([kind, name]) => [kind, themeColour(name)]),
  );

  function paintBox(box: Box, y: number): void {
    const { branch, left, role } = box;
    const width = box.width > 2 ? box.width - 1 : box.width;
    const isRest = role === "rest";
    const isMatch = !isRest && !!branch.parent && matches(branch.name.text, search);
    const isDim = search ? !isMatch : role !== "branch";
    pen.globalAlpha = isDim ? (search ? 0.25 : 0.5) : 1;
    pen.fillStyle = isRest ? plain : fillOf(branch, capture, plain);
    pen.fillRect(left, y, width, ROW - 1);
    pen.strokeStyle = faint;
    if (!isRest && branch.name.kind === "cut") hatch(pen, box, y);
    const underline = !isRest && underlineColours.get(branch.name.kind);
    if (underline) {
      pen.fillStyle = underline;
      pen.fillRect(left, y + ROW - 3, width, 2);
    }
    pen.globalAlpha = 1;
    pen.strokeStyle = text;
    if (isMatch || (hovered?.branch === branch && hovered.role === role))
      pen.strokeRect(left + 0.5, y + 0.5, Math.max(width - 1, 0), ROW - 2);
    if (width < NARROWEST_LABEL) return;
    pen.fillStyle = isDim ? faint : text;
    pen.fillText(
      fitText(pen, isRest ? "others" : branch.name.text, width - 2 * PAD),
      left + PAD,
      y + ROW / 2,
    );
  }

  const last = Math.min(rows.length, (scrolled + canvas.clientHeight) / ROW);
  for (let row = Math.floor(scrolled / ROW); row < last; row++)
    for (const box of rows[row] ?? []) paintBox(box, row * ROW - scrolled);
}
