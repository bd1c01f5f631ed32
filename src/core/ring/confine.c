#include "core/ring/confine.h"

#include "core/base/compiler.h"
#include "core/base/mapping.h"
#include "core/base/syscall.h"
#include "core/ring/claim.h"
#include "core/ring/clock.h"
#include "core/ring/pieces.h"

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
    if (is_inside) tl_ring_leave_if_clockless(view);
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
