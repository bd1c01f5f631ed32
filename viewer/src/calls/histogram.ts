// Durations as bars. Both axes are logarithmic, so that one slow call shows beside millions.

import type { Band, Fellows } from "../api/calls";
import { element } from "../base/dom";
import { hideTooltip, showTooltip } from "../base/tooltip";
import { showAmount, showCount, showTime } from "../base/units";

const MOST_LABELS = 6;
const WIDEST_BAR = 64;
const LEAST_HEIGHT = 0.1;

export function showBand(band: Band): string {
  return `${showTime(band.from_ns)} to ${showTime(band.until_ns)}`;
}

function makeBar(band: Band, fellows: Fellows, most: number, choose?: (band: Band) => void): HTMLElement {
  if (!band.calls) return element("span");
  const height = most > 1 ? LEAST_HEIGHT + ((1 - LEAST_HEIGHT) * Math.log(band.calls)) / Math.log(most) : 1;
  const amount = showAmount(band.calls, "call");
  return element(
    choose ? "button" : "span",
    {
      className: band.from_ns > Math.max(fellows.p99_ns, 2 * fellows.p50_ns) ? "bar slow" : "bar",
      ariaLabel: `${showBand(band)}: ${amount}`,
      dataset: { from: String(band.from_ns), calls: String(band.calls) },
      onpointermove: (event: MouseEvent) => showTooltip(event, amount, showBand(band)),
      onpointerleave: hideTooltip,
      onclick: () => choose?.(band),
    },
    element("i", { style: { height: `${100 * height}%` } }),
  );
}

/** Where a duration lies along the axis, from 0 to 1. */
function placeOf(bands: Band[], ns: number): number {
  const index = bands.findIndex((band) => ns < band.until_ns);
  const band = bands[index];
  if (!band) return 1;
  return (index + Math.max(0, (ns - band.from_ns) / (band.until_ns - band.from_ns))) / bands.length;
}

/** The roundest edges that leave room for their labels. */
function labelledEdges(bands: Band[]): number[] {
  const edges = [bands[0]?.from_ns ?? 0, ...bands.map((band) => band.until_ns)];
  const round = [/^10*$/, /^[125]0*$/].map((form) => edges.filter((ns) => form.test(String(ns))));
  const chosen = round.find((some) => some.length > 2) ?? edges;
  return chosen.filter((_, index) => index % Math.ceil(chosen.length / MOST_LABELS) === 0);
}

export function makeHistogram(
  fellows: Fellows,
  { marked, choose }: { marked?: number; choose?: (band: Band) => void },
): HTMLElement {
  const bands = fellows.distribution;
  const most = Math.max(...bands.map((band) => band.calls));
  const label = (className: string, ns: number, text: string): HTMLElement => {
    const place = placeOf(bands, ns);
    const side = place > 0.75 ? "leftward" : "";
    return element("span", { className: `${className} ${side}`, style: { left: `${100 * place}%` } }, text);
  };
  const isCrowded =
    marked !== undefined && Math.abs(placeOf(bands, marked) - placeOf(bands, fellows.p50_ns)) < 0.25;
  hideTooltip();
  return element(
    "div",
    { className: "calls-histogram" },
    element(
      "div",
      { className: "scale faint" },
      element("span", {}, showCount(most)),
      most > 1 && element("span", {}, "1"),
    ),
    element(
      "div",
      { className: "plot", style: { maxWidth: `${bands.length * WIDEST_BAR}px` } },
      element("div", { className: "bars" }, ...bands.map((band) => makeBar(band, fellows, most, choose))),
      label("mark median", fellows.p50_ns, isCrowded ? "" : "median"),
      marked !== undefined && label("mark this", marked, "this one"),
      ...labelledEdges(bands).map((ns) => label("tick", ns, showTime(ns))),
    ),
  );
}

export function showFellows(fellows: Fellows): string {
  return `median ${showTime(fellows.p50_ns)} · p99 ${showTime(fellows.p99_ns)} · worst ${showTime(fellows.max_ns)}`;
}
