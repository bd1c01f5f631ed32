/* stacks/ walks the program's stack for allocations and system calls, on any thread and in signal handlers.
 * This file gives each stack its number, and tells the recorder of each new one. */
#ifndef TL_GUEST_AGENT_STACKS_NUMBERS_H
#define TL_GUEST_AGENT_STACKS_NUMBERS_H

#include "core/ring/stack_records.h"
#include "guest/agent/stacks/walk.h"

/* The heap has far more stacks than system calls have. */
enum tl_stack_room { TL_LITTLE_ROOM, TL_ROOM_FOR_CALLS, TL_ROOM_FOR_HEAP };

/* Before any module is patched. */
void tl_stack_numbers_start(enum tl_stack_room room);

/* The stack's number, or 0. It takes under 2 KB of the thread's stack. `owner` is an address in the calling
 * stack frame, by which tl_stack_abandon knows the walk. */
uint32_t tl_stack_of_caller(struct tl_caller caller, const void *owner);
uint32_t tl_stack_of_system_call(const struct tl_walk_start *start);

/* Walks the stack in a workspace, which is the caller's until it is given back. NULL if all are in use. */
struct tl_stack_walk *tl_stack_borrow_walk(const struct tl_walk_start *start, const void *owner);
void tl_stack_return_walk(const struct tl_stack_walk *walk);
/* The thread has left that owner's stack frame, perhaps in the middle of a walk. */
void tl_stack_abandon(const void *owner);
/* Drops all cached stacks and unwind rules, as a module is gone and other code may take its place. */
void tl_stack_numbers_forget(void);

#endif
