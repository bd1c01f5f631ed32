/* calls/ watches the C library's system calls, for waits, wakes and `--io`. It runs on any thread, also in a
 * signal handler and in a child of vfork. It holds nothing while a call blocks, so a thread may leave one by
 * cancellation or longjmp. */
#ifndef TL_GUEST_AGENT_CALLS_WATCH_H
#define TL_GUEST_AGENT_CALLS_WATCH_H

#include "core/ring/arena.h"
#include "guest/patch/tap.h"

/* Before any module is patched. `is_cramped` says that address space is short. */
void tl_watch_start(const struct tl_arena_view *view, bool is_cramped);
/* What TL_ROUTINE_SYSTEM_CALL calls. */
void tl_watch_system_call(struct tl_tap *tap);

#endif
