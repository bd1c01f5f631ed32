# The unit tests use this build of libtickline-capture, which may have sanitizers.
tickline_library(tl_capture_public span_order.c common.c reader.c registry.c store.c view.c writer.c USES tl_capture)

tickline_linkable(tickline-capture tl_public_objects USES ${tl_zstd_LDFLAGS} z)
target_include_directories(tl_public_objects PRIVATE ${tl_zstd_INCLUDE_DIRS})
tickline_embed(INTO tl_public_objects FROM tl_base tl_attempt tl_format tl_ingest_sysprof tl_zstd_codec tl_capture_objects tl_capture tl_capture_public)
