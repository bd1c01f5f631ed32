/* Work on another process, in as many short holds as it takes. */
#ifndef TL_RECORDER_INJECT_SESSION_H
#define TL_RECORDER_INJECT_SESSION_H

#include "recorder/inject/resident.h"

/* Set the pid, and zero the rest. */
struct tl_session {
    struct tl_tracee tracee;
    bool stays_held;        /* between holds, as a program that has not begun must */
    const char *obstacle;   /* why the last hold gave -EAGAIN */
    tl_residents residents; /* as the hold began */
    bool has_writable_code; /* likewise */
};

/* Holds the threads, with the trampoline in place, for `work`. While that gives -EAGAIN it lets them run and
 * tries again, for about `patience_ms` in all. */
int tl_session_hold(struct tl_session *session, long patience_ms, int (*work)(void *context), void *context);
/* Takes a step, and notes the obstacle. */
int tl_session_step(struct tl_session *session, struct tl_resident *resident, enum tl_visit_step step);

/* Within a hold: reverts the patches of each agent whose recording is over, or whose visit is at `own`, and
 * unmaps what no thread will come back to. `*lingers` tells whether anything had to stay. */
int tl_session_evict(struct tl_session *session, uint64_t own, bool *lingers);

#endif
