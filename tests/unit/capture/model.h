/* A random program with recursion, coroutines that change threads, longjmp, tail calls and pauses. It is
 * written as a capture and also kept as a plain list of calls, which tests take as the truth. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include "core/capture/selection.h"
#include "scratch.h"

/* Ids run from 1 to these. */
enum { MODEL_THREADS = 3, MODEL_SITES = 150 };

struct model_call {
    uint32_t site;
    uint32_t thread; /* on which it ended */
    uint64_t start, end;
    uint64_t outer; /* 1 more than the start of the nearest call of its site around it */
    uint64_t self[MODEL_THREADS + 1];
    bool finished, is_repeat;
    uint64_t id; /* known only if it was parked */
};

struct model {
    TL_ARRAY(struct model_call) calls;
    uint64_t length;
    struct tl_buffer file;
};

struct model_options {
    uint64_t seed;
    size_t ops;
    size_t ops_per_flush, ops_per_parking; /* on average */
    bool plain;                            /* not compressed */
};

struct model model_run(struct model_options options);
void model_release(struct model *model);
/* Some range, of all threads or some. */
struct tl_selection model_selection(const struct model *model, uint64_t *seed);

#endif
