/* Tells core/ring's writer where its state lies within the shared library state. */
#include "guest/zones/library.h"

struct tl_ring_state *tl_ring_state;

struct tl_ring_thread *tl_ring_this_thread(void) {
    return &tl_guest_thread((struct tl_library *)((char *)tl_ring_state - offsetof(struct tl_library, ring)))
                ->recorder;
}
