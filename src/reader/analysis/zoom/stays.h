/* Decodes chosen chunks of one thread, and gives each stay as it ends. A stay is one unbroken period that a
 * span spends on the thread's stack. Unlike a walk, it finds the ends of the spans that are left open without
 * decoding all that lies between. */
#ifndef TL_READER_ANALYSIS_ZOOM_STAYS_H
#define TL_READER_ANALYSIS_ZOOM_STAYS_H

#include "core/capture/span_reader.h"
#include "core/format/tick/span_digest.h"

struct tl_stay {
    uint64_t start;        /* when the call began */
    uint64_t entered, end; /* this stay's times; only a coroutine's spans have several stays */
    uint64_t paused;       /* the profiler's pauses in it, as far as the decoded chunks tell */
    uint32_t site, thread, depth;
    enum tl_span_op ending; /* END, ABANDON or PARK */
};

struct tl_stays {
    void (*take)(void *context, const struct tl_stay *stay);
    void *context;
    uint64_t since, until; /* stays that do not overlap this are left out */

    struct tl_span_reader reader;
    TL_ARRAY(struct tl_stay) stack;
    TL_ARRAY(uint64_t) resumed; /* from the digest just before */
    uint64_t now, paused;
    uint32_t thread;
};

/* The fields above `reader` are the caller's to set. */
void tl_stays_init(struct tl_stays *stays, const struct tl_capture *capture);
void tl_stays_release(struct tl_stays *stays);

/* Pass the chunks in order. Open spans that a chunk does not continue end as unfinished. */
void tl_stays_decode(struct tl_stays *stays, struct tl_chunk *chunk);
/* Drops the open spans, as a digest stands for the chunks that follow. */
void tl_stays_skip(struct tl_stays *stays, const struct tl_digest *digest);
/* Gives the spans that are still open, whose ends lie in `rest`: the thread's remaining chunks. */
void tl_stays_finish(struct tl_stays *stays, struct tl_chunk_run rest);

#endif
