add_library(tl_capture_objects OBJECT
    capture.c catalog.c chunk_reader.c event_index.c event_reader.c event_walk.c index.c span_reader.c span_walk.c)
tickline_target(tl_capture_objects)

# For profiled programs: it needs just libc. A program links this or tl_capture, never both.
tickline_library(tl_capture_core $<TARGET_OBJECTS:tl_capture_objects> plain.c USES tl_format)
