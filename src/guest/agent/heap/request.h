/* What a thread is doing in the allocator. A request is a call of the program's to a wrapped function. */
#ifndef TL_GUEST_AGENT_HEAP_REQUEST_H
#define TL_GUEST_AGENT_HEAP_REQUEST_H

#include <stdint.h>

/* A request lies in the wrapper's stack frame. Other code only reads it, as that frame may be gone. */
struct tl_heap_request {
    const struct tl_heap_request *self;
};

/* The thread's latest request that has not returned, or NULL. */
extern __thread const struct tl_heap_request *tl_heap_request __attribute__((tls_model("initial-exec")));

enum { TL_LAST_SIZE_BITS = 7 };

/* This takes one word, as an injected agent has little thread-local storage. */
extern __thread struct tl_heap_thread {
    uint64_t is_ending : 1;
    uint64_t has_left : 1; /* a request, ever. From then on its last block is kept, until it frees any. */
    uint64_t last_size : TL_LAST_SIZE_BITS, last_block : 62 - TL_LAST_SIZE_BITS;
} tl_heap_thread __attribute__((tls_model("initial-exec")));

#endif
