/* Decodes chosen chunks of one thread, and gives each stay of a span on its stack when it ends. Unlike a
 * walk, it finds the ends of the spans that are left open without decoding all that lies between. */
#ifndef TL_READER_ANALYSIS_ZOOM_STAYS_H
#define TL_READER_ANALYSIS_ZOOM_STAYS_H

#include "core/capture/span_reader.h"
#include "core/format/tick/span_digest.h"

struct tl_stay {
    uint64_t start;        /* of the call */
    uint64_t entered, end; /* of this stay; only a coroutine's spans have several */
    uint64_t paused;       /* as far as the decoded chunks tell */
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

/* Chunks come in their order. Open spans that the chunk does not carry on are unfinished. */
void tl_stays_decode(struct tl_stays *stays, struct tl_chunk *chunk);
/* Drops the open spans, as a digest stands for the chunks that follow. */
void tl_stays_skip(struct tl_stays *stays, const struct tl_digest *digest);
/* Gives the spans that are still open, whose ends lie in `rest`: the thread's remaining chunks. */
void tl_stays_finish(struct tl_stays *stays, struct tl_chunk_run rest);

#endif
