// Keeps a tree in step with the state and the capture, and fetches the parts that a panel wishes for.

import { type Parameters, selectionOf } from "../api/source";
import type { FlameReply, WeightsReply } from "../api/stacks";
import type { Context } from "../base/context";
import { type Choice, choiceOf } from "./choice";
import { Tree, type Wish } from "./tree";

export interface Shown {
  readonly tree: Tree;
  readonly choice: Choice;
  /** Why a part of the tree could not be fetched. */
  trouble: string;
}

export class Loader {
  weights: WeightsReply | null = null;
  shown: Shown | null = null;
  private version = 0;
  private key = "";
  private asked = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly wishes: (shown: Shown) => Wish[],
  ) {}

  /** Whether `load` has anything to do. */
  isBehind(): boolean {
    if (!this.weights || this.version !== this.context.capture.facts.version) return true;
    return this.keyOf(this.weights) !== this.key || (!!this.shown && !!this.nextWish(this.shown));
  }

  /** A tree is shown only once it has its parts, so that a growing capture does not flicker. */
  async load(): Promise<void> {
    const { context } = this;
    const { version } = context.capture.facts;
    if (!this.weights || version !== this.version)
      this.weights = await context.source<WeightsReply>("weights");
    this.version = version;
    const choice = choiceOf(context.store.state, this.weights);
    const parameters = this.parametersOf(choice);
    const key = this.keyOf(this.weights);
    let shown = this.shown;
    if (key !== this.key) {
      this.key = key;
      this.asked.clear();
      const reply = await context.source<FlameReply>("flame", parameters).catch((error: Error) => {
        this.shown = null;
        throw error;
      });
      context.warn(reply.warnings);
      shown = { tree: new Tree(reply), choice, trouble: "" };
    }
    if (shown) await this.grantWishes(shown, parameters);
    this.shown = shown;
  }

  private async grantWishes(shown: Shown, parameters: Parameters): Promise<void> {
    for (let wish; (wish = this.nextWish(shown));) {
      this.asked.add(JSON.stringify(wish));
      try {
        shown.tree.graft(
          await this.context.source<FlameReply>("flame", { ...parameters, ...wish }),
          wish.skip,
        );
      } catch (error) {
        shown.trouble = (error as Error).message;
      }
    }
  }

  private nextWish(shown: Shown): Wish | undefined {
    return this.wishes(shown).find(
      (wish) => (wish.path || wish.skip) && !this.asked.has(JSON.stringify(wish)),
    );
  }

  private parametersOf({ weight, from, isDifference }: Choice): Parameters {
    const difference = isDifference ? 1 : undefined;
    return { ...selectionOf(this.context.store.state), weight: weight.name, from, difference };
  }

  private keyOf(weights: WeightsReply): string {
    return JSON.stringify([this.version, this.parametersOf(choiceOf(this.context.store.state, weights))]);
  }
}
