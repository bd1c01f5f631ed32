/* Keeps a thread's open calls. For use within a probe. */
#ifndef TL_GUEST_PROFILER_CALLS_H
#define TL_GUEST_PROFILER_CALLS_H

#include "guest/patch/tap.h"
#include "guest/profiler/threads.h"

static inline bool tl_call_has_profile(const struct tl_call *call) {
    return call->generation == atomic_load_explicit(&call->profile->generation, memory_order_relaxed);
}

void tl_calls_add(struct tl_thread *thread, const struct tl_interruption *calls);
/* Drops the calls whose hooks have gone. */
void tl_calls_prune(struct tl_thread *thread);

/* Takes all calls off the thread, until some thread resumes the context that is suspended at `sp`. */
void tl_calls_suspend(struct tl_thread *thread, uintptr_t sp);
void tl_calls_resume(struct tl_thread *thread, uintptr_t sp);

/* For suspended.c. Takes the top call off the stack, or puts one on it, without ending or beginning it. */
void tl_call_detach(struct tl_thread *thread);
bool tl_call_attach(struct tl_thread *thread, const struct tl_call *call);

#endif
