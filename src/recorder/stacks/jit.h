/* What the generated code of one program image was called, and when. Times are the capture's ticks. */
#ifndef TL_RECORDER_STACKS_JIT_H
#define TL_RECORDER_STACKS_JIT_H

#include "core/base/array.h"
#include "core/base/map.h"
#include "core/format/tick/events.h"

#include <stdbool.h>

/* A perf map has no times, so all that is known of a line is that it came between `earliest` and `latest`. */
struct tl_jit_name {
    uint64_t address, size;
    uint64_t earliest, latest;
    char *name;
};

struct tl_jit_listing {
    uint32_t name, next; /* each an index + 1 */
};

struct tl_jit {
    uint32_t pid;
    uint64_t born_ns, born;
    bool is_in_a_stack; /* a stack refers to it; set before its end is sent */
    uint32_t children;
    uint64_t ended_ns;
    struct tl_jit *parent;  /* whose code it got by a fork */
    struct tl_jit *earlier; /* the previous image with this pid */
    TL_ARRAY(struct tl_jit_name) names;
    TL_ARRAY(struct tl_jit_listing) listings;
    struct tl_map pages; /* to the first listing of the names that touch each */
};

/* Copies the name. */
void tl_jit_add(struct tl_jit *jit, const struct tl_jit_name *name);
/* The name of the code at that address and time. NULL if it had none, or may have had either of two. The name
 * lives as long as `jit`. */
const char *tl_jit_find(const struct tl_jit *jit, uint64_t address, uint64_t time);
void tl_jit_free(struct tl_jit *jit);

#endif
