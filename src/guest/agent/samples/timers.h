/* Samples by a CPU timer on each thread, where the recorder has asked for that. Otherwise these do nothing.
 */
#ifndef TL_GUEST_AGENT_SAMPLES_TIMERS_H
#define TL_GUEST_AGENT_SAMPLES_TIMERS_H

#include "core/ring/arena.h"

#include <signal.h>

void tl_timers_start(const struct tl_arena_view *view);
void tl_timers_begin_thread(void);
void tl_timers_end_thread(void);
void tl_timers_each_stack(void (*visit)(void *context, void *start, size_t size), void *context);
/* The loader has changed its list. */
void tl_timers_note_code(void);

/* Each comes before the program's system call, and stops the timers that it would make unsafe. */
void tl_timers_note_seccomp(void);
void tl_timers_note_signal_stack(const stack_t *stack);
void tl_timers_note_raw_sigaction(int signal, const void *action);

#endif
