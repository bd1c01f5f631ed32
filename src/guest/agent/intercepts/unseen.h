/* Tells the recorder of code that bypasses the C library, and so the agent: Go's runtime, io_uring and Linux
 * AIO. */
#ifndef TL_GUEST_AGENT_INTERCEPTS_UNSEEN_H
#define TL_GUEST_AGENT_INTERCEPTS_UNSEEN_H

#include "core/ring/arena.h"

/* For an agent that was preloaded: whether the program, or a library that came with it, is written in Go. */
bool tl_unseen_has_go(void);
void tl_unseen_start(const struct tl_arena_view *view);
/* The program makes that call through syscall(2). */
void tl_unseen_note_system_call(long number);

#endif
