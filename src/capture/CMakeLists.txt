add_library(tl_capture_objects OBJECT
    capture.c catalog.c chunk_reader.c event_walk.c index.c span_reader.c span_walk.c)
tickline_target(tl_capture_objects)

# For profiled programs: it needs just libc. A program links this or tl_capture, never both.
tickline_library(tl_capture_core $<TARGET_OBJECTS:tl_capture_objects> plain.c USES tl_format)

if(TICKLINE_ZONES_ONLY)
    return()
endif()

tickline_library(tl_capture $<TARGET_OBJECTS:tl_capture_objects>
    compression.c import.c prof/blocks.c prof/importer.c prof/layout.c prof/sites.c prof/source.c
    syscap/catalog.c syscap/events.c syscap/importer.c syscap/names.c syscap/notes.c
    USES tl_format PkgConfig::tl_zstd PkgConfig::tl_zlib)

add_subdirectory(public)
