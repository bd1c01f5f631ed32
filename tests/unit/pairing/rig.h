/* An arena with a collector on it, and what a reader makes of the capture that comes out. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "core/ring/reader.h"
#include "recorder/ingest/collector.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Sites are the letters, by their character codes. */
struct rig {
    struct tl_arena_view view;
    int fd;
    uint64_t origin;
    struct tl_writer *writer;
    struct tl_collector *collector;
};

struct outcome {
    /* The first spans, as they end: "a:10-20 ". A "?" follows an unfinished one; "a:again " has no span. */
    char spans[512];
    uint64_t finished, unfinished, repeats, pauses, values;
    uint64_t lost[TL_LOSS_CAUSES]; /* by cause */
    uint32_t threads, processes;
    char last_thread_name[256];
    char warning[256]; /* the last */
};

/* Time 0 lies a second in the past. */
struct rig rig_start(bool drop);
struct outcome rig_finish(struct rig *rig);

#endif
