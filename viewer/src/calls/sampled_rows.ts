// The table of the functions that samples found on the CPU.

import type { SampledReply, SampledRow } from "../api/calls";
import { nameColour } from "../base/colours";
import { element } from "../base/dom";
import { showAmount, showCount, showShare, showTime } from "../base/units";
import type { Column } from "./long_table";
import { faint, swatch } from "./pieces";

const FEW_SAMPLES = 100;

export function sampledColumns(whole: () => number): Column<SampledRow>[] {
  const pair = (key: "self" | "total", hint: string): Column<SampledRow>[] => {
    const order = (row: SampledRow): number => row[`${key}_ns`] ?? row[key];
    const cell = (row: SampledRow): string => (row.self_ns === undefined ? showCount : showTime)(order(row));
    return [
      { key, title: key, hint, width: "6.6em", order, cell: (row) => !!order(row) && cell(row) },
      {
        key: `${key}-share`,
        title: `${key}%`,
        hint,
        width: "6.6em",
        order,
        cell: (row) => !!order(row) && showShare(order(row), whole()),
        share: (row) => order(row) / (whole() || 1),
      },
    ];
  };
  return [
    {
      key: "name",
      title: "name",
      hint: "A function that samples found",
      width: "minmax(12em, 1fr)",
      isText: true,
      order: (row) => row.name.toLowerCase(),
      cell: (row) => [
        swatch(nameColour(row.name)),
        element("span", { className: "name" }, row.name),
        row.inlined && faint("(inlined)"),
        faint(row.module || (row.jit && "[jit]")),
      ],
    },
    ...pair("self", "In the function itself"),
    ...pair("total", "With all that it calls"),
  ];
}

export function describeSamples({ samples }: SampledReply): string {
  const time = samples?.cpu_ns === undefined ? "" : `, ${showTime(samples.cpu_ns)} on the CPU`;
  return showAmount(samples?.count ?? 0, "sample") + time;
}

export function sampleNotes({ samples }: SampledReply): string[] {
  return samples && samples.count < FEW_SAMPLES ? ["so few samples give only rough shares"] : [];
}
