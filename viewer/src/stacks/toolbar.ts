// The controls above both panels, and what they add up to.

import type { WeightsReply } from "../api/stacks";
import type { Context } from "../base/context";
import { element, fill } from "../base/dom";
import { showShare } from "../base/units";
import { choiceOf, DIFFERENCE, FROM, WEIGHT, ZOOM } from "./choice";
import type { Shown } from "./loader";
import { matchedTotal } from "./tree";
import { showSum, showWeight, weightWords } from "./words";

export interface Toolbar {
  readonly element: HTMLElement;
  update(weights: WeightsReply, shown: Shown | null): void;
}

function showMatches(shown: Shown, search: string): string {
  const { total, isExact } = matchedTotal(shown.tree.root, search);
  const amount = `${showWeight(shown, total)} (${showShare(total, shown.tree.root.total)})`;
  return !total && isExact ? "No match" : `Matches: ${isExact ? "" : "at least "}${amount}`;
}

export function makeToolbar(context: Context, ...extras: HTMLElement[]): Toolbar {
  const { store } = context;
  const controls = element("div", { className: "controls" });
  const sum = element("span", { className: "sum" });
  const matched = element("span", { className: "matched" });
  const root = element("div", { className: "toolbar" }, controls, sum, matched, ...extras);
  let drawn = "";

  const button = (
    key: string,
    value: string,
    isOn: boolean,
    text: string,
    title: string,
  ): HTMLButtonElement => {
    const onclick = (): void => store.set({ options: { ...store.state.options, [key]: value, [ZOOM]: "" } });
    return element("button", { name: key, value, title, ariaPressed: String(isOn), onclick }, text);
  };
  const group = (...buttons: HTMLElement[]): HTMLElement => element("div", { role: "group" }, ...buttons);

  function drawControls(reply: WeightsReply): void {
    const { weight, from, isDifference } = choiceOf(store.state, reply);
    if (drawn === (drawn = JSON.stringify([reply, weight, from, isDifference]))) return;
    const { baseline } = context.capture.facts;
    const weights = reply.weights
      .filter(({ recorded }) => recorded)
      .map(({ name }) =>
        button(WEIGHT, name, name === weight.name, weightWords[name].title, weightWords[name].meaning),
      );
    const hint = weight.in_baseline ? `Compare with ${baseline}` : `${baseline} has none of these`;
    const difference = button(DIFFERENCE, isDifference ? "off" : "on", isDifference, "Difference", hint);
    difference.disabled = !weight.in_baseline;
    const focused = [...controls.querySelectorAll("button")].findIndex(
      (one) => one === document.activeElement,
    );
    fill(
      controls,
      group(...weights),
      group(
        button(FROM, "top", from === "top", "From the top", "Functions, and what they call"),
        button(FROM, "bottom", from === "bottom", "From the bottom", "Functions, and what calls them"),
      ),
      baseline && difference,
    );
    controls.querySelectorAll("button")[focused]?.focus();
  }

  function update(weights: WeightsReply, shown: Shown | null): void {
    const { search } = store.state;
    root.hidden = !weights.weights.some(({ recorded }) => recorded);
    drawControls(weights);
    sum.textContent = shown?.tree.root.width ? showSum(shown) : "";
    matched.textContent = shown?.tree.root.width && search ? showMatches(shown, search) : "";
  }
  return { element: root, update };
}
