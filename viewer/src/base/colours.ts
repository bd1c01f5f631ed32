// A name has the same colour in every panel and every capture.

import type { Site } from "../api/capture";

export function isDark(): boolean {
  return document.documentElement.dataset.theme === "dark";
}

/** One of the custom properties in theme.css, for drawing on a canvas. */
export function themeColour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A name's colour, on which text in `--text` is readable. */
export function nameColour(name: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  // Reds are left to what is slow or wrong.
  const hue = 25 + ((hash >>> 8) % 300);
  return isDark() ? `hsl(${hue} 36% 36%)` : `hsl(${hue} 58% 78%)`;
}

export function siteColour(site: Site): string {
  return site.colour ? `#${(site.colour & 0xffffff).toString(16).padStart(6, "0")}` : nameColour(site.name);
}
