// What every part of the page is given.

import type { Capture } from "../api/capture";
import type { Source } from "../api/source";
import type { Store } from "./store";

export interface Context {
  readonly store: Store;
  readonly source: Source;
  /** Replaced whenever the file has grown. */
  capture: Capture;
  /** Shows these warnings beside those of the capture, in place of the last that were given. */
  warn(texts: readonly string[]): void;
}

export interface Part {
  readonly element: HTMLElement;
  /** Brings the part up to date. The page calls this while the part is in sight: when it appears, and after
   * any change of state, capture, size or theme. So it asks the source only for what it does not have. */
  update(): void;
}

/** One of the tabs under the timeline. */
export interface Panel extends Part {
  readonly id: string;
  readonly title: string;
}
