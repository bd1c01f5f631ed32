// The routes in src/output/view/calls/. All but api/call follow since, until and threads. Figures are those of
// `report --json` and `why --json`. `frame=1` turns `site` into the frames of that site's name.

export interface SpanRow {
  site: number;
  /** Tells the row from others of the same name, if there are any. */
  label?: string;
  calls: number;
  unfinished: number;
  partial: boolean;
  switched_off_ns?: number;
  total_ns: number;
  self_ns: number;
  p50_ns: number;
  p99_ns: number;
  max_ns: number;
  /** These three are absent if no call has finished. */
  max_start_ns?: number;
  max_thread?: number;
  max_paused?: boolean;
}

/** api/functions */
export interface FunctionsReply {
  spans: SpanRow[];
  calls: number;
  self_ns: number;
  paused_ns: number;
  measuring_cost_ns?: number;
  measuring_cost_is_lower_bound?: boolean;
  measuring_cost_max_ns?: number;
  /** For a flight recording: whether the figures go beyond what it kept. */
  whole_run?: boolean;
  warnings: string[];
}

/** The times are absent if the capture does not say how long a sample stands for. */
export interface SampledRow {
  name: string;
  module: string;
  symbol?: string;
  inlined?: boolean;
  jit?: boolean;
  self: number;
  total: number;
  self_ns?: number;
  total_ns?: number;
}

/** api/sampled */
export interface SampledReply {
  samples?: { count: number; cpu_ns?: number; functions?: SampledRow[] };
  warnings: string[];
}

export interface Band {
  from_ns: number;
  until_ns: number;
  calls: number;
}

/** api/durations?site&frame. A call's fellows are all the calls of its site, or all the frames of its
 * name. */
export interface Fellows {
  calls: number;
  unfinished: number;
  partial: boolean;
  p50_ns: number;
  p99_ns: number;
  max_ns: number;
  distribution: Band[];
}

export interface CallPlace {
  thread: number;
  site: number;
  start_ns: number;
  duration_ns: number;
}

export interface Call extends CallPlace {
  /** Arguments, the result and values; long ones are shortened. */
  values: { name: string; text: string; is_string: boolean }[];
}

/** api/calls?site&frame&shortest&longest: at most 50 calls of the band with these edges, the slowest first. */
export interface CallsReply {
  calls: Call[];
}

export const PARTS = ["running", "blocked", "preempted", "gc", "profiler", "unknown"] as const;
export type TimePart = (typeof PARTS)[number];

export interface Excess {
  name: string;
  total_ns: number;
  typical_ns: number;
  calls?: number;
  samples?: number;
}

export interface Why extends Record<`${TimePart}_ns`, number> {
  duration_ns: number;
  args: Record<string, unknown>;
  values: Record<string, unknown>;
  cause: TimePart;
  culprit: string | null;
  culprit_stack: string[];
  sentence: string;
  /** The call's own thread, and then each that held up the one before. */
  chain: { sentence: string }[];
  advice: string | null;
  children: Excess[];
  functions: Excess[];
  waits: { total_ns: number; count: number; stack: string[] }[];
  allocations?: number;
  allocated_bytes?: number;
  read_bytes?: number;
  written_bytes?: number;
  /** How the process's totals grew at about that time. */
  process: Record<string, number>;
}

export interface FoundCall extends Call {
  /** The call's fellows in the whole capture. */
  fellows: Fellows;
  /** These three are absent if the call is unfinished; its duration is then a lower bound. */
  why?: Why;
  is_slow?: boolean;
  /** How many of the fellows were measurably faster. */
  faster?: number;
}

/** api/call?thread&site&start&duration&frame */
export type CallReply = FoundCall | { missing: true };

export interface SlowCall extends CallPlace {
  is_frame: boolean;
  p50_ns: number;
}

/** api/slowest: at most 20, by how much time they took beyond their medians. */
export interface SlowestReply {
  calls: SlowCall[];
}
