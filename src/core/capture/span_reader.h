/* Opens the span chunks that a selection needs, a thread at a time. That includes chunks after the range in
 * which a selected span continues. */
#ifndef TL_CORE_CAPTURE_SPAN_READER_H
#define TL_CORE_CAPTURE_SPAN_READER_H

#include "core/capture/chunk_reader.h"
#include "core/capture/selection.h"
#include "core/format/tick/span_decoder.h"

struct tl_span_reader {
    struct tl_chunk *chunk; /* NULL at the end */
    struct tl_span_decoder decoder;
    /* The previous chunk, if it left spans open and the chunk that should continue them is missing. */
    struct tl_chunk *broken_off;

    const struct tl_capture *capture;
    const struct tl_selection *selection;
    struct tl_chunk_run run;
    size_t next_thread;
    bool following; /* `chunk` may leave a selected span open */
    struct tl_buffer payload;
    struct tl_compressor *compressor;
};

/* Borrows the capture and the selection. */
void tl_span_reader_init(struct tl_span_reader *reader, const struct tl_capture *capture,
                         const struct tl_selection *selection);
void tl_span_reader_release(struct tl_span_reader *reader);

/* Opens the next intact chunk in `decoder`. False at the end, where `broken_off` may be set too. */
bool tl_span_reader_next(struct tl_span_reader *reader);
/* Opens the given span chunk, whatever the selection. False if it is damaged. */
bool tl_span_reader_open(struct tl_span_reader *reader, struct tl_chunk *chunk);

/* Whether the chunk starts with this span of this thread open at this depth. `site` is an id. */
bool tl_span_reader_continues(const struct tl_span_reader *reader, uint32_t thread, size_t depth,
                              uint32_t site, uint64_t start);

#endif
