// What both panels have around their picture: the toolbar, notices, and a line of notes.

import { oneAtATime } from "../api/source";
import type { Context, Part } from "../base/context";
import { type Child, element, fill, notice } from "../base/dom";
import { Loader, type Shown } from "./loader";
import { makeToolbar } from "./toolbar";
import type { Wish } from "./tree";
import { weightWords } from "./words";

export interface Picture {
  readonly element: HTMLElement;
  /** Controls to put at the end of the toolbar. */
  readonly tools: HTMLElement[];
  /** The parts of the tree that the picture needs and that have not been fetched. */
  wishes(shown: Shown): Wish[];
  draw(shown: Shown): void;
  notes(shown: Shown): Child[];
}

export function legendItem(kind: string, text: string): HTMLElement {
  return element("span", { className: `legend ${kind}` }, text);
}

function differenceNotes({ store }: Context): Child[] {
  const { range, threads } = store.state;
  const command = element("code", {}, "tickline diff");
  return [
    legendItem("more", "more than the baseline"),
    legendItem("less", "less"),
    element("span", {}, "This does not tell change from noise; ", command, " does."),
    range && element("span", {}, "The baseline has the same range."),
    !!threads.length && element("span", {}, "Its threads are matched by name."),
  ];
}

function emptyNotice({ store }: Context, { choice: { weight } }: Shown): HTMLElement {
  const events = `${weightWords[weight.name].event}s`;
  if (weight.recorded && (store.state.range || store.state.threads.length))
    return notice("empty", `No ${events} in the selection`, "Select a longer range, or other threads.");
  return notice("empty", `No ${events} in this capture`, `To get some, ${weight.advice}.`);
}

/** `makePicture` gets a function to call when the picture needs more of the tree, or must be redrawn. */
export function makeFrame(context: Context, makePicture: (changed: () => void) => Picture): Part {
  const picture = makePicture(update);
  const loader = new Loader(context, (shown) => picture.wishes(shown));
  const toolbar = makeToolbar(context, ...picture.tools);
  const notices = element("div", { hidden: true });
  const notes = element("footer", { className: "faint", hidden: true });
  const root = element("div", { className: "stacks" }, toolbar.element, notices, picture.element, notes);
  let failure = "";
  const run = oneAtATime(root, (error) => {
    failure = error.message;
    draw();
  });

  function draw(): void {
    const { weights, shown } = loader;
    if (weights) toolbar.update(weights, shown);
    const isDrawn = !failure && !!shown?.tree.root.width;
    notices.hidden = isDrawn;
    picture.element.hidden = notes.hidden = !isDrawn;
    for (const tool of picture.tools) tool.hidden = true;
    if (!shown || !isDrawn) {
      fill(
        notices,
        failure
          ? notice("empty", "This tree cannot be shown", failure)
          : shown && emptyNotice(context, shown),
      );
      return;
    }
    const trouble = shown.trouble && element("span", {}, `Some branches are missing: ${shown.trouble}`);
    fill(
      notes,
      ...(shown.choice.isDifference ? differenceNotes(context) : []),
      ...picture.notes(shown),
      trouble,
    );
    notes.hidden = !notes.childElementCount;
    picture.draw(shown);
  }

  function update(): void {
    draw();
    if (!loader.isBehind()) return;
    run(async () => {
      await loader.load();
      if (loader.shown) failure = "";
      draw();
    });
  }
  return { element: root, update };
}
