/* Follows files that a program appends to, and notes when they grow: nothing else dates the lines of a perf
 * map. That takes a thread of its own, as their reader may spend seconds on one library's symbols. */
#ifndef TL_RECORDER_STACKS_TAILS_H
#define TL_RECORDER_STACKS_TAILS_H

#include "core/base/buffer.h"

#include <stdbool.h>

struct tl_tails;
struct tl_tail;

/* The two looks between which some bytes came. */
struct tl_arrival {
    uint64_t earliest_ns, latest_ns;
};

struct tl_tails *tl_tails_new(void);
/* Once each of its tails is closed. */
void tl_tails_free(struct tl_tails *tails);

/* `path` is as the process sees it, and need not exist yet. A file from before `born_ns` is not its own. */
struct tl_tail *tl_tail_open(struct tl_tails *tails, uint32_t pid, uint64_t born_ns, const char *path);
/* Lets `tl_tail_read` go up to the file's present end. NULL, or why it cannot be followed. */
const char *tl_tail_catch_up(struct tl_tail *tail);
/* Appends the next block. False if there is none. */
bool tl_tail_read(struct tl_tail *tail, struct tl_buffer *bytes, struct tl_arrival *arrival);
void tl_tail_close(struct tl_tail *tail);

#endif
