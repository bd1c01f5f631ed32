import { oneAtATime, type Parameters, queryOf } from "../api/source";
import type { Context } from "../base/context";

/**
 * Returns what asks a route, unless it was last asked the same of the same capture. A reply is shown only while
 * its question stands, and one that a growing capture has left as it was is not shown again.
 */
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
