// The replies that `export --to html` has put into the page, each in a script element that names its target.

import { type Parameters, queryOf, type Range, Refusal, type Selection, type Source } from "./source";

/** These routes' replies can be drawn at any scale, so the closest saved one will do. */
const TIMELINE_ROUTES = ["overview", "spans", "tracks"];

interface Saved {
  route: string;
  parameters: URLSearchParams;
  text: string;
}

function rangeOf(parameters: URLSearchParams): Range {
  return { since: Number(parameters.get("since")), until: Number(parameters.get("until") ?? Infinity) };
}

/** A parameter that is 0 is as good as absent. */
function canonical(parameters: URLSearchParams): string {
  return String([...parameters].filter(([, value]) => value !== "0").sort());
}

/** The narrowest saved reply that holds the range; or else the first, which covers everything. */
function closest(candidates: Saved[], wanted: Range): Saved | undefined {
  const length = ({ since, until }: Range): number => until - since;
  let best = candidates[0];
  for (const candidate of candidates) {
    const range = rangeOf(candidate.parameters);
    const holds = range.since <= wanted.since && wanted.until <= range.until;
    if (holds && best && length(range) < length(rangeOf(best.parameters))) best = candidate;
  }
  return best;
}

export class SavedReplies {
  private readonly all: Saved[] = [];

  constructor() {
    for (const script of document.querySelectorAll<HTMLElement>("script[data-target]")) {
      const [route = "", query] = (script.dataset.target ?? "").slice("api/".length).split("?");
      this.all.push({ route, parameters: new URLSearchParams(query), text: script.textContent ?? "" });
    }
  }

  get exist(): boolean {
    return this.all.length > 0;
  }

  /** The part of the capture that was exported. */
  get selection(): Selection & { view: Range | null } {
    const parameters = this.all.find((saved) => saved.route === "report")?.parameters;
    const range = parameters?.has("since") ? rangeOf(parameters) : null;
    return { view: range, range, threads: parameters?.get("threads")?.split(",").map(Number) ?? [] };
  }

  readonly source: Source = <Reply>(route: string, parameters: Parameters = {}): Promise<Reply> => {
    const wanted = new URLSearchParams(queryOf(parameters));
    const candidates = this.all.filter((saved) => saved.route === route);
    const found = TIMELINE_ROUTES.includes(route)
      ? closest(candidates, rangeOf(wanted))
      : candidates.find((saved) => canonical(saved.parameters) === canonical(wanted));
    if (found) return Promise.resolve(JSON.parse(found.text) as Reply);
    const why =
      "This file holds just the totals and the slowest calls. “tickline view” on the capture has the rest.";
    return Promise.reject(new Refusal(why, 0));
  };
}
