import "./calls.css";
import type { Context, Panel } from "../base/context";
import { makeDetails } from "./details";
import { makeFunctions } from "./functions";
import { makeSummary } from "./summary";

export const callPanels: ((context: Context) => Panel)[] = [makeFunctions, makeDetails, makeSummary];
