// Which blocks the user has folded or unfolded. It is part of the state, and so of the address.

import type { Store } from "../base/store";

const OPTION = "timeline.folds";

export class Folds {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** The keys of the blocks that differ from their defaults. */
  get spelling(): string {
    return this.store.state.options[OPTION] ?? "";
  }

  isOpen(key: string, usually: boolean): boolean {
    return usually !== this.keys().includes(key);
  }

  toggle(key: string): void {
    const keys = this.keys();
    const toggled = keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key];
    this.store.setOption(OPTION, toggled.join("_"));
  }

  /** Restores these blocks to their defaults. */
  reset(...keys: string[]): void {
    for (const key of keys) if (this.keys().includes(key)) this.toggle(key);
  }

  private keys(): string[] {
    return this.spelling.split("_").filter(Boolean);
  }
}
