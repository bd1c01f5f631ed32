#include "core/ring/confine.h"

#include "core/base/compiler.h"
#include "core/base/mapping.h"
#include "core/ring/claim.h"
#include "core/ring/pieces.h"

#include <sys/prctl.h>

/* For a process that can map no more: 1,024 rings, and buffers for some busy ones. */
static const struct {
    uint32_t first, count;
} reserves[] = {{TL_PIECE_RINGS, 64},    {TL_PIECE_SITE_BUCKETS, 1}, {TL_PIECE_SITE_PLACES, 1},
                {TL_PIECE_SITE_TEXT, 8}, {TL_PIECE_MEDIUM, 32},      {TL_PIECE_LARGE, 4}};

static void map_reserves(const struct tl_arena_view *view) {
    for (size_t i = 0; i < TL_COUNT(reserves); i++)
        for (uint32_t piece = 0; piece < reserves[i].count; piece++)
            tl_arena_piece(view, reserves[i].first + piece);
}

static bool needs_clock_call(void) {
    return tl_ring_state->view.clock != TL_CLOCK_CYCLES || tl_ring_state->lacks_counter;
}

/* The loss stands for all that follows. */
static void leave_if_timeless(const struct tl_arena_view *view) {
    if (!needs_clock_call() || !tl_ring_forbids(TL_CALLS_CLOCK)) return;
    atomic_fetch_add(&view->arena->lost_without_ring, 1);
    tl_ring_leave();
}

static void prepare(struct tl_arena_view *view, uint32_t forbidden) {
    if (!tl_ring_is_confined()) view->address_limit = tl_address_space_limit();
    if (tl_ring_hold()) {
        tl_claim_ring(view);
        tl_ring_let_go();
    }
    if (forbidden & TL_CALLS_MAP) map_reserves(view);
    if (forbidden & TL_CALLS_FUTEX) view->arena->has_silent_guests = true;
}

void tl_ring_confine(uint32_t forbidden) {
    struct tl_arena_view *view = &tl_ring_state->view;
    uint64_t signals = tl_signals_block_unless(tl_ring_forbids(TL_CALLS_MASK));
    bool is_inside = tl_ring_arena_for_plans();
    if (is_inside) prepare(view, forbidden);
    tl_ring_state->forbidden |= forbidden | TL_CALLS_OTHER;
    view->is_confined = true;
    if (forbidden & TL_CALLS_MAP) view->is_sealed = true;
    if (is_inside) leave_if_timeless(view);
    tl_signals_restore(signals);
}

void tl_ring_silence_thread(void) {
    tl_ring_confine(TL_CALLS_MAP | TL_CALLS_MASK);
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (view) atomic_fetch_add(&view->arena->lost_without_ring, 1);
    struct tl_ring_thread *thread = tl_ring_this_thread();
    thread->epoch = UINT64_MAX;
    thread->silenced = true;
}

void tl_ring_wait(_Atomic uint32_t *word, uint32_t value, long milliseconds) {
    if (!tl_ring_forbids(TL_CALLS_FUTEX)) {
        tl_futex_wait(word, value, milliseconds);
        return;
    }
    uint64_t ticks = tl_ring_state->view.clock == TL_CLOCK_CYCLES ? tl_cycles_per_ms() : TL_NS_PER_MS;
    for (uint64_t start = tl_ring_now(); start && *word == value;)
        if (tl_ring_now() - start >= ticks * (uint64_t)milliseconds) break;
}

void tl_ring_lose_counter(void) {
    bool is_first = !atomic_exchange(&tl_ring_state->lacks_counter, true);
    tl_ring_this_thread()->epoch = UINT64_MAX;
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (!view || view->clock != TL_CLOCK_CYCLES) return;
    if (is_first) atomic_fetch_add(&view->arena->programs_without_counter, 1);
    leave_if_timeless(view);
}

void tl_ring_check_counter(void) {
    int state = PR_TSC_ENABLE;
    if (!tl_ring_is_confined()) TL_SYSCALL(prctl, PR_GET_TSC, (long)&state);
    if (state != PR_TSC_ENABLE) tl_ring_lose_counter();
}
