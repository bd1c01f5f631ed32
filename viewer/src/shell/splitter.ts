import { element } from "../base/dom";

/** A bar that sets the height of `lower`, which ends at the window's bottom edge. */
export function makeSplitter(lower: HTMLElement): HTMLElement {
  const bar = element("div", {
    className: "splitter",
    role: "separator",
    onpointerdown: (event) => bar.setPointerCapture(event.pointerId),
    onpointermove: (event) => {
      if (!bar.hasPointerCapture(event.pointerId)) return;
      const share = Math.min(Math.max(1 - event.clientY / innerHeight, 0.05), 0.85);
      lower.style.height = `${100 * share}%`;
    },
  });
  return bar;
}
