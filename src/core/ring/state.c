#include "core/ring/state.h"

#include "core/base/syscall.h"

/* No two writers have an epoch in common, so a thread may read a port while it is being replaced. */
void tl_ring_new_epoch(void) {
    uint64_t first = (uint64_t)(uintptr_t)tl_ring_state << 16;
    atomic_store(&tl_ring_state->process.epoch, first + atomic_fetch_add(&tl_ring_state->last_epoch, 1) + 1);
}

void tl_ring_leave(void) {
    if (atomic_exchange(&tl_ring_state->membership, TL_RING_OUTSIDE) != TL_RING_OUTSIDE) tl_ring_new_epoch();
}

/* Whether the recorder lives, and the arena's state is from `least` up to recording. */
static bool has_reached(enum tl_arena_state least) {
    struct tl_arena *arena = tl_ring_state->view.arena;
    uint32_t state = atomic_load(&arena->state);
    return state >= least && state <= TL_ARENA_RECORDING &&
           atomic_load(tl_life_word(&arena->recorder_life)) & FUTEX_TID_MASK;
}

static bool is_inside(void) {
    return tl_ring_state->membership != TL_RING_OUTSIDE && !tl_ring_this_thread()->silenced;
}

const struct tl_arena_view *tl_ring_hold(void) {
    struct tl_ring_state *state = tl_ring_state;
    if (!is_inside()) return NULL;
    atomic_fetch_add(&state->process.holders, 1);
    if (state->membership != TL_RING_OUTSIDE && has_reached(TL_ARENA_RECORDING)) return &state->view;
    tl_ring_let_go();
    return NULL;
}

void tl_ring_let_go(void) {
    atomic_fetch_sub(&tl_ring_state->process.holders, 1);
}

const struct tl_arena_view *tl_ring_arena(void) {
    if (tl_ring_state->membership == TL_RING_ATTACHED)
        return is_inside() && has_reached(TL_ARENA_RECORDING) ? &tl_ring_state->view : NULL;
    if (!tl_ring_hold()) return NULL;
    tl_ring_let_go();
    return &tl_ring_state->view;
}

const struct tl_arena_view *tl_ring_arena_for_plans(void) {
    return is_inside() && has_reached(TL_ARENA_PREPARING) ? &tl_ring_state->view : NULL;
}

struct tl_ring *tl_ring_current(void) {
    const struct tl_ring_thread *thread = tl_ring_this_thread();
    return thread->ring_epoch == atomic_load(&tl_ring_state->process.epoch) ? thread->ring : NULL;
}
