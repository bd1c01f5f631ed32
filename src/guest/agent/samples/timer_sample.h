/* The agent's end of core/ring/timer_samples.h. All are safe in a signal handler. */
#ifndef TL_GUEST_AGENT_SAMPLES_TIMER_SAMPLE_H
#define TL_GUEST_AGENT_SAMPLES_TIMER_SAMPLE_H

#include "core/ring/arena.h"

#include <stddef.h>
#include <ucontext.h>

void tl_timer_sample_take(const struct tl_arena_view *view, const ucontext_t *context, uint64_t periods);
/* After either of these two, the next sample makes the recorder read the process's mappings. */
void tl_timer_sample_new_image(uint32_t image);
void tl_timer_sample_new_code(void);

/* Stops where the memory cannot be read, and returns how much it copied. */
size_t tl_copy_own_memory(void *to, uintptr_t from, size_t size);

#endif
