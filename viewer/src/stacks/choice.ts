// Which tree the user has chosen. Both panels follow the same options.

import type { Weight, WeightsReply } from "../api/stacks";
import type { State } from "../base/store";

export const WEIGHT = "flame.weight";
export const FROM = "flame.from";
export const DIFFERENCE = "flame.difference";
export const ZOOM = "flame.zoom";

export interface Choice {
  weight: Weight;
  from: "top" | "bottom";
  isDifference: boolean;
}

export function choiceOf({ options }: Readonly<State>, reply: WeightsReply): Choice {
  const weight =
    reply.weights.find(({ name, recorded }) => recorded && name === options[WEIGHT]) ??
    reply.weights.find(({ name }) => name === reply.default);
  if (!weight) throw new Error("the capture has no weights");
  return {
    weight,
    from: options[FROM] === "bottom" ? "bottom" : "top",
    isDifference: weight.in_baseline && options[DIFFERENCE] !== "off",
  };
}
