// api/report?since&until&threads is `report --json`, which docs/report.md describes. These are the parts that
// the summary shows.

export type Item = Record<string, unknown>;

export interface Party {
  stack: string[];
}

export interface ReportReply {
  warnings: string[];
  frames?: Item[];
  off_cpu?: Item;
  locks?: (Item & { waiters: Party[]; holders: Party[] })[];
  io?: Item & { paths?: Item[] };
  heap?: Item & { sites?: Item[] };
  gc?: Item & { generations?: Item[] };
  counters?: Item[];
  values?: Item[];
  instants?: Item[];
  messages?: Item[];
  refused?: Item[];
}
