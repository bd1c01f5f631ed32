// The page that `tickline view` serves, and that `export --to html` saves.

import "./base/theme.css";
import type { CaptureReply } from "./api/capture";
import { SavedReplies } from "./api/saved";
import { fromServer, Refusal } from "./api/source";
import { fill, notice } from "./base/dom";
import { callPanels } from "./calls/panels";
import { openPage, type Page } from "./shell/page";
import { startTheme } from "./shell/theme";
import { stackPanels } from "./stacks/panels";

const POLL_MS = 500;
const NOT_YET = 503;

const pause = (): Promise<void> => new Promise((resume) => setTimeout(resume, POLL_MS));

async function firstFacts(): Promise<CaptureReply> {
  for (; ; await pause()) {
    try {
      return await fromServer<CaptureReply>("capture");
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== NOT_YET) throw error;
      fill(document.body, notice("empty", "Waiting for the recording", "Nothing has been saved yet."));
    }
  }
}

async function follow(page: Page): Promise<void> {
  for (;;) {
    await pause();
    if (document.hidden) continue;
    const { version } = page.context.capture.facts;
    const facts = await fromServer<CaptureReply>("capture", { version });
    if (facts.version !== version) page.show(facts);
  }
}

async function start(): Promise<void> {
  startTheme(() => undefined);
  const panels = [...callPanels, ...stackPanels];
  const saved = new SavedReplies();
  if (saved.exist) {
    const { context } = openPage(await saved.source<CaptureReply>("capture"), saved.source, panels);
    if (!location.hash) context.store.set({ ...saved.selection, panel: "details" });
    return;
  }
  const page = openPage(await firstFacts(), fromServer, panels);
  await follow(page).catch((error: Error) => page.lose(error));
}

start().catch((error: Error) =>
  fill(document.body, notice("error", "Cannot show the capture", error.message)),
);
