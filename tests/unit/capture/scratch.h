/* Captures in memory, for tests. Any failure fails the test. */
#ifndef TEST_SCRATCH_H
#define TEST_SCRATCH_H

#include "core/capture/capture.h"
#include "core/capture/compression.h"
#include "core/format/tick/span_encoder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct scratch {
    int fd;
    struct tl_writer *writer;
    struct tl_compressor *compressor;
};

/* A tick is a nanosecond. */
struct scratch scratch_begin(void);
struct scratch scratch_begin_with(enum tl_clock clock, bool compressed);
/* Each finishes the file, and frees the writer. */
struct tl_buffer scratch_bytes(struct scratch *scratch);
struct tl_capture *scratch_capture(struct scratch *scratch);

int try_bytes(const void *bytes, size_t size, struct tl_capture **capture, struct tl_error *error);
struct tl_capture *open_bytes(const void *bytes, size_t size);

/* The same numbers for the same `*seed`, each less than `limit`. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

#endif
