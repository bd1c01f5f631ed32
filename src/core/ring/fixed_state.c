#include "core/ring/fixed_state.h"

static uint64_t no_rseq;

struct tl_ring_state tl_ring_fixed_state;
struct tl_ring_state *tl_ring_state = &tl_ring_fixed_state;
__thread struct tl_ring_thread tl_ring_thread
    __attribute__((tls_model("initial-exec"))) = {.epoch = UINT64_MAX, .rseq_cs = &no_rseq};

struct tl_ring_thread *tl_ring_this_thread(void) {
    return &tl_ring_thread;
}
