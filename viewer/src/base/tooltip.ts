// The page's one tooltip, which follows the pointer and stays inside the window.

import { type Child, element, fill } from "./dom";

const GAP = 14;
const box = element("div", { className: "tooltip", role: "tooltip", hidden: true });

export function showTooltip(pointer: MouseEvent, title: string, ...lines: Child[]): void {
  if (!box.isConnected) document.body.append(box);
  fill(box, element("strong", {}, title), ...lines.map((line) => line && element("div", {}, line)));
  box.hidden = false;
  const place = (at: number, size: number, room: number): string =>
    `${at + GAP + size <= room ? at + GAP : Math.max(0, at - GAP - size)}px`;
  box.style.left = place(pointer.clientX, box.offsetWidth, innerWidth);
  box.style.top = place(pointer.clientY, box.offsetHeight, innerHeight);
}

export function hideTooltip(): void {
  box.hidden = true;
}
