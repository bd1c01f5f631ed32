#include "core/ring/clock.h"

#include "core/base/compiler.h"
#include "core/base/cpu.h"
#include "core/base/syscall.h"

#include <sys/prctl.h>

/* This is not inline, so that reading the cycle counter has no registers to save. */
static __attribute__((noinline)) uint64_t ticks_at(uint64_t ns) {
    const struct tl_arena_view *view = tl_ring_hold();
    if (!view) return 0;
    __uint128_t ticks = (__uint128_t)(ns - view->origin.monotonic_ns) * view->arena->ticks_per_ns;
    tl_ring_let_go();
    return view->origin.ticks + (uint64_t)(ticks >> TL_RATE_SHIFT);
}

uint64_t tl_ring_now(void) {
    bool counts_cycles = tl_ring_state->view.clock == TL_CLOCK_CYCLES;
    if (TL_UNLIKELY(tl_ring_is_confined()) && tl_ring_this_thread()->silenced) return 0;
    if (TL_LIKELY(counts_cycles && !tl_ring_state->lacks_counter)) return tl_cycles();
    struct timespec now = {0};
    if (tl_ring_forbids(TL_CALLS_CLOCK)) return 0;
    /* This is the system call, as the vDSO's function reads the counter. */
    TL_SYSCALL(clock_gettime, CLOCK_MONOTONIC, (long)&now);
    uint64_t ns = (uint64_t)now.tv_sec * TL_NS_PER_S + (uint64_t)now.tv_nsec;
    return counts_cycles ? ticks_at(ns) : ns;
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

static bool needs_clock_call(void) {
    return tl_ring_state->view.clock != TL_CLOCK_CYCLES || tl_ring_state->lacks_counter;
}

void tl_ring_leave_if_clockless(const struct tl_arena_view *view) {
    if (!needs_clock_call() || !tl_ring_forbids(TL_CALLS_CLOCK)) return;
    atomic_fetch_add(&view->arena->lost_without_ring, 1);
    tl_ring_leave();
}

void tl_ring_lose_counter(void) {
    bool is_first = !atomic_exchange(&tl_ring_state->lacks_counter, true);
    tl_ring_this_thread()->epoch = UINT64_MAX;
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (!view || view->clock != TL_CLOCK_CYCLES) return;
    if (is_first) atomic_fetch_add(&view->arena->programs_without_counter, 1);
    tl_ring_leave_if_clockless(view);
}

void tl_ring_check_counter(void) {
    int state = PR_TSC_ENABLE;
    if (!tl_ring_is_confined()) TL_SYSCALL(prctl, PR_GET_TSC, (long)&state);
    if (state != PR_TSC_ENABLE) tl_ring_lose_counter();
}
