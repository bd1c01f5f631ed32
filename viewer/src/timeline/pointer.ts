// What the mouse does on the ruler and the blocks.

import type { Context } from "../base/context";
import type { Range } from "../base/store";
import { hideTooltip, showTooltip } from "../base/tooltip";
import type { Hit } from "./scene";
import { type Viewport, wholeOf, withMargin } from "./viewport";

const ZOOM_A_PIXEL = 0.0025;
const PIXELS_A_LINE = 30;
/** A press that moves less is a click. */
const LEAST_DRAG = 4;

export interface Surface {
  readonly context: Context;
  readonly scroller: HTMLElement;
  /** Where the pointer was last, from the left of the picture; null while it is elsewhere. */
  pointerX: number | null;
  viewport(): Viewport;
  hit(x: number, y: number): Hit | undefined;
  /** Shows a range that is still being dragged. */
  preview(range: Range | null): void;
}

export function move(surface: Surface, pixels: number, factor = 1): void {
  const view = surface.viewport();
  const moved = view.moved(wholeOf(surface.context), pixels, factor, surface.pointerX ?? view.width / 2);
  surface.context.store.set({ view: moved });
  hideTooltip();
}

function turnWheel(surface: Surface, event: WheelEvent): void {
  event.preventDefault();
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
  const [across, down] = [event.deltaX * scale, event.deltaY * scale];
  surface.pointerX = event.offsetX;
  // With Shift, some browsers report the wheel as turning across.
  if (event.shiftKey) surface.scroller.scrollTop += down || across;
  else if (Math.abs(across) > Math.abs(down)) move(surface, across);
  else move(surface, 0, Math.exp(down * ZOOM_A_PIXEL));
}

function rangeBetween(surface: Surface, anchor: number, x: number): Range | null {
  const view = surface.viewport();
  const time = view.time(Math.min(Math.max(x, 0), view.width));
  const since = Math.round(Math.min(anchor, time));
  const until = Math.round(Math.max(anchor, time));
  return since < until ? { since, until } : null;
}

export function followPointer(surface: Surface, canvas: HTMLCanvasElement, isRuler: boolean): void {
  const { store } = surface.context;
  const hitAt = (event: MouseEvent): Hit | undefined =>
    isRuler ? undefined : surface.hit(event.offsetX, event.offsetY);
  let press: { x: number; y: number; time: number; selects: boolean; isDrag: boolean } | null = null;

  canvas.addEventListener("wheel", (event) => turnWheel(surface, event), { passive: false });
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    const { offsetX: x, offsetY: y } = event;
    press = { x, y, time: surface.viewport().time(x), selects: isRuler || event.shiftKey, isDrag: false };
  };
  canvas.onpointermove = (event) => {
    const { offsetX: x, offsetY: y } = event;
    surface.pointerX = x;
    if (press) press.isDrag ||= Math.hypot(x - press.x, y - press.y) >= LEAST_DRAG;
    const hit = press?.isDrag ? undefined : hitAt(event);
    if (hit) showTooltip(event, hit.title, ...hit.lines);
    else hideTooltip();
    canvas.dataset.cursor = press?.isDrag && !press.selects ? "grabbing" : hit?.call ? "pointer" : "";
    if (!press?.isDrag) return;
    if (press.selects) return surface.preview(rangeBetween(surface, press.time, x));
    move(surface, press.x - x);
    surface.scroller.scrollTop += press.y - y;
    press = { ...press, x, y };
  };
  canvas.onpointerup = (event) => {
    if (press?.isDrag && press.selects)
      store.set({ range: rangeBetween(surface, press.time, event.offsetX) });
    const call = press && !press.isDrag && hitAt(event)?.call;
    if (call) store.set({ call, panel: "details" });
  };
  canvas.onlostpointercapture = () => {
    press = null;
    canvas.dataset.cursor = "";
    surface.preview(null);
  };
  canvas.onpointerleave = () => {
    surface.pointerX = null;
    hideTooltip();
  };
  canvas.ondblclick = (event) => {
    const hit = hitAt(event);
    const target = hit && hit.until > hit.since ? hit : store.state.range;
    if (hit?.call) store.goTo(hit.call);
    else if (target) store.set({ view: withMargin(target) });
    hideTooltip();
  };
}
