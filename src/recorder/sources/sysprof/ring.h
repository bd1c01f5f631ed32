/* The memory that one thread of Sysprof's collector writes its frames to: a page with the positions, then the
 * body. The program stores the write position, and we the read position. It can overwrite any of it, so
 * frames are copied out before they are looked at. */
#ifndef TL_RECORDER_SOURCES_SYSPROF_RING_H
#define TL_RECORDER_SOURCES_SYSPROF_RING_H

#include "core/base/buffer.h"

#include <stdbool.h>

struct tl_sysprof_ring {
    struct tl_sysprof_positions *shared;
    uint32_t read;
    bool was_full; /* or nearly, so the program may have dropped frames */
};

/* Returns the descriptor for the program, or -1. */
int tl_sysprof_ring_open(struct tl_sysprof_ring *ring);
/* Appends what has been written. False if the write position makes no sense. */
bool tl_sysprof_ring_drain(struct tl_sysprof_ring *ring, struct tl_buffer *out);
void tl_sysprof_ring_close(struct tl_sysprof_ring *ring);

#endif
