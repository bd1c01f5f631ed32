// The list of the slowest calls, which is shown while no call is chosen.

import type { SlowCall, SlowestReply } from "../api/calls";
import type { Site } from "../api/capture";
import { selectionOf } from "../api/source";
import type { Context, Part } from "../base/context";
import { element, fill, notice } from "../base/dom";
import { showMoment, showTime } from "../base/units";
import { makeLoader } from "./loader";
import { callRef, faint, plainTable, section, showRatio, showThread, siteSwatch } from "./pieces";

export function makeSlowest(context: Context): Part {
  const { store } = context;
  const root = element("div", { className: "calls-page" });

  function show({ calls }: SlowestReply): void {
    const site = (call: SlowCall): Site => context.capture.site(call.site);
    const table = plainTable<SlowCall>(
      [
        { title: "took", cell: (call) => element("strong", {}, showTime(call.duration_ns)) },
        { title: "median", cell: (call) => showTime(call.p50_ns) },
        { title: "ratio", cell: (call) => showRatio(call.duration_ns, call.p50_ns) },
        { title: "at", cell: (call) => faint(showMoment(call.start_ns)) },
        { title: "on", isLabel: true, cell: (call) => faint(showThread(context, call.thread)) },
        {
          title: "name",
          isText: true,
          cell: (call) => [siteSwatch(site(call)), site(call).name, call.is_frame && faint(" (frame)")],
        },
      ],
      calls,
      (call) => store.goTo(callRef(call, call.is_frame)),
    );
    const advice =
      "“tickline record -f PATTERN” times the functions that match; a click on a call then explains it.";
    fill(
      root,
      calls.length
        ? section(
            "slowest",
            "Furthest above their medians. Click one, or any span in the timeline, to see why.",
            table,
          )
        : notice("empty", "No finished calls here", advice),
    );
  }
  const load = makeLoader(context, root, "slowest", show, (error) =>
    fill(root, notice("empty", "Click a span in the timeline", error.message)),
  );
  return { element: root, update: () => load(selectionOf(store.state)) };
}
