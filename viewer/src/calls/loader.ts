import { oneAtATime, type Parameters, queryOf } from "../api/source";
import type { Context } from "../base/context";

/** Returns a function that requests a route, unless the last request was the same and the capture has not
 * changed. A reply is shown only if its request is still the latest, and only if it differs from the one on
 * show. */
export function makeLoader<Reply>(
  context: Context,
  owner: HTMLElement,
  route: string,
  show: (reply: Reply) => void,
  fail: (error: Error) => void,
): (parameters: Parameters) => void {
  const run = oneAtATime(owner, fail);
  let wanted: string | null = null;
  let version = 0;
  let shown = "";
  return (parameters) => {
    const query = queryOf(parameters);
    if (query === wanted && version === context.capture.facts.version) return;
    wanted = query;
    version = context.capture.facts.version;
    run(async () => {
      const before = shown;
      shown = "";
      const reply = await context.source<Reply>(route, parameters);
      if (query !== wanted) return;
      shown = query + JSON.stringify(reply);
      if (shown !== before) show(reply);
    });
  };
}
