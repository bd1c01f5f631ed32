/* Small captures that between them hold every kind of record, event, op and chunk. */
#ifndef FUZZ_SAMPLE_H
#define FUZZ_SAMPLE_H

#include "core/capture/capture.h"

enum sample {
    SAMPLE_PLAIN,
    SAMPLE_FLIGHT, /* with totals */
    SAMPLE_BUSY,   /* with enough calls for summaries and a digest */
    SAMPLES
};

struct tl_buffer sample_bytes(enum sample sample);
struct tl_capture *sample_capture(enum sample sample);
/* The id is random, and seeds should be the same each time. */
void clear_capture_id(struct tl_buffer *file);

#endif
