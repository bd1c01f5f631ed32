# The reader of core/capture, able to open compressed captures and other profilers' files.
tickline_library(tl_capture $<TARGET_OBJECTS:tl_capture_objects>
    import.c
    prof/blocks.c prof/importer.c prof/layout.c prof/sites.c prof/source.c
    syscap/catalog.c syscap/events.c syscap/importer.c syscap/names.c
    USES tl_format tl_ingest_sysprof tl_zstd_codec PkgConfig::tl_zlib)
