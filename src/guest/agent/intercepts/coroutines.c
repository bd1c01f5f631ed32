#include "guest/agent/intercepts/coroutines.h"

#include "core/protocol/coroutine_intercepts.h"
#include "core/ring/coroutine_events.h"
#include "core/ring/fixed_state.h"

#include <stdatomic.h>

enum { SET_BITS = 9, WAYS = 4 };

/* The polls under way, since an exit has no register left that points to the future. An entry belongs to the
 * thread whose stack pointer it holds. One that a panic has left stays taken until that stack pointer polls
 * again. */
static struct poll {
    _Atomic uintptr_t sp;
    const volatile uint8_t *state;
} polls[1 << SET_BITS][WAYS];

/* With `takes`, a free place will do. */
static struct poll *find_poll(uintptr_t sp, bool takes) {
    struct poll *set = polls[sp * 0x9e3779b97f4a7c15U >> (64 - SET_BITS)];
    for (unsigned i = 0; i < WAYS; i++)
        if (atomic_load_explicit(&set[i].sp, memory_order_relaxed) == sp) return &set[i];
    /* Pairs with the release in end_poll. */
    for (unsigned i = 0; takes && i < WAYS; i++)
        if (atomic_compare_exchange_strong(&set[i].sp, &(uintptr_t){0}, sp)) return &set[i];
    return NULL;
}

static void send(uint32_t tag, uintptr_t sp, uintptr_t address) {
    if (tl_ring_arena()) tl_ring_send_record(&(struct tl_raw_event){.tag = tag, .words = {sp, address}});
}

/* The function's own first instructions read the same byte. */
static void begin_poll(uintptr_t sp, const volatile uint8_t *state) {
    struct poll *poll = find_poll(sp, true);
    if (poll) poll->state = state;
    send(TL_TAG(TL_SLOT_POLL, *state), sp, (uintptr_t)state);
}

static void end_poll(uintptr_t sp) {
    struct poll *poll = find_poll(sp, false);
    send(TL_TAG(TL_SLOT_POLLED, poll ? *poll->state : 0), sp, poll ? (uintptr_t)poll->state : 0);
    if (poll) atomic_store_explicit(&poll->sp, 0, memory_order_release);
}

void tl_coroutine_intercept(uint32_t tag, const struct tl_intercept_call *call) {
    uintptr_t sp = tl_intercept_sp(call);
    if (tag == TL_INTERCEPT_CONTINUE) send(TL_TAG(TL_SLOT_CONTINUE, 0), sp, (uintptr_t)call->arguments[0]);
    if (!(tag & TL_INTERCEPT_POLL)) return;
    const uint8_t *future = (const uint8_t *)call->arguments[(tag & TL_POLL_BY_SECOND_ARGUMENT) != 0];
    if (tag & TL_POLL_ENDS)
        end_poll(sp);
    else
        begin_poll(sp, future + (tag & TL_POLL_OFFSET_MASK));
}
