// api/capture. Given the `version` that is still current, the reply holds just that.

export interface Process {
  id: number;
  pid: number;
  name: string;
}

export interface Thread {
  id: number;
  process: number;
  tid: number;
  name: string;
  has_spans: boolean;
}

export interface Site {
  id: number;
  name: string;
  kind: "hook" | "zone" | "method" | "mark" | "unknown";
  module: string;
  symbol?: string;
  /** 0xAARRGGBB */
  colour?: number;
  file?: string;
  line?: number;
}

export interface CaptureReply {
  version: number;
  file: string;
  baseline?: string;
  command: string;
  duration_ns: number;
  live: boolean;
  has: Record<"samples" | "switches" | "marks" | "allocations", boolean>;
  /** The start and end of each time in which switches may be missing. */
  without_switches: [number, number][];
  processes: Process[];
  threads: Thread[];
  sites: Site[];
  warnings: string[];
}

export class Capture {
  readonly facts: CaptureReply;
  private readonly sites: Map<number, Site>;
  private readonly threads: Map<number, Thread>;

  constructor(facts: CaptureReply) {
    this.facts = facts;
    this.sites = new Map(facts.sites.map((site) => [site.id, site]));
    this.threads = new Map(facts.threads.map((thread) => [thread.id, thread]));
  }

  site(id: number): Site {
    return this.sites.get(id) ?? { id, name: "?", kind: "unknown", module: "" };
  }

  thread(id: number): Thread {
    return this.threads.get(id) ?? { id, process: 0, tid: 0, name: "?", has_spans: false };
  }
}
