tickline_library(tl_format
    prof/file.c prof/protocol.c syscap/decode.c syscap/encode.c
    tick/catalog.c tick/chunk.c tick/event_chunk.c tick/event_schema.c tick/fields.c tick/parked_spans.c
    tick/span_chunk.c tick/span_decoder.c tick/span_boxes.c tick/span_digest.c tick/span_digester.c tick/span_encoder.c
    tick/span_tally.c tick/writer.c
    USES tl_base)

# Moving pairs of sums through vector registers makes the encoder a seventh slower.
set_source_files_properties(tick/span_encoder.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
