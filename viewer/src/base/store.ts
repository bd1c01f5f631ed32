// What the user is looking at. All of it goes into the URL. Times are nanoseconds since the start.

import type { Range, Selection } from "../api/source";

export type { Range };

/** One span, mark or frame. */
export interface CallRef {
  thread: number;
  site: number;
  start: number;
  duration: number;
  isFrame: boolean;
}

export interface State extends Selection {
  /** What the timeline shows; null for all of it. */
  view: Range | null;
  call: CallRef | null;
  /** The site that is chosen in the table, or 0. */
  site: number;
  search: string;
  panel: string;
  /** Each panel's own choices, under keys that begin with its id. */
  options: Record<string, string>;
}

export const initialState: Readonly<State> = {
  view: null,
  range: null,
  threads: [],
  call: null,
  site: 0,
  search: "",
  panel: "",
  options: {},
};

type Listener = (state: Readonly<State>) => void;

export class Store {
  state: Readonly<State> = initialState;
  private readonly listeners: { keys: readonly (keyof State)[]; listener: Listener }[] = [];

  set(changes: Partial<State>): void {
    const before = this.state;
    const after = (this.state = { ...before, ...changes });
    const changed = (key: keyof State): boolean => JSON.stringify(before[key]) !== JSON.stringify(after[key]);
    for (const { keys, listener } of this.listeners) if (keys.some(changed)) listener(this.state);
  }

  setOption(key: string, value: string): void {
    this.set({ options: { ...this.state.options, [key]: value } });
  }

  /** Calls `listener` whenever one of `keys` has changed. */
  watch(keys: readonly (keyof State)[], listener: Listener): void {
    this.listeners.push({ keys, listener });
  }

  watchAll(listener: Listener): void {
    this.watch(Object.keys(initialState) as (keyof State)[], listener);
  }

  /** Chooses a call, and moves the timeline to it. */
  goTo(call: CallRef): void {
    const margin = Math.max(call.duration / 4, 10);
    const view = { since: Math.max(0, call.start - margin), until: call.start + call.duration + margin };
    this.set({ call, view });
  }
}
