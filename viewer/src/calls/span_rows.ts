// The table of hooked functions, zones and methods, marked as `tickline report` marks it.

import type { FunctionsReply, SpanRow } from "../api/calls";
import type { Context } from "../base/context";
import { type Child, element } from "../base/dom";
import { showAmount, showCount, showMoment, showShare, showTime } from "../base/units";
import type { Column } from "./long_table";
import { faint, siteSwatch } from "./pieces";

export function spanName({ capture }: Context, row: SpanRow): string {
  return row.label ?? capture.site(row.site).name;
}

function remark(row: SpanRow): Child {
  const text =
    row.switched_off_ns !== undefined
      ? `partial: off from ${showMoment(row.switched_off_ns)}`
      : row.unfinished && `${showCount(row.unfinished)} unfinished`;
  return !!text && element("span", { className: "calls-remark" }, text);
}

export function spanColumns(context: Context, allSelf: () => number): Column<SpanRow>[] {
  const figure = (
    key: string,
    title: string,
    hint: string,
    order: (row: SpanRow) => number,
    cell: (row: SpanRow) => string,
  ): Column<SpanRow> => ({ key, title, hint, order, cell, width: "6.6em" });
  const atLeast = (row: SpanRow, ns: number): string => `${row.unfinished ? "≥ " : ""}${showTime(ns)}`;
  const finished = (row: SpanRow, ns: number): string =>
    row.max_start_ns === undefined ? "-" : showTime(ns);
  const module = (row: SpanRow): string => context.capture.site(row.site).module;
  return [
    {
      key: "name",
      title: "name",
      hint: "A hooked function, a zone or a method",
      width: "minmax(12em, 1fr)",
      isText: true,
      order: (row) => spanName(context, row).toLowerCase(),
      cell: (row) => [
        siteSwatch(context.capture.site(row.site)),
        element("span", { className: "name" }, spanName(context, row)),
        remark(row),
        faint(module(row)),
      ],
    },
    {
      ...figure(
        "calls",
        "calls",
        "How many started",
        (row) => row.calls,
        (row) => showCount(row.calls),
      ),
      width: "8.6em",
    },
    figure(
      "total",
      "total",
      "With all that it calls",
      (row) => row.total_ns,
      (row) => atLeast(row, row.total_ns),
    ),
    figure(
      "self",
      "self",
      "Without the spans inside it",
      (row) => row.self_ns,
      (row) => atLeast(row, row.self_ns),
    ),
    {
      ...figure(
        "share",
        "self%",
        "Of all self time",
        (row) => row.self_ns,
        (row) => showShare(row.self_ns, allSelf()),
      ),
      share: (row) => row.self_ns / (allSelf() || 1),
    },
    figure(
      "median",
      "median",
      "Half the calls took no longer",
      (row) => row.p50_ns,
      (row) => finished(row, row.p50_ns),
    ),
    figure(
      "p99",
      "p99",
      "99% of the calls took no longer",
      (row) => row.p99_ns,
      (row) => finished(row, row.p99_ns),
    ),
    figure(
      "worst",
      "worst",
      "Click a figure to go to that call",
      (row) => row.max_ns,
      (row) => `${row.max_paused ? "*" : ""}${finished(row, row.max_ns)}`,
    ),
  ];
}

function describeCost(reply: FunctionsReply): string {
  if (reply.measuring_cost_max_ns) return `; measuring cost under ${showTime(reply.measuring_cost_max_ns)}`;
  if (!reply.measuring_cost_ns) return "";
  const bound = reply.measuring_cost_is_lower_bound ? "unknown, at least" : "about";
  return `; measuring cost ${bound} ${showTime(reply.measuring_cost_ns)}`;
}

export function describeSpans(reply: FunctionsReply): string {
  return `${showAmount(reply.calls, "call")}, ${showTime(reply.self_ns)} of self time${describeCost(reply)}`;
}

export function spanNotes({ spans, paused_ns, self_ns, whole_run }: FunctionsReply): string[] {
  const isHeldUp = spans.some((row) => row.max_paused);
  return [
    spans.some((row) => row.unfinished) &&
      "≥ at least: a call whose end was not seen counts as far as it was, and not in median, p99 or worst",
    (isHeldUp || paused_ns > self_ns / 100) &&
      `${isHeldUp ? "* held up: " : ""}the profiler held threads up for ${showTime(paused_ns)} in all, which counts in every time but self`,
    spans.some((row) => row.partial && row.switched_off_ns === undefined) &&
      "these figures are partial: some events are missing",
    whole_run !== undefined &&
      (whole_run
        ? "these figures cover the whole run, not only what was kept"
        : "these figures cover only what was kept"),
  ].filter((note): note is string => !!note);
}
