tickline_library(tl_report
    branches.c by_argument.c chart.c collections.c cost.c counters.c frame_times.c heap.c instants.c io.c kept.c
    locks.c messages.c meters.c off_cpu.c overview.c refused.c samples.c section.c sections.c shares.c spans.c stack_views.c
    tree.c values.c
    USES tl_text)
