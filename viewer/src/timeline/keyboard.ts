// The timeline's keys. W, A, S and D move for as long as they are held.

import { isForOthers } from "../base/keys";
import type { Store } from "../base/store";
import { move, type Surface } from "./pointer";
import { withMargin } from "./viewport";

const PIXELS_A_MS = 1.1;
const ZOOM_A_MS = 0.004;
/** How long a tap counts for, and the most that one slow animation frame counts for. */
const STEP_MS = 50;

/** By the key's place on the keyboard: how it pans and zooms. */
const MOVES: Record<string, [pan: number, zoom: number]> = {
  KeyW: [0, -1],
  KeyS: [0, 1],
  KeyA: [-1, 0],
  KeyD: [1, 0],
};

function command(store: Store, key: string, prefersRange: boolean): boolean {
  const { call, range } = store.state;
  if (key === "Home") store.set({ view: null });
  else if (key === "Escape") store.set({ call: null, range: null, threads: [], site: 0 });
  else if (key === "f" && range && (prefersRange || !call)) store.set({ view: withMargin(range) });
  else if (key === "f" && call) store.goTo(call);
  else return false;
  return true;
}

export function followKeys(surface: Surface): void {
  const held = new Set<string>();
  let frame = 0;
  // The F key goes to the call or the range, whichever was chosen last.
  const { store } = surface.context;
  let prefersRange = false;
  store.watch(["range"], () => (prefersRange = true));
  store.watch(["call"], () => (prefersRange = false));

  function step(code: string, ms: number): void {
    const [pan, zoom] = MOVES[code] ?? [0, 0];
    move(surface, pan * ms * PIXELS_A_MS, Math.exp(zoom * ms * ZOOM_A_MS));
  }

  function glide(before: number): void {
    frame = requestAnimationFrame((now) => {
      for (const code of held) step(code, Math.min(Math.max(now - before, 0), STEP_MS));
      if (held.size) glide(now);
    });
  }

  addEventListener("keydown", (event) => {
    if (isForOthers(event) || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (command(store, event.key === "F" ? "f" : event.key, prefersRange)) event.preventDefault();
    if (!(event.code in MOVES) || held.has(event.code)) return;
    held.add(event.code);
    step(event.code, STEP_MS);
    cancelAnimationFrame(frame);
    glide(performance.now());
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
}
