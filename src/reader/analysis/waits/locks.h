/* The locks that threads waited for, with who waited and who held them. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WAITS_LOCKS_H
#define TL_READER_ANALYSIS_WAITS_LOCKS_H

#include "core/capture/selection.h"
#include "core/format/tick/events.h"
#include "reader/analysis/stacks/stack_functions.h"
#include "reader/analysis/stacks/stack_weights.h"

enum { TL_PARTY_DEPTH = 3, TL_MOST_LOCKS = 1 << 16 };

struct tl_party_thread {
    uint32_t thread;
    struct tl_weight weight;
};

/* The code that waited for a lock, or that released it. A waiter's weight is its waits and their time. A
 * holder's is its releases, and the time for which it held the lock while a selected thread waited. */
struct tl_lock_party {
    uint32_t functions[TL_PARTY_DEPTH]; /* the program's innermost function, and its callers */
    size_t depth;                       /* 0 if they are not known, as for a holder that never let go */
    struct tl_weight weight;
    TL_ARRAY(struct tl_party_thread) threads; /* by falling time */
};

typedef TL_ARRAY(struct tl_lock_party) tl_lock_parties;

struct tl_lock {
    uint32_t thread;         /* if the locks are by thread, the one that waited; else 0 */
    enum tl_wait_kind kind;  /* TL_WAIT_FUTEX or TL_WAIT_FILE_LOCK */
    uint32_t process;        /* 0 if processes may share it */
    uint64_t key;            /* with a process, its address. 0 stands for all that cannot be told apart */
    char *name;              /* a file's path, or "" */
    const char *call;        /* the library's function that its longest wait was in, or "" */
    struct tl_weight weight; /* the waits, and their time until the wake */
    uint64_t worst, worst_start;
    uint32_t worst_thread, worst_stack;
    tl_lock_parties waiters, holders; /* by falling time */
};

struct tl_contended_locks {
    TL_ARRAY(struct tl_lock) locks; /* by thread, and then by falling time */
    struct tl_stack_functions functions;
};

/* Counts the part of each selected thread's wait that lies in the range. A holder may be any thread. With
 * `by_thread`, each lock is there for all threads together, and again for each that waited for it. Beyond
 * TL_MOST_LOCKS, further locks share the key 0. */
struct tl_contended_locks tl_contended_locks_of(const struct tl_capture *capture,
                                                const struct tl_selection *selection, bool by_thread);
void tl_contended_locks_release(struct tl_contended_locks *contended);

#endif
