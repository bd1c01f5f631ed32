// What the timeline and the flame graph share in drawing. Sizes are CSS pixels.

import { themeColour } from "./colours";

/** Sizes the canvas's pixels to its box and the screen's density, and clears it. */
export function prepareCanvas(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${themeColour("font")}`;
  pen.textBaseline = "middle";
  pen.textRendering = "optimizeSpeed"; // no ligatures, which turn 0x1 into a product
  return pen;
}

/** As much of the text as fits, with an ellipsis; or nothing. */
export function fitText(pen: CanvasRenderingContext2D, text: string, width: number): string {
  const NARROWEST_LETTER = 3;
  const start = text.slice(0, Math.max(0, width / NARROWEST_LETTER));
  const needed = pen.measureText(start).width;
  if (needed <= width && start === text) return text;
  let length = Math.min(start.length, Math.floor((start.length * width) / (needed || 1)));
  while (length > 1 && pen.measureText(`${start.slice(0, length)}…`).width > width) length--;
  return length > 1 ? `${start.slice(0, length)}…` : "";
}
