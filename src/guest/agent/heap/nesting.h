/* Tells the calls that an allocator makes while it serves a request from those of the program. A thread may
 * leave an allocator without returning, by longjmp or for another fiber, and a signal handler may run inside
 * one. So a request that seems to be under way is only a hint, and the stack decides. */
#ifndef TL_GUEST_AGENT_HEAP_NESTING_H
#define TL_GUEST_AGENT_HEAP_NESTING_H

#include "guest/agent/calls.h"

#include <stdbool.h>

/* Lies in the wrapper's stack frame. Others only read it, as that frame may be gone. */
struct tl_heap_request {
    const struct tl_heap_request *self;
};

/* The thread's latest that has not returned, or NULL. */
extern __thread const struct tl_heap_request *tl_heap_request __attribute__((tls_model("initial-exec")));

enum { TL_LAST_SIZE_BITS = 7 };

/* One word, as an injected agent has little thread-local storage. */
extern __thread struct tl_heap_thread {
    uint64_t is_ending : 1;
    uint64_t has_left : 1; /* a request, ever. From then on its last block is kept, until it frees any. */
    uint64_t last_size : TL_LAST_SIZE_BITS, last_block : 62 - TL_LAST_SIZE_BITS;
} tl_heap_thread __attribute__((tls_model("initial-exec")));

/* For when there is such a request. Forgets it if the thread has left it. */
bool tl_heap_is_allocators_call(struct tl_caller caller);
/* The calls that follow are the program's. */
void tl_heap_leave_request(void);

#endif
