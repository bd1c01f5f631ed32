tickline_library(tl_analysis
    combined/activity.c combined/measuring_cost.c combined/remarks.c combined/span_shares.c
    common/system_code.c common/thread_choice.c common/tree.c common/value_text.c common/warnings.c
    diff/diff.c diff/durations.c diff/noise.c diff/rows.c diff/run.c diff/run_files.c diff/scatter.c diff/speeds.c
    events/instants.c events/io_stats.c events/io_unseen.c events/readings.c
    flame/flame.c flame/part.c flame/weights.c
    memory/collections.c memory/heap_accounts.c memory/heap_gaps.c memory/heap_mappings.c memory/heap_sites.c
    memory/heap_use.c memory/pauses.c
    spans/by_argument.c spans/costs.c spans/frame_series.c spans/span_stats.c spans/span_tree.c
    spans/span_values.c
    stacks/cpu_time.c stacks/hot_spots.c stacks/stack_functions.c stacks/stack_tree.c stacks/stack_weights.c
    tracks/cells.c tracks/excerpt.c tracks/overview.c tracks/sources.c
    waits/idle.c waits/locks.c waits/manner.c waits/off_cpu_time.c waits/off_cpu_walk.c
    waits/occupancy.c waits/rivals.c
    why/absences.c why/account.c why/advice.c why/blame.c why/blocks.c why/callers.c why/calls.c why/causes.c
    why/chain.c why/distribution.c why/evidence.c why/explanation.c why/follow_cpu.c why/follow_waits.c
    why/following.c why/gathering.c why/gathering_state.c why/hang.c why/link.c why/lookup.c why/open_waits.c
    why/outliers.c why/portions.c why/stretches.c why/surroundings.c why/suspects.c why/typical.c why/way.c
    zoom/cover.c zoom/flags.c zoom/picture.c zoom/slow_calls.c zoom/stays.c
    USES tl_json tl_totals tl_capture tl_symbols m)
