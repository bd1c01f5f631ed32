add_library(tl_prof_export_objects OBJECT descriptors.c export.c sink.c threads.c)
tickline_target(tl_prof_export_objects)

# For profiled programs: it needs just libc. A program links this or tl_export, never both.
tickline_library(tl_prof_export $<TARGET_OBJECTS:tl_prof_export_objects> USES tl_capture_core)
