// The frames of the whole capture, the longer the higher, and the part that the view shows.

import type { Cell, Track } from "../api/tracks";
import { prepareCanvas } from "../base/canvas";
import type { Context } from "../base/context";
import { element, fill } from "../base/dom";
import { hideTooltip, showTooltip } from "../base/tooltip";
import { showAmount, showTime } from "../base/units";
import { describeCell, WORDINGS } from "./lanes/wording";
import { fillBox } from "./paint";
import type { Hit, Scene } from "./scene";
import { Viewport, wholeOf } from "./viewport";

const OPTION = "timeline.frames";
/** A frame is a spike if it takes this many times the median. */
const SPIKE = 2;
const REACH = 4;

const lengthOf = (cell: Cell): number => cell[7] ?? 0;

export class FrameStrip {
  private readonly canvas = element("canvas", { ariaLabel: "Frame times" });
  private readonly choice = element("select", { ariaLabel: "Series of frames" });
  private readonly summary = element("div", { className: "faint" });
  readonly element = element(
    "div",
    { className: "strip", hidden: true },
    element("div", { className: "corner" }, this.choice, this.summary),
    this.canvas,
  );
  private listed = "";
  private hit: (x: number) => Hit | undefined = () => undefined;

  constructor({ store }: Context) {
    this.choice.onchange = () => store.setOption(OPTION, this.choice.value);
    this.canvas.onpointerleave = hideTooltip;
    this.canvas.onpointermove = (event) => {
      const hit = this.hit(event.offsetX);
      if (hit) showTooltip(event, hit.title, ...hit.lines);
      else hideTooltip();
    };
    this.canvas.onclick = (event) => {
      const call = this.hit(event.offsetX)?.call;
      if (!call) return;
      store.goTo(call);
      store.set({ panel: "details" });
    };
  }

  /** Shows or hides the strip, which moves the blocks, and lists the series. */
  choose({ data, context }: Pick<Scene, "data" | "context">): Track | undefined {
    const all = (data.overview?.tracks ?? []).filter(({ id }) => data.frames.has(id));
    const chosen = all.find(({ id }) => String(id) === context.store.state.options[OPTION]) ?? all[0];
    this.element.hidden = !chosen;
    const names = all.map(({ id, name = "", thread }) => {
      const isShared = all.some((other) => other.id !== id && other.name === name);
      return [String(id), isShared ? `${name} (${context.capture.thread(thread).tid})` : name];
    });
    if (this.listed !== (this.listed = JSON.stringify(names)))
      fill(this.choice, ...names.map(([value, name]) => element("option", { value }, name)));
    this.choice.disabled = all.length < 2;
    if (chosen && this.choice.value !== String(chosen.id)) this.choice.value = String(chosen.id);
    return chosen;
  }

  draw(scene: Scene, track: Track): void {
    const { palette, context } = scene;
    const pen = prepareCanvas(this.canvas);
    const height = this.canvas.clientHeight;
    const whole = new Viewport(wholeOf(context), scene.view.width);
    const cells = scene.data.frames.get(track.id)?.cells ?? [];
    const means = cells.map((cell) => cell[3] / cell[2]).sort((a, b) => a - b);
    const usual = means[means.length >> 1] ?? 0;
    const longest = Math.max(1, ...cells.map(lengthOf));
    const top = Math.max(longest, SPIKE * usual);
    this.summary.textContent = `${showAmount(track.count, scene.data.notKept ? "kept frame" : "frame")}, longest ${showTime(longest)}`;

    const { call, view } = context.store.state;
    for (const isSpike of [false, true]) {
      for (const cell of cells.filter((cell) => lengthOf(cell) > SPIKE * usual === isSpike)) {
        const [left, width] = whole.place(cell[0], cell[1], isSpike ? 2 : 1);
        // Heights follow the square root, so that one great spike does not flatten the rest.
        const bar = Math.max(Math.sqrt(lengthOf(cell) / top) * (height - 5), 2);
        const isChosen = call?.isFrame && call.start === cell[6];
        pen.fillStyle = isChosen ? palette.text : isSpike ? palette.slow : palette.sample;
        fillBox(pen, left, height - bar, width, bar);
      }
    }
    if (view) {
      const [left, width] = whole.place(view.since, view.until, 2);
      pen.fillStyle = palette.selected;
      pen.fillRect(left, 0, width, height);
      pen.strokeStyle = palette.accent;
      pen.strokeRect(left, 0.5, width, height - 1);
    }
    this.hit = (x) => {
      const near = cells.filter(([start, end]) => whole.x(start) - REACH <= x && x <= whole.x(end) + REACH);
      const under = near.find(([start, end]) => whole.x(start) <= x && x <= whole.x(end));
      // A narrow spike is hard to hit, so it draws the pointer to itself.
      const [tallest] = near.sort((a, b) => lengthOf(b) - lengthOf(a));
      const isEasy = under && whole.place(under[0], under[1])[1] > 2 * REACH;
      const cell = isEasy || (under && tallest && lengthOf(tallest) <= SPIKE * usual) ? under : tallest;
      return cell && WORDINGS.frames && describeCell(scene, track, WORDINGS.frames, cell);
    };
  }
}
