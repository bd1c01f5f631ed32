/* The probes of system calls keep their state in thread-local storage, so they must leave alone a task whose
 * thread pointer is not the C library's, or is another task's too. Any thread. */
#ifndef TL_GUEST_AGENT_CALLS_THREAD_POINTERS_H
#define TL_GUEST_AGENT_CALLS_THREAD_POINTERS_H

#include "core/base/compiler.h"
#include "core/ring/arena.h"

enum tl_trust { TL_TRUSTS_NONE, TL_TRUSTS_SOME, TL_TRUSTS_ALL };
extern _Atomic enum tl_trust tl_thread_pointer_trust __attribute__((visibility("hidden")));

/* No thread pointer is trusted before this. */
void tl_thread_pointers_start(const struct tl_arena *arena);
/* The program is about to make that call through syscall(2). */
void tl_thread_pointers_note_call(long number, const long *arguments);
void tl_thread_pointers_note_clone(long flags, long thread_pointer);
bool tl_thread_pointer_is_foreign(void);

static inline bool tl_thread_pointer_is_trusted(void) {
    enum tl_trust trust = tl_thread_pointer_trust;
    return TL_LIKELY(trust == TL_TRUSTS_ALL) || (trust == TL_TRUSTS_SOME && !tl_thread_pointer_is_foreign());
}

#endif
