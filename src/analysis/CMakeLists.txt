tickline_library(tl_analysis
    activity.c by_argument.c collections.c costs.c cpu_time.c frames.c heap_gaps.c heap_mappings.c heap_sites.c heap_use.c hot_spots.c instants.c
    io_stats.c measuring_cost.c io_unseen.c pauses.c readings.c remarks.c run_totals.c span_shares.c span_stats.c span_sums.c span_tree.c stack_functions.c
    stack_tree.c stack_weights.c system_code.c tree.c value_text.c warnings.c
    diff/diff.c diff/durations.c diff/noise.c diff/rows.c diff/run.c diff/scatter.c diff/speeds.c
    flame/flame.c flame/part.c flame/weights.c
    tracks/cells.c tracks/excerpt.c tracks/overview.c tracks/sources.c
    why/blame.c why/calls.c why/causes.c why/distribution.c why/evidence.c why/explanation.c why/lookup.c why/outliers.c
    why/stretches.c why/surroundings.c why/verdict.c
    zoom/cover.c zoom/flags.c zoom/picture.c zoom/slow_calls.c zoom/stays.c
    USES tl_capture tl_symbols m)
