tickline_library(tl_export $<TARGET_OBJECTS:tl_prof_export_objects>
    chrome.c csv.c cut.c flame_graph.c folded.c perfetto.c pprof.c profile.c protobuf.c rows.c svg.c
    sysprof.c trace.c
    cut/events.c cut/spans.c
    profile/builder.c
    rows/arguments.c rows/events.c rows/spans.c rows/texts.c
    sysprof/counters.c sysprof/marks.c sysprof/output.c sysprof/stacks.c
    trace/events.c trace/output.c trace/show.c trace/spans.c trace/tracks.c trace/waits.c
    USES tl_text)
