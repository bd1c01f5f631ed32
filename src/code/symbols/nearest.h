/* The few names that are most like one that was not found. */
#ifndef TL_CODE_SYMBOLS_NEAREST_H
#define TL_CODE_SYMBOLS_NEAREST_H

#include <stddef.h>

enum { TL_NEAREST_COUNT = 3 };

/* Set `wanted`, whose stars are ignored, and zero the rest. */
struct tl_nearest {
    const char *wanted;
    size_t count;
    struct {
        char *name;
        size_t distance;
    } best[TL_NEAREST_COUNT];
};

void tl_nearest_offer(struct tl_nearest *nearest, const char *name);
/* Releases it, and gives "; nearest: a, b, c", or "" if nothing was near. Free with tl_free. */
char *tl_nearest_finish(struct tl_nearest *nearest);

#endif
