/* The agent: the library that a recorder puts into a program, by preloading (start.c) or by injection
 * (injected.c). It applies the recorder's plans and writes events to the rings.
 *
 * It has no thread of its own. Stubs call it on the program's threads, between any two instructions and in
 * signal handlers, so it allocates with mmap alone, makes its own system calls and touches no vector
 * register.
 *
 * Its folders use each other in this order: process/ knows the modules and the memory; heap/, io/, samples/
 * and exec/ each do one job; hooks/ patches code; intercepts/ hands the C library's calls to the others. */
#ifndef TL_GUEST_AGENT_START_H
#define TL_GUEST_AGENT_START_H

#include "core/ring/arena.h"

/* Readies all that probes need for this recording, before the first is in place. */
void tl_start_probes(const struct tl_arena_view *view);

#endif
