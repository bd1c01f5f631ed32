import { element } from "../base/dom";

const controls: [keys: string[], does: string][] = [
  [["Wheel", "W", "S"], "Zoom in and out, around the pointer"],
  [["Drag", "A", "D"], "Move along the timeline"],
  [["Shift + wheel"], "Scroll through the threads"],
  [["Shift + drag"], "Select a range, which the panels then follow; so does a drag on the ruler"],
  [["Click"], "Show a span's details, or go to a frame"],
  [["Double click", "F"], "Zoom to the span, or to the range"],
  [["Home"], "Show the whole capture"],
  [["Esc"], "Clear the selection"],
  [["/"], "Search; Enter goes to the worst call of the chosen match"],
  [["1", "2", "…"], "Choose a panel"],
  [["T"], "Light or dark"],
  [["?"], "This help"],
];

export function makeHelp(): HTMLDialogElement {
  const rows = controls.flatMap(([keys, does]) => [
    element("dt", {}, ...keys.map((key) => element("kbd", {}, key))),
    element("dd", {}, does),
  ]);
  const dialog = element(
    "dialog",
    { className: "help", onclick: () => dialog.close() },
    element("h2", {}, "Mouse and keyboard"),
    element("dl", {}, ...rows),
  );
  return dialog;
}
