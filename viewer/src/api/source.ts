// Where replies come from. src/output/view/ has the routes.

export interface Range {
  since: number;
  until: number;
}

/** What the panels cover. */
export interface Selection {
  /** Null for all of the capture. */
  range: Range | null;
  /** Ids; empty for all threads. */
  threads: number[];
}

export type Parameters = Record<string, string | number | number[] | undefined>;

/** Rejects with a sentence for the user. */
export type Source = <Reply>(route: string, parameters?: Parameters) => Promise<Reply>;

export class Refusal extends Error {
  /** 0 if the server was not reached. */
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

export function queryOf(parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    const text = typeof value === "number" ? String(Math.round(value)) : value?.toString();
    if (text) query.set(key, text);
  }
  return query.toString();
}

export async function fromServer<Reply>(route: string, parameters: Parameters = {}): Promise<Reply> {
  const response = await fetch(`api/${route}?${queryOf(parameters)}`).catch(() => {
    throw new Refusal("tickline is no longer serving this page", 0);
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return (await response.json()) as Reply;
}

export function selectionOf({ range, threads }: Readonly<Selection>): Parameters {
  return { since: range?.since, until: range?.until, threads };
}

/** Runs one job at a time; if several wait, only the last runs. Meanwhile `owner` is marked as busy. */
export function oneAtATime(
  owner: HTMLElement,
  fail: (error: Error) => void,
): (job: () => Promise<void>) => void {
  let next: (() => Promise<void>) | null = null;
  async function work(): Promise<void> {
    owner.ariaBusy = "true";
    for (let job; (job = next);) {
      next = null;
      await job().catch(fail);
    }
    owner.ariaBusy = "false";
  }
  return (job) => {
    next = job;
    if (owner.ariaBusy !== "true") void work();
  };
}
