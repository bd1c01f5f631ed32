add_library(tl_export_easy_objects OBJECT easy.c easy/descriptors.c easy/events.c easy/sink.c easy/threads.c)
tickline_target(tl_export_easy_objects)

# For profiled programs: it needs just libc. A program links this or tl_export, never both.
tickline_library(tl_export_easy $<TARGET_OBJECTS:tl_export_easy_objects> USES tl_capture_core)

if(TICKLINE_ZONES_ONLY)
    return()
endif()

tickline_library(tl_export $<TARGET_OBJECTS:tl_export_easy_objects>
    protobuf.c span_values.c
    csv.c rows.c rows/arguments.c rows/events.c rows/spans.c rows/texts.c
    chrome.c perfetto.c trace.c trace/events.c trace/spans.c trace/tracks.c
    cut.c cut/events.c cut/spans.c
    folded.c pprof.c profile.c profile/builder.c
    sysprof.c sysprof/counters.c sysprof/marks.c sysprof/output.c sysprof/stacks.c
    USES tl_analysis tl_capture)
