// What is missing from the capture, where it cannot be overlooked.

import { element, fill } from "../base/dom";

type Origin = "capture" | "panel" | "server";

export class Warnings {
  readonly element = element("ul", { className: "warnings", role: "alert", hidden: true });
  private readonly texts: Record<Origin, readonly string[]> = { server: [], capture: [], panel: [] };

  /** Replaces the earlier warnings of that origin. Each text shows once. */
  set(origin: Origin, texts: readonly string[]): void {
    this.texts[origin] = texts;
    const all = [...new Set(Object.values(this.texts).flat())];
    fill(this.element, ...all.map((text) => element("li", {}, text)));
    this.element.hidden = !all.length;
  }
}
