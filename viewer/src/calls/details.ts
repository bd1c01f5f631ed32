// The panel for one call: the verdict first, then the evidence, and beside them its fellows and its facts.

import type { CallReply, FoundCall } from "../api/calls";
import type { Context, Panel } from "../base/context";
import { type Child, element, fill, notice } from "../base/dom";
import { showAmount, showMoment, showTime } from "../base/units";
import { makeEvidence, makeParts } from "./explanation";
import { makeHistogram, showFellows } from "./histogram";
import { makeLoader } from "./loader";
import { callRef, faint, section, showRatio, showSource, showThread, siteSwatch } from "./pieces";
import { makeSlowest } from "./slowest";

const KINDS = { hook: "hooked function", zone: "zone", method: "method", mark: "mark", unknown: "" };

function makeHeading(context: Context, call: FoundCall, isFrame: boolean): HTMLElement {
  const { store } = context;
  const site = context.capture.site(call.site);
  const ratio =
    call.why && call.fellows.calls > 1 && `${showRatio(call.duration_ns, call.fellows.p50_ns)} the median`;
  const isFarOut = call.duration_ns >= 2 * call.fellows.p50_ns;
  const button = (name: string, text: string, onclick: () => void): HTMLElement =>
    element("button", { className: name, onclick }, text);
  return element(
    "div",
    { className: "calls-heading" },
    element("h2", { title: site.name }, siteSwatch(site), site.name),
    element(
      "strong",
      { className: "duration" },
      `${call.why ? "" : "at least "}${showTime(call.duration_ns)}`,
    ),
    element("span", { className: isFarOut ? "ratio slow" : "ratio faint" }, ratio),
    button("zoom", "Zoom to it", () => store.goTo(callRef(call, isFrame))),
    !isFrame &&
      button("all", "All calls", () =>
        store.set({
          site: call.site,
          panel: "functions",
          options: { ...store.state.options, "functions.of": "timed" },
        }),
      ),
    button("back", "The slowest", () => store.set({ call: null })),
  );
}

function makeVerdict({ why, is_slow }: FoundCall): Child[] {
  if (!why)
    return [
      element("p", { className: "sentence" }, "Its end was not seen, so it is neither ranked nor explained."),
    ];
  const links = why.chain.slice(1).map((link) => element("div", {}, link.sentence));
  return [
    element("p", { className: "sentence" }, why.sentence),
    !!links.length && section("chain", "Chain", ...links),
    makeParts(why),
    ...makeEvidence(why, !!is_slow),
    why.advice && section("advice", "Next", why.advice),
  ];
}

function makeFellows({ fellows, why, faster = 0, duration_ns }: FoundCall, isFrame: boolean): Child {
  const finished = fellows.calls - fellows.unfinished;
  if (finished < (why ? 2 : 1)) return null;
  const all = `${showAmount(finished, isFrame ? "frame" : "call")} in the capture`;
  // Rounding up would claim that the call was slower than itself.
  const percent = (Math.floor((1000 * faster) / finished) / 10).toFixed(1);
  const title = !why
    ? `The other ${all}`
    : duration_ns >= fellows.max_ns
      ? `The slowest of ${all}`
      : `Slower than ${percent}% of ${all}`;
  return section(
    "fellows",
    title,
    faint(showFellows(fellows), fellows.partial && " · partial: some are missing"),
    makeHistogram(fellows, { marked: why && duration_ns }),
  );
}

function makeFacts(name: string, title: string, facts: [string, string | undefined][]): Child {
  const items = facts.flatMap(([term, text]) =>
    text ? [element("dt", {}, term), element("dd", {}, text)] : [],
  );
  return !!items.length && section(name, title, element("dl", {}, ...items));
}

/** Strings are given whole. */
function listValues({ values, why }: FoundCall): [string, string][] {
  return values.map(({ name, text, is_string }) => {
    const whole = why?.args[name] ?? why?.values[name];
    const isOnlyOne = values.filter((other) => other.name === name).length === 1;
    return [name, is_string && isOnlyOne && typeof whole === "string" ? `"${whole}"` : text];
  });
}

function makeCall(context: Context, call: FoundCall, isFrame: boolean): Child[] {
  const site = context.capture.site(call.site);
  const facts = makeFacts("facts", "Where", [
    ["start", showMoment(call.start_ns)],
    ["thread", showThread(context, call.thread)],
    ["kind", isFrame ? "frame" : KINDS[site.kind]],
    ["module", site.module],
    ["symbol", site.symbol === site.name ? "" : site.symbol],
    ["source", showSource(site)],
  ]);
  return [
    element("div", { className: "calls-page" }, makeHeading(context, call, isFrame), ...makeVerdict(call)),
    element(
      "aside",
      {},
      makeFellows(call, isFrame),
      makeFacts("values", "Arguments and values", listValues(call)),
      facts,
    ),
  ];
}

export function makeDetails(context: Context): Panel {
  const { store } = context;
  const slowest = makeSlowest(context);
  const chosen = element("div", { className: "calls-call" });

  function say(headline: string, advice: string): void {
    const message = notice("empty", headline, advice);
    message.append(element("button", { onclick: () => store.set({ call: null }) }, "The slowest calls"));
    fill(chosen, message);
  }
  function show(reply: CallReply): void {
    if ("missing" in reply)
      say(
        "The capture does not hold this call",
        "A flight recording counts every call, but keeps only some; --trigger keeps slow ones.",
      );
    else fill(chosen, ...makeCall(context, reply, isFrame));
  }
  let isFrame = false;
  const load = makeLoader(context, chosen, "call", show, (error) =>
    say("No details of this call", error.message),
  );

  function update(): void {
    const { call } = store.state;
    slowest.element.hidden = !!call;
    chosen.hidden = !call;
    if (!call) return slowest.update();
    isFrame = call.isFrame;
    load({
      thread: call.thread,
      site: call.site,
      start: call.start,
      duration: call.duration,
      frame: isFrame ? 1 : undefined,
    });
  }
  const root = element("div", { className: "calls-scroller" }, slowest.element, chosen);
  return { id: "details", title: "Details", element: root, update };
}
