// Lays the parts out, and keeps them up to date.

import "./shell.css";
import { Capture, type CaptureReply } from "../api/capture";
import type { Source } from "../api/source";
import type { Context, Panel } from "../base/context";
import { element, fill } from "../base/dom";
import { Store } from "../base/store";
import { makeTimeline } from "../timeline/timeline";
import { keepInAddress } from "./address";
import { makeHeader } from "./header";
import { makeSplitter } from "./splitter";
import { makeTabs } from "./tabs";
import { startTheme } from "./theme";
import { Warnings } from "./warnings";

export interface Page {
  readonly context: Context;
  /** The capture has grown. */
  show(facts: CaptureReply): void;
  /** The server no longer answers. */
  lose(error: Error): void;
}

export function openPage(facts: CaptureReply, source: Source, panels: ((context: Context) => Panel)[]): Page {
  const warnings = new Warnings();
  const store = new Store();
  const context: Context = {
    store,
    source,
    capture: new Capture(facts),
    warn: (texts) => warnings.set("panel", texts),
  };
  keepInAddress(store);

  let isDue = false;
  function updateSoon(): void {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      for (const part of [header, timeline, tabs]) part.update();
    });
  }

  const header = makeHeader(context, startTheme(updateSoon));
  const timeline = makeTimeline(context);
  const tabs = makeTabs(
    context,
    panels.map((make) => make(context)),
  );
  const upper = element("main", {}, timeline.element);
  fill(document.body, header.element, warnings.element, upper, makeSplitter(tabs.element), tabs.element);
  store.watchAll(updateSoon);
  new ResizeObserver(updateSoon).observe(upper);

  function show(grown: CaptureReply): void {
    context.capture = new Capture(grown);
    warnings.set("capture", grown.warnings);
    updateSoon();
  }
  show(facts);
  return { context, show, lose: (error) => warnings.set("server", [error.message]) };
}
