/* Runs ordinary C from within a probe: with the program's vector registers and errno put aside, and its calls
 * not counted. */
#ifndef TL_GUEST_PROFILER_USER_CODE_H
#define TL_GUEST_PROFILER_USER_CODE_H

#include "guest/patch/tap.h"
#include "guest/profiler/profile.h"
#include "guest/profiler/threads.h"

#include <errno.h>
#include <ucontext.h>

enum { TL_LEAST_SIGNAL_FRAME = 1024 };

struct tickline_invocation {
    const struct tl_tap *tap;
    const void *vectors; /* as saved */
    const struct tl_hook *hook;
    uint32_t tid;
    bool at_exit;
};

/* `vectors` lasts for the call. */
void tl_run_user_code(void (*run)(void *context, const void *vectors), void *context);
/* The low eight bytes of a register that holds a floating-point argument. */
uint64_t tl_saved_vector(const void *vectors, unsigned index);
/* Whether the context looks like one that the kernel has left on the stack. */
bool tl_is_signal_context(const ucontext_t *context);
/* Whether a frame at this address of code is the one above a handler. `restorer` is glibc's, or 0. */
bool tl_returns_from_signal(uint64_t address, uint64_t restorer);

/* The part of tl_run_user_code that all processors share. */
static inline void tl_run_muted(void (*run)(void *context, const void *vectors), void *context,
                                const void *vectors) {
    tl_local.muted++;
    atomic_signal_fence(memory_order_seq_cst);
    int saved_errno = errno;
    run(context, vectors);
    errno = saved_errno;
    atomic_signal_fence(memory_order_seq_cst);
    tl_local.muted--;
}

#endif
