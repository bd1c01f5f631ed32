// Beside the table: the chosen site's histogram, and the calls behind the chosen bar.

import type { Band, Call, CallsReply, Fellows } from "../api/calls";
import { selectionOf } from "../api/source";
import type { Context, Part } from "../base/context";
import { element, fill, notice } from "../base/dom";
import { showAmount, showCount, showMoment, showTime } from "../base/units";
import { makeHistogram, showBand, showFellows } from "./histogram";
import { makeLoader } from "./loader";
import { callRef, explain, faint, plainTable, showSource, siteSwatch } from "./pieces";

/** Holds the site and the band's lower edge. */
const BAND_OPTION = "functions.band";

function listCalls(context: Context, calls: Call[]): HTMLTableElement {
  const values = (call: Call): string => call.values.map(({ name, text }) => `${name} = ${text}`).join(", ");
  const why = (call: Call): HTMLElement =>
    element("button", { className: "calls-link", onclick: () => explain(context, callRef(call)) }, "why?");
  return plainTable<Call>(
    [
      { title: "duration", cell: (call) => showTime(call.duration_ns) },
      { title: "at", cell: (call) => showMoment(call.start_ns) },
      { title: "on", isLabel: true, cell: (call) => faint(context.capture.thread(call.thread).name) },
      { title: calls.some(values) ? "with" : "", cell: values, isText: true },
      { title: "", cell: why },
    ],
    calls,
    (call) => context.store.goTo(callRef(call)),
  );
}

function makeBandList(context: Context): { element: HTMLElement; update(band: Band): void } {
  const title = element("h3");
  const list = element("div");
  const root = element("section", { dataset: { section: "band" } }, title, list);
  let calls: Call[] = [];
  let shown: Band | undefined;

  function markChosen(): void {
    const chosen = JSON.stringify(context.store.state.call);
    list.querySelectorAll("tbody tr").forEach((line, index) => {
      const call = calls[index];
      line.ariaSelected = String(!!call && JSON.stringify(callRef(call)) === chosen);
    });
    if (!shown) return;
    const part = calls.length < shown.calls ? `${showCount(calls.length)} of ` : "";
    title.textContent = `${part}${showAmount(shown.calls, "call")} from ${showBand(shown)}`;
  }
  function show(reply: CallsReply): void {
    calls = reply.calls;
    fill(
      list,
      calls.length ? listCalls(context, calls) : faint("The capture has counted them, but kept none."),
    );
    markChosen();
  }
  const load = makeLoader(context, root, "calls", show, (error) => {
    calls = [];
    fill(list, faint(error.message));
  });
  function update(band: Band): void {
    const { state } = context.store;
    shown = band;
    load({ ...selectionOf(state), site: state.site, shortest: band.from_ns, longest: band.until_ns });
    if (root.ariaBusy !== "true") markChosen();
  }
  return { element: root, update };
}

export function makeSitePane(context: Context, goToWorst: () => void): Part {
  const { store } = context;
  const name = element("h2");
  const picture = element("div");
  const list = makeBandList(context);
  const worst = element("button", { className: "worst", onclick: goToWorst }, "Go to the worst");
  const close = element("button", { title: "Close", onclick: () => store.set({ site: 0 }) }, "✕");
  const heading = element("div", { className: "calls-heading" }, name, worst, close);
  const root = element("aside", { className: "calls-site" }, heading, picture, list.element);
  let bands: Band[] = [];
  let bandsSite = 0;

  /** Until the user chooses a bar, the slowest one is chosen. */
  function followBand(): void {
    const wanted = store.state.options[BAND_OPTION];
    const band =
      bands.find((each) => each.calls && `${bandsSite}_${each.from_ns}` === wanted) ?? bands.at(-1);
    for (const bar of picture.querySelectorAll("button"))
      bar.ariaPressed = String(bar.dataset.from === String(band?.from_ns));
    list.element.hidden = worst.hidden = !band;
    if (band && bandsSite === store.state.site) list.update(band);
  }
  function show(fellows: Fellows): void {
    const site = context.capture.site(store.state.site);
    bands = fellows.distribution;
    bandsSite = store.state.site;
    fill(name, siteSwatch(site), site.name);
    name.title = [site.name, site.module, showSource(site)].filter(Boolean).join("\n");
    const choose = (band: Band): void => store.setOption(BAND_OPTION, `${bandsSite}_${band.from_ns}`);
    if (bands.length)
      fill(
        picture,
        faint(`${showAmount(fellows.calls, "call")} · ${showFellows(fellows)}`),
        makeHistogram(fellows, { choose }),
      );
    else
      fill(
        picture,
        notice("empty", "No finished call here", "The histogram counts only calls whose end was seen."),
      );
    followBand();
  }
  const load = makeLoader(context, root, "durations", show, (error) => {
    bands = [];
    fill(name, context.capture.site(store.state.site).name);
    fill(picture, notice("empty", "No histogram", error.message));
    followBand();
  });
  function update(): void {
    load({ ...selectionOf(store.state), site: store.state.site });
    followBand();
  }
  return { element: root, update };
}
