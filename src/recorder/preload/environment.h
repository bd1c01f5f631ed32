/* preload/ prepares a program's start: it finds the program and the libraries that go into it, on the main
 * thread. This header makes the program's environment: ours, and then LD_PRELOAD and TICKLINE_ARENA as its
 * very last entries. The loader obeys the last LD_PRELOAD, and the agent cuts both off again. */
#ifndef TL_RECORDER_PRELOAD_ENVIRONMENT_H
#define TL_RECORDER_PRELOAD_ENVIRONMENT_H

#include "core/ring/arena.h"
#include "recorder/preload/runtimes.h"

struct tl_environment {
    TL_ARRAY(char *) entries; /* ends with NULL */
    char *preload, *arena;
    int agent_fd; /* or -1 */
};

void tl_environment_spell_arena(int arena_id, char value[TL_ARENA_VALUE_SIZE]);

/* A negative `arena_id` is left out. Release it after a failure too, and not before the recording ends: the
 * agent's path may depend on it. */
int tl_environment_make(struct tl_environment *environment, int arena_id, bool with_agent,
                        const struct tl_runtimes *runtimes, struct tl_error *error);
void tl_environment_release(struct tl_environment *environment);

#endif
